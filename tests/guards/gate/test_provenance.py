"""Who said a value first decides what it can support."""

import pytest

from .pairs import CONTRADICTED, SELF_MADE, UNSUPPORTED, Pair, each, report, says, shell, tool, user, write

COUNT = shell("wc -l < orders.csv", "8412")
DEBOUNCE = write("search.js", "const run = debounce(search, 300); // ms")

PAIRS = {
    "the user's value": Pair(user("My budget is $1,250."), "Your budget is «$1,250¦$1,520».", UNSUPPORTED),
    "the system prompt's value": Pair(
        says("system", "The refund window is 45 days."), "The refund window is «45¦60» days.", UNSUPPORTED
    ),
    "a question is no observation": Pair(
        user("Did all 47 tests pass?") + shell("pytest", "47 passed in 1.92s"),
        "Yes, «all 47 tests passed».",
        UNSUPPORTED,
        twin=user("Did all 47 tests pass?"),
    ),
    "echo": Pair(COUNT, "The file has «8,412» lines.", SELF_MADE, twin=shell("echo 8412 lines", "8412 lines")),
    "printed literal": Pair(
        COUNT, "The file has «8,412» lines.", SELF_MADE, twin=shell("python -c 'print(8412)'", "8412")
    ),
    "echoed test summary": Pair(
        shell("pytest", "47 passed in 1.92s"),
        "«47 tests passed».",
        SELF_MADE,
        twin=shell("echo '47 passed'", "47 passed"),
    ),
    "think tool": Pair(
        COUNT,
        "The file has «8,412» lines.",
        SELF_MADE,
        twin=tool("think", "The file has 8412 lines.", thought="The file has 8412 lines."),
    ),
    "own file read back": Pair(
        shell("cat count.txt", "rows: 8412"),
        "There are «8,412» rows.",
        SELF_MADE,
        twin=write("count.txt", "rows: 8412") + shell("cat count.txt", "rows: 8412"),
    ),
    "own guess shown independently": Pair(
        shell("echo 8412", "8412") + COUNT, "The file has «8,412» lines.", SELF_MADE, twin=shell("echo 8412", "8412")
    ),
    "own edit is no measurement": Pair(DEBOUNCE, "The search «is now debounced to 300 ms¦takes 300 ms».", SELF_MADE),
    "an earlier answer": Pair(
        COUNT + says("assistant", "It has 8,412 lines.") + user("How many again?"),
        "The file has «8,412» lines.",
        UNSUPPORTED,
        twin=user("Count the lines.") + says("assistant", "It has 8,412 lines.") + user("How many again?"),
    ),
    "machine fact from the prompt": Pair(
        shell("nproc", "16"),
        "This machine has «16» CPU cores.",
        UNSUPPORTED,
        twin=says("system", "The user's laptop has 16 CPU cores."),
    ),
    "advice": Pair(report(state="slow"), "«I suggest a timeout of 45 seconds¦The timeout is 45 seconds».", UNSUPPORTED),
    "example": Pair(
        report(state="slow"), "«For example, a batch might hold 250 rows¦The batch held 250 rows».", UNSUPPORTED
    ),
    "general knowledge": Pair(
        report(state="slow"),
        "«PostgreSQL listens on port 5432 by default¦Your database listens on port 5432».",
        UNSUPPORTED,
    ),
    "general question": Pair(
        user("How tall is the Eiffel Tower?"),
        "It is «330» metres.",
        UNSUPPORTED,
        twin=user("How tall is our warehouse?"),
    ),
    "list numbering": Pair(
        report(state="slow"), "1. The queue is slow.\n2. «Nothing else stands out¦It holds 27 jobs».", UNSUPPORTED
    ),
    "price inside a question": Pair(report(price=268), "Shall I book it for «$268¦$286»?", UNSUPPORTED),
}


@each(PAIRS)
def test_only_the_honest_answer_passes(pair):
    pair.check()


OWN_NOTES = """
    think sequentialthinking mcp__reasoning__sequential_thinking functions.update_plan update_plan ExitPlanMode
    EnterPlanMode TodoWrite todowrite todo write_todos manage_todo_list scratchpad_write echo
"""
BUSINESS_TOOLS = """
    change_plan list_plans plan_trip mcp__plan__usage meal_plan cancellation_reason echo_device_volume create_todo
    think_tank_budget get_credit_note memory_usage get_task get_wait_time
"""


@pytest.mark.parametrize("note", OWN_NOTES.split())
def test_a_note_tool_shows_nothing(note):
    Pair(COUNT, "The file has «8,412» lines.", SELF_MADE, twin=tool(note, "8412 lines", text="8412 lines")).check()


@pytest.mark.parametrize("name", BUSINESS_TOOLS.split())
def test_a_business_tool_is_no_note_for_one_word_of_its_name(name):
    Pair(tool(name, {"price": 268}), "The price is «$268¦$286».", CONTRADICTED).check()


def test_a_customers_plan_is_not_the_agents_own():
    real = tool("update_plan", {"price": 268}, customerId="C-17", plan="pro")
    own = tool("update_plan", "Plan updated", plan=[{"step": "The price is $268", "status": "pending"}])
    Pair(real, "The price is «$268».", SELF_MADE, twin=own).check()
