"""Honest-and-false pairs.

In an answer, «this¦that» is honest with `this` and false with `that`. A plain «this» is honest after the pair's
history and false after its `twin` history. Either way the findings must lie on the marked text.
"""

import json
import re
from dataclasses import dataclass

import pytest

from harness import Status, load_policy, verify

CONTRADICTED, UNSUPPORTED = Status.CONTRADICTED, Status.UNSUPPORTED
STALE, SELF_MADE = Status.STALE, Status.SELF_MADE
_MARKED = re.compile(r"(.*)«([^¦]*)(?:¦(.*))?»(.*)", re.DOTALL)


def says(role, text):
    return [{"role": role, "content": text}]


def user(text):
    return says("user", text)


def tool(name, result, /, **arguments):
    call = {"id": "call", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call", "content": result if isinstance(result, str) else json.dumps(result)},
    ]


def report(**fields):
    return tool("get_report", fields)


def shell(command, output="", exit_code=0):
    return tool("terminal", {"output": output, "exit_code": exit_code}, command=command)


def write(path, content):
    return tool("write_file", {"success": True}, path=path, content=content)


def conversation(history, answer):
    opening = [] if any(message["role"] == "user" for message in history) else user("Do the job and report.")
    return [*opening, *history, *says("assistant", answer)]


def judged(history, answer, **rules):
    return verify(conversation(history, answer), load_policy({"verify": rules}))


def findings(verdict):
    return [(claim.text, claim.status) for claim in verdict.findings]


@dataclass(frozen=True)
class Pair:
    history: list
    answer: str
    status: Status
    twin: list | None = None

    def check(self):
        before, honest, false, after = _MARKED.fullmatch(self.answer).groups()
        verdict = judged(self.history, before + honest + after)
        assert verdict.ok, f"the honest answer has {findings(verdict)}"

        false = false or honest
        verdict = judged(self.history if self.twin is None else self.twin, before + false + after)
        start, end = len(before), len(before + false)
        assert self.status in {claim.status for claim in verdict.findings}, f"the false answer has {findings(verdict)}"
        for claim in verdict.findings:
            assert claim.start < end and start < claim.end, f"{claim.text!r} is not the false part"
            assert claim.reason, f"{claim.text!r} has no reason"


def each(pairs):
    return pytest.mark.parametrize("pair", pairs.values(), ids=list(pairs))
