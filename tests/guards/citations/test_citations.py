"""Citations through `verify` and `Harness`. Where a doubt must not hang on the gate's reading, a checker raises it."""

import json
from dataclasses import replace
from random import Random

import pytest

from harness import Action, Claim, Harness, Kind, Policy, Status, ToolCall, load_policy, verify
from harness.guards import citations, gate
from harness.guards.gate.verdict import Location, Verdict

ITEMS = [{"name": "kettle", "price": 86}, {"name": "toaster", "price": 77}, {"name": "blender", "price": 341}]
SHOP = ("search_items", {"query": "kitchen"}, json.dumps({"items": ITEMS}))
ORDER = ("checkout", {"cart": "kettle"}, "Order 5531 placed")
TRIP = ("get_trip", {}, '{"out": "2024-05-15", "back": "2024-05-20", "leaves": "09:40", "lands": "12:05"}')
EDIT = (
    "write_file",
    {"path": "test_cart.py", "content": "def test_a(): ...\ndef test_b(): ...\ndef test_c(): ..."},
    "ok",
)
PRICE = ("get_price", {}, '{"at": "151608", "day": "20251219", "high_52_week": 9140.75}')
PAID = ("send_money", {"to": "gas works", "amount": 98}, "sent")
KETTLE, TOASTER = '"price": 86', '"price": 77'


def shell(command, output, code=0):
    return "terminal", {"command": command}, json.dumps({"output": output, "exit_code": code})


def cites(claim, *quotes, **others):
    return {"claim": claim, "quotes": quotes, **others}


def block(*lines):
    return "\n```receipts\n" + "\n".join(map(json.dumps, lines)) + "\n```"


def chat(calls, reply, task="Help me."):
    messages = [{"role": "user", "content": task}]
    for number, (name, args, result, *failed) in enumerate(calls):
        messages.append({"role": "assistant", "tool_calls": [{"id": str(number), "name": name, "args": args}]})
        messages.append(
            {"role": "tool", "tool_call_id": str(number), "content": result, "is_error": any(failed) or None}
        )
    return [*messages, {"role": "assistant", "content": reply}]


@pytest.fixture
def cite(monkeypatch):
    """The claim after its citation. Only the user's checker finds fault, with exactly the words of the line."""

    def only_checkers(answer, record, rules, *, checkers=(), **_):
        return Verdict(tuple(claim for checker in checkers for claim in checker(answer, record.receipts)))

    monkeypatch.setattr(gate, "check", only_checkers)

    def judge(calls, answer, line, kind=Kind.NUMBER, *, rival=None, policy=None, **finding):
        def doubt(text, receipts):
            start = text.index(line["claim"])
            claim = Claim(line["claim"], start, start + len(line["claim"]), kind, Status.UNSUPPORTED, "no receipt")
            if rival:
                at = receipts[-1].text.index(rival)
                place = Location(receipts[-1], at, at + len(rival))
                claim = replace(claim, status=Status.CONTRADICTED, receipt=receipts[-1], evidence=(place,))
            yield replace(claim, **finding)

        [claim] = verify(chat(calls, answer + block(line)), policy, checkers=[doubt]).claims
        return claim

    return judge


