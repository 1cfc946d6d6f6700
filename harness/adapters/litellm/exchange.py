"""One request of a caller's, from its history to the reply that may leave. Every method may block."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from harness.adapters.litellm.checkpoints import Checkpoint, State
from harness.adapters.litellm.requests import Line, Request
from harness.adapters.litellm.store import Entries, Store
from harness.adapters.resuming import shortened
from harness.adapters.wrap.dialects import ANTHROPIC, RESPONSES, dialect_of, wants_json, with_note
from harness.adapters.wrap.objects import Data
from harness.adapters.wrap.step import Step
from harness.core.conversation import Harness
from harness.core.driver import Guard
from harness.core.reports import NOT_RUN
from harness.core.turn import Turn
from harness.guards import citations
from harness.guards.receipts.receipt import ToolCall
from harness.guards.receipts.record import Record
from harness.guards.text.tags import tagged
from harness.guards.turn.answers import without_reasoning
from harness.policies import Policy
from harness.transcripts.finish import LostReason
from harness.transcripts.logs import OUTPUT_TOOL


class Exchange:
    def __init__(self, request: Request, policy: Policy, store: Store, reviewer: Any = None) -> None:
        self.request, self._policy, self._store, self._reviewer = request, policy, store, reviewer
        self._entries, self._run_id = Entries(), ""
        found, seen = store.find(request, policy.traits)
        self._found, self._lost = found, LostReason()
        snapshot = deepcopy(found.checkpoint.snapshot) if found.checkpoint else Harness().snapshot()
        news = _news(request.lines(), found) if seen is None else request.lines(seen)
        self._prompts = [*request.prompts, *(line.text for line in news if line.role == "system")]
        replied = max((number for number, line in enumerate(news, 1) if line.role == "assistant"), default=0)
        _catch_up(snapshot, found.record, news[:replied])
        self._latest = news[replied:]
        self._is_between_turns = not replied and (not found.checkpoint or found.checkpoint.has_ended)
        self.guard = Guard(self._restored(snapshot))
        self.step = Step(self.guard, structured=wants_json(request.data))

    def open(self) -> Data:
        """Take what is new, and give the fields that change in the request to the model."""
        request, guard = self.request, self.guard
        guard.harness.configure(tools=request.tools, session_id=request.session, user_id=request.user)
        for prompt in self._prompts:
            guard.harness.record.add_prompt(prompt)
        items = list(request.items)
        for line, warning in self._take_results():
            if warning:
                items[line.item] = with_note(items[line.item], line.calls[0].id, warning)
        if (texts := [line.text for line in self._latest if line.role == "user"]) or self._is_between_turns:
            guard.take_user(texts)
        if request.data.get("previous_response_id") and self._found.checkpoint:
            items[:0] = self._found.checkpoint.owed
        options = dict(request.data) | ({} if request.data.get("stream") else {"logger_fn": self._lost})
        request.dialect.add_contract(options, items, guard.harness.system_prompt)
        return {name: it for name, it in options.items() if it is not request.data.get(name)} | {request.slot: items}

    def keep_results(self) -> None:
        """A request for a summary brings the last results before the client drops them."""
        if self._found.checkpoint and self._take_results():
            self._save([self.request.session_key])

    def take(self, reply: Data) -> Data | None:
        """The reply to deliver, once it is on record; None if the model must be asked again."""
        if reply.get("error") and not (dialect_of(reply) and self.request.dialect.said(reply)):
            # The provider's error holds no answer, and is the caller's to handle.
            return reply
        if (delivered := self.step.take(reply, self._lost.reason)) is None:
            return None
        self._close(reply, delivered)
        return _without_citations(delivered) if self.request.dialect is ANTHROPIC else delivered

    @property
    def outcome(self) -> Data:
        """The field that tells the caller how the turn ended; empty while it goes on."""
        ending = self.guard.ending
        told = {"outcome": str(ending.outcome), "code": ending.code, "run_id": self._run_id or ending.run_id}
        return {"receipt_harness": told} if ending.outcome else {}

    def _close(self, reply: Data, delivered: Data) -> None:
        request, dialect = self.request, self.request.dialect
        keys = [request.chain.key_after(dialect.items(delivered))]
        owed = []
        if dialect is RESPONSES and request.data.get("store") is not False:
            keys.append(request.response_key(reply.get("id")))
            shown = {call["call_id"] for call in dialect.calls(delivered)}
            hidden = [at for at, call in enumerate(dialect.calls(reply)) if call["call_id"] not in shown]
            owed = dialect.results(reply, dict.fromkeys(hidden, NOT_RUN))
        self._save([*keys, *([request.session_key] if request.session else [])], owed)

    def _take_results(self) -> list[tuple[Line, str]]:
        results = [line for line in self._latest if line.role == "tool" and line.calls[0].name != OUTPUT_TOOL]
        return [(line, self.guard.take_result(self._call_of(line), line.text, line.failed)) for line in results]

    def _call_of(self, result: Line) -> ToolCall:
        """A request that follows a stored response brings results without their calls."""
        [call] = result.calls
        return next((made for made in self._found.calls if made.id == call.id), call) if call.name == "tool" else call

    def _save(self, keys: Sequence[str], owed: Sequence[Any] = ()) -> None:
        harness = self.guard.harness
        self._entries.settle()
        snapshot, events = shortened(harness.snapshot(events=False), harness.record), len(harness.record.events())
        # The model never sees an earlier request's drafts again, so only their number is of use.
        snapshot["turn"] |= {"rejected": [""] * len(snapshot["turn"]["rejected"]), "beside": ""}
        checkpoint = Checkpoint(snapshot | {"ending": None}, events, harness.outcome is not None, owed)
        state = State(harness.record, checkpoint, self.step.calls)
        if not self._store.advance(keys, state, self._found.checkpoint):
            checkpoint.snapshot["journal"] = self._branch(checkpoint.snapshot)
            self._store.advance(keys, state, None)
        self._store.record(self._entries, is_needed=self._policy.profile not in ("attended", "shadow"))

    def _branch(self, snapshot: Data) -> Data:
        """Record this request as a conversation of its own. It is a retry, or goes on from an edited history."""
        *_, last = self._entries.runs.values()
        own = [entry for entry in last if "event" not in entry and entry["type"] not in ("start", "policy")]
        self._entries.runs.clear()
        place = {"run": os.urandom(8).hex(), "begun": True, "ids": snapshot["journal"].get("ids", {})}
        copy = self._restored(snapshot | {"journal": place})
        # A note of ours starts no turn, but like every hook it has the record written.
        copy.on_user(tagged(""))
        self._entries.settle()
        self._entries.append(copy.run_id, own)
        self._run_id = copy.run_id
        return dict(copy.snapshot(events=False)["journal"])

    def _restored(self, snapshot: Data) -> Harness:
        snapshot = shortened(snapshot, self._found.record) | {"model": self._policy.model}
        ledger = self._entries if self._store.ledger else None
        return Harness.restore(
            snapshot, self._policy, ledger=ledger, reviewer=self._reviewer, record=self._found.record
        )


def _without_citations(reply: Data) -> Data:
    """Claude Code's structured answer is the input of a call, and its block may stand in a string of that."""
    for call in ANTHROPIC.calls(reply):
        if call["name"] == OUTPUT_TOOL and (draft := citations.read(json.dumps(call["input"]))).block:
            clean = call | {"input": json.loads(draft.text)}
            return reply | {"content": [clean if block is call else block for block in reply["content"]]}
    return reply


