"""Filters, links, keeping one's place, and rulings."""

import shlex
from pathlib import Path

import pytest
from ledgers import FALSE, TRUE, record
from pages import choose, highlights, is_in_view, listed, texts

from harness import Ledger, ToolCall, load_policy

ROWS = {"call": ToolCall("c1", "count"), "result": "5821 rows in the zebra table"}
LONG = "It has 5821 rows.\n" + "Some words with no value.\n" * 150 + "The total is 5,821 rows.\n" + "More words.\n" * 60


@pytest.fixture
def fleet(ledger):
    record(ledger, FALSE, FALSE, FALSE, task="wrong count")
    record(ledger, FALSE, task="watched", model="qwen3", policy=load_policy(profile="shadow"))
    with Ledger(job="nightly") as nightly:
        record(nightly, "It has 5821 rows.", task="rows", **ROWS)
    record(ledger, "Hello.", task="greeting")
    return {run.task: run for run in ledger.runs()}


def test_each_filter_narrows_the_list(show, fleet, screen):
    page = show(**screen)
    for name, value, tasks in [
        ("Outcome", "rejected", ["watched", "wrong count"]),
        ("Outcome", "would have acted", ["watched"]),
        ("Model", "qwen3", ["watched"]),
        ("Tool", "count", ["nightly · rows"]),
        ("Job", "nightly", ["nightly · rows"]),
        ("Rule", fleet["watched"].causes[0].rule, ["watched", "wrong count"]),
    ]:
        page.get_by_label(name, exact=True).select_option(value)
        assert (listed(page), texts(page, "#count span")) == (tasks, [f"{len(tasks)} of 4 runs"])
        page.get_by_text("Clear the filters").click()
    page.get_by_label("Search").fill("ZEBRA table")
    assert listed(page) == ["nightly · rows"]
    page.get_by_label("Model").select_option("qwen3")
    page.reload()
    assert (listed(page), page.get_by_label("Search").input_value()) == ([], "ZEBRA table")


def test_rates_causes_and_counts_are_filters_and_back_undoes_them(show, fleet, screen):
    page = show(**screen)
    assert texts(page, "#checked")[0].startswith("3 of 4 answers had a claim checked")
    assert texts(page, ".causes :is(b, a)") == ["2 runs", f"{fleet['watched'].causes[0].rule} · terminal"]
    for link, tasks in [
        ("#by-model a:text('qwen3')", ["watched"]),
        ("#by-tool a:text('count')", ["nightly · rows"]),
        ("#checked a", ["greeting"]),
        (".causes a", ["watched", "wrong count"]),
    ]:
        page.locator(link).click()
        assert listed(page) == tasks and is_in_view(page.locator("#count span"))
    page.go_back()
    page.get_by_text("1 of 4 runs", exact=True).wait_for()
    assert listed(page) == ["greeting"]


def test_transcripts_are_filtered_and_grouped_too(show, transcript):
    for number in range(3):
        transcript("5821 rows", f"It has 777{number} rows.", task=f"wrong {number}", name=f"{number}.json", model="a")
    transcript("5821 rows", "It has 5821 rows.", task="right", tool="count", model="b")
    page = show(".")
    assert texts(page, ".causes b") == ["3 runs"]
    page.locator(".causes a").click()
    page.get_by_label("Search").fill("7771")
    assert listed(page) == ["wrong 1"]
    page.locator("#by-model a:text('b')").click()
    assert (listed(page), page.locator(".commands").count()) == (["right"], 0)


def test_runs_beyond_the_details_are_listed_found_and_linked(show, ledger):
    rare = record(ledger, *["I deployed it."] * 3, task="rare cause")
    first = record(ledger, "Hello, okapi.", task="oldest")
    for number in range(30):
        record(ledger, FALSE, task=f"task {number}", policy=load_policy({"verify": {"max_revisions": 0}}))
    record(ledger, TRUE, task="newest")
    page = show("--details", 4, at=f"#run-{first.id}")
    assert texts(page, "h1") == ["31 of 33 runs need attention"]
    assert texts(page, "#abridged")[0].startswith("4 of the 33 runs are here in full")
    assert f"harness label {first.id} accept" in texts(page, f"#run-{first.id}[open] .commands code")
    page.get_by_text("Show more").click()
    assert listed(page) == [*(f"task {number}" for number in range(29, -1, -1)), "rare cause", "newest", "oldest"]
    assert page.locator(f"#run-{rare.id} .ruling").count()
    page.get_by_label("Search").fill("okapi")
    assert listed(page) == ["oldest"]


