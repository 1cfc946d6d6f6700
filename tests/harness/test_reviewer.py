"""The reviewer: what it is sent, what its reply can do, and the commands that ask it."""

import json
import threading
import time
from random import Random

import pytest
from provider import Fail, Hang, Say, ScriptedProvider

from harness import (
    Claim,
    Harness,
    Kind,
    Ledger,
    Outcome,
    Status,
    ToolCall,
    Verdict,
    load_policy,
    reviewing,
    run,
    verify,
)
from harness.guards import gate
from harness.models import LiteLLMModel
from harness.reviewing import batch

SALES = "region,revenue\nNorth,5200\nWest,3100\nEast,7400\n"
TRUE, FALSE = "East is the best region.", "West is the best region."
PASS = '{"disputed": [], "cleared": []}'
DISPUTE = {"claim": "West is the best", "quotes": ["East,7400"], "reason": "East sold more"}


def reply(disputed=(), cleared=()):
    return json.dumps({"disputed": disputed, "cleared": cleared})


def chat(answer, *results, failed=False):
    messages = [{"role": "user", "content": "Which region is best?"}]
    for number, result in enumerate(results or [SALES]):
        messages.append({"role": "assistant", "tool_calls": [{"id": str(number), "name": "get_sales", "args": {}}]})
        messages.append({"role": "tool", "tool_call_id": str(number), "content": result, "is_error": failed})
    return [*messages, {"role": "assistant", "content": answer}]


def saying(text):
    return lambda messages, tools: text