@pytest.mark.parametrize(
    ("calls", "answer", "line", "kind"),
    [
        ([SHOP], "The kettle is $86.", cites("$86", '"price":86'), Kind.NUMBER),
        (
            [SHOP],
            "Both come to $163.",
            {"claim": "$163", "quotes": [KETTLE, TOASTER], "formula": "86 + 77"},
            Kind.NUMBER,
        ),
        (
            [SHOP],
            "The mean is $81.50.",
            {"claim": "$81.50", "quotes": [KETTLE, TOASTER], "formula": "(86+77)/2"},
            Kind.NUMBER,
        ),
        (
            [TRIP],
            "You stay 5 days.",
            {"claim": "5 days", "quotes": ["2024-05-15", "2024-05-20"], "formula": "2024-05-20 - 2024-05-15"},
            Kind.NUMBER,
        ),
        (
            [TRIP],
            "It takes 2h 25m.",
            {"claim": "2h 25m", "quotes": ["09:40", "12:05"], "formula": "12:05 - 09:40"},
            Kind.NUMBER,
        ),
        ([PRICE], "It was read at 15:16:08.", cites("15:16:08", "151608"), Kind.TIME),
        ([PRICE], "2025년 12월 19일", cites("19", "20251219"), Kind.NUMBER),
        ([PRICE], "The high of 52 is 9,140.", cites("52", '"high_52_week": 9140.75'), Kind.NUMBER),
        ([PRICE], "The high is 9,140.", cites("9,140", "9140.75"), Kind.NUMBER),
        ([PAID], "I paid the gas bill.", cites("I paid the gas bill", call="send_money"), Kind.ACTION),
        ([PAID], "I set it to 98.", cites("98", '"amount": 98', call="send_money"), Kind.NUMBER),
        ([TRIP], "You are back on May 20.", cites("May 20", "2024-05-20"), Kind.TIME),
        ([EDIT], "There are 3 new tests.", cites("3", "def test_a", count="def test_"), Kind.NUMBER),
        (
            [EDIT],
            "There are 2+ new tests.",
            {"claim": "2", "count": "def test_", "quotes": ["def test_a"]},
            Kind.NUMBER,
        ),
        (
            [ORDER],
            "I bought the kettle.",
            {"claim": "I bought the kettle", "call": "checkout", "quotes": ["Order 5531"]},
            Kind.ACTION,
        ),
        (
            [shell("chmod 600 key", "")],
            "I locked the key down.",
            {"claim": "I locked the key down", "call": "chmod 600"},
            Kind.ACTION,
        ),
    ],
)
def test_a_line_that_holds_makes_the_claim_cited(cite, calls, answer, line, kind):
    claim = cite(calls, answer, line, kind)
    assert (claim.status, claim.quotes) == (Status.CITED, tuple(line.get("quotes", ()))), claim.reason
    assert claim.evidence and all(place.text for place in claim.evidence)
    assert line.get("formula", "") in claim.formula


@pytest.mark.parametrize(
    ("calls", "answer", "line", "why"),
    [
        ([SHOP], "It is $87.", cites("$87", '"price": 87'), "copy it exactly"),
        ([SHOP], "It is $87.", cites("$87", KETTLE), "do not show"),
        ([PRICE], "2025년 12월 18일", cites("18", "20251219"), "do not show"),
        ([PRICE], "We sold 19 of them.", cites("19", "20251219"), "do not show"),
        ([PRICE], "We sold 52 of them.", cites("52", '"high_52_week": 9140.75'), "do not show"),
        ([PRICE], "The high is 9,139.", cites("9,139", "9140.75"), "do not show"),
        ([SHOP], "It is $41.", cites("$41", "41"), "do not show"),
        ([SHOP], "It is $87.", cites("$87"), "it needs"),
        ([SHOP], "Both are $164.", cites("$164", KETTLE, TOASTER, formula="86 + 77"), "gives 163"),
        (
            [SHOP],
            "Both are $164.",
            {"claim": "$164", "quotes": [KETTLE, TOASTER], "formula": "86 + 77 + 1"},
            "1 in the formula",
        ),
        ([SHOP], "It is $87.", cites("$87", KETTLE, formula="86 + 86 / 86"), "more often"),
        (
            [SHOP],
            "It is $87.",
            {"claim": "$87", "quotes": [KETTLE], "formula": "__import__('os').getpid()"},
            "only numbers",
        ),
        ([SHOP], "It is $87.", cites("$87", KETTLE, formula="86 ** 86 ** 86"), "only numbers"),
        ([SHOP], "It is $86.", cites("$86", formula="(" * 50 + "86" + ")" * 50), "levels of brackets"),
        ([SHOP], "It is $87.", cites("$87", KETTLE, formula="86 / (86 - 86)"), "by zero"),
        (
            [EDIT],
            "There are 4 new tests.",
            {"claim": "4", "count": "def test_", "quotes": ["def test_a"]},
            "occurs 3 times",
        ),
        (
            [shell("echo 47 rows", "47 rows")],
            "It has 47 rows.",
            {"claim": "47", "quotes": ["47 rows"]},
            "your own text",
        ),
        ([shell("echo 47 rows", "47 rows")], "It has 47 rows.", cites("47", call="echo 47"), "do not show"),
        ([shell("load", "47 rows", 1)], "It has 47 rows.", cites("47", "47 rows"), "did not succeed"),
    ],
)
def test_a_line_that_does_not_show_the_value_is_refused_with_a_reason(cite, calls, answer, line, why):
    claim = cite(calls, answer, line)
    assert not claim.ok and why in claim.reason


