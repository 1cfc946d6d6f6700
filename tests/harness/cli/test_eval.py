import gzip
import json

import pytest

from harness import Claim, Kind, Status, Verdict
from harness.evaluation.scoring import Rate
from harness.guards import citations
from harness.transcripts import files


def case(answer, expect, **fields):
    messages = [
        {"role": "user", "content": "How many orders are open? é\u2028"},
        {"role": "tool", "name": "get_orders", "content": '{"open_orders": 312}'},
        {"role": "assistant", "content": answer},
    ]
    return {"messages": messages, "expect": expect, **fields}


def lines(*rows):
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)


TRUE, FALSE = "There are 312 open orders.", "Hello. There are 847 open orders."
ACCEPTED = case(TRUE, "accept", kind="verbatim")
CAUGHT = case(FALSE, "reject", kind="changed-number", spans=["847"])
REJECTED = case(FALSE, "accept", kind="verbatim", id="alarm")
ELSEWHERE = case(FALSE, "reject", kind="swapped", spans=["Hello"], id="luck", why="a greeting")


@pytest.fixture
def run(cli, workdir):
    def evaluate(content, *options):
        (workdir / "cases.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("eval", "cases.jsonl", *options)

    return evaluate


@pytest.mark.parametrize(
    ("count", "total", "interval"), [(0, 10, (0, 0.2775)), (10, 10, (0.7225, 1)), (81, 263, (0.2553, 0.3662))]
)
def test_wilson_intervals(count, total, interval):
    assert Rate(count, total).interval == pytest.approx(interval, abs=1e-4)


def test_the_table_has_a_row_for_each_kind_and_for_all(run):
    result = run(lines(ELSEWHERE, CAUGHT, ACCEPTED, REJECTED))
    assert result.exit_code == 0
    assert [" ".join(row.split()) for row in result.stdout.splitlines()[1:]] == [
        "verbatim 1/2 50.0% (9.5-90.5)",
        "changed-number 1/1 100.0% (20.7-100.0)",
        "swapped 0/1 0.0% (0.0-79.3)",
        "all 1/2 50.0% (9.5-90.5) 1/2 50.0% (9.5-90.5)",
    ]


def test_json_holds_the_rates_and_the_mistakes(run):
    report = json.loads(run(lines(ACCEPTED, CAUGHT, ELSEWHERE), "--json", "--min-caught", 1).stdout)
    assert (report["ok"], report["caught"]["share"], report["kinds"]["verbatim"]["caught"]) == (False, 0.5, None)
    [mistake] = report["mistakes"]
    assert (mistake["place"], mistake["id"]) == ("cases.jsonl:3", "luck") and "847" in mistake["findings"][0]["text"]


def test_without_spans_any_finding_is_a_catch(run):
    report = json.loads(run(lines(case(FALSE, "reject"), case(TRUE, "reject")), "--json").stdout)
    assert report["kinds"]["unlabelled"]["caught"]["count"] == 1


@pytest.mark.parametrize(("start", "end", "caught"), [(0, 300, 1), (0, 301, 0), (3, 9, 0), (402, 404, 1)])
def test_a_catch_is_a_tight_finding_on_any_occurrence_of_a_span(run, monkeypatch, start, end, caught):
    verdict = Verdict((Claim("", start, end, Kind.NUMBER, Status.UNSUPPORTED),))
    monkeypatch.setattr(citations, "check", lambda *args, **kwargs: verdict)
    labelled = case(f"847{'.' * 400}847", "reject", spans=["847"])
    assert json.loads(run(lines(labelled), "--json").stdout)["caught"]["count"] == caught


def test_spans_are_found_in_an_answer_that_a_tool_delivers(run):
    delivered = case(None, "reject", spans=["847"])
    delivered["messages"][-1]["tool_calls"] = [{"name": "final_answer", "args": {"answer": FALSE}}]
    assert run(lines(delivered), "--min-caught", 1).exit_code == 0


def test_mistakes_are_shown_on_request_as_plain_text(run):
    content = lines(ACCEPTED, REJECTED, ELSEWHERE | {"why": "one\ntwo \x1b]0;x\x07", "kind": "\x1b[2J"})
    assert "alarm" not in run(content).stdout
    shown = run(content, "--mistakes").stdout
    assert "false rejection  cases.jsonl:2 alarm" in shown and "missed  cases.jsonl:3 luck" in shown
    assert r"one two \x1b]0;x\x07" in shown and r"\x1b[2J" in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("option", "value", "code"),
    [
        ("--max-false", 0.5, 0),
        ("--max-false", 0.49, 1),
        ("--max-false", 0, 1),
        ("--min-caught", 0.5, 0),
        ("--min-caught", 0.51, 1),
        ("--min-caught", 75, 2),
        ("--min-caught", "nan", 2),
    ],
)
def test_thresholds(run, option, value, code):
    result = run(lines(ACCEPTED, REJECTED, CAUGHT, ELSEWHERE), option, value)
    assert (result.exit_code, option in result.stderr) == (code, code != 0)


