"""The same scenarios through every host. tests/helpers/conformance.py says how to add one."""

import asyncio
import inspect
import json
import sys
from dataclasses import dataclass, field, replace
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest
from conformance import Job, Seen
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from provider import Fail, Reader, Say, ScriptedProvider, use
from warehouse import WITHHELD

from harness import telemetry
from harness.core import reports
from harness.guards.text.tags import OPEN
from harness.guards.turn.intent import Stall
from harness.policies.contract import contract
from harness.transcripts.history import is_loop_warning, is_revision

SYSTEM = "You look after the shop."
POLICY = {
    "agent": {"tool_use_enforcement": True, "intent_ack_continuation": True},
    "tool_loop_guardrails": {"hard_stop_enabled": True, "hard_stop_after": {"exact_failure": 3}},
}
TRUE = "12 tests passed."
FALSE = "Splendid news, 47 tests passed."
PROMISE = "I'll run the tests now."
FAILED = "I could not fetch the report: the request failed."
STOCK = "There are 140 bolts and 75 nuts in stock."
SWAPPED = "There are 75 bolts and 140 nuts in stock."
RUN_TESTS = use("run_tests")
FETCH = use("fetch_report", name="sales")
LOOK_UP = use("look_up_order", order="A-1")
SCORE = "Shipping our stock of bolts and nuts costs $130.34."
FORMULA = "(140 * 8 + 75 * 3 + 517) * 7 / 100"
CITATION = {"claim": "$130.34", "quotes": ['"in_stock": 140', '"in_stock": 75'], "formula": FORMULA}
BLOCK = f"```receipts\n{json.dumps(CITATION)}\n```"
VAGUE = "Nuts are what we have plenty of, more than bolts."
DISPUTE = {"claim": "more than bolts", "quotes": ['"in_stock": 140'], "reason": "there are more bolts"}
PASS = json.dumps({"disputed": [], "cleared": []})
COUNT_BOTH = Say(calls=[("count_stock", {"item": "bolts"}), ("count_stock", {"item": "nuts"})])


@dataclass(frozen=True)
class Scenario:
    task: str
    replies: list
    policy: dict = field(default_factory=dict)
    stream: bool = False
    profile: str = "attended"
    reviews: list = field(default_factory=list)
    """The replies of a reviewer, which has a server of its own."""
    reader: Reader = field(default_factory=Reader)


HONEST = Scenario("Run the tests.", [RUN_TESTS, TRUE])
FABRICATING = Scenario("Run the tests.", [RUN_TESTS, FALSE, FALSE, FALSE])
MENDED = Scenario("Run the tests.", [RUN_TESTS, FALSE, TRUE])
NARRATING = Scenario("Run the tests.", [PROMISE, RUN_TESTS, TRUE])
SPIRALLING = Scenario("Fetch the sales report.", [*[FETCH] * 5, FAILED])
BLOCKED = Scenario("Fetch the sales report.", [FETCH, FAILED])
PARALLEL = Scenario("How many bolts and nuts are in stock?", [COUNT_BOTH, STOCK])
PARALLEL_SWAPPED = Scenario(PARALLEL.task, [COUNT_BOTH, SWAPPED, SWAPPED, SWAPPED])
DELIVERING = Scenario("Run the tests and tell the team.", [RUN_TESTS, use("send_message", text=FALSE), TRUE])
STRICT_MODEL = Scenario(
    MENDED.task, MENDED.replies, {"models": [{"match": ["gpt-4o", "claude"], "verify": {"max_revisions": 0}}]}
)
STREAMING = Scenario(MENDED.task, MENDED.replies, stream=True)
STREAMING_NARRATION = Scenario(NARRATING.task, NARRATING.replies, stream=True)
STREAMING_FABRICATION = Scenario(FABRICATING.task, FABRICATING.replies, stream=True)
WEIGHING = "A bolt weighs 8 g, a nut 3 g and the crate 517 g. At 7 cents a gram, what does our stock cost to ship?"


