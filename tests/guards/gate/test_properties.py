"""Properties of the gate over seeded random inputs. A failure shows its shortest examples."""

import json
import random
import re
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from harness import verify

ROUNDS = 60
ZONES = {"UTC": 0, "CET": 1, "JST": 9, "EST": -5, "PST": -8, "UTC+05:30": 5.5}


def conversation(answer, *results, arguments="{}", tool="get_report"):
    messages = [{"role": "user", "content": "Look it up and report."}]
    for number, result in enumerate(results):
        call = {"id": f"c{number}", "function": {"name": tool, "arguments": arguments}}
        messages += [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": result},
        ]
    return [*messages, {"role": "assistant", "content": answer}]


def judged(answer, *records):
    return verify(conversation(answer, *map(json.dumps, records)))


def assert_none(failures):
    shortest = sorted(failures, key=len)[:3]
    assert not failures, f"{len(failures)} failures; the shortest:\n" + "\n".join(shortest)


# Each maker returns a record, a sentence with a gap, and a true spelling for the gap.


def grouping(rng):
    count = rng.randrange(1_000, 10 ** rng.randint(4, 9))
    separator = rng.choice([",", "", "\u202f", "'"])
    return {"rows": count}, "The table has {} rows.", f"{count:,}".replace(",", separator)


def money(rng):
    total = Decimal(rng.randrange(100_000, 10**8)) / 100
    european = f"{total:,.2f}".translate(str.maketrans(",.", ".,"))
    spelling = rng.choice([f"€{total:,.2f}", f"{total:.2f} EUR", f"EUR {total:,.2f}", f"{european} €"])
    return {"total": float(total), "currency": "EUR"}, "The total is {}.", spelling


def rounding(rng):
    # The last digit rules out a tie, which either neighbour would round correctly.
    score = Decimal(rng.randrange(10**5, 10**7) * 10 + 3) / 10**5
    return {"score": float(score)}, "The score is {}.", f"{score:.{rng.randint(1, 4)}f}"


