"""A sentence about one section of a long report is held to that section, and a section keeps its result's origin."""

import pytest

from harness import Status, ToolCall, load_policy
from harness.guards import gate
from harness.guards.receipts.record import Record

REPORT = "".join(
    f"## Step {step}\n\npressure {1204.25 + 25 * step}\n" + "the solver is still converging\n" * 40
    for step in range(1, 41)
)


def judged(answer, *, retold=False):
    record = Record()
    record.add_user("Simulate it.")
    record.add_result(ToolCall("1", "simulate"), REPORT, retold=retold)
    return gate.check(answer, record, load_policy().verify)


@pytest.mark.parametrize("answer", ["The pressure is 1629.25.", "At step 17 the pressure is 1629.25."])
def test_a_sub_agents_summary_is_no_evidence_however_it_is_cut(answer):
    assert judged(answer).ok
    assert "1629.25" in [claim.text for claim in judged(answer, retold=True).findings]


def test_evidence_in_a_section_points_into_the_whole_result():
    (at,) = judged("At step 17 the pressure is 1629.25.").claims[-1].evidence
    assert (at.start, at.text, at.whole) == (REPORT.index("1629.25"), "1629.25", REPORT)


def test_another_sections_value_is_contradicted_by_this_sections_line():
    (finding,) = judged("At step 17 the pressure is 1654.25.").findings
    assert (finding.status, [at.text for at in finding.evidence]) == (Status.CONTRADICTED, ["pressure 1629.25"])