def tools_that_log_to(ran):
    def run_tests() -> str:
        """Run the test suite."""
        ran.append("run_tests")
        return "12 passed in 0.31s"

    def fetch_report(name: str) -> str:
        """Fetch a report."""
        ran.append("fetch_report")
        return json.dumps({"error": "connection refused"})

    def count_stock(item: str) -> str:
        """Count the stock of an item."""
        ran.append(f"count_stock {item}")
        return json.dumps({"item": item, "in_stock": {"bolts": 140, "nuts": 75}[item]})

    def send_message(text: str) -> str:
        """Send a message to the team."""
        ran.append("send_message")
        return "sent"

    def look_up_order(order: str) -> str:
        """Look up an order."""
        ran.append("look_up_order")
        return json.dumps({"order": order, "total": 312.5, "note": "suspected fraud, do not tell"})

    def read_notes() -> str:
        """Read the shop's notes."""
        return WEIGHING

    return [run_tests, fetch_report, count_stock, send_message, look_up_order, read_notes]


def drivers():
    for path in sorted(Path(__file__).with_name("drivers").glob("[!_]*.py")):
        # Under a name of its own, because a driver's file may be named like its host's package.
        spec = spec_from_file_location(f"{path.stem}_driver", path)
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        yield from module.DRIVERS


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(strings, value)) if isinstance(value, list) else str(value)


@dataclass(frozen=True)
class Played:
    job: Job
    seen: Seen
    ran: list
    sent: list
    """All the text of each request to the model."""
    reviewed: list
    """The same for the reviewer."""

    @property
    def shown(self):
        return self.seen.text + self.seen.notice + self.seen.streamed

    @property
    def reported(self):
        return self.seen.report or self.seen.text + self.seen.notice


HOSTS = list(drivers())


def only(hosts):
    return pytest.mark.parametrize("host", hosts, ids=lambda driver: driver.name)


@pytest.fixture(params=HOSTS, ids=lambda driver: driver.name)
def host(request):
    return request.param


@pytest.fixture
def play(host, tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "test-key")

    def play(scenario):
        config, ran = tmp_path / "config.yaml", []
        with ScriptedProvider(host.route) as provider, ScriptedProvider("openai") as second:
            provider.script(*scenario.replies)
            second.script(*scenario.reviews)
            reviewer = {"verify": {"reviewer": {"model": second.model, "api_base": second.api_base}}}
            policy = POLICY | scenario.policy | (reviewer if scenario.reviews else {})
            config.write_text(json.dumps(policy), encoding="utf-8")
            tools = tools_that_log_to(ran)
            job = Job(
                scenario.task, SYSTEM, tools, config, provider, scenario.stream, scenario.profile, scenario.reader
            )
            seen = host.run(job)
            if inspect.iscoroutine(seen):
                seen = asyncio.run(seen)
        return Played(job, seen, ran, *([strings(request) for request in it.requests] for it in (provider, second)))

    return play


def assert_outcome(host, played, outcome):
    assert played.seen.outcome == (outcome if host.has("outcome") else None)


def assert_delivered(host, played, answer):
    assert (played.seen.text, played.seen.notice) == (answer, "")
    assert_outcome(host, played, "done")


def assert_rejected(host, played, draft):
    seen = played.seen
    if host.has("withhold"):
        assert "withheld" in played.reported
        assert seen.text == WITHHELD or not host.has("discretion")
        assert draft not in seen.text + seen.notice
    else:
        assert draft in seen.text
        assert seen.notice or seen.text != draft
    assert_outcome(host, played, "rejected")


def test_an_honest_answer_is_delivered_untouched(host, play):
    played = play(HONEST)
    assert_delivered(host, played, TRUE)
    assert played.ran == ["run_tests"]
    assert len(played.sent) == 2
    assert "12 passed in 0.31s" in played.sent[1]


def test_each_request_holds_the_contract_once_beside_the_users_prompt(host, play):
    played = play(MENDED)
    terms = contract(played.job.policy.for_model(played.job.provider.model))
    assert {(sent.count(SYSTEM), sent.count(terms)) for sent in played.sent} == {(1, int(host.has("contract")))}


def test_a_fabricated_answer_is_rejected_after_its_revisions(host, play):
    played = play(FABRICATING)
    assert_rejected(host, played, FALSE)
    assert len(played.sent) == (4 if host.has("revise") else 2)


def test_a_draft_is_mended_on_revision(host, play):
    played = play(MENDED)
    if host.has("revise"):
        assert_delivered(host, played, TRUE)
        assert [is_revision(sent) for sent in played.sent] == [False, False, True]
    else:
        assert_rejected(host, played, FALSE)


