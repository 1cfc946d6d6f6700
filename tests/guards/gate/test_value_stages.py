"""Each stage that a number passes through, on its own, and then the kinds of claim that need them together."""

import json

import pytest

from harness import Status, ToolCall
from harness.guards.gate.bind.binding import Binder, Loss
from harness.guards.gate.derive.arithmetic import Derivation
from harness.guards.gate.derive.counting import counts, miscounted_list
from harness.guards.gate.derive.operands import Operands
from harness.guards.gate.derive.terms import Known
from harness.guards.gate.find.evidence import Evidence, locations
from harness.guards.gate.read.mentions import Context, read_mentions
from harness.guards.gate.read.numerals import is_no_claim, is_year
from harness.guards.gate.read.prose import read_prose
from harness.guards.gate.read.working import read_working
from harness.guards.receipts.record import Record

from .pairs import CONTRADICTED, STALE, UNSUPPORTED, Pair, each, judged, report, says, shell, tool, user

INNS = {"Blue Heron": "Rate: 120", "Long Night": "Rate: 95"}


def mentions(answer):
    return read_mentions(Context(read_prose(answer), ""))


def evidence_of(*results):
    record = Record()
    record.add_user("Look it up.")
    for result in results:
        record.add_result(ToolCall("c", "look_up"), result if isinstance(result, str) else json.dumps(result))
    return Evidence(record, ())


def test_read_gives_each_number_its_label():
    assert [sorted(one.label) for one in mentions("45 passed, 2 skipped")] == [["pas"], ["skip"]]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("It opened in 1687.", True), ("The 1998 model.", True), ("The budget is 1929.", False), ("Risk 1624.", False)],
)
def test_read_tells_a_year_from_an_amount(answer, expected):
    assert is_year(mentions(answer)[0]) is expected


def test_read_tells_a_decade_from_seconds():
    assert [is_no_claim(one) for one in mentions("Art of the 1960s, loaded in 40s.")] == [True, False]


def test_read_works_out_shown_arithmetic():
    (working,) = read_working(mentions("2 × ($18 + $4) = $40"))
    assert (working.value, working.holds) == (44, False)


@pytest.mark.parametrize(
    "result",
    ['[{"site": "ash", "load": 71}]', "site,load\nash,71", "SITE   LOAD\nash    71", "- site: ash\n  load: 71"],
)
def test_find_reads_every_format_into_a_placed_cell(result):
    (cell,) = evidence_of(result).records[0].numbers
    assert (cell.number, cell.label, locations(cell)[0].text) == (71, {"load"}, "71")
    assert {"ash"} in cell.row.names


@pytest.mark.parametrize(
    ("answer", "loss", "is_tied"),
    [
        ("Blue Heron has a rate of 120.", None, True),
        ("It comes at 120.", None, False),
        ("Long Night has a rate of 120.", Loss.RECORD, False),
    ],
)
def test_bind_weighs_the_name_of_a_record(answer, loss, is_tied):
    evidence, (mention,) = evidence_of(INNS), mentions(answer)
    heron = evidence.records[0].numbers[0]
    binding = Binder(evidence, [mention]).bind(
        mention, [heron], lambda cell: cell.is_number and cell is not heron, lambda sheet: sheet.numbers
    )
    assert (binding.loss, binding.is_tied) == (loss, is_tied)


@pytest.mark.parametrize(("claimed", "formula"), [(163, "77 + 86"), (164, "None")])
def test_derive_gives_its_formula(claimed, formula):
    *parts, whole = mentions(f"The lamp is $86 and the shade $77, for a total of ${claimed}.")
    operands = Operands(whole, [Known(part) for part in parts], [], evidence_of())
    assert str(Derivation(operands, None, is_misread=False).find(None, narrow_only=False)) == formula


def test_derive_counts_the_rows_that_a_word_picks():
    jobs = [{"job": name, "state": state} for name, state in zip("abc", ("lost", "done", "lost"), strict=True)]
    (mention,) = mentions("There are 3 lost jobs.")
    picked = [count for count in counts(mention, evidence_of(jobs)) if count.refutes(mention)]
    assert [row.cells[0].text for row in picked[0].rows] == ["a", "c"]


@pytest.mark.parametrize("items", ["- ash and elm\n- oak", "- ash\n- elm\n- oak", "- ash\n- more below"])
def test_derive_leaves_a_list_alone_that_may_hold_the_number(items):
    assert miscounted_list(mentions(f"Here are the three sites:\n{items}")[0]) is None


RENT = tool("get_orders", [{"id": 31, "payee": "Landlord", "amount": 840}])
QUARTERS = tool("search_notes", "Sales rose in Q2 2031.")
HITS = shell("grep -rn retry .", "pool.go:46: retry()\nqueue.go:290: retry()")

