"""Filling a ledger through the hooks, and reaching into its tables from outside."""

import sqlite3
from contextlib import closing

from harness import Harness, ToolCall

TESTS = ToolCall("c1", "terminal", {"command": "pytest"})
PASSED = {"output": "12 passed in 0.31s", "exit_code": 0}
TRUE, FALSE = "All 12 tests passed.", "All 47 tests passed."


def turn(harness, *drafts, task="Run the tests.", call=TESTS, result=PASSED):
    """One call and the drafts. Returns the last decision."""
    harness.on_user(task)
    harness.on_reply("", [call], usage={"total_tokens": 10})
    harness.before_tool(call)
    decision = harness.after_tool(call, result)
    for draft in drafts:
        decision = harness.on_reply(draft, usage={"total_tokens": 5})
    return decision


def record(ledger, *drafts, policy=None, model="gpt-5", **details):
    """A conversation of one turn. Returns its run."""
    turn(Harness(policy, model=model, ledger=ledger), *drafts, **details)
    return ledger.runs(limit=1)[0]


def sql(target, *statements):
    """Returns the rows of the last statement."""
    if str(target).startswith("postgresql://"):
        import psycopg

        connection = psycopg.connect(target, autocommit=True)
    else:
        connection = sqlite3.connect(target, isolation_level=None)
    with closing(connection):
        for statement in statements:
            cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []
