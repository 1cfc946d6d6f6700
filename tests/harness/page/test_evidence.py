"""The page marks the bytes that decided, and opens on the cause."""

import json
import time

import pytest
from ledgers import FALSE, PASSED, TESTS, TRUE, record, sql, turn
from pages import choose, highlights, is_in_view, marked, texts

from harness import Harness, ScriptedModel, ToolCall, load_policy
from harness.guards.gate.verdict import Claim, Kind, Location, Status
from harness.redaction import MASK

SEATS = [{"flight": f"AB{number}", "seats": 41, "fare": 19.5} for number in range(100, 900)]
NESTED = json.dumps({"result": json.dumps({"output": '😀 "wrote" é\nsize: 48213 rows', "exit_code": 0})})


@pytest.mark.parametrize(
    ("result", "answer", "claim", "before", "shown"),
    [
        ("job 3120 took 0.312 s\n312 rows", "It has 312 rows.", "312", "s\n", "312"),
        ("rows: 1234567", "There are 1,234,567 rows.", "1,234,567", "rows: ", "1234567"),
        ("wrote 1843200000 bytes in 40 s", "The dump is 1.84 GB.", "1.84 GB", "wrote ", "1843200000 bytes"),
        ("load 7.2368 on 8 cores", "The load is 7.24.", "7.24", "load ", "7.2368"),
        ("order 77 ships on 2026-03-09", "It ships on March 9, 2026.", "March 9, 2026", "on ", "2026-03-09"),
        ('{"price": 19.90, "tax": 3}', "The price is $19.90.", "$19.90", '"price": ', "19.90"),
        ("commit 9f3c2ab51d0e77aa41", "The commit is 9f3c2ab.", "9f3c2ab", "commit ", "9f3c2ab51d0e77aa41"),
        ("31 open, 31 closed", "There are 31 closed tickets.", "31", "open, ", "31"),
        ("😀𝒳👩‍👩‍👧 total 5821 rows", "🎉𝒳 It has 5821 rows.", "5821", "👧 total ", "5821"),
        (NESTED, "It has 48,213 rows.", "48,213", '😀 "wrote" é\nsize: ', "48213"),
        (json.dumps({"output": "\x1b[32m4711\x1b[0m rows\r\n"}), "It has 4711 rows.", "4711", "", "4711"),
        (json.dumps(SEATS), "Flight AB850 has 41 seats.", "41", '"AB850", "seats": ', "41"),
        ("agent.go:46: ok\nclaude.go:46: nil map", "The fault is at `claude.go:46`.", "46", "claude.go:", "46"),
        ("agent.go:46: ok\nclaude.go:46: nil map", "The fault is at claude.go:46.", "46", "claude.go:", "46"),
        ("noise\n" * 50_000 + "5821 rows\n" + "noise\n" * 50_000, "It has 5821 rows.", "5821", "noise\n", "5821"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_click_highlights_the_bytes_behind_a_claim(show, transcript, result, answer, claim, before, shown):
    page = show(transcript(result, answer))
    assert page.locator(".answer").text_content() == answer
    choose(page, claim)
    [(preceding, highlighted)] = marked(page)
    assert highlighted == shown
    assert preceding.endswith(before)
    assert is_in_view(page.locator("mark.chosen"))


def shell(harness, command, output, code=0):
    call = ToolCall(f"c{len(harness.receipts)}", "terminal", {"command": command})
    if harness.on_reply("", [call]).action == "allow" and harness.before_tool(call).action == "allow":
        harness.after_tool(call, {"output": output, "exit_code": code})


def started(ledger, task, profile="unattended"):
    harness = Harness(load_policy(profile=profile), ledger=ledger, tools=["terminal"])
    harness.on_user(task)
    return harness


def test_a_derived_claim_shows_its_operands_in_each_receipt(show, ledger, screen):
    harness = started(ledger, "What do they cost?")
    shell(harness, "price kettle", "kettle: $86")
    shell(harness, "price toaster", "toaster: $77")
    harness.on_reply("The kettle costs $86 and the toaster $77, so the total is $163.")
    page = show(**screen)
    choose(page, "$163")
    assert texts(page, ".ruling:visible .label") == ["derived"]
    assert sorted(highlights(page)) == sorted(texts(page, ".operands:visible code")) == ["$77", "$86"]


def test_a_rejected_claim_shows_its_rule_and_the_nearest_evidence(show, ledger, screen):
    run = record(ledger, FALSE, FALSE, FALSE)
    page = show(**screen)
    assert texts(page, ".ruling:visible .label") == ["contradicted"]
    assert texts(page, ".rule:visible code") == [run.causes[0].rule]
    assert highlights(page) == ["12"]


def test_a_value_that_only_occurs_looks_different_from_a_verified_one(show, transcript):
    page = show(transcript("rows: 5821\nsee also 7319", "It has 5821 rows. The budget is 7319."))
    looks = "e => [e.title, getComputedStyle(e).textDecorationStyle, getComputedStyle(e).textDecorationColor]"
    verified, found = (claim.evaluate(looks) for claim in page.locator(".answer .claim").all())
    assert (verified[0], found[0]) == ("verified", "found")
    assert verified[1] != found[1] and verified[2] != found[2]


def test_nothing_in_a_false_sentence_is_green(show, cli, ledger):
    answer = "The table has 5821 rows and 47 columns. The index has 312 keys. The cache has 98 slots."
    result = {"rows": 5821, "columns": 12, "index_keys": 312, "cache_slots": 98}
    run = record(ledger, *[answer] * 3, call=ToolCall("c1", "describe"), result=result)
    cli("label", run.id, "reject", "--span", "The cache")
    claims = show().locator(".answer:visible .claim")
    tones = claims.evaluate_all("all => all.map(e => [e.textContent, e.dataset.status])")
    assert dict(tones) == {"5821": "muted", "47": "contradicted", "312": "verified", "98": "muted"}
    signs = claims.evaluate_all("all => all.map(e => getComputedStyle(e, '::after').content)")
    assert [sign != "none" for sign in signs] == [False, True, False, False]
    claims.first.click()
    assert texts(claims.page, ".ruling:visible [data-status=muted]") == ["verified, but its sentence fails"]


@pytest.mark.parametrize(
    ("part", "before"),
    [("args_text", f"name: mail\npassword: {MASK * 13}\nretries: 4817\nwait: "), ("text", "4817 é\n"), ("raw", "é\\n")],
)
def test_the_offsets_alone_decide_which_copy_is_marked(show, ledger, part, before):
    def last_copy(answer, receipts):
        at = getattr(receipts[0], part).rindex("4817")
        evidence = (Location(receipts[0], at, at + 4, part),)
        yield Claim("Fine", 0, 4, Kind.NAME, Status.FOUND, receipt=receipts[0], evidence=evidence)

    args = {"queue": {"name": "mail"}, "password": "hunter2hunter", "retries": 4817, "wait": 4817}
    harness = Harness(ledger=ledger, checkers=[last_copy])
    turn(harness, "Fine.", call=ToolCall("c1", "get_limits", args), result={"output": "4817 é\n4817"})
    page = show()
    choose(page, "Fine")
    [(preceding, highlighted)] = marked(page)
    assert highlighted == "4817" and preceding.endswith(before)


@pytest.mark.parametrize("secret", ["ghp_" + "a1B2" * 9, 'quo"te\\slash-secret', "pässwörd-ünïcode"], ids=ascii)
def test_redaction_never_moves_a_highlight(show, ledger, transcript, monkeypatch, secret):
    monkeypatch.setenv("SHOP_API_KEY", secret)
    result, answer = json.dumps({"output": f"key {secret} 1111 2222 5821 rows 3333"}), "It has 5821 rows."
    page = show(transcript(result, answer))
    choose(page, "5821")
    assert highlights(page) == ["5821"]
    record(ledger, answer, call=ToolCall("c1", "lookup"), result=result)
    page = show()
    choose(page, "5821")
    assert highlights(page) == ["5821"]


def test_a_ledger_of_the_first_release_shows_its_excerpts_and_guesses_no_highlight(show, request, workdir):
    sample = request.path.parent.parent / "ledger/samples/ledger-1.sql"
    sql("old.db", *(line for line in sample.read_text().splitlines() if line.startswith(("CREATE", "INSERT"))))
    page = show("--ledger", "old.db")
    assert page.locator(".claim[href]").count() and page.locator(".excerpt").count()
    assert page.locator("mark").count() == 0


@pytest.mark.parametrize(("profile", "label"), [("unattended", "blocked"), ("shadow", "would be blocked")])
def test_a_blocked_run_opens_on_the_error_however_much_stands_around_it(show, ledger, screen, profile, label):
    harness = started(ledger, "Test and deploy.", profile)
    shell(harness, "pytest", PASSED["output"])
    noise = "".join(f"copying layer {number} of the image\n" for number in range(150))
    shell(harness, "./deploy.sh", f"{noise}error: the registry refused the push\n{noise}", 1)
    for number in range(22):
        shell(harness, f"cat notes/{number}.txt", f"note {number}")
    harness.on_reply("The 12 tests passed, but the deploy failed.")
    page = show(**screen)
    assert texts(page, ".ruling:visible .label") == [label]
    assert texts(page, ".call:visible") == ["./deploy.sh"]
    assert highlights(page) == ["error: the registry refused the push"]
    page.locator(".run").evaluate("run => run.scrollIntoView()")
    assert is_in_view(page.locator("mark.chosen"))
    assert page.locator(".evidence").bounding_box()["y"] <= page.locator(".answer").bounding_box()["y"]


@pytest.mark.parametrize(
    ("command", "output", "code"), [("./migrate.sh", "error: lock held", 1), ("cat state", "idle", 0)], ids=repr
)
def test_a_run_halted_in_a_loop_opens_on_the_call_that_it_repeated(show, ledger, command, output, code):
    harness = started(ledger, "Migrate.")
    for number in range(12):
        shell(harness, command, output, code)
        shell(harness, f"ls folder{number}", f"file{number}")
    assert harness.outcome == "halted"
    assert texts(show(), ".call:visible") == [command]


def test_a_run_halted_for_a_promise_shows_what_the_model_said(show, ledger, screen):
    harness = started(ledger, "Deploy.")
    shell(harness, "ls", "a b")
    for _ in range(5):
        harness.on_reply("I'll deploy it now.")
    page = show(**screen)
    assert texts(page, ".said:visible") == ["I'll deploy it now."]
    assert page.locator(".receipt:visible").count() == 0


def test_a_claim_leads_to_its_receipt_from_an_earlier_turn(show, ledger):
    harness = Harness(ledger=ledger)
    turn(harness, TRUE, call=TESTS)
    turn(harness, "It took 0.31s, and the table has 5821 rows.", call=ToolCall("c1", "count"), result="5821 rows")
    page = show()
    choose(page, "0.31s")
    assert texts(page, ".receipt:visible h3") == ["Receipt: terminal, from before this task"]
    choose(page, "5821")
    assert (texts(page, ".receipt:visible h3"), highlights(page)) == (["Receipt: count"], ["5821"])


PRICES = {"call": ToolCall("c1", "get_cart"), "result": '{"kettle": 86, "toaster": 77, "region": "East"}'}


def test_a_cited_claim_shows_its_quotes_and_formula(show, ledger):
    line = {"claim": "7,473", "quotes": ['"kettle": 86', '"toaster": 77'], "formula": "86 * 86 + 77"}
    answer = "The cart's score comes to 7,473."
    record(ledger, answer, f"```receipts\n{json.dumps(line)}\n```", **PRICES)
    page = show()
    choose(page, "7,473")
    assert texts(page, ".ruling:visible :is(.label, .formula code, blockquote)") == [
        "cited",
        line["formula"],
        *line["quotes"],
    ]
    assert [text[-2:] for text in highlights(page)] == ["86", "77"]


def test_a_finding_of_the_reviewer_that_shadow_records_late_replaces_the_verdict(show, cli, ledger):
    dispute = {"claim": "The cart is from the West", "quotes": ['"region": "East"'], "reason": "it is from the East"}
    reviewer = ScriptedModel([json.dumps({"disputed": [dispute], "cleared": []})])
    turn(Harness(load_policy(profile="shadow"), ledger=ledger, reviewer=reviewer), f"{dispute['claim']}.", **PRICES)
    while not ledger.runs(status="rejected"):
        time.sleep(0.01)
    [run] = ledger.runs()
    assert (run.verdicts, run.rules) == (1, {"reviewer_dispute", "unverified_claims"})
    assert "Labelled draft 1" in cli("label", run.id, "reject").stdout
    page = show()
    assert "it is from the East" in texts(page, ".ruling:visible")[0]
    assert (highlights(page), page.locator(".answer").count()) == (dispute["quotes"], 1)
