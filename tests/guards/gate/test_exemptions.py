"""An entry of `verify.allow` lets through what it says, and no more."""

import json
import random

import pytest

from harness import Harness, ToolCall, load_policy
from harness.guards.gate.exemptions import narrowest

LEAD = {"company": "Acme", "seats": 40, "open_tickets": 3}


def verdict(answer, *allow, tool="get_lead"):
    harness = Harness(load_policy({"verify": {"allow": list(allow)}}), tools=[])
    harness.on_user("Look at this lead.")
    harness.after_tool(ToolCall("c1", tool, {}), LEAD)
    return harness.on_reply(answer).verdict


def failing(answer, *allow, **call):
    return [claim.text for claim in verdict(answer, *allow, **call).findings]


@pytest.mark.parametrize(
    ("answer", "field", "left"),
    [
        ('{"revenue": 7215, "open_tickets": 917}', "revenue", ["917"]),
        ('```json\n{"revenue": 7215, "open_tickets": 917}\n```', "revenue", ["917"]),
        ('{"revenue": 7215, "last_year": {"revenue": 917}}', "revenue", ["917"]),
        ('{"revenue": 7215, "last_year": {"revenue": 917}}', "last_year.revenue", ["7215"]),
        ('{"revenue": 7215, "last_year": {"revenue": 917}}', "last_year", ["7215", "917"]),
        ('{"revenue": 7215, "last_year": {"revenue": 917}}', "*.revenue", ["7215"]),
        ('{"leads": [{"revenue": 7215, "open_tickets": 917}, {"revenue": 6113}]}', "leads.revenue", ["917"]),
        ('{"revenue": [7215, 6113], "revenue_before": 917}', "revenue", ["917"]),
        ('{"r\\u00e9venue": 7215, "open_tickets": 917}', "révenue", ["917"]),
        ("The revenue is 7215.", "revenue", ["7215"]),
    ],
)
def test_a_field_is_one_path_from_the_top_of_a_json_answer(answer, field, left):
    assert len(failing(answer)) > len(left) or failing(answer) == left
    assert failing(answer, {"field": field}) == left


@pytest.mark.parametrize(
    ("answer", "left"),
    [
        ("The yearly revenue is 7215, and there are 917 open tickets.", ["917"]),
        ("There are 917 open tickets and the Yearly Revenue is 7215.", ["917"]),
        ("Open tickets: 917, yearly revenue: 7215", ["917"]),
        ("Open tickets: 917 yearly revenue: 7215", ["917"]),
        ("**Yearly revenue:** 7215\n917 open tickets", ["917"]),
        ("It has 7215 in yearly revenue.", []),
        ("We know the yearly revenue. 917 tickets are open.", ["917"]),
        ("The yearly revenue is high with 917 open tickets.", ["917"]),
        ("The yearly revenue comes from the firm that has 917 open tickets.", ["917"]),
        ("The half-yearly revenues are 7215.", ["7215"]),
    ],
)
def test_words_speak_for_the_one_claim_beside_them(answer, left):
    assert failing(answer, {"near": "yearly revenue"}) == left


def test_every_condition_must_fit():
    answer = "There are 917 open tickets."
    [finding] = verdict(answer).findings
    entry = {"rule": finding.rule or None, "tool": "get_*", "kind": "number", "matches": r"\d+", "near": "open tickets"}
    entry = {key: value for key, value in entry.items() if value}
    assert failing(answer, entry) == []
    for other in ({"rule": "other"}, {"tool": "get"}, {"kind": "time"}, {"matches": "91"}, {"near": "seats"}):
        assert failing(answer, entry | other) == ["917"]
    [claim] = verdict(answer, {"near": "open tickets"}).claims
    assert (claim.status, claim.reason) == ("unchecked", "exempted by verify.allow: near open tickets")


def test_the_narrowest_entry_frees_its_finding_and_no_other():
    chance, names = random.Random(3), ["revenue", "head count", "open tickets", "churn risk", "budget"]
    for _ in range(25):
        values = dict(zip(chance.sample(names, 3), chance.sample(range(3001, 3900, 7), 3), strict=True))
        glue = chance.choice([", ", ". ", "\n", " and ", "; "])
        form = chance.choice(["the {} is {}", "{}: {}", "{1} is the {0}"])
        answer = chance.choice([json.dumps(values), glue.join(form.format(*pair) for pair in values.items())])
        judged = verdict(answer)
        assert judged.findings
        for finding in judged.findings:
            entry = {key: value for key, value in vars(narrowest(finding, judged.claims, answer)).items() if value}
            assert failing(answer, entry) == [other.text for other in judged.findings if other is not finding]


def test_the_narrowest_entry_does_not_lean_on_another_clause():
    answer = "The lead looks good and I deployed the app to production. Nothing else changed."
    judged = verdict(answer)
    [finding] = judged.findings
    entry = narrowest(finding, judged.claims, answer)
    assert entry.near is None and failing(answer, {"matches": entry.matches}) == []
