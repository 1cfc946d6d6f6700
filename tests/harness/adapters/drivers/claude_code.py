"""Plays Claude Code, whose tools cannot be the suite's own functions. ../test_clients.py runs the real one."""

import json

from click.testing import CliRunner
from conformance import Driver, Seen

from harness.adapters.claude_code import recorded
from harness.cli import main


def run(job):
    runner = CliRunner(env={"XDG_STATE_HOME": str(job.config.parent)})
    messages, notices, shown = [{"role": "system", "content": job.system}], [], []

    def fire(name, **fields):
        event = {"session_id": "s", "model": job.provider.model_id, "hook_event_name": name, **fields}
        result = runner.invoke(
            main, ["hook", "--config", str(job.config), "--profile", job.profile], input=json.dumps(event)
        )
        assert result.exit_code == 0
        reply = json.loads(result.stdout or "{}")
        reply |= reply.pop("hookSpecificOutput", {})
        notices.extend(filter(None, [reply.get("systemMessage")]))
        return reply

    def tell(text):
        messages.extend([{"role": "user", "content": text}] if text else [])

    def use_tools(calls):
        """Whether the turn goes on."""
        batch, replies = [], []
        for call in calls:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            fields = {"tool_name": name, "tool_input": arguments, "tool_use_id": call["id"]}
            replies.append(fire("PreToolUse", **fields))
            if (result := replies[-1].get("permissionDecisionReason")) is None:
                result = job.call(name, arguments)
                replies.append(fire("PostToolUse", **fields, tool_response=result))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
            batch.append({**fields, "tool_response": result})
        if all(reply.get("continue", True) for reply in replies):
            replies.append(fire("PostToolBatch", tool_calls=batch))
        for reply in replies:
            tell(reply.get("additionalContext"))
        return all(reply.get("continue", True) for reply in replies)

    tell(fire("SessionStart", source="startup").get("additionalContext"))
    fire("UserPromptSubmit", prompt=job.task)
    tell(job.task)
    goes_on, continued = True, False
    while goes_on:
        messages.append(message := job.ask(messages))
        shown.append(message["content"] or "")
        if message.get("tool_calls"):
            goes_on = use_tools(message["tool_calls"])
        else:
            reply = fire("Stop", last_assistant_message=shown[-1], stop_hook_active=continued)
            goes_on = continued = reply.get("decision") == "block"
            tell(reply.get("reason"))
    with runner.isolation():
        outcome = recorded(job.policy, "s").outcome
    return Seen(shown[-1], outcome, "\n".join(notices), "".join(shown))


DRIVERS = [Driver("claude-code", run, lacks={"withhold", "discretion", "beside", "cut", "spans"}, streaming="shown")]