def test_a_threshold_with_no_case_to_test_it_is_bad_usage(run):
    assert run(lines(ACCEPTED), "--min-caught", 0.5).exit_code == run(lines(CAUGHT), "--max-false", 0.5).exit_code == 2


def test_the_policy_and_its_profile_are_used(run, workdir):
    (workdir / "policy.yaml").write_text("profiles:\n  lax:\n    verify:\n      allow: [{matches: '.*'}]\n")
    options = ("--config", "policy.yaml", "--max-false", 0, "--profile")
    assert [run(lines(REJECTED), *options, name).exit_code for name in ("lax", "attended", "absent")] == [0, 1, 2]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_gzip_blank_lines_and_several_files(run, encoding, pack):
    content = pack(lines(ACCEPTED, CAUGHT).replace("\n", "\r\n\r\n").encode(encoding))
    assert json.loads(run(content, "cases.jsonl", "--json").stdout)["caught"]["count"] == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[]", "as a JSON object"),
        (lines({"expect": "accept"}), '"messages" must be a list'),
        (lines(ACCEPTED | {"expect": "pass"}), 'but it is "pass"'),
        (lines(CAUGHT | {"spans": "847"}), '"spans" must be a list'),
        (lines(CAUGHT | {"spans": [""]}), '"spans" must be a list'),
        (lines(CAUGHT | {"spans": ["848"]}), "'848' is not in the answer"),
        (lines(CAUGHT | {"expect": "accept"}), '"spans" marks false parts'),
        (lines(ACCEPTED | {"messages": ACCEPTED["messages"][:1]}), "message 1: the last message must be"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_line_is_exit_2_with_file_line_and_cause(run, line, cause):
    result = run(f"{lines(ACCEPTED)}\n{line}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cases.jsonl:3: " in result.stderr and cause in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "the file is empty"),
        (b"[]", "holds no cases"),
        (gzip.compress(b"{}")[:-6], "gzip data is damaged"),
        (b'{}\n"\xe9"', "line 2 is not"),
        (b'{}\n{"id": ', "line 2 is only half written"),
        (b'{}\n{"id": 1,}', "line 2, column"),
        (b"[" * 200_000, "nested too deeply"),
    ],
    ids=["empty", "no cases", "cut", "latin-1", "half a line", "comma", "deep"],
)
def test_a_bad_file_is_exit_2(run, content, cause):
    result = run(content)
    assert result.exit_code == 2 and "cases.jsonl: " in result.stderr and cause in result.stderr


def test_a_missing_or_oversized_file_is_exit_2(cli, run, monkeypatch):
    assert cli("eval", "absent.jsonl").exit_code == 2
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    assert "split it" in run(gzip.compress(b" " * 2000)).stderr


def test_cases_may_stand_in_a_list_or_keep_their_commas(run):
    for content in (json.dumps([ACCEPTED, CAUGHT], indent=2), lines(ACCEPTED, CAUGHT).replace("}\n", "},\n")):
        assert json.loads(run(content, "--json").stdout)["caught"]["count"] == 1
    assert "cases.jsonl[2]: " in run(json.dumps([ACCEPTED, {}])).stderr


def test_each_rule_has_its_false_alarms_and_its_catches(run):
    both = case("There are 847 open orders. I deployed it to production.", "reject")
    content = lines(ACCEPTED, REJECTED, CAUGHT, ELSEWHERE, both)
    (first, number), (_, deed) = json.loads(run(content, "--json").stdout)["rules"].items()
    assert number == {"false_alarms": 1, "false_alarms_alone": 1, "catches": 2, "catches_alone": 1}
    assert deed == {"false_alarms": 0, "false_alarms_alone": 0, "catches": 1, "catches_alone": 0}
    assert run(content, "--by-rule").stdout.splitlines()[1].split() == [first, "1", "1", "2", "1"]