def _news(lines: Sequence[Line], found: State) -> list[Line]:
    """The lines that are not on record. In a history that was trimmed or summarised, positions say nothing."""
    record, checkpoint = found.record, found.checkpoint
    # A result whose call was trimmed away has no name.
    known = {(receipt.call.id, name) for receipt in record.receipts for name in (receipt.call.name, "tool")}
    said = "\n\n".join(record.user_texts)
    if not checkpoint:
        return [it for it in lines if it.role != "tool" or (it.calls[0].id, it.calls[0].name) not in known]
    replied = max((number for number, line in enumerate(lines, 1) if line.role == "assistant"), default=0)
    awaited = checkpoint.snapshot["turn"]["open_calls"]
    results = [
        line
        for number, line in enumerate(lines)
        if line.role == "tool"
        and ((line.calls[0].id, line.calls[0].name) not in known or (number >= replied and line.calls[0].id in awaited))
    ]
    # New text before the last message is a summary, and no evidence. Known text in it is the task, said again.
    users = [line for line in lines[replied:] if line.role == "user"]
    users = [line for line in users if line.item == users[-1].item]
    results += [line for line in lines if line.role == "system"]
    return results + ([line for line in users if line.text.strip() not in said] or users[-1:] * checkpoint.has_ended)


def _catch_up(snapshot: Data, record: Record, lines: Sequence[Line]) -> None:
    """Put on record what no request to this replica has brought. It was judged then, so it passes no hook now."""
    for before, line in zip([None, *lines], lines, strict=False):
        turn = snapshot["turn"]
        if line.role == "user":
            record.add_user(line.text)
            snapshot["turn"], snapshot["journal"]["run"] = Turn().stored(), None
        elif line.role == "tool":
            turn["results"].append(
                [record.add_result(line.calls[0], line.text, line.failed or None).index, turn["replies"]]
            )
        elif line.role == "assistant":
            if not before or before.role != "assistant":
                turn["replies"], turn["open_calls"] = turn["replies"] + 1, []
            turn["open_calls"] += [call.id for call in line.calls]
            if not line.calls:
                record.add_answer(without_reasoning(line.text))