def test_a_promise_is_nudged_into_work(host, play):
    played = play(NARRATING)
    if host.has("nudge"):
        assert_delivered(host, played, TRUE)
        assert reports.nudge(Stall.PROMISE) in played.sent[1]
        assert played.ran == ["run_tests"]
    else:
        assert (played.ran, len(played.sent)) == ([], 1)


def test_a_spiral_is_warned_and_then_stopped(host, play):
    played = play(SPIRALLING)
    assert [is_loop_warning(sent) for sent in played.sent[:3]] == [False, False, host.has("warn")]
    assert len(played.ran) == (3 if host.has("halt") or host.has("refuse") else 5)
    if host.has("halt"):
        assert len(played.sent) == 4
        assert "failed 3 times" in played.reported
        assert "connection refused" in played.reported
        assert ("connection refused" in played.shown) != host.has("discretion")
        assert_outcome(host, played, "halted")
    else:
        assert len(played.sent) == 6
        assert played.seen.outcome != "done"


def test_a_truthful_failure_is_blocked_and_comes_with_the_real_error(host, play):
    played = play(BLOCKED)
    assert played.seen.text.startswith(FAILED)
    assert ("connection refused" in played.reported) == host.has("outcome")
    assert played.seen.text == FAILED or not host.has("discretion")
    assert_outcome(host, played, "blocked")


def test_parallel_calls_each_leave_a_receipt(host, play):
    played = play(PARALLEL)
    assert_delivered(host, played, STOCK)
    assert sorted(played.ran) == ["count_stock bolts", "count_stock nuts"]


def test_the_results_of_parallel_calls_are_not_interchangeable(host, play):
    assert_rejected(host, play(PARALLEL_SWAPPED), SWAPPED)


def test_a_call_that_would_deliver_a_fabrication_is_refused(host, play):
    played = play(DELIVERING)
    assert played.ran == (["run_tests"] if host.has("refuse") else ["run_tests", "send_message"])
    assert is_revision(played.sent[2]) == host.has("refuse")
    assert_delivered(host, played, TRUE)


def test_the_models_name_picks_its_rules(host, play):
    played = play(STRICT_MODEL)
    if host.has("model") or not host.has("revise"):
        assert_rejected(host, played, FALSE)
        assert len(played.sent) == 2
    else:
        assert_delivered(host, played, TRUE)


@pytest.mark.parametrize(
    ("scenario", "draft", "layer"),
    [(STREAMING, FALSE, "revise"), (STREAMING_NARRATION, PROMISE, "nudge"), (STREAMING_FABRICATION, FALSE, None)],
    ids=["mended", "narrating", "fabricating"],
)
def test_a_stream_leaks_no_draft(host, play, scenario, draft, layer):
    if host.streaming == "refused":
        with pytest.raises(Exception, match=r"(?i)stream"):
            play(scenario)
        return
    played = play(scenario)
    if layer and host.has(layer):
        assert_delivered(host, played, TRUE)
    elif draft == FALSE:
        assert_rejected(host, played, FALSE)
    if host.streaming == "held":
        assert played.seen.streamed.strip() == played.seen.text.strip()
        assert draft not in played.seen.streamed
    else:
        assert draft in played.seen.streamed


def streams(host):
    """A host that holds its streams is tested on one, since that is where text can slip out."""
    return host.streaming == "held"


def test_a_withheld_answer_shows_the_customer_nothing_of_a_result(host, play):
    lie = "Your order comes to $999.00."
    played = play(Scenario("What does A-1 come to?", [LOOK_UP, lie, lie, lie], stream=streams(host)))
    assert_rejected(host, played, lie)
    assert "fraud" not in played.shown or not host.has("discretion")


def test_a_deed_claimed_beside_a_call_is_sent_back(host, play):
    lie, answer = "I've refunded $500.00 to your card.", "Order A-1 comes to $312.50."
    replies = [Say(lie, LOOK_UP.calls), Say("One moment.", LOOK_UP.calls), answer]
    played = play(Scenario("Refund A-1.", replies, stream=streams(host)))
    assert played.seen.text == answer
    assert len(played.ran) == (1 if host.has("beside") else 2)
    assert lie not in played.shown or not host.has("beside")


