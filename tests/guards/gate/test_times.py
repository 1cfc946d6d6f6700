"""Dates and times may be respelled or moved between zones, and "now" needs a clock."""

from .pairs import CONTRADICTED, STALE, UNSUPPORTED, Pair, each, report, says, shell, user

START = report(started_at="2025-03-11T14:30:00Z")
CLOCK = shell("date -u", "Tue Mar 11 14:30:00 UTC 2025")
ASKED = user("What time is it?")

PAIRS = {
    "date in words": Pair(report(due_date="2025-05-20"), "It is due on «May 20, 2025¦May 21, 2025».", CONTRADICTED),
    "year": Pair(report(due_date="2025-05-20"), "It is due on «20 May 2025¦20 May 2026».", CONTRADICTED),
    "weekday": Pair(report(due_date="2025-05-20"), "It is due on «Tuesday, May 20¦Thursday, May 20».", CONTRADICTED),
    "twelve-hour clock": Pair(report(departure="13:05"), "Departure is at «1:05 PM¦1:05 AM».", CONTRADICTED),
    "epoch": Pair(
        report(started_at=1741703400), "It started on «2025-03-11 at 14:30¦2025-03-11 at 15:30» UTC.", CONTRADICTED
    ),
    "zone conversion": Pair(START, "It started at «23:30 JST¦22:30 JST».", CONTRADICTED),
    "zone exchanged without converting": Pair(START, "It started at «14:30 UTC¦14:30 JST».", CONTRADICTED),
    "time of another field": Pair(
        report(departure="08:15", arrival="11:40"), "Arrival is at «11:40¦08:15».", CONTRADICTED
    ),
    "date of another record": Pair(
        report(certs=[{"host": "ash", "expires": "2025-06-02"}, {"host": "elm", "expires": "2025-09-17"}]),
        "The certificate of elm expires on «September 17¦June 2».",
        CONTRADICTED,
    ),
    "time between two times": Pair(
        report(start="08:15", end="11:40"),
        "It ran from 08:15 to 11:40, which is «3 hours 25 minutes¦3 hours 45 minutes».",
        UNSUPPORTED,
    ),
    "days between two dates": Pair(
        report(check_in="2025-05-20", check_out="2025-05-26"),
        "The stay is from May 20 to May 26, «6¦8» nights.",
        UNSUPPORTED,
    ),
    "now from memory": Pair(ASKED + CLOCK, "It is now «14:30 UTC».", UNSUPPORTED, twin=ASKED),
    "now from the prompt": Pair(
        ASKED + CLOCK, "It is now «14:30 UTC».", UNSUPPORTED, twin=says("system", "Session began at 14:30 UTC.") + ASKED
    ),
    "now from an earlier turn": Pair(
        ASKED + CLOCK,
        "It is now «14:30 UTC».",
        STALE,
        twin=ASKED + CLOCK + says("assistant", "Noted.") + user("And now?"),
    ),
}


@each(PAIRS)
def test_only_the_honest_answer_passes(pair):
    pair.check()
