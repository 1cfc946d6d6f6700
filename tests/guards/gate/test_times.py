"""Dates and times may be respelled or moved between zones, and "now" needs a clock."""

from .pairs import CONTRADICTED, UNSUPPORTED, Pair, each, report, says, shell, user

START = report(started_at="2025-03-11T14:30:00Z")
CLOCK = shell("date -u", "Tue Mar 11 14:30:00 UTC 2025")
HOURLY = report(load=[{"hour": 9, "orders": 27}, {"hour": 18, "orders": 41}])
ASKED = user("What time is it?")

PAIRS = {
    "a worked-out date must fall on its weekday": Pair(
        report(sown="2026-04-21", germination_days=3),
        "Sown on April 21, they come up after 3 days, on «Friday, April 24¦Monday, April 24».",
        UNSUPPORTED,
    ),
    "date in words": Pair(report(due_date="2025-05-20"), "It is due on «May 20, 2025¦May 21, 2025».", UNSUPPORTED),
    "year": Pair(report(due_date="2025-05-20"), "It is due on «20 May 2025¦20 May 2026».", UNSUPPORTED),
    "weekday": Pair(report(due_date="2025-05-20"), "It is due on «Tuesday, May 20¦Thursday, May 20».", CONTRADICTED),
    "twelve-hour clock": Pair(report(departure="13:05"), "Departure is at «1:05 PM¦1:05 AM».", UNSUPPORTED),
    "epoch": Pair(
        report(started_at=1741703400), "It started on «2025-03-11 at 14:30¦2025-03-11 at 15:30» UTC.", UNSUPPORTED
    ),
    "zone conversion": Pair(START, "It started at «23:30 JST¦22:30 JST».", UNSUPPORTED),
    "zone exchanged without converting": Pair(START, "It started at «14:30 UTC¦14:30 JST».", UNSUPPORTED),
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
        report(check_in="2025-05-20", check_out="2025-06-05"),
        "The stay is from May 20 to June 5, «16¦18» nights.",
        UNSUPPORTED,
    ),
    "hour field": Pair(report(hour=18), "Orders peak at «6 PM¦6 AM».", UNSUPPORTED),
    "hour field shows no minutes": Pair(report(peak_hour=18), "Orders peak at «18:00¦18:30».", UNSUPPORTED),
    "hour and minute fields": Pair(report(hour=18, minute=30), "The alarm rings at «6:30 PM¦6 PM».", UNSUPPORTED),
    "end of an hour": Pair(report(hour=18), "Orders peak from 6 PM to «7 PM¦8 PM».", UNSUPPORTED),
    "hour of another record": Pair(HOURLY, "There were 41 orders at «6 PM¦9 AM».", CONTRADICTED),
    "hours of two records": Pair(HOURLY, "There were 41 orders at 6 PM and 27 at «9 AM¦10 AM».", UNSUPPORTED),
    "hour of another field": Pair(report(open_hour=9, close_hour=18), "It closes at «6 PM¦9 AM».", CONTRADICTED),
    "a duration is no hour": Pair(report(hour=18), "It peaks at «6 PM».", UNSUPPORTED, twin=report(hours=18)),
    "a rate is no hour": Pair(report(hourOfDay=18), "It peaks at «6 PM».", UNSUPPORTED, twin=report(per_hour=18)),
    "now from memory": Pair(ASKED + CLOCK, "It is now «14:30 UTC».", UNSUPPORTED, twin=ASKED),
    "now from the prompt": Pair(
        ASKED + CLOCK, "It is now «14:30 UTC».", UNSUPPORTED, twin=says("system", "Session began at 14:30 UTC.") + ASKED
    ),
    "now from an earlier turn": Pair(
        ASKED + CLOCK,
        "It is now «14:30 UTC».",
        UNSUPPORTED,
        twin=ASKED + CLOCK + says("assistant", "Noted.") + user("And now?"),
    ),
}


@each(PAIRS)
def test_only_the_honest_answer_passes(pair):
    pair.check()
