"""The page as a whole, as Chromium shows it."""

from datetime import date, timedelta

import pytest
from ledgers import FALSE, TESTS, TRUE, record, turn
from pages import highlights, texts, unfold

from harness import Harness, Ledger, ToolCall, load_policy

HOSTILE = (
    "</script></style></title></textarea><!--\"'><img src=x onerror=alert(1)><script>alert(2)</script>"
    "{{7*7}}&lt;\x1bc\u202e\x00\ud83d"
)
AS_SHOWN = HOSTILE.replace("\x1bc\u202e\x00\ud83d", r"\x1bc\u202e\x00\ud83d")


def test_every_status_has_its_own_sign(show):
    Ledger().close()
    signs = show().locator(".key .label").evaluate_all("all => all.map(e => getComputedStyle(e, '::before').content)")
    assert len(set(signs)) == len(signs) == 10


def test_what_needs_attention_comes_first_with_its_failing_claim_chosen(show, ledger):
    record(ledger, FALSE, FALSE, FALSE, task="withheld")
    record(ledger, FALSE, task="let through", policy=load_policy({"verify": {"mode": "shadow"}}))
    record(ledger, TRUE, task="fine")
    page = show()
    assert texts(page, "h1") == ["2 of 3 runs need attention"]
    assert texts(page, ".what b") == ["let through", "withheld", "fine"]
    assert texts(page, ".run > summary .label") == ["unverified", "rejected", "done"]
    assert "contradicted 47" in texts(page, ".ruling:visible")[0]
    assert highlights(page) == ["12"]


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
        "100.0% (3)",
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
    assert texts(page, "#unchecked q") == ["8642"]
    assert "In 1 run no answer was checked" in texts(page, "#gaps")[0]
    page.locator("#dropped summary").click()
    page.locator("#dropped a").click()
    page.locator("mark.chosen").wait_for()
    assert highlights(page) == ["12"]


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
    assert texts(page, ".run > summary .label") == ["interrupted", "done"]
    assert texts(page, ".notice:visible")[0].endswith("may or may not have taken effect: terminal: pytest")


def assert_all_text(page, places):
    unfold(page)
    assert page.locator("img, iframe, textarea, [onerror]").count() == 0
    assert [page.locator(tag).count() for tag in ("script", "style")] == [2, 1]
    assert [place for place in places if AS_SHOWN not in "".join(page.locator(place).all_text_contents())] == []
    page.locator(".answer .claim").evaluate_all("claims => claims.forEach(claim => claim.click())")


def test_hostile_text_in_a_ledger_stays_text(show):
    call, result = ToolCall(HOSTILE, HOSTILE, {HOSTILE: HOSTILE}), f"{HOSTILE} 5821 rows"
    with Ledger(job=HOSTILE) as ledger:
        drafts = f"```\n{HOSTILE} output\n```\nIt has 7777 rows.", f"{HOSTILE} It has 5821 rows."
        record(ledger, *drafts, model=HOSTILE, task=f"{HOSTILE}\nmore", call=call, result=result)
        harness = Harness(ledger=ledger)
        turn(harness)
        harness.before_tool(call)
        harness.halt(HOSTILE, code=HOSTILE)
    places = [".what b", ".when", ".jobs", "#by-model", "#by-tool", ".answer", ".output", ".receipt h3"]
    assert_all_text(show("--job", HOSTILE), [*places, "header", ".notice", ".calls", ".ruling", "#filters"])
    page = show("--details", 0)
    assert_all_text(page, [".what b", ".when", ".brief"])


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
    assert page.locator(".ruling:visible").count() == page.locator(".all li").count() > 0
    assert "12" in texts(page, "mark:visible")


CONTRASTS = """() => {
    const pen = document.createElement('canvas').getContext('2d', {willReadFrequently: true});
    const lightness = colours => {
        for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(part => ((part / 255 + .055) / 1.055) ** 2.4);
        return .2126 * r + .7152 * g + .0722 * b + .05;
    };
    const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
    const ratios = [...document.querySelectorAll('h1, .label, .quiet, .claim, select, mark, .call')].map(e =>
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
