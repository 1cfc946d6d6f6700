"""The gate gets exactly the listed cases wrong. When it gets one right, take its id off the list."""

from pathlib import Path

import pytest

from harness import Policy
from harness.evaluation.cases import read_cases
from harness.evaluation.scoring import check_case, scored

CASES = Path(__file__).parent / "cases"
MISTAKES = [line.split() for line in (CASES / "mistakes.txt").read_text(encoding="utf-8").splitlines()]


def is_right(case):
    answer = check_case(case, Policy())
    return scored(case, answer.draft.text, answer.verdict).correct


@pytest.mark.parametrize("path", sorted(CASES.glob("*.gz")), ids=lambda path: path.name)
def test_the_gate_makes_only_its_known_mistakes(path):
    wrong = [case for case in read_cases(path) if not is_right(case)]
    made = {(case.id, "rejected" if case.honest else "missed") for case in wrong}
    assert made == {(case_id, mistake) for name, case_id, mistake in MISTAKES if name == path.name}