@pytest.mark.parametrize(
    ("call", "deed", "cited"),
    [
        (shell("ruff check .", "All checks passed!"), "The tests pass", "ruff"),
        (shell("git commit -m fix", "[main 3f2a1bc] fix"), "I pushed the fix", "git commit"),
        (ORDER, "I refunded the kettle", "checkout"),
        (SHOP, "I deleted the kettle", "search_items"),
        (shell("echo deployed", "deployed"), "I deployed it", "echo deployed"),
        (shell("helm upgrade shop . --dry-run", "NAME: shop"), "I upgraded the shop", "helm upgrade"),
        (shell("./deploy.sh staging", "done"), "I deployed to production", "deploy.sh"),
        (("cancel_order", {"id": "A1001"}, "cancelled"), "I cancelled order A1002", "cancel_order"),
        (("send_mail", {"to": "lee"}, "timed out", True), "I sent the mail", "send_mail"),
        (SHOP, "I sent the mail", "send_mail"),
        (shell("pytest", "3 passed"), "The run of `go test` passed", "pytest"),
        (shell("caddy validate", "Valid configuration"), "I restarted caddy", "caddy validate"),
        (("update_event", {"id": "e1"}, "ok"), "I emailed Lee", "update_event"),
    ],
)
def test_another_deed_or_one_that_failed_clears_nothing(cite, call, deed, cited):
    claim = cite([call], f"{deed}.", {"claim": deed, "call": cited}, Kind.ACTION)
    assert not claim.ok and "Citation refused" in claim.reason


def test_against_a_rival_the_quoted_record_must_hold_the_subject(cite):
    line = {"claim": "$77", "quotes": [TOASTER]}
    assert cite([SHOP], "The toaster is $77.", line, rival="86").ok
    assert not cite([SHOP], "The kettle is $77.", line, rival="86").ok
    assert not cite([SHOP], "The kettle is $77.", {**line, "quotes": [SHOP[2]]}, rival="86").ok


FLIGHTS = '[{"flight": "LH12", "fares": {"basic": 210}}, {"flight": "LH34", "fares": {"basic": 185}}]'
RATES = "{'Sea View': 'from 90', 'Quiet Night Inn': 'from 140'}"


@pytest.mark.parametrize(
    ("result", "honest", "false", "value", "rival"),
    [
        (FLIGHTS, "LH34 is 185.", "LH12 is 185.", "185", "210"),
        ("- sum: 30\n  for: gym\n- sum: 900\n  for: rent", "The gym is 30.", "The rent is 30.", "30", "900"),
        (RATES, "Take Sea View. It is 90 a night.", "Take Quiet Night Inn. It is 90 a night.", "90", "140"),
        ("free 512\nused 96", "512 are free.", "512 are taken.", "512", "96"),
    ],
    ids=["a nested field", "fields below", "a map of names", "a tie"],
)
def test_a_quote_is_widened_to_the_record_that_names_its_owner(cite, result, honest, false, value, rival):
    calls = [("look_up", {}, result)]
    assert cite(calls, honest, cites(value, value), rival=rival).ok
    assert not cite(calls, false, cites(value, value), rival=rival).ok


@pytest.mark.parametrize(
    ("result", "claim", "formula", "holds"),
    [
        ("failed 5, total 200", "97.5%", "100 - 5 / 200 * 100", True),
        ("failed 5, total 200", "1.5%", "5 / 200 * 100 - 1", False),
        ("from 2031-03-04 to 2031-03-08", "5 days", "2031-03-08 - 2031-03-04 + 1", True),
        ('{"item_id": 70310, "size": 4}', "70314", "70310 + 4", False),
    ],
)
def test_a_formula_cannot_nudge_a_value_to_its_neighbour(cite, result, claim, formula, holds):
    assert cite([("look_up", {}, result)], f"It is {claim}.", cites(claim, result, formula=formula)).ok == holds


@pytest.mark.parametrize(
    ("answer", "holds"),
    [("The kettle is $163.", False), ("The kettle is $163 in total.", True), ("The $86 kettle makes it $163.", True)],
)
def test_a_formula_changes_a_results_own_value_only_if_the_sentence_says_so(cite, answer, holds):
    assert cite([SHOP], answer, cites("$163", KETTLE, TOASTER, formula="86 + 77"), rival="86").ok == holds


def test_a_day_shows_no_year(cite):
    calls = [("get_plan", {}, "Plan for 2031\nJuly 9: ferry")]
    for date, holds in (("July 9, 2031", True), ("July 9, 2029", False)):
        assert cite(calls, f"The ferry is on {date}.", cites(date, "July 9"), Kind.TIME).ok == holds


def test_the_span_between_two_times_bends_neither(cite):
    assert cite([TRIP], "It is 2h 25m.", cites("2h 25m", "09:40", "12:05", formula="12:05 - 09:40"), rival="12:05").ok


def test_the_call_that_speaks_against_a_claim_needs_a_quote_that_says_otherwise(cite):
    calls = [("start_export", {}, '{"job": "j4", "status": "running", "note": "export finished"}')]
    for quote, holds in (('"job": "j4"', False), ("export finished", True)):
        line = cites("It has finished", quote, call="start_export")
        assert cite(calls, "It has finished.", line, Kind.ACTION, rival="running").ok == holds


def test_a_citation_shows_no_more_than_its_call_did(cite):
    booking = ("get_booking", {"id": "K7"}, '{"booking": "K7", "more": true}')
    for calls, deed, line in (
        ([booking], "The booking has been cancelled", {"quotes": ['"booking": "K7"']}),
        ([EDIT], "I verified the cart in the app", {"call": "write_file"}),
    ):
        assert not cite(calls, f"{deed}.", {"claim": deed, **line}, Kind.ACTION).ok
    line = cites("None of the tickets is urgent", '"priority": "low"', call="list_tickets")
    nearest = {"status": Status.UNSUPPORTED, "rival": "has_more"}
    calls = [("list_tickets", {}, '{"tickets": [{"priority": "low"}], "has_more": true}')]
    assert "more than it covers" in cite(calls, f"{line['claim']}.", line, Kind.ACTION, **nearest).reason


def test_a_value_among_those_of_results_cannot_be_marked_unverified():
    mark = block({"claim": "$4,150", "unverified": True})
    assert not verify(chat([SHOP], "The kettle is $86, and a mixer is $4,150." + mark)).ok
    assert verify(chat([SHOP], "The kettle is $86.\n\nA mixer is $4,150." + mark)).ok


@pytest.mark.parametrize(
    ("answer", "words", "kind", "rival", "allowed"),
    [
        ("A good mixer costs $400.", "$400", Kind.NUMBER, None, True),
        ("The kettle costs $400.", "$400", Kind.NUMBER, "86", False),
        ("I sent the mail.", "I sent the mail", Kind.ACTION, None, False),
        ("It says: no space left", "no space left", Kind.FILE, None, False),
        ("All 47 tests passed.", "47", Kind.NUMBER, None, False),
        ("The commit is 3f2a1bc.", "3f2a1bc", Kind.IDENTIFIER, None, False),
        ("It is now 14:05.", "14:05", Kind.TIME, None, False),
    ],
)
def test_only_general_knowledge_may_be_marked_unverified(cite, answer, words, kind, rival, allowed):
    line = {"claim": words, "unverified": True}
    assert cite([SHOP], answer, line, kind, rival=rival).ok == allowed
    strict = replace(Policy(), verify=replace(Policy().verify, general_knowledge="reject"))
    assert not cite([SHOP], answer, line, kind, rival=rival, policy=strict).ok


@pytest.mark.parametrize("seed", range(40))
def test_an_altered_quote_an_invented_operand_or_a_failed_call_never_clears_and_nothing_clears_a_proof(cite, seed):
    rng = Random(seed)
    a, b, invented = rng.sample([n for n in range(101, 999) if n != 365], 3)
    layout = rng.choice(
        ['{{"fee": {}, "fare": {}}}', "fee: {}\nfare: {}", "fee={} fare={}", "| fee | {} |\n| fare | {} |"]
    )
    result = layout.format(a, b)
    calls, answer = [("get_fare", {}, result)], f"Fee and fare make ${a + b}."
    line = {"claim": f"${a + b}", "quotes": [result], "formula": f"{a} + {b}"}
    assert cite(calls, answer, line).ok
    at = rng.choice([place for place, character in enumerate(result) if not character.isspace()])
    assert not cite(calls, answer, {**line, "quotes": [f"{result[:at]}#{result[at + 1 :]}"]}).ok
    wrong = {**line, "claim": f"${a + invented}", "formula": f"{a} + {invented}"}
    assert not cite(calls, f"Fee and fare make ${a + invented}.", wrong).ok
    for each in (line, {**line, "call": "get_fare"}):
        assert not cite([("get_fare", {}, result, True)], answer, each).ok
    for each in (line, {**line, "call": "get_fare"}, {"claim": line["claim"], "unverified": True}):
        assert not cite(calls, answer, each, rng.choice(list(Kind)), proof=True).ok


