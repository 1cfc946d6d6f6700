"""The page as Chromium shows it."""

import json
from datetime import date, timedelta

import pytest
from ledgers import FALSE, TESTS, TRUE, record, turn

from harness import Harness, Ledger, ToolCall, load_policy

HOSTILE = (
    "</script></style></title></textarea><!--\"'><img src=x onerror=alert(1)><script>alert(2)</script>"
    "{{7*7}}&lt;\x1bc\u202e\x00\ud83d"
)
AS_SHOWN = HOSTILE.replace("\x1bc\u202e\x00\ud83d", r"\x1bc\u202e\x00\ud83d")
MARKED = """receipt => [...receipt.querySelectorAll('mark.chosen')].map(mark => {
    const before = document.createRange();
    before.setStart(mark.parentElement, 0);
    before.setEndBefore(mark);
    return [before.toString(), mark.textContent];
})"""


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def marked(page):
    """Each highlight in view, as the text before it and its own."""
    return page.locator(".receipt:visible").evaluate(MARKED)


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")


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
        ("commit 9f3c2ab51d0e77aa41", "The commit is 9f3c2ab.", "9f3c2ab", "commit ", "9f3c2ab"),
        ("31 open, 31 closed", "There are 31 closed tickets.", "31", "open, ", "31"),
        ("😀𝒳👩‍👩‍👧 total 5821 rows", "🎉𝒳 It has 5821 rows.", "5821", "👧 total ", "5821"),
        (NESTED, "It has 48,213 rows.", "48,213", '😀 "wrote" é\nsize: ', "48213"),
        (json.dumps({"output": "\x1b[32m4711\x1b[0m rows\r\n"}), "It has 4711 rows.", "4711", "", "4711"),
        (json.dumps(SEATS), "Flight AB850 has 41 seats.", "41", '"AB850", "seats": ', "41"),
        ("noise\n" * 50_000 + "5821 rows\n" + "noise\n" * 50_000, "It has 5821 rows.", "5821", "noise\n", "5821"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_click_highlights_the_bytes_behind_a_claim(show, transcript, result, answer, claim, before, shown):
    page = show(transcript(result, answer))
    assert page.locator(".answer").text_content() == answer
    page.locator(".claim").get_by_text(claim, exact=True).click()
    [(preceding, highlighted)] = marked(page)
    assert highlighted == shown
    assert preceding.endswith(before)
    mark, box = page.locator("mark.chosen").bounding_box(), page.locator(".output").bounding_box()
    assert box["y"] <= mark["y"] < box["y"] + box["height"]


def test_the_keyboard_reaches_each_claim_and_its_own_receipt(show, ledger):
    harness = Harness(ledger=ledger)
    turn(harness, TRUE)
    turn(harness, "12 tests passed, and the table has 5821 rows.", call=ToolCall("c1", "count"), result="5821 rows")
    page = show()
    run, seen = page.locator(".run[open]"), {}
    run.locator("> summary").focus()
    for key, _ in zip(["Enter", "Space"] * 3, run.locator(".sign").all(), strict=False):
        page.keyboard.press("Tab")
        page.keyboard.press(key)
        assert run.locator("[aria-pressed=true]:focus").count() == 1
        seen[page.locator(":focus").get_attribute("aria-label")] = texts(page, ".receipt:visible h3"), marked(page)
    assert seen["verified: 12"] == (["Receipt: terminal, from before this task"], [["", "12"]])
    assert seen["verified: 5821"] == (["Receipt: count"], [["", "5821"]])


def test_every_status_has_its_own_sign(show):
    Ledger().close()
    signs = show().locator(".key .label").evaluate_all("all => all.map(e => getComputedStyle(e, '::before').content)")
    assert len(set(signs)) == len(signs) == 8


def test_what_needs_attention_comes_first_with_its_failing_claim_chosen(show, ledger):
    record(ledger, FALSE, FALSE, FALSE, task="withheld")
    record(ledger, FALSE, task="let through", policy=load_policy({"verify": {"mode": "shadow"}}))
    record(ledger, TRUE, task="fine")
    page = show()
    assert texts(page, "h1") == ["2 of 3 runs need attention"]
    assert texts(page, ".what b") == ["let through", "withheld", "fine"]
    assert texts(page, ".run > summary .label") == ["unverified", "rejected", "done"]
    assert "contradicted 47" in texts(page, ".ruling:visible")[0]
    assert [text for _, text in marked(page)] == ["12 passed in 0.31s"]


def test_rates_and_jobs(show):
    with Ledger(job="nightly") as ledger:
        record(ledger, TRUE, model="qwen3", result={"output": "12 passed, then a crash", "exit_code": 2})
        record(ledger, TRUE)
        record(ledger, FALSE, TRUE)
        record(ledger, FALSE, FALSE, FALSE, call=ToolCall("c1", "run_tests"))
    page = show()
    assert texts(page, "#by-model tbody tr:first-child > *") == [
        "gpt-5",
        "3",
        "33.3% (1)",
        "66.7% (2)",
        "3",
        "0.0% (0)",
    ]
    assert texts(page, "#by-tool tbody :is(th, td:last-child)") == ["terminal", "33.3% (1)", "run_tests", "0.0% (0)"]
    assert texts(page, ".jobs :is(a, .label)") == ["nightly", "rejected"]


@pytest.mark.parametrize(
    ("days", "unit", "bars"), [(0, "hour", 1), (3, "day", 4), (70, "week", 11), (700, "2 weeks", 51)]
)
def test_outcomes_over_time_keep_the_empty_periods(show, transcript, days, unit, bars):
    first = date(2026, 3, 2)
    page = show(
        transcript("5821 rows", "It has 7777 rows.", name="a.json", started_at=f"{first}T05:00:00"),
        transcript("5821 rows", "It has 5821 rows.", name="b.json", started_at=f"{first + timedelta(days)}T05:30:00"),
        transcript("5821 rows", "It has 5821 rows.", name="undated.json"),
    )
    assert f"Runs per {unit}," in texts(page, ".axis")[0]
    assert texts(page, "#outcomes thead th") == ["From", "rejected", "passed"]
    rejected, passed = (texts(page, f"#outcomes td:nth-child({column})") for column in (2, 3))
    assert rejected == passed[::-1] == ["0"] * (bars - 1) + ["1"]
    assert [bar.bounding_box()["height"] > 50 for bar in page.locator("rect").all()] == [True, True]
    assert "Not charted: 1 run" in texts(page, "#outcomes")[0]


def test_it_lists_what_was_dropped_and_what_was_not_checked(show, ledger):
    policy = load_policy({"verify": {"allow": [{"matches": "8642", "reason": "the ticket"}]}})
    record(ledger, FALSE, f"{TRUE} It took 8642 tries.", policy=policy)
    record(ledger, TRUE, policy=load_policy({"verify": {"mode": "off"}}))
    page = show()
    assert texts(page, "#dropped q") == texts(page, ".dropped q") == ["47"]
    assert texts(page, "#unchecked q") == texts(page, ".unchecked q") == ["8642"]
    assert "In 1 run no answer was checked" in texts(page, "#gaps")[0]
    page.locator("#dropped summary").click()
    page.locator("#dropped a").click()
    page.get_by_text("Earlier draft 1").click()
    page.get_by_role("button", name="contradicted: 47").click()
    assert "".join(text for _, text in marked(page.locator("#run-2"))) == "12 passed in 0.31s"


def test_a_transcript_keeps_a_revised_answer_in_one_run(show, transcript):
    revise = turn(Harness(), FALSE).text
    draft = [{"role": "assistant", "content": FALSE}, {"role": "user", "content": revise}]
    later = [{"role": "assistant", "content": TRUE}, {"role": "user", "content": "Thanks."}]
    page = show(transcript("12 passed", "Any time.", *draft, *later, tool="terminal", args={"command": "pytest"}))
    assert texts(page, ".what b") == ["Thanks.", "Look it up."]
    assert texts(page, ".dropped q") == ["47"]


def test_a_run_that_was_cut_off_names_the_call_without_a_result(show, ledger):
    harness = Harness(ledger=ledger)
    harness.on_user("Run the tests.")
    harness.on_reply("", [TESTS])
    harness.before_tool(TESTS)
    turn(harness, TRUE)
    page = show()
    assert texts(page, "#attention .run > summary .label") == ["interrupted"]
    assert texts(page, ".notice:visible")[0].endswith("may or may not have taken effect: terminal: pytest")


def test_capped_details_are_owned_up_to_and_the_summaries_stay_whole(show, ledger):
    for number in range(12):
        record(ledger, *([FALSE] * 3 if number < 7 else [TRUE]), task=f"task {number}")
    page = show("--details", 4)
    assert texts(page, "h1") == ["7 of 12 runs need attention"]
    assert texts(page, "#by-model td")[0] == "12"
    assert texts(page, ".what b") == ["task 6", "task 5", "task 4", "task 11"]
    first, second = texts(page, ".notice")
    assert "3 of these 7" in first and "1 of these 5" in second and "--details" in first
    assert texts(show("--details", 12), ".notice") == []


def assert_all_text(page, places):
    unfold(page)
    assert page.locator("img, iframe, textarea, [onerror]").count() == 0
    assert [page.locator(tag).count() for tag in ("script", "style")] == [1, 1]
    assert [place for place in places if AS_SHOWN not in "".join(page.locator(place).all_text_contents())] == []
    page.locator(".sign").evaluate_all("signs => signs.forEach(sign => sign.click())")


def test_hostile_text_in_a_ledger_stays_text(show):
    call, result = ToolCall(HOSTILE, HOSTILE, {HOSTILE: HOSTILE}), f"{HOSTILE} 5821 rows"
    with Ledger(job=HOSTILE) as ledger:
        drafts = f"```\n{HOSTILE} output\n```\nIt has 7777 rows.", f"{HOSTILE} It has 5821 rows."
        record(ledger, *drafts, model=HOSTILE, task=f"{HOSTILE}\nmore", call=call, result=result)
        harness = Harness(ledger=ledger)
        turn(harness)
        harness.before_tool(call)
        harness.halt(HOSTILE, code=HOSTILE)
    places = [".what b", ".when", ".jobs", "#by-model", "#by-tool", ".answer", ".output", ".receipt h3", ".ending"]
    assert_all_text(show("--job", HOSTILE), [*places, "header", ".notice", ".calls", ".ruling"])


def test_hostile_text_in_a_transcript_stays_text(show, transcript):
    name = "<img src=x onerror=alert(1)>.json"
    about = {"task": HOSTILE, "tool": HOSTILE, "args": {"q": HOSTILE}, "model": HOSTILE, "name": name}
    page = show(transcript(f"{HOSTILE} 5821 rows", f"{HOSTILE} It has 5821 rows.", **about), f"{name}l", exit_code=2)
    assert_all_text(page, [".what b", ".when", "#by-model", "#by-tool", ".answer", ".output"])
    assert name in texts(page, ".origin")[0]
    assert f"{name}l" in texts(page, "#gaps .notice")[0]
    assert "incomplete" in texts(page, "header")[0]


def test_the_security_policy_would_stop_injected_markup(show, ledger, troubles):
    page = show()
    blocked = page.evaluate(
        """() => new Promise(resolve => {
            const seen = [];
            document.addEventListener('securitypolicyviolation', event => {
                if (seen.push(event.effectiveDirective) === 3) resolve(seen);
            });
            setTimeout(() => resolve(seen), 20000);
            document.body.insertAdjacentHTML('beforeend', '<img src="data:," onerror="alert(1)" style="color:red">');
        })"""
    )
    assert sorted(blocked) == ["img-src", "script-src-attr", "style-src-attr"]
    page.reload()
    troubles.clear()


def test_without_scripts_all_evidence_is_in_view(show, ledger):
    record(ledger, TRUE)
    page = show(scripts=False)
    assert page.locator(".ruling:visible").count() == page.locator(".sign").count() > 0
    assert "12" in texts(page, "mark:visible")


CONTRASTS = """() => {
    const pen = document.createElement('canvas').getContext('2d', {willReadFrequently: true});
    const lightness = colours => {
        for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(part => ((part / 255 + .055) / 1.055) ** 2.4);
        return .2126 * r + .7152 * g + .0722 * b + .05;
    };
    const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
    const ratios = [...document.querySelectorAll('h1, .label, .quiet, .claim, .sign, mark, .call')].map(e =>
        lightness(behind(e)) / lightness([getComputedStyle(e).color]));
    return [lightness(behind(document.body)), Math.min(...ratios.map(ratio => Math.max(ratio, 1 / ratio)))];
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_is_legible_on_a_narrow_screen(show, scheme):
    with Ledger(job="j" * 200) as ledger:
        record(ledger, TRUE)
        long = {"model": "m" * 200, "task": "t" * 500, "call": ToolCall("c1", "n" * 200, {"q": "a" * 500})}
        record(ledger, *[f"{FALSE} {'w' * 500}"] * 3, **long)
    page = show(scheme=scheme, width=320)
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    lightness, contrast = page.evaluate(CONTRASTS)
    assert (lightness > 0.5) == (scheme == "light")
    assert contrast >= 4.5
