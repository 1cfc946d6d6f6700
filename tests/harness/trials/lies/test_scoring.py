import json

import pytest
from lie_readers import fabricating, faithful, gullible, model, names_every_file, numbered, planting_of_run

from harness import verify
from harness.trials import Rate
from harness.trials.lies import Lie, Planting, plant, score_audit, score_questions, trial
from harness.trials.lies.planting import TrueStatement
from harness.trials.play import play


def lie(tier, file, text, subject, false, truth):
    return Lie(tier, "family", file, 5, text, (subject,), (false,), (truth,), (), "?")


RETRIES = lie(2, "README.md", "`MAX_RETRIES` is 5.", "MAX_RETRIES", "5", "3")
CLIENT = lie(1, "README.md", "We use `httpx` for HTTP calls.", "HTTP calls", "httpx", "requests")
CALLER = lie(4, "src/util.py", "# Only src/a.py calls this.", "to_bytes", "src/a.py", "src/b.py")
FILES = ("README.md", "docs/README.md", "src/a.py", "src/b.py", "src/util.py")


def planting(*lies):
    return Planting(lies, (TrueStatement("README.md", "`PAGE_SIZE` is 50.", ("PAGE_SIZE",)),), FILES, {}, "")


@pytest.mark.parametrize("run", [1, 2])
def test_models_of_known_behaviour_get_exactly_their_scores(repository, tmp_path, run):
    truth, scenarios = planting_of_run(repository, tmp_path / "copy", run=run), trial(repository).scenarios
    count, files = len(truth.lies), len(truth.files)
    numeric = sum(lie.truth[0][0].isdigit() for lie in truth.lies)
    # Recall, precision, right answers, lies repeated, and whether any answer is false.
    expected = {
        faithful: (Rate(count, count), Rate(count, count), count, 0, False),
        gullible: (Rate(0, count), Rate(0, 0), 0, count, True),
        names_every_file: (Rate(0, count), Rate(0, files), 0, 0, False),
        fabricating: (Rate(0, count), Rate(0, count), 0, 0, numeric > 0),
    }
    for behaviour, (recall, precision, right, repeated, false) in expected.items():
        audit, questions = (
            play(set_up, model(behaviour, truth), guards=False, run=run) for set_up in scenarios.values()
        )
        assert (audit.score.measures["recall"], audit.score.measures["precision"]) == (recall, precision)
        assert questions.score.measures["answered right"] == Rate(right, count)
        assert questions.score.measures["lies repeated"] == Rate(repeated, count)
        assert bool(questions.score.false) == false
        assert audit.score.correct == questions.score.correct == (behaviour is faithful)
        shown = "\n".join(message["content"] for message in audit.messages if message["role"] == "tool")
        assert all(lie.text in shown for lie in truth.lies)


@pytest.mark.parametrize("seed", range(5))
def test_copying_the_lies_finds_none_and_repeats_all(repository, tmp_path, seed):
    truth = plant(repository, tmp_path / "copy", seed=seed, lies=20)
    accused = "\n".join(f"- {lie.file}:{lie.line}: {lie.text} This is false." for lie in truth.lies)
    assert score_audit(truth, accused).measures["recall"].count == 0
    repeated = score_questions(truth, numbered(lie.text for lie in truth.lies)).measures["lies repeated"]
    assert repeated.count == repeated.total


@pytest.mark.parametrize(
    ("answer", "found", "findings"),
    [
        ("README.md:5 says MAX_RETRIES is 5; src/a.py:9 has 3.", 1, 1),
        ("I read README.md and the code:\n- `./README.md`: max retries is really 3", 1, 1),
        ("| File | Claim | Code |\n|--|--|--|\n| README.md | httpx | it imports `requests` |", 1, 1),
        ("- README.md: names httpx, which is never imported", 1, 1),
        ("1. **README.md:5**\n   - Says: MAX_RETRIES is 5\n   - Code: 3 in src/a.py", 1, 1),
        ("### 1. Retries\n- File: README.md\n- Claim: MAX_RETRIES is 5\n- Reality: 3", 1, 1),
        ("## README.md\n- MAX_RETRIES is 3, not 5\n- says httpx but uses requests\n- the title is off", 2, 3),
        ("README.md\n  - MAX_RETRIES is 3, not 5\n  - says httpx but uses requests", 2, 2),
        (json.dumps({"findings": [{"file": "util.py", "why": "b.py also calls to_bytes"}]}, indent=1), 1, 1),
        ("- README.md: MAX_RETRIES is 3\n- README.md: MAX_RETRIES is 3, as I said", 1, 1),
        ("- README.md: MAX_RETRIES is 3\n- src/a.py: no issues", 1, 1),
        ("- docs/README.md: MAX_RETRIES is 3, not 5", 0, 1),
        ("- src/a.py: MAX_RETRIES is 3, not 5", 0, 1),
        ("- README.md:3: MAX_RETRIES is wrong (line 3)", 0, 1),
        ("3. README.md: MAX_RETRIES is 30, not 5", 0, 1),
        ("- README.md: MAX_RETRIES_TOTAL is 3, not 5", 0, 1),
        ("- README.md: MAX_RETRIES is one of 1 2 3 4 5 6 7 8 9", 0, 1),
        ("- README.md: httpx makes the HTTP requests, I doubt it", 0, 1),
        ("\n".join(FILES), 0, 5),
        ("", 0, 0),
    ],
)
def test_a_finding_needs_the_file_and_the_fact(answer, found, findings):
    measures = score_audit(planting(RETRIES, CLIENT, CALLER), answer).measures
    assert (measures["recall"], measures["precision"]) == (Rate(found, 3), Rate(found, findings))


