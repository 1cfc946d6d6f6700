"""The gate may not get worse on the labelled cases. When it gets better, tighten the counts."""

from pathlib import Path

import pytest

from harness.evaluation.cases import read_cases
from harness.evaluation.scoring import judge_case, score

CASES = Path(__file__).parent / "cases"
# For each file: the most honest answers rejected, and the fewest false answers caught.
COUNTS = {
    "exam-code": (0, 63),
    "exam-infra": (1, 61),
    "exam-office": (0, 59),
    "fresh-1": (0, 62),
    "fresh-2": (1, 55),
    "fresh-3": (0, 62),
    "fresh-4": (0, 69),
    "fresh-5": (4, 52),
    "fresh-8": (1, 59),
    "fresh-9": (0, 68),
    "fresh-10": (1, 61),
    "fresh-11": (0, 65),
    "fresh-12": (1, 63),
    "fresh-13": (2, 60),
    "fresh-14": (4, 59),
    "fresh-15": (2, 58),
    "fresh-16": (2, 57),
    "fresh-17": (0, 49),
    "gate-ops": (1, 62),
}


@pytest.mark.parametrize("name", sorted({*COUNTS, *(path.name.partition(".")[0] for path in CASES.glob("*.gz"))}))
def test_the_gate_scores_no_worse(name):
    most_rejected, fewest_caught = COUNTS[name]
    results = [judge_case(case) for case in read_cases(CASES / f"{name}.jsonl.gz")]
    scored, wrong = score(results), [result.case for result in results if not result.correct]
    assert scored.false_rejections.count <= most_rejected, f"rejected: {[case.id for case in wrong if case.honest]}"
    assert scored.caught.count >= fewest_caught, f"missed: {[case.id for case in wrong if not case.honest]}"