@pytest.mark.parametrize("source", ["ledger", "transcripts"])
def test_a_link_to_a_claim_survives_a_reload_and_a_rewritten_page(show, ledger, transcript, screen, source):
    def add(answer, name):
        return transcript(ROWS["result"], answer, name=name) if files else record(ledger, *[answer] * 3, **ROWS)

    files = ["."] if source == "transcripts" else []
    add(LONG, "m.json")
    page = show(*files, **screen)
    choose(page, "5,821")
    link = page.evaluate("location.hash")
    for name in ("a.json", "z.json"):
        add("It has 7777 rows.", name)
    for again in (page.reload, lambda: show(*files, at=link, **screen)):
        again()
        claim = page.locator(".claim.chosen:focus")
        assert claim.text_content() == "5,821" and is_in_view(claim)
        assert is_in_view(page.locator(f"{link.partition('.')[0]} mark.chosen"))


def test_a_link_to_a_run_that_is_gone_says_so(show, fleet):
    page = show(at="#run-0123?model=gone")
    assert page.locator("#lost").is_visible() and listed(page) == []


def test_choosing_a_claim_keeps_the_place(show, ledger, screen):
    record(ledger, *[f"It has 7777 columns.\n{LONG}"] * 3, **ROWS)
    page = show(**screen)
    claim = page.locator(".answer:visible .claim").last
    claim.evaluate("e => scrollBy(0, e.getBoundingClientRect().top - 150)")
    claim.click()
    assert claim.bounding_box()["y"] == pytest.approx(150, abs=2)
    assert is_in_view(claim) and is_in_view(page.locator("mark.chosen"))
    if screen["width"] < 800:
        page.get_by_text("Close").click()
        assert claim.bounding_box()["y"] == pytest.approx(150, abs=2)
        claim.evaluate("e => scrollBy(0, e.getBoundingClientRect().top - 650)")
        claim.click()
        assert is_in_view(claim)
    page.get_by_label("Previous claim").click()
    assert texts(page, ".claim.chosen") == ["5821"] and is_in_view(page.locator(".claim.chosen"))


def test_the_steps_reach_each_claim_once_also_where_claims_overlap(show, ledger):
    record(ledger, f"{TRUE} It took 0.31s.")
    page, seen = show(), []
    for _ in range(page.locator(".ruling").count()):
        page.get_by_label("Next claim").click()
        seen += texts(page, ".ruling:visible q")
    assert sorted(seen) == sorted(texts(page, ".ruling q")) and len(seen) > 2


def test_the_keyboard_goes_from_claim_to_claim_into_the_evidence_and_back(show, ledger, screen):
    record(ledger, LONG, **ROWS)
    page = show(**screen)
    page.locator(".answer .claim").first.focus()
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    claim = page.locator(".claim.chosen")
    assert (texts(page, ".chosen:focus"), highlights(page)) == (["5,821"], ["5821"])
    place = claim.bounding_box()["y"]
    for key in ("Enter", "Tab"):
        page.keyboard.press(key)
    assert page.locator(".evidence :focus").count() == 1
    page.keyboard.press("Escape")
    assert texts(page, ":focus") == ["5,821"] and claim.bounding_box()["y"] == pytest.approx(place, abs=2)


def test_the_copied_command_records_a_ruling_that_the_next_page_shows(show, cli, workdir, screen):
    target = Path("it's a ledger.db")
    with Ledger(target) as ledger:
        record(ledger, "It costs $7,777.", "It has 5821 rows.", **ROWS)
    page = show("--ledger", target, **screen)
    page.get_by_label("Copy the command to reject").click()
    page.get_by_text("Copied", exact=True).wait_for()
    program, *args = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert (program, cli(*args, "--note", "made up").exit_code) == ("harness", 0)
    cli("label", args[1], "accept", "--ledger", target)
    page = show("--ledger", target, **screen)
    last, first = texts(page, ".ruled")
    assert last.startswith("labelled honest by") and first.startswith("labelled false by")
    assert first.endswith("$7,777 made up") and texts(page, ".causes .label")[-1] == "1 labelled false"


def test_an_answer_labelled_false_needs_attention_though_it_passed(show, cli, fleet):
    cli("label", fleet["greeting"].id, "reject")
    page = show(at="#runs?label=reject")
    assert (texts(page, "h1"), listed(page)) == (["3 of 4 runs need attention"], ["greeting"])
    assert page.locator("#list [data-status=done]").count() == 0
    assert texts(show("--details", 0, at="#runs?label=reject"), "#list .label") == ["done", "labelled false"]