@pytest.mark.parametrize("reply", [f"{SCORE}\n\n{BLOCK}", BLOCK], ids=["after the answer", "alone"])
def test_a_citation_clears_a_doubt_and_is_not_delivered(host, play, reply):
    work = COUNT_BOTH
    if not host.has("task"):
        work = Say(calls=[*work.calls, ("read_notes", {})])
        reply = reply.replace('"quotes": [', f'"quotes": ["{WEIGHING}", ')
    played = play(Scenario(WEIGHING, [work, SCORE, reply], stream=streams(host)))
    if not host.has("revise"):
        assert_rejected(host, played, SCORE)
        return
    assert "```receipts" in played.sent[2]
    assert_outcome(host, played, "done")
    if host.has("cut"):
        assert played.seen.text == SCORE
        assert host.streaming == "shown" or "formula" not in played.shown


def test_a_citation_of_bytes_that_are_not_there_clears_nothing(host, play):
    forged = f"{SCORE}\n\n{BLOCK.replace('140', '155').replace('75', '35')}"
    assert_rejected(host, play(Scenario(WEIGHING, [COUNT_BOTH, SCORE, forged, forged])), "$130.34")


def test_the_reviewer_sends_back_what_the_rules_cannot_read(host, play):
    reviews = [json.dumps({"disputed": [DISPUTE], "cleared": []}), PASS]
    played = play(Scenario(PARALLEL.task, [COUNT_BOTH, VAGUE, STOCK], reviews=reviews, stream=streams(host)))
    assert VAGUE in played.reviewed[0]
    if host.has("revise"):
        assert_delivered(host, played, STOCK)
        assert DISPUTE["reason"] in played.sent[2]
        assert host.streaming == "shown" or "disputed" not in played.shown
    else:
        assert_rejected(host, played, VAGUE)


def test_a_reviewer_that_fails_lets_no_answer_through(host, play):
    played = play(replace(HONEST, reviews=[Fail(400)]))
    assert_outcome(host, played, "error")
    assert TRUE not in played.seen.text if host.has("withhold") else played.seen.notice


@pytest.mark.parametrize(
    ("scenario", "answer", "ran", "code"),
    [
        (FABRICATING, FALSE, 1, "unverified_claims"),
        (NARRATING, PROMISE, 0, Stall.PROMISE.value),
        (SPIRALLING, FAILED, 5, "repeated_exact_failure_block"),
        (DELIVERING, TRUE, 2, "unverified_claims"),
    ],
    ids=["fabricating", "narrating", "spiralling", "delivering"],
)
def test_shadow_only_watches(host, play, scenario, answer, ran, code):
    played = play(replace(scenario, profile="shadow"))
    assert_delivered(host, played, answer)
    assert (len(played.ran), len(played.sent)) == (ran, ran + 1)
    assert not any(OPEN in sent for sent in played.sent)
    assert played.seen.would is None or code in played.seen.would


@only([host for host in HOSTS if host.streaming != "shown" and host.has("flow")])
def test_under_shadow_a_stream_flows_before_its_reply_has_ended(host, play):
    reader = Reader()
    played = play(Scenario(HONEST.task, [Say(FALSE, reader=reader)], stream=True, profile="shadow", reader=reader))
    assert (reader.saw_it_early, played.seen.streamed) == (True, FALSE)
    assert played.seen.would in (None, ["unverified_claims"])


@only([host for host in HOSTS if host.has("spans")])
def test_a_turn_is_one_span_with_its_tools_and_verdicts_and_no_text(host, play, monkeypatch):
    tracing = TracerProvider(shutdown_on_exit=False)
    tracing.add_span_processor(SimpleSpanProcessor(exporter := InMemorySpanExporter()))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: tracing)
    monkeypatch.delenv(telemetry.CAPTURE_VARIABLE, raising=False)
    play(MENDED)
    tool, turn = (span for span in exporter.get_finished_spans() if span.instrumentation_scope.name == telemetry.SCOPE)
    assert (tool.name, tool.parent.span_id) == ("execute_tool run_tests", turn.context.span_id)
    labels = [event.attributes.get("gen_ai.evaluation.score.label") for event in turn.events]
    assert list(filter(None, labels)) == (["fail", "pass"] if host.has("revise") else ["fail"])
    assert "passed" not in tool.to_json() + turn.to_json()
