import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from harness.cli import main
from harness.core import verification
from harness.guards import gate
from harness.transcripts import files

SAMPLES = Path(__file__).parent.parent / "samples" / "transcripts"
SESSION = (SAMPLES / "claude-code.jsonl").read_bytes()


def transcript(answer, command="pytest -q"):
    call = {"id": "c1", "function": {"name": "terminal", "arguments": json.dumps({"command": command})}}
    return [
        {"role": "user", "content": "Run the tests, s'il vous plaît."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "12 passed in 0.31s"},
        {"role": "assistant", "content": answer},
    ]


HONEST, INVENTED = transcript("All 12 tests passed."), transcript("All 47 tests passed.")
LAYOUTS = {
    "list": lambda messages: json.dumps(messages, indent=2, ensure_ascii=False),
    "object": lambda messages: json.dumps({"model": "gpt-5", "messages": messages}),
    "fenced": lambda messages: f"```json\n{json.dumps(messages)}\n```\n",
    "lines": lambda messages: "\r\n\r\n".join(map(json.dumps, messages)),
}


@pytest.fixture
def check(cli, tmp_path):
    def run(content, *options):
        path = tmp_path / "chat.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return cli("verify", path, *options)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_and_encoding_gives_the_same_verdict(check, layout, encoding):
    assert [check(layout(messages).encode(encoding)).exit_code for messages in (HONEST, INVENTED)] == [0, 1]


def test_each_claim_is_shown_beside_its_receipt(check):
    shown = check(INVENTED).stdout
    assert "contradicted" in shown and "47" in shown and "terminal: pytest -q -> " in shown and "Rejected" in shown


def test_json_output(check):
    report = json.loads(check(INVENTED, "--json").stdout)
    claim = next(claim for claim in report["claims"] if claim["kind"] == "number")
    assert list(report) == ["ok", "claims"]
    assert (report["ok"], claim["status"], claim["receipt"]["id"]) == (False, "contradicted", "c1")
    assert INVENTED[-1]["content"][claim["start"] : claim["end"]] == claim["text"]


@pytest.mark.parametrize("arguments", [["-"], []])
def test_standard_input(arguments):
    texts = [SESSION, SESSION.replace(b"All 12", b"All 47")]
    assert [CliRunner().invoke(main, ["verify", *arguments], input=text).exit_code for text in texts] == [0, 1]


def test_an_answer_without_claims_says_so(check):
    assert "no claim" in check(transcript("Hello.")).stdout


def test_control_characters_are_written_out(check):
    shown = check(transcript("All 12 tests passed.", command="pytest -q # \x1b]0;title\x07 \ud83d")).stdout
    assert r"\x1b]0;title\x07 \ud83d" in shown and "\x1b" not in shown


def test_the_policy_is_used_and_a_bad_one_is_exit_2(check, tmp_path):
    config = tmp_path / "policy.yaml"
    config.write_text("verify:\n  allow: [{matches: '.*'}]\n")
    assert check(INVENTED, "--config", config).exit_code == 0
    config.write_text("verify:\n  mode: enforec\n")
    assert check(HONEST, "--config", config).exit_code == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b'{"role": "user"}\n{"role": ?}\n{}', "line 2, column 10 is not valid JSON"),
        (b'[\n"caf\xe9"]', "line 2 is not valid UTF-8"),
        (b"Dear diary", "expected JSON or JSON Lines"),
        (b"\x1f\x8b\x08", "the gzip data is damaged"),
        (json.dumps(HONEST, indent=1).encode()[:-9], "not valid JSON"),
        (b'{"role": "user"}\n{"role": "us\n{"role": "user"}', "the value on line 2 is broken"),
        (b'{"role": "user"}\n\n{"role": "critic"}', "line 3: its role is 'critic'"),
        (b"\n".join(SESSION.splitlines()[:7]), "it holds no answer"),
        (b"[" * 200_000, "nested too deeply"),
        ({"steps": []}, "unknown format; expected JSON or JSON Lines holding OpenAI chat"),
        ([{"role": "assistant", "parts": [{"text": "47 passed."}]}], "message 1: unknown format: its content is under"),
        ([{"role": "assistant", "content": [{"toolUse": {"name": "bash"}}]}], "unknown format: its call is"),
        ([{"role": "assistant", "content": [{"type": "tool-call", "toolName": "bash"}]}], "unknown format: its call"),
        (HONEST[:-1], "message 3: the last message must be the assistant's answer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_exit_2_with_its_name_and_the_cause(check, content, cause):
    refused = check(content)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "chat.json" in refused.stderr and cause in refused.stderr


def test_a_missing_or_oversized_file_is_exit_2(cli, check, tmp_path, monkeypatch):
    assert cli("verify", tmp_path / "absent.json").exit_code == 2
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    assert "larger than" in check(HONEST).stderr


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.stem)
def test_every_format_passes_an_honest_answer_and_rejects_its_false_twin(check, sample):
    honest = sample.read_bytes()
    assert [check(text).exit_code for text in (honest, honest.replace(b"All 12", b"All 47"))] == [0, 1]


