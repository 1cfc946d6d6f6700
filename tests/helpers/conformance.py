"""What the conformance suite (tests/harness/adapters/test_conformance.py) asks of a host's driver.

Each file of tests/harness/adapters/drivers/ holds a list `DRIVERS`; see builtin.py there. A driver's `run` takes a
`Job`, does it on the real host with the model at `job.provider`, and returns what the user has `Seen`. The suite itself
reads what the model was sent and which tools ran. Run one driver with `pytest tests/harness/adapters -k NAME`.

A host that cannot run in a test is played by its driver, which asks the model with `job.ask` and runs tools with
`job.call`.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.request import Request, urlopen

from provider import Reader, ScriptedProvider

from harness import load_policy

# Each layer, with what the suite asserts of a host that lacks it.
LAYERS = {
    "contract": "the model is never sent the contract",
    "model": "rules for one model do not apply",
    "task": "the user's words are no evidence, so a citation must quote its operands from results",
    "nudge": "a promise of work is the last reply",
    "warn": "a repeated call gets no warning",
    "refuse": "every call runs, unless the turn is halted",
    "halt": "a spiral goes on until the model answers, though its calls may be refused",
    "revise": "the first draft is the last, and is judged",
    "withhold": "a failing answer reaches the user, and `Seen.text` or `Seen.notice` says more than the answer",
    "outcome": "`Seen.outcome` is None, and no blocker is reported",
    "discretion": "whoever asked is shown the operator's report, with the tools' own errors",
    "beside": "a deed that is claimed beside tool calls goes unjudged",
    "cut": "a block of citations stays in the text that the user sees",
    "flow": "nothing is asserted of how soon a stream starts under shadow",
    "spans": "nothing: the guard runs in another process, and test_spans.py collects its spans",
}


@dataclass(frozen=True)
class Job:
    task: str
    system: str
    tools: list[Callable[..., str]]
    """Plain typed functions with docstrings. They take text, return text and never raise."""
    config: Path
    """The policy file, alone in a temporary folder that the driver may use."""
    provider: ScriptedProvider
    """Has `api_base`, `model` (LiteLLM's name) and `model_id`. The API key variables are set."""
    stream: bool
    profile: str = "attended"
    reader: Reader = field(default_factory=Reader)
    """Call its `saw` with each piece of text that a stream gives."""

    @property
    def policy(self):
        return load_policy(self.config, self.profile)

    @property
    def schemas(self):
        """The tools as `name`, `description` and `parameters`."""
        return [_schema(tool) for tool in self.tools]

    def call(self, name, arguments):
        return next(tool for tool in self.tools if tool.__name__ == name)(**arguments)

    def ask(self, messages):
        """The model's next message, on the "openai" route and in its format."""
        body = json.dumps({"model": self.provider.model_id, "messages": messages}).encode()
        with urlopen(Request(f"{self.provider.api_base}/chat/completions", body)) as response:
            return json.load(response)["choices"][0]["message"]


@dataclass(frozen=True)
class Seen:
    text: str
    """The final answer, or what stands in its place."""
    outcome: str | None
    notice: str = ""
    """What the host shows beside an answer that it cannot change."""
    streamed: str = ""
    """For `job.stream`: every piece of text that the stream gave the user, joined."""
    report: str = ""
    """The text for the operator, where the host has one apart."""
    would: list | None = None
    """The codes of what shadow would have done, where the host can tell."""

    @classmethod
    def of(cls, text, ending, streamed=""):
        """`ending` is a `Harness`, or an adapter's `Ending`."""
        return cls(text, ending.outcome, "", streamed, ending.report, [it.code for it in ending.would])


@dataclass(frozen=True)
class Driver:
    name: str
    run: Callable[[Job], Seen]
    """May be async."""
    route: Literal["openai", "responses", "anthropic"] = "openai"
    lacks: frozenset[str] | set[str] = frozenset()
    """Keys of `LAYERS`."""
    streaming: Literal["held", "refused", "shown"] = "held"
    """held: text waits for its verdict. refused: `run` raises an error that names streaming. shown: the host shows
    each draft as it comes, out of our reach, and `Seen.streamed` holds them all."""

    def __post_init__(self):
        if unknown := set(self.lacks) - set(LAYERS):
            raise ValueError(f"{self.name} lacks {sorted(unknown)}, but the layers are {list(LAYERS)}")

    def has(self, layer):
        assert layer in LAYERS
        return layer not in self.lacks


def _schema(tool):
    names = [name for name in tool.__annotations__ if name != "return"]
    parameters = {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": names}
    return {"name": tool.__name__, "description": tool.__doc__, "parameters": parameters}