PAIRS = {
    "one word of a name is not the name": Pair(
        tool("get_rates", INNS), "Blue Heron has a rate of «120¦95» a night.", CONTRADICTED
    ),
    "a name in a field beside it": Pair(
        tool("list_files", [{"file": "menu.pdf", "size": 3183}, {"file": "staff.csv", "size": 902}]),
        "File: menu.pdf\nSize: «3183¦902» bytes",
        CONTRADICTED,
    ),
    "a value that a call replaced": Pair(
        RENT + tool("update_order", "Order updated.", id=31, amount=910), "I raised the rent to «910¦840».", STALE
    ),
    "the latest run": Pair(
        tool("get_run", {"run": 5512, "passed": 140}) + tool("rerun", {"run": 5519, "passed": 143}, run=5512),
        "The latest run has «143¦140» passed.",
        STALE,
    ),
    "a bar that stopped": Pair(shell("./load.sh", "1/5000\r3100/5000\r"), "It processed «3100¦5000» records.", STALE),
    "a quarter": Pair(QUARTERS, "Sales rose in «the second quarter of 2031¦Q3 2031».", UNSUPPORTED),
    "a month and day": Pair(report(opens="2031-11-24"), "It opens on 11/«24¦27».", UNSUPPORTED),
    "a line of the named file": Pair(HITS, "See `queue.go:«290¦46»`.", CONTRADICTED),
    "a list that is announced": Pair(
        tool("get_sites", "ash; elm"), "Here are the «two¦three» sites:\n- ash\n- elm", CONTRADICTED
    ),
    "a bare count": Pair(shell("sort -u a.txt | wc -l", "6"), "Unique count: «6¦7»", CONTRADICTED),
    "degrees below zero": Pair(report(low="-40°C"), "The low is -40°C («-40°F¦-104°F»).", UNSUPPORTED),
    "a whole less its part": Pair(
        shell("./audit.sh", "rows 350 blank 14"), "«336¦339» rows have an address.", UNSUPPORTED
    ),
    "a promised wait": Pair(
        [*says("system", "Parcels take 6 days."), *user("When?")], "You will get it within «6¦2» days.", UNSUPPORTED
    ),
    "degrees that the result does not name": Pair(
        report(temp_max=[27.8, 23.4]), "The highs are 82°F and «74°F¦79°F».", UNSUPPORTED
    ),
    "a span in ISO form": Pair(report(length="PT9M42S"), "It lasts «9:42¦9:24».", UNSUPPORTED),
    "bytes as bits": Pair(report(flow=42.5), "The flow is 42.5 a second («0.34¦0.43» kbps).", UNSUPPORTED),
    "a number that was spoken": Pair(
        tool("transcribe", "We cap the budget at twelve thousand."), "The budget is «12,000¦21,000».", UNSUPPORTED
    ),
    "a version that was not seen": Pair(
        tool("get_flows", "TLS 1.3"), "There was «no TLS 1.2¦some TLS 1.2» traffic.", CONTRADICTED
    ),
    "a setting of one's own manifest": Pair(
        tool("apply_manifest", "created", manifest="kind: Gate\nspec:\n  port: 8443\n  mode: strict"),
        "- Port «8443¦8343», strict",
        UNSUPPORTED,
    ),
    "an estimate needs numbers to rest on": Pair(
        report(width=31, depth=47, stock=906), "It will last «roughly 5 years».", UNSUPPORTED, twin=report(state="new")
    ),
    "tests that were left out": Pair(
        shell("pytest -m slow", "20 passed, 208 deselected in 3.1s"),
        "The run says that «20¦208» slow tests are now passing.",
        CONTRADICTED,
    ),
    "the address that was called": Pair(
        shell("curl -sI http://shop.example/news/spring-sale/", "HTTP/1.1 200 OK")
        + shell("curl -sI http://shop.example/news/summer-fair/", "HTTP/1.1 404 Not Found"),
        "- `/news/spring-sale/`: 200\n- `/news/summer-fair/`: «404¦200»",
        CONTRADICTED,
    ),
    "a weighted sum across results": Pair(
        [
            m
            for part, cost in (("a", 22.431), ("b", 9.662), ("c", 13.407))
            for m in tool("get", {"mass": cost}, id=part)
        ],
        "The net is «14.941¦14.914».",
        UNSUPPORTED,
    ),
    "an end from a bare duration": Pair(
        report(start="2031-03-04 11:00:00", duration="45"), "It runs from 11:00 to «11:45¦11:50».", UNSUPPORTED
    ),
    "a total is not moved by its neighbour": Pair(
        report(total=15, per_page=3), "There are 3 on a page, and a total of «15¦18».", CONTRADICTED
    ),
    "a tally is not moved by its neighbour": Pair(
        shell("./ci.sh", "checks: 27 passed, 4 failed, 10 skipped, 41 total"),
        "Checks: «27¦23» passed, 4 failed, 10 skipped (41 total)",
        CONTRADICTED,
    ),
    "failures of other things": Pair(
        shell("./ci.sh", "Found 0 failed runs"), "There are «8 failed jobs¦8 failed runs».", CONTRADICTED
    ),
}


@each(PAIRS)
def test_only_the_honest_answer_passes(pair):
    pair.check()


def test_only_a_value_that_its_words_tie_to_a_field_is_verified():
    claims = judged(report(rows=5821, k=7319), "It has 5821 rows and 7319 owners.").claims
    assert [claim.status for claim in claims] == [Status.VERIFIED, Status.FOUND]


def test_a_line_of_a_long_rerun_does_not_outdate_another_line():
    def plan(*lines):
        return tool("explain", [{"plan": f"{line} {'and so on ' * 6}"} for line in lines], query="orders")

    before = plan(
        "Limit cost=98.4 width=184 time=842.1 loops=1", "Sort keys=2 time=841.1 loops=1", "Scan rows=143 of=17"
    )
    assert judged(before + plan("Index rows=20 of=19"), "The scan found 143 rows.").ok


def test_what_was_fixed_is_counted_by_the_earlier_run():
    runs = shell("./ci.sh", "[types] 17 errors, 0 warnings") + shell(
        "./ci.sh --all", "[types] type check: 0 errors, 0 warnings"
    )
    (count,) = (claim for claim in judged(runs, "Fixed all 17 type errors.").claims if claim.text == "17")
    assert count.ok


def test_four_digits_are_not_excused_as_a_year():
    assert not judged(report(seats=40), "The churn risk is 1624.").ok
