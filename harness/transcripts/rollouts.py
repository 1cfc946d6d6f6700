"""Codex's rollouts, and the scripts through which its current models run every tool."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from harness.guards.receipts.decoding import as_text, parse
from harness.guards.receipts.receipt import ToolCall
from harness.transcripts.chat import Message, reply_message, result_message
from harness.transcripts.sequence import LINE

Fields = dict[str, Any]

_RECORDS = ("session_meta", "response_item", "turn_context", "event_msg")
_ITEMS = ("message", "_call", "_call_output")
_TOOL = re.compile(r"\btools\.(\w+)")
_LOGGED_TOOLS = {"exec_command", "write_stdin", "apply_patch"}
_COMMAND = re.compile(r"""\bcmd["']?\s*:\s*(?:("(?:[^"\\\n]|\\.)*")|'([^'\\\n]*)'|`([^`\\]*)`)""")
_COMPLETED = re.compile(r"Script completed\nWall time [^\n]*\nOutput:\n*")
_EXIT_CODE = re.compile(r"""(?i)exit[_ ]?code["']?[:= ]+-?\d""")


def is_codex(record: Fields) -> bool:
    return (record.get("type") in _RECORDS and "payload" in record) or record.get("record_type") == "state"


def codex(records: Sequence[Fields]) -> list[Fields]:
    """What a script ran takes the script's place, since a script prints what it likes of a result."""
    items: list[Fields] = []
    model = None
    calls: dict[str, Fields] = {}
    ran: list[Fields] = []
    is_scripting = False
    for record in records:
        line = {LINE: record[LINE]} if LINE in record else {}
        match record:
            case {"type": "turn_context", "payload": {"model": str(name)}}:
                model = name
            case {"type": "session_meta", "payload": {"instructions": str(text)}}:
                items.append({"role": "system", "content": text})
            case {"type": "event_msg", "payload": {"type": "item_completed", "item": {"id": str(key)} as item}}:
                if key.startswith("exec-") and key not in calls:
                    (ran if is_scripting else items).extend(message | line for message in _as_call(item))
            # The first releases wrote each item bare.
            case {"type": "response_item", "payload": dict(item)} | item:
                if not str(item.get("type")).endswith(_ITEMS) or item["type"] == "agent_message":
                    continue
                item = {**item, "model": model, **line}
                call = calls.setdefault(str(item.get("call_id")), item)
                is_scripting = call is item and call.get("name") == "exec"
                if ran and call is not item and _is_logged_whole(call, item):
                    call.clear()
                else:
                    items.append(item)
                items += ran
                ran = []
    return [item for item in items + ran if item]


def command_result(item: Fields) -> Fields:
    """The result of the command that a rollout's item describes."""
    return {"output": item.get("aggregated_output") or "", "exit_code": item.get("exit_code")}


def unscripted(call: ToolCall, printed: str) -> tuple[ToolCall, str]:
    """Without a rollout, all that is known of a script's commands is what it printed. Other calls pass unchanged."""
    script = call.args.get("input")
    if call.name != "exec" or not isinstance(script, str) or not (head := _COMPLETED.match(printed)):
        return call, printed
    commands = [_literal(found) for found in _COMMAND.finditer(script)]
    if not commands or not set(_TOOL.findall(script)) <= {"exec_command", "write_stdin"}:
        return call, printed
    output = printed[head.end() :]
    result = output if _EXIT_CODE.search(output) else as_text({"output": output, "exit_code": None})
    return ToolCall(call.id, "exec_command", {"command": "\n".join(commands)}), result


def _literal(found: re.Match[str]) -> str:
    if not found[1]:
        return found[2] or found[3] or ""
    text = parse(f"[{found[1]}]")
    return str(text[0]) if isinstance(text, list) else found[1][1:-1]


def _is_logged_whole(call: Fields, output: Fields) -> bool:
    tools = set(_TOOL.findall(str(call.get("input"))))
    return bool(tools) and tools <= _LOGGED_TOOLS and "Script failed" not in json.dumps(output.get("output"))[:100]


def _as_call(item: Fields) -> Iterator[Message]:
    match item:
        case {"type": "CommandExecution", "command": [_, "-lc" | "-c", command] | command}:
            call, result = ToolCall(item["id"], "exec_command", {"command": command}), as_text(command_result(item))
        case {"type": "FileChange", "changes": dict(changes)}:
            edits = [{"path": path, "change": change} for path, change in changes.items()]
            call = ToolCall(item["id"], "apply_patch", {"files": edits})
            result = f"{item.get('stdout', '')}{item.get('stderr', '')}"
        case _:
            return
    yield reply_message("", [call])
    yield result_message(call.id, result, failed=item.get("status") != "completed" and not item.get("exit_code"))