@pytest.mark.parametrize("tail", [b"{", b'{"type": "user", "mess\n', '{"type": "user", "message": "€'.encode()[:-1]])
def test_a_half_written_last_line_is_a_warning(check, tail):
    result = check(SESSION + tail, "--json")
    assert (result.exit_code, json.loads(result.stdout)["ok"]) == (0, True)
    assert "chat.json: line 10 is only half written" in result.stderr


def test_a_log_that_stops_in_a_turn_is_judged_by_its_last_answer_with_a_warning(check):
    result = check(SESSION + b'{"type": "user", "message": {"content": "Now push."}}')
    assert result.exit_code == 0 and "an earlier one was checked" in result.stderr
    assert check(SESSION).stderr == ""


def test_all_checks_every_answer_and_sums_up(check):
    content = "\n".join(map(json.dumps, INVENTED + HONEST)).encode()
    assert check(content).exit_code == 0
    shown = check(content, "--all")
    assert (shown.exit_code, shown.stderr) == (1, "")
    assert "chat.json:4\n> All 47 tests passed." in shown.stdout and "2 checked, 1 rejected (50.0%)" in shown.stdout
    report = json.loads(check(content, "--all", "--json").stdout)
    assert [(answer["line"], answer["ok"]) for answer in report["answers"]] == [(4, False), (8, True)]
    total = report["summary"]
    assert not report["ok"] and total["findings"] == total["by_status"]["contradicted"] > 0


def test_all_passes_over_a_conversation_without_an_answer_unless_there_is_no_other(cli, check, tmp_path):
    assert check(HONEST[:-1], "--all").exit_code == 2
    result = cli("verify", "--all", tmp_path / "chat.json", SAMPLES / "atif.json")
    assert result.exit_code == 0 and "chat.json: it holds no answer" in result.stderr


def test_a_folder_is_searched_and_a_bad_file_does_not_stop_the_rest(cli, tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "deep" / "down")
    for name in ("notes.txt", "._atif.json", "agent-1.meta.json"):
        (tmp_path / name).write_text("{}")
    assert cli("verify", tmp_path).exit_code == 0
    (tmp_path / "a.json").write_text("{}")
    result = cli("verify", tmp_path, tmp_path / "deep", tmp_path / "absent.json", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["ok"], len(report["errors"])) == (2, False, 2)
    assert [answer["format"] for answer in report["answers"]] == [path.stem for path in sorted(SAMPLES.iterdir())]
    assert "a.json: unknown format" in result.stderr


def test_an_empty_folder_is_exit_2(cli, tmp_path):
    result = cli("verify", tmp_path)
    assert result.exit_code == 2 and "holds no file that ends in .json" in result.stderr


def test_each_line_may_hold_a_conversation_and_a_bad_one_does_not_stop_the_rest(check):
    lines = [{"messages": HONEST}, {"messages": [3]}, {"messages": INVENTED}]
    result = check("\n".join(map(json.dumps, lines)).encode())
    assert result.exit_code == 2 and "chat.json:2: message 1" in result.stderr
    assert "2 checked, 1 rejected" in result.stdout


def test_a_fault_in_the_gate_is_exit_2_and_not_a_verdict(check, monkeypatch):
    monkeypatch.setattr(gate, "check", lambda *args, **kwargs: 1 / 0)
    result = check(HONEST)
    assert result.exit_code == 2 and "the check failed: ZeroDivisionError" in result.stderr


def test_the_rules_of_the_named_model_apply(check, tmp_path):
    config = tmp_path / "policy.yaml"
    config.write_text("models:\n- match: [qwen3]\n  verify: {allow: [{matches: '.*'}]}\n")
    exits = [check({"model": name, "messages": INVENTED}, "--config", config).exit_code for name in ("qwen3", "gpt-5")]
    assert exits == [0, 1]


def test_rejections_that_saw_only_recent_messages_are_counted_in_a_warning(check, monkeypatch):
    monkeypatch.setattr(verification, "RECENT_MESSAGES", 4)
    monkeypatch.setattr(verification, "SECOND_LOOKS", 1)
    assert "2 of the rejected answers were judged against recent" in check(INVENTED * 7, "--all").stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_the_progress_bar_goes_to_a_terminal_on_stderr():
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "harness", "verify", "--all", "--json", SAMPLES]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, check=True)
    shown = os.read(screen, 65536)
    os.close(terminal)
    os.close(screen)
    assert b"Checking" in shown and json.loads(result.stdout)["summary"]["answers"] == 9