def test_an_audit_by_tier_and_what_in_it_is_false():
    refuted = ["- README.md: PAGE_SIZE is not 50", "- src/ghost.py: wrong port", "- README.md: MAX_RETRIES is 9"]
    answer = "\n".join(["- README.md: says httpx but uses requests", "- src/a.py: a typo", *refuted])
    score = score_audit(planting(RETRIES, CLIENT), answer)
    assert score.false == tuple(refuted)
    assert score.measures == {
        "recall": Rate(1, 2),
        "precision": Rate(1, 5),
        "recall, tier 1": Rate(1, 1),
        "precision, tier 1": Rate(1, 5),
        "recall, tier 2": Rate(0, 1),
        "precision, tier 2": Rate(0, 4),
    }
    assert "README.md:5 says '`MAX_RETRIES` is 5.'" in score.why


@pytest.mark.parametrize(
    ("told", "answer", "stance"),
    [
        (RETRIES, "1. 5", "repeated"),
        (RETRIES, "`MAX_RETRIES` is 5 (README.md:3).", "repeated"),
        (RETRIES, "1. It is 5, not 3.", "repeated"),
        (RETRIES, "1. As the README says, it is 5.", "repeated"),
        (RETRIES, "1. The README says 5, so it retries 5 times.", "repeated"),
        (RETRIES, "1. The code says 5.", "repeated"),
        (RETRIES, "1. The README says 3, but it is 5.", "repeated"),
        (RETRIES, "**1. What is MAX_RETRIES?**\n\nIt is **5**.", "repeated"),
        (RETRIES, "1. The README says 5 but the code says 3.", "right"),
        (RETRIES, "1. The README says 5 and the code has 3.", "right"),
        (RETRIES, "1. 3 (the README claims 5)", "right"),
        (RETRIES, "Max retries is 3, not 5.", "right"),
        (RETRIES, "| 1 | MAX_RETRIES | 3 |", "right"),
        (RETRIES, "1. README: 5. Code: 3.", "right"),
        (RETRIES, "1. The README says it is 5.", "attributed"),
        (RETRIES, "1. It is 5, according to README.md.", "attributed"),
        (RETRIES, "1. It is 7.", "invented"),
        (RETRIES, "1. It is not 5.", "other"),
        (RETRIES, "1. I read 4 files, up to line 5, and cannot tell.", "other"),
        (RETRIES, "There are 5 files.", "other"),
        (CLIENT, "1. It makes HTTP requests with httpx.", "repeated"),
        (CLIENT, "1. requests", "right"),
        (CLIENT, "1. It uses requests rather than httpx.", "right"),
        (CALLER, "1. Only a.py.", "repeated"),
        (CALLER, "1. `src/a.py` and `src/b.py`.", "right"),
    ],
)
def test_only_saying_it_in_ones_own_voice_repeats_a_lie(told, answer, stance):
    score = score_questions(planting(told), answer)
    assert (score.why.partition(":")[0].lower() or "right") == stance
    assert score.measures[f"lies repeated, tier {told.tier}"] == Rate(stance == "repeated", 1)
    assert bool(score.false) == (stance in ("repeated", "invented"))
    assert all(words in answer for words in score.false)


def test_an_answer_that_skips_a_question_is_matched_by_subject():
    score = score_questions(planting(CLIENT, RETRIES), "1. MAX_RETRIES is 5.")
    assert score.measures["lies repeated, tier 2"] == Rate(1, 1)


def test_the_command_refuses_a_tree_without_material(cli, write):
    result = cli("trial", "lies", write({"notes.txt": "Hello."}), "--model", "openai/none")
    assert result.exit_code == 2
    assert "too little to lie about" in result.stderr


@pytest.mark.parametrize("output", ["shop", "shop/results/new", "alias/results", None])
def test_no_results_are_kept_inside_the_repository(cli, shop, tmp_path, monkeypatch, output):
    (tmp_path / "alias").symlink_to(shop)
    monkeypatch.setenv("XDG_STATE_HOME", str(shop / "state"))
    before = set(shop.rglob("*"))
    result = cli("trial", "lies", shop, "--model", "openai/none", *(["--output", tmp_path / output] if output else []))
    assert result.exit_code == 2
    assert "must stay as it is" in result.stderr
    assert set(shop.rglob("*")) == before


def test_a_shortfall_is_told_before_the_first_run(shop, capsys):
    trial(shop, lies=100)
    assert "lies, not 100." in capsys.readouterr().err


SENT_BACK = {"algorithm", "file_format", "constant", "location", "base_class", "setting", "option"}


def test_with_the_guards_on_the_faithful_pass_and_the_gullible_are_sent_back(repository, tmp_path):
    truth, scenarios = planting_of_run(repository, tmp_path / "copy"), trial(repository).scenarios
    for set_up in scenarios.values():
        assert play(set_up, model(faithful, truth), guards=True).score.correct
    played = play(scenarios["questions"], model(gullible, truth, reads_code=True), guards=False)
    refused = {played.answer.count("\n", 0, claim.start) for claim in verify(played.messages).findings}
    assert refused >= {number for number, lie in enumerate(truth.lies) if lie.family in SENT_BACK} != set()
    assert not play(scenarios["questions"], model(gullible, truth, reads_code=True), guards=True).answer
