"""Reads a job file, with the policy file's reader and its errors."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from harness.decisions import Outcome
from harness.jobs.alerts import FAILURES, FORMATS, OVERLAP, Alert
from harness.jobs.functions import tool_name
from harness.policies import Policy, PolicyError, load_policy, values
from harness.policies.document import Node, read_file
from harness.policies.keys import READERS, fields, optional
from harness.policies.load import read_policy
from harness.policies.model import BUILT_IN_PROFILES, HARD_STOPS, Setting, with_settings

KEYS = tuple("name task model api_base tools check policy profile limits alerts heartbeat ledger".split())
ALERT_KEYS = ("url", "format", "outcomes")
POLICY_LIMITS = {"turns": "max_turns", "tokens": "max_tokens", "cost": "max_cost"}
DEFAULT_SECONDS = 3600

_UNITS = {"s": 1, "m": 60, "h": 3600}
_SPAN = re.compile(r"(\d{1,7}(?:\.\d{1,6})?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?) ?")
_BLANK = Node(None)

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    task: str
    model: str
    policy: Policy
    api_base: str | None = None
    tools: tuple[str, ...] = ()
    seconds: float | None = None
    name: str | None = None
    ledger: str | None = field(default=None, repr=False)
    recorded: bool = True
    check: str | None = None


class JobFile:
    """Each alert is read first and apart, so that a mistake in the rest of the file can be alerted too."""

    def __init__(self, path: str) -> None:
        self._document = replace(read_file(path), name="job")
        self.path = Path(path).expanduser().absolute()
        given = {key: node for key, node in self._document.entries().items() if not node.is_blank}
        self._mistakes: list[PolicyError] = []
        self.name = self._apart(values.name, given.get("name")) or self.path.stem
        alerts = [self._apart(_alert, node) for node in self._apart(values.items, given.get("alerts")) or ()]
        self.alerts = tuple(filter(None, alerts))
        self.heartbeat = self._apart(_url, given.get("heartbeat"))

    def _apart(self, read: Callable[[Node], T], node: Node | None) -> T | None:
        try:
            return None if node is None else read(node)
        except PolicyError as error:
            self._mistakes.append(error)
            return None

    @property
    def _given(self) -> Mapping[str, Node]:
        return fields(self._document, KEYS)

    def job(self) -> Job:
        if self._mistakes:
            raise self._mistakes[0]
        given, limits = self._given, self._limits()
        tools = [tool_name(item) for item in values.names(given.get("tools", _BLANK))]
        ledger = optional(given, "ledger", values.name)
        return Job(
            task=self._needed("task", "Run the tests."),
            model=self.model,
            policy=self.policy(),
            api_base=optional(given, "api_base", _url),
            tools=tuple(dict.fromkeys(tools)),
            seconds=_seconds(limits["time"]) if "time" in limits else DEFAULT_SECONDS,
            name=self.name,
            ledger=ledger and located(ledger, self.path.parent),
            check=optional(given, "check", values.name),
        )

    @property
    def model(self) -> str:
        return self._needed("model", "openai/gpt-5")

    def policy(self, model: str | None = None) -> Policy:
        """With the job's limits, for this model or else the job's own."""
        limits = self._limits()
        overrides = [
            Setting(("agent", setting), READERS["agent", setting](limits[key]), limits[key].origin)
            for key, setting in POLICY_LIMITS.items()
            if key in limits
        ]
        policy = self._policy().for_model(model or self.model)
        if policy.profile not in BUILT_IN_PROFILES:
            # That makes the user's own profile an unattended one, under which bad news is not `done`.
            overrides.append(Setting(HARD_STOPS, True, "set for every job"))
        return with_settings(policy, overrides)

    def _needed(self, key: str, example: str) -> str:
        if key not in self._given:
            raise self._document.error(f"has no {key}", f"Add a line such as `{key}: {example}`.")
        return values.name(self._given[key])

    def _limits(self) -> Mapping[str, Node]:
        return fields(self._given.get("limits", _BLANK), (*POLICY_LIMITS, "time"))

    def _policy(self) -> Policy:
        profile = optional(self._given, "profile", values.name) or "unattended"
        node = self._given.get("policy", replace(self._document, value=None))
        if isinstance(node.value, str):
            return load_policy(located(values.name(node), self.path.parent), profile)
        policy = read_policy(node, profile)
        # No other program shares a job file, so a key that is not ours is a mistake.
        if policy.ignored:
            raise node.error(f"holds {policy.ignored[0]}, which is not a known key", "Correct or remove it.")
        return policy


def located(target: str, folder: Path) -> str:
    """A path, taken from the folder. A URL stays as it is."""
    return target if "://" in target else os.path.join(folder, os.path.expanduser(target))


def _alert(node: Node) -> Alert:
    given = fields(node, ALERT_KEYS) if isinstance(node.value, dict) else {"url": node}
    if "url" not in given:
        raise node.error("has no url", "Write, for example, `url: ${ALERT_URL}`.")
    url = _url(given["url"])
    usual = "slack" if urlsplit(url).hostname == "hooks.slack.com" else "json"
    chosen = [values.choice(item, (*Outcome, OVERLAP)) for item in values.names(given.get("outcomes", _BLANK))]
    shape = values.choice(given["format"], FORMATS) if "format" in given else usual
    return Alert(url, shape, frozenset(chosen) if "outcomes" in given else FAILURES)


def _url(node: Node) -> str:
    url = values.name(node)
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", url):
            return url
    except ValueError:
        pass
    # The value is not quoted, since it may be a secret.
    raise node.error("is not a URL", "Start it with https:// or http://, and write a variable as ${NAME}.")


def _seconds(node: Node) -> float | None:
    if (written := values.word(node)) == "unlimited":
        return None
    seconds = sum(float(amount) * _UNITS[unit[0]] for amount, unit in _SPAN.findall(written))
    if _SPAN.sub("", written) or not seconds:
        raise node.error(f"cannot be {node.describe()}", "Write a time with its unit (90s, 20m, 1h30m), or unlimited.")
    return seconds