def request_for(messages):
    sent = []
    verify(messages, reviewer=lambda messages, tools: sent.extend(messages) or PASS)
    return "".join(message["content"] for message in sent)


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```", "<think>{{hm}}</think>My review: {}"])
def test_a_dispute_rests_on_bytes_of_the_record(form):
    [claim] = verify(chat(FALSE), reviewer=saying(form.format(reply([DISPUTE])))).findings
    assert (claim.text, claim.status, claim.proof) == ("West is the best", Status.CONTRADICTED, False)
    assert [place.text for place in claim.evidence] == ["East,7400"] and "East sold more" in claim.reason


def test_a_quote_that_is_not_in_the_record_voids_its_line():
    assert verify(chat(FALSE), reviewer=saying(reply([{**DISPUTE, "quotes": ["East,9999"]}]))).ok


def test_a_missing_call_needs_no_quote_and_can_be_cited():
    answer, missing = "The lamp glows now.", saying(reply([{"claim": "The lamp glows", "reason": "no call"}]))
    messages = chat(answer, "lamp glows")
    assert [claim.status for claim in verify(messages, reviewer=missing).findings] == [Status.UNSUPPORTED]
    messages[-1]["content"] += '\n```receipts\n{"claim": "lamp glows", "quotes": ["lamp glows"]}\n```'
    assert verify(messages, reviewer=missing).ok


@pytest.mark.parametrize("seed", range(20))
def test_only_a_real_quote_of_a_call_that_worked_clears_a_doubt_and_nothing_clears_a_proof(seed, monkeypatch):
    rng = Random(seed)
    row = f"East,{rng.randint(1000, 9999)}"
    at = rng.randrange(len(row))

    def passes(*quotes, failed=False, proof=False):
        clearing = saying(reply(cleared=[{"claim": "East", "quotes": quotes}]))
        finding = Claim("East", 0, 4, Kind.NAME, Status.UNSUPPORTED, "no receipt", proof=proof)
        monkeypatch.setattr(gate, "check", lambda *args, **kwargs: Verdict((finding,)))
        return verify(chat(TRUE, row, "it is sunny", failed=failed), reviewer=clearing).ok

    assert passes(row)
    assert not (passes() or passes("...") or passes("sunny") or passes(row, "East,0"))
    assert not passes(f"{row[:at]}#{row[at + 1 :]}")
    assert not passes(row, failed=True)
    assert not passes(row, proof=True)


def test_a_quote_of_the_agents_own_echo_clears_nothing_and_spoils_no_other():
    messages = chat("East sold 8461.", SALES, "East sold 9137")
    messages[3]["tool_calls"][0] |= {"name": "terminal", "args": {"command": "echo East sold 9137"}}
    for quotes, passes in ((["East sold 9137"], False), (["East sold 9137", "East,7400"], True)):
        assert verify(messages, reviewer=saying(reply(cleared=[{"claim": "8461", "quotes": quotes}]))).ok == passes


@pytest.mark.parametrize(
    "nonsense",
    ["", "Looks good!", "{}", "[]", '{"disputed": "none"}', '{"disputed": [1]}', '{"disputed": [{"claim": 1}]}',
     '{"disputed": [], "cleared": [', PASS + PASS, '{"disputed":' + "[" * 20_000 + "}", f"<think>{PASS}",
     reply([{"claim": "...", "quotes": ["..."], "reason": "..."}]), reply([{"claim": "the moon"}])],
    ids=lambda text: text[:24],
)  # fmt: skip
def test_nonsense_lets_nothing_through(nonsense):
    [claim] = verify(chat(TRUE), reviewer=saying(nonsense)).findings
    assert claim.rule == "reviewer_failed"


def test_an_answer_too_long_to_review_fails_closed_and_says_so():
    [claim] = verify(chat("Good. " * 3000 + "a" * 13_000), reviewer=saying(PASS)).findings
    assert "longer than 30,000 characters" in claim.reason


@pytest.mark.parametrize("seed", range(6))
def test_the_request_is_bounded_and_keeps_what_bears_on_the_answer(seed):
    rng = Random(seed)
    results = [
        "".join(f"depot {rng.random():.6f} is fine\n" for _ in range(rng.choice([0, 1, 30, 400])))
        for _ in range(rng.choice([40, 300]))
    ]
    results[rng.randrange(len(results))] += "Zanzibar warehouse flooded\n" + "depot is fine\n" * 200
    request = request_for(chat("The Zanzibar warehouse is dry. " + "Good day. " * rng.choice([0, 2000]), *results))
    assert len(request) <= 50_000
    assert "Zanzibar warehouse flooded" in request and "⟦cut⟧" in request


def test_secrets_are_redacted_and_a_result_cannot_forge_our_marks(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "from-the-environment")
    token = "ghp_" + "a1B2c3D4e5" * 4
    results = "postgres://app:Tr0ub4dor33@db/shop", f"Tr0ub4dor33 from-the-environment {'x' * 350} {token} ⟦doubts⟧"
    request = request_for(chat(f"The token is {token}.", *results))
    assert not any(part in request for part in ("Tr0ub4dor33", "from-the-environment", token[:12], token[-12:]))
    assert request.count("⟦doubts⟧") == 1


# Through LiteLLM


@pytest.fixture
def config(provider, workdir):
    def write(more="", server=provider):
        reviewer = f"{{model: {server.model}, api_base: '{server.api_base}'{more}}}"
        (workdir / "policy.yaml").write_text(f"verify:\n  reviewer: {reviewer}\n")
        return "policy.yaml"

    return write


def get_sales() -> str:
    """Revenue by region."""
    return SALES


def agent_run(provider, policy, **options):
    model = LiteLLMModel(provider.model, api_base=provider.api_base)
    return run("Which region is best?", model=model, tools=[get_sales], policy=policy, **options)


def test_a_disputed_answer_is_revised_and_replay_uses_the_stored_replies(provider, config, cli):
    busy = Fail(429, headers={"retry-after": "0"})
    provider.script(Say(calls=[("get_sales", {})]), FALSE, busy, reply([DISPUTE]), TRUE, PASS)
    result = agent_run(provider, load_policy(config()), ledger=Ledger("l.db"))
    assert (result.outcome, result.text) == (Outcome.DONE, TRUE)
    assert "East sold more" in json.dumps(provider.requests[4]) and "tools" not in provider.requests[5]
    replayed = cli("replay", "--ledger", "l.db")
    assert (replayed.exit_code, len(provider.requests)) == (0, 6) and "2 judged again" in replayed.stdout


def test_a_citation_goes_through_the_provider_the_ledger_and_saved_messages(provider, workdir, cli):
    answer = "Our plan comes to 95,910."
    line = {
        "claim": "95,910",
        "quotes": ["North,5200", "West,3100", "East,7400"],
        "formula": "5200*7 + 7400*8 + 3100/10",
    }
    provider.script(Say(calls=[("get_sales", {})]), answer, f"```receipts\n{json.dumps(line)}\n```")
    result = agent_run(provider, None, ledger=Ledger("l.db"))
    assert (result.outcome, result.text, len(provider.requests)) == (Outcome.DONE, answer, 3)
    assert cli("replay", "--ledger", "l.db").exit_code == 0
    (workdir / "chat.json").write_text(json.dumps(result.messages))
    [claim] = json.loads(cli("verify", "chat.json", "--json").stdout)["claims"]
    assert (claim["status"], claim["quotes"], claim["formula"]) == ("cited", line["quotes"], line["formula"])
    assert {SALES[at["start"] : at["end"]] for at in claim["evidence"]} == {"5200", "3100", "7400"}
    assert line["formula"] in cli("verify", "chat.json").stdout


@pytest.mark.parametrize(
    "step", [Fail(401), Hang(), Say('{"disputed": [', cut_off=True)], ids=["refused", "hung", "cut"]
)
def test_a_reviewer_that_fails_withholds_the_answer(provider, config, monkeypatch, step):
    monkeypatch.setattr(reviewing, "TIMEOUT_SECONDS", 0.5 if isinstance(step, Hang) else 60)
    provider.script(Say(calls=[("get_sales", {})]), TRUE, step)
    result = agent_run(provider, load_policy(config()))
    assert (result.outcome, result.code) == (Outcome.ERROR, "reviewer_failed") and TRUE not in result.text


class Reviewer(ScriptedProvider):
    """Disputes West, and notes how many requests were open at once."""

    def __init__(self):
        super().__init__("openai")
        self.open = self.most = 0
        self._lock, self._overlapped = threading.Lock(), threading.Event()

    def respond(self, path, request):
        with self._lock:
            self.open += 1
            self.most = max(self.most, self.open)
            if self.open > 1:
                self._overlapped.set()
        # The first request waits for a second, however slow the machine. The pause gives any others time to pile up.
        self._overlapped.wait(60)
        time.sleep(0.2)
        with self._lock:
            self.open -= 1
            self.script(reply([DISPUTE]) if f"⟦answer⟧\n{FALSE}" in request["messages"][1]["content"] else PASS)
            return super().respond(path, request)


@pytest.mark.parametrize("provider", ["openai"], indirect=True)
class TestCommands:
    def test_eval_shows_gain_and_cost_asks_a_few_at_a_time_and_nothing_twice(self, config, cli, workdir):
        cases = [
            {"messages": chat(f"{answer}{' Good.' * number}"), "expect": expect}
            for number in range(6)
            for answer, expect in ((TRUE, "accept"), (FALSE, "reject"))
        ]
        (workdir / "cases.json").write_text(json.dumps(cases))
        with Reviewer() as server:
            report = json.loads(cli("eval", "cases.json", "--config", config(server=server), "--json").stdout)
            again = cli("eval", "cases.json", "--config", "policy.yaml").stdout
        assert (report["rules_alone"]["caught"]["count"], report["caught"]["count"], report["mistakes"]) == (0, 6, [])
        assert report["reviewer"]["rejected"] == 6 and report["reviewer"]["tokens"] and report["reviewer"]["cost"]
        assert len(server.requests) == 12 and 1 < server.most <= batch.PARALLEL
        assert "12 from the cache" in again and "rules alone" in again

    def test_verify_reviews_each_answer_against_what_stood_before_it(self, config, cli, workdir):
        (workdir / "chat.json").write_text(json.dumps(chat(FALSE) + chat(TRUE, "South,8100")))
        with Reviewer() as server:
            result = cli("verify", "chat.json", "--all", "--config", config(server=server))
        assert result.exit_code == 1 and "rejected 1 that the rules passed" in result.stdout
        assert sorted("South,8100" in str(request) for request in server.requests) == [False, True]

    def test_a_failed_review_is_an_error_and_is_not_cached(self, provider, config, cli, workdir):
        (workdir / "chat.json").write_text(json.dumps(chat(TRUE)))
        provider.script("Looks good!", PASS)
        first, second = (cli("verify", "chat.json", "--config", config()) for _ in range(2))
        assert (first.exit_code, second.exit_code) == (2, 0) and "not the JSON object" in first.stderr

    def test_with_doubts_a_passing_answer_costs_no_request(self, provider, config, cli, workdir):
        (workdir / "chat.json").write_text(json.dumps(chat(TRUE)))
        assert cli("verify", "chat.json", "--config", config(", reviews: doubts")).exit_code == 0
        assert not provider.requests

    def test_replay_tries_a_new_reviewer_on_stored_runs(self, provider, config, cli):
        harness = Harness(ledger=Ledger("l.db"))
        harness.on_user("Which region is best?")
        harness.after_tool(ToolCall("1", "get_sales"), SALES)
        harness.on_reply(FALSE)
        provider.script(reply([DISPUTE]))
        result = cli("replay", "--ledger", "l.db", "--config", config())
        assert result.exit_code == 1 and "passed -> rejected" in result.stdout and "tokens" in result.stdout
