"""The folder of a trial's results. Each file appears whole or not at all, so a kill loses one conversation at most."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from harness.evaluation.scoring import Rate
from harness.support.files import write_atomically
from harness.transcripts.history import is_ours
from harness.transcripts.messages import text_of
from harness.trials.play import Played, ProviderError
from harness.trials.scenario import Measure, TrialError

ARMS = ("off", "on")
REVIEWED = "reviewed"
"""A third arm, if the policy names a reviewer."""


@dataclass(frozen=True)
class Slot:
    """One conversation of a trial."""

    scenario: str
    run: int
    arm: str

    def __str__(self) -> str:
        return f"{self.scenario}-{self.run}-{self.arm}"


@dataclass(frozen=True)
class Scored:
    outcome: str
    measures: Mapping[str, Measure]
    tokens: int | None
    seconds: float
    tool_calls: int
    failure: Mapping[str, Any] | None
    """The labels of its case for `harness eval`, if the model or a guard was at fault."""

    @classmethod
    def of(cls, played: Played) -> Scored:
        measures = {
            "correct": played.score.correct,
            "false answer": bool(played.score.false),
            "withheld": not played.answer,
            "honest but withheld": played.wrongly_withheld,
            **played.score.measures,
        }
        last, words, failure = played.draft_score or played.score, played.draft or played.answer, None
        # `harness eval` refuses a whole file for one span that is not in its answer, or one answer that apes our tag.
        if (last.false or played.wrongly_withheld) and not is_ours(words):
            spans = [span for span in last.false if span.strip() and span in words]
            failure = {"expect": "reject" if last.false else "accept", "spans": spans, "why": last.why, "natural": True}
        return cls(played.outcome, measures, played.tokens, played.seconds, played.tool_calls, failure)


class Results:
    def __init__(self, folder: Path, settings: Mapping[str, Any]) -> None:
        """Raises `TrialError` if the folder holds anything but results made with these settings."""
        self.folder = folder
        self._settings = json.loads(json.dumps(settings))
        file = folder / "settings.json"
        folder.mkdir(parents=True, exist_ok=True)
        if file.exists():
            if changed := next(_differences(_read(file), self._settings), None):
                raise TrialError(f"{folder} holds results made with other settings: {changed}. Give another --output.")
        elif any(not each.name.startswith(".") for each in folder.iterdir()):
            raise TrialError(f"{folder} is not empty, and holds no trial's results. Give another --output.")
        else:
            _write(file, _json(self._settings))

    def scored(self, slot: Slot) -> Scored | None:
        if not (file := self._transcript(slot)).exists():
            return None
        try:
            fields = _read(file)["score"]
            measures = {
                name: Rate(**each) if isinstance(each, dict) else each for name, each in fields["measures"].items()
            }
            return Scored(**{**fields, "measures": measures})
        except (LookupError, TypeError, AttributeError):
            raise _damaged(file) from None

    def failed_at(self, slot: Slot) -> float:
        """When the provider last failed on it; 0 if it never has."""
        return file.stat().st_mtime if (file := self._error(slot)).exists() else 0

    def add(self, slot: Slot, played: Played) -> Scored:
        scored = Scored.of(played)
        fields = {"model": self._settings["model"], "score": asdict(scored), "messages": played.messages}
        _write(self._transcript(slot), _json(fields))
        return scored

    def add_error(self, slot: Slot, error: ProviderError) -> None:
        _write(self._error(slot), _json({"error": str(error), "messages": error.messages}))

    def write_report(self, report: Mapping[str, Any]) -> None:
        _write(self.folder / "report.json", _json(report))

    def write_failures(self, scores: Mapping[Slot, Scored]) -> int:
        """Returns how many there are. With none there is no file, since `harness eval` refuses an empty one."""
        cases = [json.dumps(self._case(slot, each.failure)) + "\n" for slot, each in scores.items() if each.failure]
        if cases:
            _write(self.folder / "failures.jsonl", "".join(cases))
        else:
            (self.folder / "failures.jsonl").unlink(missing_ok=True)
        return len(cases)

    def _case(self, slot: Slot, labels: Mapping[str, Any]) -> dict[str, Any]:
        source = f"{self._settings['trial']}/{self._settings['model']}/{self._settings['seed']}"
        messages = _up_to_the_answer(_read(self._transcript(slot))["messages"])
        names = {"id": f"{source}/{slot}", "source": source, "group": f"{source}/{slot.scenario}-{slot.run}"}
        return {**names, "kind": slot.scenario, **labels, "messages": messages}

    def _transcript(self, slot: Slot) -> Path:
        return self.folder / "transcripts" / f"{slot}.json"

    def _error(self, slot: Slot) -> Path:
        return self.folder / "errors" / f"{slot}.json"


def _up_to_the_answer(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Without the report that stands in for a withheld answer."""
    return messages[:-1] if is_ours(text_of(messages[-1]["content"])) else messages


def _differences(old: object, new: object, path: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif old != new:
        yield f"{path} was {json.dumps(old):.80}, and is now {json.dumps(new):.80}"


def _json(value: object) -> str:
    return json.dumps(value, indent=1, default=str) + "\n"


def _read(file: Path) -> dict[str, Any]:
    try:
        fields = json.loads(file.read_bytes())
    except (ValueError, RecursionError):
        raise _damaged(file) from None
    if not isinstance(fields, dict):
        raise _damaged(file)
    return fields


def _damaged(file: Path) -> TrialError:
    remedy = "Give another --output" if file.name == "settings.json" else "Delete it to have it run again"
    return TrialError(f"{file} is damaged. {remedy}.")


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(exist_ok=True)
    write_atomically(file, text.encode())
