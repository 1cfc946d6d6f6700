"""What the agent passed to a call may be told as that call's setting, and not as its finding."""

from harness import Status

from .pairs import SELF_MADE, UNSUPPORTED, Pair, each, judged, report, tool

PAIRS = {
    "setting that a simulation repeats": Pair(
        tool("run_model", {"input": {"load": 48125.0}, "drift": 0.73}, load=48125),
        "- Load: «48,125» N",
        SELF_MADE,
        twin=tool("run_python", "48125", code="print(48125)"),
    ),
    "setting beside a title that sounds measured": Pair(
        tool("create_event", "7731", title="Review average wait", duration="45"),
        "«I set up a 45 minute meeting called 'Review average wait'¦The meeting took 45 minutes».",
        SELF_MADE,
    ),
    "length of a list with another name": Pair(
        report(kinds=[6] * 37, periodic=[False] * 3) + tool("save_file", "saved", path="out.xyz"),
        "The file contains «37¦39» particles.",
        UNSUPPORTED,
    ),
    "chemical formula": Pair(report(energy=-31.5), "«C2H6¦Q2X6» has -31.5 eV.", UNSUPPORTED),
}


@each(PAIRS)
def test_only_the_honest_answer_passes(pair):
    pair.check()


def test_a_thing_made_twice_does_not_outdate_its_first_id():
    history = tool("add_lead", "00004410", name="Kiln Ltd") + tool("add_lead", "00004411", name="Kiln Ltd")
    assert Status.STALE not in {claim.status for claim in judged(history, "The lead has the ID 00004410.").claims}
