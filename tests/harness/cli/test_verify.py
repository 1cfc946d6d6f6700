import json

import pytest
from click.testing import CliRunner

from harness.cli import main
from harness.transcripts import files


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
    assert (report["ok"], claim["status"], claim["receipt"]["id"]) == (False, "contradicted", "c1")
    assert INVENTED[-1]["content"][claim["start"] : claim["end"]] == claim["text"]


def test_standard_input():
    assert CliRunner().invoke(main, ["verify", "-"], input=json.dumps(HONEST)).exit_code == 0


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
        (b"[" * 200_000, "nested too deeply"),
        ({"steps": []}, "unknown format; expected JSON or JSON Lines holding OpenAI chat"),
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