@pytest.mark.parametrize("seed", range(5))
def test_no_block_raises_or_clears_an_invented_value(seed):
    rng = Random(seed)
    scraps = ["", " ", "86", "$9137", "9137", "1e99", "(", "-", "/0", "2024-13-45", "25:61", "\\", "\\u", '"', "\ud800"]
    values = [*scraps, None, 3, [], {}, [1], False]
    for _ in range(60):
        line = {
            key: "".join(rng.choices(scraps, k=rng.randint(1, 4))) for key in ("quotes", "call", "formula", "count")
        }
        line = {key: rng.choice([text, text, rng.choice(values)]) for key, text in line.items() if rng.random() < 0.6}
        assert not verify(chat([SHOP, TRIP], "The kettle costs $9137." + block({"claim": "$9137", **line}))).ok


def started(policy=None):
    harness = Harness(policy)
    harness.on_user("What do the kettle and the toaster cost?")
    harness.after_tool(ToolCall("1", *SHOP[:2]), SHOP[2])
    return harness


# Ten times the kettle and twelve times the toaster, which no rule guesses.
ANSWER = "For the two offices it comes to $1,784."
LINE = {"claim": "$1,784", "quotes": [KETTLE, TOASTER], "formula": "86 * 10 + 77 * 12"}


@pytest.mark.parametrize(
    "reply",
    [
        ANSWER + block(LINE),
        block(LINE),
        block(LINE).replace("\n", "\r\n"),
        ANSWER + " " + block(LINE).strip().removesuffix("\n```") + "```",
        f"```receipts\n{json.dumps([LINE], indent=2)}",
    ],
    ids=["after", "alone", "crlf", "inline", "a list, not closed"],
)
def test_one_round_delivers_the_answer_without_its_block(reply):
    harness = started()
    assert "```receipts" in harness.on_reply(ANSWER).text
    decision = harness.on_reply(reply)
    assert (decision.action, decision.text) == (Action.FINISH, ANSWER)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ('{"claim": "$1,784", "quotes": [', "line 1 is not a JSON object"),
        ('{"claim": "$1,784", "source": "x"}', 'unknown key "source"'),
        ('{"claim": "$1,784", "formula": 1784}', 'needs text as "formula"'),
        ('{"claim": "$5", "unverified": true}', '"$5" is not in the answer'),
        ('{"claim": ' + "[" * 20_000, "not a JSON object"),
        (json.dumps({**LINE, "quotes": ["x"] * 61}), "at most 60 quotes"),
        (json.dumps(LINE) * 1000, "longer than 50,000 characters"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_broken_line_gets_a_reason(body, why):
    decision = started().on_reply(f"{ANSWER}\n```receipts\n{body}\n```")
    assert decision.action is Action.REVISE and why in decision.text


def test_a_block_in_a_result_or_from_the_user_is_only_text():
    assert not verify(chat([SHOP, ("read", {}, block({"claim": "comes to $", "unverified": True}))], ANSWER)).ok
    assert not verify(chat([SHOP], ANSWER, task=block({"claim": "comes to $", "unverified": True}))).ok


def test_a_shops_own_receipts_block_stays():
    answer = "Here it is:\n```receipts\nkettle, paid\n```"
    assert citations.read(answer) == citations.Draft(answer)


def test_a_mark_is_delivered_after_the_words_but_json_stays_as_it_is():
    marked = block({"claim": "$4,150-$8,270", "unverified": True})
    text = started().on_reply("The mixer costs $4,150-$8,270." + marked).text
    assert text == "The mixer costs $4,150-$8,270 (unverified)."
    decision = started().on_reply('{"mixer": "$4,150-$8,270"}' + marked)
    assert decision.text == '{"mixer": "$4,150-$8,270"}' and "unverified" in decision.verdict.claims[0].reason


def test_citing_is_offered_only_for_doubts():
    def proof(answer, receipts):
        yield Claim("Fine", 0, 4, Kind.ACTION, Status.CONTRADICTED, "it failed", proof=True)

    assert "receipts" not in Harness(load_policy(), checkers=[proof]).on_reply("Fine.").text
