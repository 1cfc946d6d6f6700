"""What a call sends to people: through a tool that delivers or sends, a web request, or a command."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise, takewhile
from urllib.parse import parse_qsl

from harness.guards.receipts import steps
from harness.guards.receipts.receipt import Receipt, ToolCall, leaves
from harness.guards.receipts.shell import Step
from harness.guards.receipts.wrappers import INTERPRETER, innermost
from harness.guards.vocabulary import tool_names
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.repetition import MAILERS
from harness.guards.vocabulary.words import split
from harness.policies.model import Trait

Field = tuple[str, object]

# Arguments that say where or how a message goes. They tell its reader nothing.
_ENVELOPE = regex(
    r"to|cc|bcc|from|sender|recipients?|target|destination|channel|room|chat|thread|platform|action|priority|format"
    r"|parse_mode|timeout|silent|reply_to|(?:chat|channel|room|thread|user|recipient|conversation)_(?:id|ts)",
    re.IGNORECASE,
)
_OPTIONS = frozenset(
    "id ids ts number url uri path file files filename attachment attachments name username address phone icon emoji "
    "color type style template token key authorization at ttl delay retries line version level severity".split()
)
"""As the last word of a key, these too mark what is no part of the message."""
_TEXT_KEYS = frozenset("text content message body msg".split())
_FOR_PEOPLE = regex(
    r"(?i)hook|slack|discord|telegram|teams|ntfy|pushover|twilio|mail|notif|alert|digest|comments|sms|(?<!v1)/messages"
)
_BODY_FLAGS = frozenset(
    "-d --data --data-raw --data-binary --data-urlencode --json -F --form --form-string --post-data --body-data".split()
)
_TEXT_FLAGS = frozenset("-b --body -t --title -n --notes".split())
_NOTIFIERS = frozenset("ntfy apprise".split())
_NAME = regex(r"\w[\w./-]*")
_BUNDLE = regex(r"-[sSfLkvi]+[dF]")
_INLINE = regex(r"""(?:<<<|--arg \w+) *(["'])(.*?)\1""")
"""A here-string, or a text that jq is to put into JSON."""
_JSON_FIELD = regex(r'"([\w -]{1,80})"\s*:\s*("(?:[^"\\]|\\.)*+"|-?\d[\d.]*)')
_FORM_FIELD = regex(r"[\w.\[\]-]+=")
_ASSIGNMENT = regex(r"""(?<![^\s;])(\w+)=(?:"([^"]*)"|'([^']*)'|([\w.]+))""")
_EXPANSION = regex(r"\$\{?([A-Za-z_]\w*)\}?|\$\([^()]*\)")
_MARKUP = regex(r"(?is)<(style|script)\b.*?(?:</\1>|\Z)|</?[a-z!][^<>]*>")
_LINE_END = regex(r"(?i)</(?:p|div|li|tr|h\d)>|<br ?/?>")
# A host tells its agent to sign so, in a prompt that a hook never sees.
_SIGNATURE = regex(r"(?im)^[^\w\n]*(?:generated (?:with|by) \[[^]\n]*\]\(\S+\)|co-authored-by:.*)$")
_REQUEST = regex(r"(?s)\b(?:post|fetch|Request|chat_postMessage)\(.{0,4000}?(?:\);?[\"']?(?:\n|\Z)|\Z)")
_TEXT_IN_CODE = regex(r"""\b(?:text|content|message)["']? ?[:=] ?f?(["'`])((?:\\.|(?!\1)[^\\\n])+)\1""")
_BLANK = regex(r"\$?\{[^{}]*\}|%[\d.]*[sdf]")
_RECENT = 200


def sent_text(call: ToolCall, traits: frozenset[Trait], earlier: Sequence[Receipt] = ()) -> str | None:
    """None if the call tells nobody anything. `earlier` may show what the agent wrote into a file that is sent."""
    if is_answer(call, traits):
        return delivered_text(call)
    if traits:
        return None
    asked = Receipt(call, "")
    if asked.command:
        run = (inner for step in asked.script.steps for inner in innermost(step))
        return _message(field for step in run for field in _sent_by(step, asked, earlier))
    if asked.runs_code:
        return _message(field for _, code in leaves(asked.args) for field in _posted_by_code(str(code)))
    fields = [part for key, value in leaves(asked.args) for part in _json_fields(value) or [(key, value)]]
    if tool_names.sends(call.name) or tool_names.sends(f"{asked.args.get('action', '')} {call.name}"):
        return _message(fields)
    if isinstance(url := asked.args.get("url"), str) and "post" in asked.verbs:
        return _message(_posted([url], [(key, value) for key, value in fields if key not in ("method", "url")]))
    return None


def is_answer(call: ToolCall, traits: frozenset[Trait]) -> bool:
    """Whether the call carries the answer itself, and not some other message."""
    return "delivers" in traits if traits else tool_names.gives_answer(call.name)


def delivered_text(call: ToolCall) -> str:
    """The answer in a delivering call: its one text, or else its arguments as JSON."""
    told = {name: value for name, value in call.args.items() if not _ENVELOPE.fullmatch(name)}
    values = list(told.values())
    if len(values) == 1 and isinstance(values[0], str):
        return values[0]
    return json.dumps(told, ensure_ascii=False, default=str)


def _is_option(key: str) -> bool:
    return bool(_ENVELOPE.fullmatch(key)) or not _OPTIONS.isdisjoint(split(key)[-1:])


def _message(fields: Iterable[Field]) -> str | None:
    parts = []
    for key, value in fields:
        if _is_option(key) or isinstance(value, bool):
            continue
        if isinstance(value, int | float):
            parts.append(f"{key}: {value}")
        elif key.lower() in _TEXT_KEYS or " " in str(value).strip():
            text = _MARKUP.sub(" ", _LINE_END.sub("\n", _SIGNATURE.sub("", str(value))))
            parts.append(html.unescape(text).strip())
    return "\n\n".join(filter(None, dict.fromkeys(parts))) or None


def _json_fields(body: object) -> list[Field]:
    """Read piece by piece, since a shell's quotes and variables often leave no valid JSON."""
    if not isinstance(body, str) or not body.lstrip("'\" \n").startswith(("{", "[")):
        return []
    fields: list[Field] = []
    for key, value in _JSON_FIELD.findall(body) or _JSON_FIELD.findall(body.replace('\\"', '"')):
        with suppress(ValueError):
            fields.append((key, json.loads(value, strict=False)))
    return fields


def _posted(targets: Iterable[str], fields: list[Field]) -> list[Field]:
    """Most requests go to programs. One goes to people if its address says so, or if it holds only a message."""
    keys = {key.lower() for key, _ in fields if not _is_option(key)}
    return fields if keys <= _TEXT_KEYS or any(map(_FOR_PEOPLE.search, targets)) else []


def _sent_by(step: Step, asked: Receipt, earlier: Sequence[Receipt]) -> list[Field]:
    if step.program in MAILERS:
        texts = [*_values(step, frozenset({"-s"})), _written(asked)]
        return [("text", _expanded(text, asked)) for text in texts]
    if step.program == "gh" and not {"comment", "create", "review"}.isdisjoint(step.args[:2]):
        texts = [*_values(step, _TEXT_FLAGS), *asked.script.heredocs]
        texts += [_file(path, asked, earlier) for path in _values(step, frozenset({"-F", "--body-file"}))]
        return [("text", _expanded(text, asked)) for text in texts if not text.startswith("$(")]
    if INTERPRETER.fullmatch(step.program) and (posted := _posted_by_code(asked.command or "")):
        return posted
    if step.program not in ("curl", "wget"):
        return [("text", _expanded(text, asked)) for text in _told_by(step)]
    bodies, fields = list(_values(step, _BODY_FLAGS)), list[Field]()
    for body in bodies:
        text = _file(body[1:], asked, earlier) if body.startswith("@") else body
        text = _expanded(_written(asked) if text.startswith("$(jq") else text, asked)
        form = parse_qsl(text) if _FORM_FIELD.match(text) else [("data", text)]
        fields += [field for key, value in form for field in _json_fields(value) or [(key, value)]]
    targets = [arg for arg in step.args if arg not in bodies and " " not in arg]
    queries = (target.partition("?")[2] for target in targets if _FOR_PEOPLE.search(target))
    fields += [field for query in queries for field in parse_qsl(_expanded(query, asked)) if field[0] in _TEXT_KEYS]
    return _posted(targets, fields)


def _posted_by_code(code: str) -> list[Field]:
    """A message that stands written out in a request. Its blanks are filled by the program, and so are left out."""
    requests = [found[0].replace('\\"', '"') for found in _REQUEST.finditer(code)] if _FOR_PEOPLE.search(code) else []
    texts = (text for request in requests for _, text in _TEXT_IN_CODE.findall(request))
    return [("text", _BLANK.sub("", text).replace("\\n", "\n")) for text in texts]


def _told_by(step: Step) -> list[str]:
    """The sentences given to a program that is named for sending, such as `notify.sh` or `aws sns publish`."""
    names = [step.program, *takewhile(_NAME.fullmatch, step.args[:2])]
    if step.program in ("http", "https", "xh") or names[:2] == ["gh", "api"]:
        fields: list[Field] = [(arg.partition("=")[0], arg.partition("=")[2]) for arg in step.args if "=" in arg]
        return [str(text).strip("'\"") for key, text in _posted(step.args, fields) if key in _TEXT_KEYS]
    is_named = tool_names.sends(" ".join(names).replace(".", " ")) and not (steps.reads(step) or steps.checks(step))
    if is_named or step.program in _NOTIFIERS:
        return [arg for arg in step.args if arg.count(" ") > 1]
    return []


def _values(step: Step, flags: frozenset[str]) -> Iterator[str]:
    for arg, following in pairwise((*step.args, "")):
        flag, _, value = arg.partition("=")
        if flag in flags:
            yield value.strip("'\"") or following
        elif _BUNDLE.fullmatch(arg) and f"-{arg[-1]}" in flags:
            yield following
        elif arg[:2] in flags:
            yield arg[2:].strip("'\"")


def _expanded(text: str, asked: Receipt) -> str:
    """What the shell works out comes from no model, and is left out."""
    if "$" not in text:
        return text
    known = {name: "".join(value) for name, *value in _ASSIGNMENT.findall(asked.command or "")}
    return _EXPANSION.sub("", _EXPANSION.sub(lambda found: known.get(found[1], ""), text))


def _file(path: str, asked: Receipt, earlier: Sequence[Receipt]) -> str:
    if path == "-":
        return _written(asked)
    name = path.rpartition("/")[2]
    for receipt in (asked, *reversed(earlier[-_RECENT:])):
        if any(edited.rpartition("/")[2] == name for edited in receipt.edited):
            return _written(receipt)
    return ""


def _written(receipt: Receipt) -> str:
    """The agent's own text in a call that fills a file or a pipe."""
    if not receipt.command:
        return str(receipt.args.get("content") or receipt.args.get("file_text") or "")
    echoes = (step for step in receipt.script.steps if step.program in ("echo", "printf"))
    lines = (" ".join(arg for arg in step.args if arg[:1] != "-") for step in echoes)
    return "\n".join(receipt.script.heredocs or [text for _, text in _INLINE.findall(receipt.command)] or lines)
