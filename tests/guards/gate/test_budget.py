"""What the gate does with more claims, records and results than it can hold against each other."""

import pytest

from harness import Status

from .pairs import findings, judged, report, shell, tool, write

ORDERS = [{"order": f"R{100_000 + number}", "weight": 1_000 + number * 7_919 % 899_981} for number in range(2_000)]
ONE_BY_ONE = [message for order in ORDERS[:260] for message in tool("get_order", order, order=order["order"])]


def weights(orders, error=0):
    return "\n".join(f"- Order {order['order']} has a weight of {order['weight'] + error:,}." for order in orders)


def is_refused(verdict):
    return len(verdict.claims) == 1 and not verdict.ok and "too many claims" in verdict.claims[0].reason


def test_hundreds_of_wrong_values_are_refused_and_leave_nothing_behind():
    history = tool("list_orders", ORDERS)
    assert is_refused(judged(history, weights(ORDERS[:450], error=1)))
    assert judged(history, weights(ORDERS[:450])).ok


def test_a_few_wrong_values_are_each_named():
    verdict = judged(tool("list_orders", ORDERS), weights(ORDERS[5:10], error=1))
    assert [claim.text for claim in verdict.findings] == [f"{order['weight'] + 1:,}" for order in ORDERS[5:10]]


def test_thousands_of_actions_are_refused():
    history = shell("git push", "main -> main")
    assert judged(history, "I pushed the branch.\n" * 100).ok
    assert is_refused(judged(history, "I pushed the branch.\n" * 3_000))


def test_an_old_result_still_supports_its_own_value():
    assert judged(ONE_BY_ONE, weights(ORDERS[3:6])).ok
    assert not judged(ONE_BY_ONE, weights(ORDERS[3:4], error=1)).ok


@pytest.mark.parametrize("other", [ORDERS[4], ORDERS[259]], ids=["old", "recent"])
def test_an_old_result_still_contradicts_another_records_value(other):
    verdict = judged(ONE_BY_ONE, weights([{**other, "order": ORDERS[3]["order"]}]))
    assert (f"{other['weight']:,}", Status.CONTRADICTED) in findings(verdict)


def test_only_recent_results_support_a_rounded_value():
    total, answer = report(revenue=48_213_977), "Revenue was 48.2 million."
    assert judged(total + shell("true") * 999, answer).ok
    assert not judged(total + shell("true") * 1_000, answer).ok


def test_an_old_write_is_still_the_agents_own():
    history = write("out.txt", "accuracy 0.9731") + shell("true") * 260 + shell("cat out.txt", "accuracy 0.9731")
    assert findings(judged(history, "The accuracy is 0.9731.")) == [("0.9731", Status.SELF_MADE)]


@pytest.mark.parametrize(
    "nested",
    [
        lambda leaf: "[" * 500 + f'{{"rows": {leaf}}}' + "]" * 500,
        lambda leaf: '{"a": ' * 500 + f'{{"rows": {leaf}}}' + "}" * 500,
        lambda leaf: "".join(f"{' ' * depth}- item:\n" for depth in range(400)) + f"\nIt has {leaf} rows.",
        lambda leaf: "> " * 500 + f"\n\nIt has {leaf} rows.",
    ],
    ids=["lists", "objects", "items", "quotes"],
)
def test_a_deeply_nested_answer_is_judged(nested):
    assert judged(report(rows=812), nested(812)).ok
    assert [claim.text for claim in judged(report(rows=812), nested(821)).findings] == ["821"]