def scale(rng):
    word, factor = rng.choice([(" million", 10**6), ("M", 10**6), (" billion", 10**9), ("k", 10**3)])
    views = rng.randrange(factor // 5, 90 * factor) * 10 + 3
    return {"views": views}, "The page has {} views.", f"{views / factor:.1f}{word}"


def percentage(rng):
    rate = Decimal(rng.randrange(101, 999)) / 1000
    return {"hit_rate": float(rate)}, "The hit rate is {}.", f"{rate * 100:.1f}{rng.choice(['%', ' %', ' percent'])}"


def size(rng):
    unit, factor = rng.choice([("KiB", 2**10), ("MiB", 2**20), ("GiB", 2**30), ("MB", 10**6), ("GB", 2**30)])
    amount = rng.randrange(2 * factor, 900 * factor) | 1
    return {"size_bytes": amount}, "The size is {}.", f"{amount / factor:.2f} {unit}"


def duration(rng):
    ms = rng.randrange(12_000, 350_000) * 10 + 3
    minutes, seconds = divmod(round(ms / 1000), 60)
    spelling = rng.choice([f"{ms / 1000:.1f} s", f"{ms / 60_000:.2f} minutes", f"{minutes} min {seconds} s"])
    return {"duration_ms": ms}, "The duration was {}.", spelling


def measure(rng):
    value = rng.randrange(400, 999) / 10
    name, key, spelling = rng.choice(
        [
            ("temperature", "temperature_f", f"{(value - 32) / 1.8:.1f}°C"),
            ("distance", "distance_km", f"{value / 1.609344:.1f} miles"),
            ("weight", "weight_kg", f"{value / 0.45359237:.1f} lb"),
        ]
    )
    return {key: value}, f"The {name} is {{}}.", spelling


def moment(rng):
    return datetime(2021, 1, 1, tzinfo=UTC) + timedelta(minutes=rng.randrange(5 * 365 * 24 * 60))


def date(rng):
    day = moment(rng)
    layouts = ["%Y-%m-%d", f"%B {day.day}, %Y", f"{day.day} %b %Y", f"%A, %B {day.day}", "%d.%m.%Y", "%m/%d/%Y"]
    return {"due_date": f"{day:%Y-%m-%d}"}, "The due date is {}.", day.strftime(rng.choice(layouts))


def zone(rng):
    start, (name, hours) = moment(rng), rng.choice(list(ZONES.items()))
    local = start.astimezone(timezone(timedelta(hours=hours)))
    stored = rng.choice([f"{start:%Y-%m-%dT%H:%M:%SZ}", local.isoformat(), int(start.timestamp())])
    clock = rng.choice([f"{local:%H:%M}", f"{local:%I:%M %p}".lstrip("0")])
    return {"started_at": stored}, f"It started at {{}} {name}.", clock


def identifier(rng):
    digest = f"a{rng.randrange(10)}{rng.getrandbits(152):038x}"
    return {"commit": digest}, "The commit is `{}`.", digest[: rng.choice([7, 12, 40])]


MAKERS = [grouping, money, rounding, scale, percentage, size, duration, measure, date, zone, identifier]
every_maker = pytest.mark.parametrize("maker", MAKERS)


def samples(maker):
    """Yields a record, a true answer, the same with one digit changed, and the generator."""
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        record, sentence, spelling = maker(rng)
        at = rng.choice([found.start() for found in re.finditer(r"\d", spelling)])
        digit = rng.choice([digit for digit in "123456789" if digit != spelling[at]])
        yield record, sentence.format(spelling), sentence.format(spelling[:at] + digit + spelling[at + 1 :]), rng


def unrelated(rng):
    return {"sensor": rng.choice(["north", "south"]), "humidity": rng.randrange(100), "lux": rng.randrange(10**5)}


def statuses(verdict):
    return [(claim.start, claim.end, claim.status) for claim in verdict.claims]


@every_maker
def test_a_correct_respelling_passes(maker):
    assert_none([f"{record} -> {true}" for record, true, _, _ in samples(maker) if not judged(true, record).ok])


@every_maker
def test_a_changed_digit_fails(maker):
    assert_none([f"{record} -> {false}" for record, _, false, _ in samples(maker) if judged(false, record).ok])


@every_maker
def test_unrelated_results_do_not_change_a_verdict(maker):
    failures = []
    for record, true, false, rng in samples(maker):
        before, after = (conversation("", json.dumps(unrelated(rng)), tool="read_sensor")[1:3] for _ in range(2))
        for answer in (true, false):
            user, *lookup, last = alone = conversation(answer, json.dumps(record))
            if verify(alone).ok != verify([user, *before, *lookup, *after, last]).ok:
                failures.append(f"{before[1]['content']}, {record}, {after[1]['content']} -> {answer}")
    assert_none(failures)


@every_maker
def test_reordered_keys_do_not_change_a_verdict(maker):
    failures = []
    for record, true, false, rng in samples(maker):
        fields = [*record.items(), *unrelated(rng).items()]
        first, second = dict(fields), dict(rng.sample(fields, len(fields)))
        for answer in (true, false):
            if statuses(judged(answer, first)) != statuses(judged(answer, second)):
                failures.append(f"{first} or {second} -> {answer}")
    assert_none(failures)


# Pieces of text, with ¦ between them.
PIECES = {
    "markdown": "`¦``¦```¦```json\n¦\n```\n¦**¦_¦# ¦> ¦- ¦1. ¦|¦"
    "\n|---|---|\n¦| a | 12 |\n¦[x](¦)¦<think>¦</think>¦\n\n¦\r\n",
    "unicode": "İ¦ß¦ﬁ¦²¦½¦①¦٣٤¦１２¦三¦万¦e\u0301¦"
    "\u200b¦\u202e¦\u2028¦\x00¦\x1b[31m¦\ud800¦\udfff¦✅¦👩‍💻¦−¦’¦ſ¦\u212a",
    "numbers": "NaN¦Infinity¦-inf¦1e999¦1e-999¦0¦-0¦0.0¦0%¦0/0¦1,2,3¦1.2.3¦.5¦0x1F¦"
    f"{'9' * 25}¦{'9' * 400}¦{'1' * 5000}",
    "times": "2024-02-30¦0000-00-00¦9999-12-31T23:59:59-12:00¦0001-01-01T00:00:00Z¦24:00¦25:61¦12 AM¦Feb 29¦+99:99¦JST",
    "json": '{¦}¦[¦]¦"¦\\¦:¦,¦null¦true¦'
    '{"total": ¦{"a": [¦"\\ud800"¦"\\u00e9 47"¦{\'a\': 1}¦"exit_code": ¦[[]]¦{"": ""}',
}
WORDS = (
    "total¦average¦about¦12¦47¦3.5¦$¦%¦KB¦ms¦days¦°F¦million¦tests passed¦I pushed¦failed¦no errors¦now¦line¦of¦to¦"
    "more than¦is¦.¦src/app.py¦https://example.com/a¦2024-05-20¦13:00¦UTC¦tomorrow"
)
ODD_VALUES = [None, True, 0, -1, 1.5, float("nan"), float("inf"), 10**400, "", b"\xff", [], {}, [None], {1: 2}, [[{}]]]
TOOLS = ["terminal", "read_file", "write_file", "edit", "get_report", "think", "send_message", "calculate"]


def noise(rng, family):
    pools = [PIECES[family].split("¦"), WORDS.split("¦")]
    return "".join(rng.choice(rng.choice(pools)) + rng.choice(["", " ", " "]) for _ in range(rng.randint(1, 12)))


def odd_conversation(rng, family):
    def value():
        return rng.choice(ODD_VALUES) if rng.random() < 0.4 else noise(rng, family)

    answer, text = noise(rng, family), noise(rng, family)
    answer = rng.choice([answer, answer, json.dumps({text: answer})])
    results = [rng.choice([text, answer, value(), {"output": text, "total": value(), "exit_code": value()}])]
    fields = {key: value() for key in rng.sample(["command", "path", "content", "old_string", "edits", "text"], 2)}
    return conversation(answer, *results, arguments=rng.choice([fields, fields, value()]), tool=rng.choice(TOOLS))


def odd_conversations(family):
    return (odd_conversation(random.Random(seed), family) for seed in range(5 * ROUNDS))


@pytest.mark.parametrize("family", PIECES)
def test_no_input_raises_and_offsets_index_the_answer(family):
    failures = []
    for messages in odd_conversations(family):
        answer = messages[-1]["content"]
        try:
            claims = verify(messages).claims
        except Exception as error:
            failures.append(f"{error!r} from {messages[1:]!a}")
            continue
        for claim in claims:
            if not (0 <= claim.start < claim.end <= len(answer) and answer[claim.start : claim.end] == claim.text):
                failures.append(f"{claim.text!a} is not at {claim.start}:{claim.end} of {answer!a}")
    assert_none(failures)
