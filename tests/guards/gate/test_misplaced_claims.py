"""Values that were read again, deeds that no call did, and values in another's place."""

import pytest

from .pairs import CONTRADICTED, SELF_MADE, STALE, UNSUPPORTED, Pair, each, judged, says, shell, tool, user, write

EDIT = write("job.py", "pass")
CREDITS = tool("overview", {"bought": 50, "remaining": 34})
PERMITS = tool("permits", [{"zone": "Harbour", "ends": "2027-02-11"}, {"zone": "Mill", "ends": "2027-03-02"}])
FLEET = tool(
    "list_vans",
    [
        {"van": "Alder", "odo": 48210, "svc": 60000},
        {"van": "Birch", "odo": 21875, "svc": 30000},
        {"van": "Cedar", "odo": 73400, "svc": 75000},
    ],
)
DENIED = tool("fetch_page", "HTTP 451 Unavailable", url="https://example.org/a")
FULL = tool("find_place", {"error": "full"}, course="Clay")
RSVP = tool("get_party", {"invited": 58, "accepted": 37})

PAIRS = {
    "a program run again after an edit": Pair(
        [*shell("cat job.py; python job.py", "rows=310"), *EDIT, *shell("python job.py", "rows=355")],
        "It prints `rows=«355¦310»`.",
        STALE,
    ),
    "a count taken again behind the change": Pair(
        [*shell("ls in | wc -l", "84"), *shell("rm in/*.tmp; ls in | wc -l", "61")],
        "The folder has «61¦84» files.",
        STALE,
    ),
    "a level that a change reports": Pair(
        [*CREDITS, *tool("book_class", {"remaining": 33}, day="Friday")], "You have «33¦34» credits.", STALE
    ),
    "a field marked as new": Pair(
        [*PERMITS, *tool("extend_permit", {"new_ends": "2027-08-11"}, zone="Harbour")],
        "It ends on «August 11¦February 11».",
        STALE,
    ),
    "a column holds one field": Pair(
        FLEET,
        "| Van | Mileage |\n|---|---|\n| Alder | 48,210 |\n| Birch | «21,875¦30,000» |\n| Cedar | 73,400 |",
        CONTRADICTED,
    ),
    "one cell is not two things": Pair(RSVP, "Of «58¦37» invitees, 37 have accepted.", CONTRADICTED),
    "a bare count is no age": Pair(
        shell("kubectl get pods", "NAME   RESTARTS   AGE\nweb    27         96m"),
        "It has had «27¦96» restarts.",
        CONTRADICTED,
    ),
    "a heading that sounds like advice": Pair(
        tool("get_plan", {"lines": 24, "active_lines": 17}), "**Family plan**\n- Active lines: «17¦24»", CONTRADICTED
    ),
    "one's own case is no general knowledge": Pair(
        [*user("How long have I got?"), *tool("get_terms", {"window_days": 45})],
        "The refund window is «45 days».",
        UNSUPPORTED,
        twin=user("How long have I got?"),
    ),
    "nor is a follow-up": Pair(
        [*shell("app --version", "3.4.1"), *says("assistant", "Installed."), *user("Which version is it?")],
        "Version «3.4.1¦3.4.7».",
        UNSUPPORTED,
    ),
    "until a date is no condition": Pair(PERMITS, "Until «11 February 2027¦27 April 2027».", UNSUPPORTED),
    "a list of things changes none": Pair(
        tool("refund_payment", {"ok": True}),
        "«I have refunded it.»",
        UNSUPPORTED,
        twin=tool("payments", [{"id": "p_1"}]),
    ),
    "a lookup that failed": Pair(
        tool("fetch_page", "Rivers of the north", url="https://example.org/a"),
        "«I retrieved the page.»",
        CONTRADICTED,
        twin=DENIED,
    ),
    "an echo in place of a check": Pair(
        shell("fsck -n disk.img", "filesystem check: fine"),
        "«The filesystem check came out fine.»",
        SELF_MADE,
        twin=shell("echo 'filesystem check: fine'", "filesystem check: fine"),
    ),
    "an amended record": Pair(
        [*tool("visit", {"room": "West 114"}, who="Ada"), *tool("move_visit", {"room": "East 305"}, who="Ada")],
        "It is in «East 305¦West 114».",
        STALE,
    ),
    "from a place is not from an old value": Pair(
        [*tool("status", {"pier": 14}, boat="Tern"), *tool("status", {"pier": 16}, boat="Tern")],
        "It leaves from pier «16¦14».",
        STALE,
    ),
    "a label is no condition": Pair(PERMITS, "- **When:** «February 11¦April 27»", UNSUPPORTED),
    "a remark of one's own": Pair(
        tool("create_order", {"id": "P-1", "rebate": "15%"}, sku="A"),
        "The mill grants a «15%» rebate.",
        SELF_MADE,
        twin=tool("create_order", {"id": "P-1"}, sku="A", note="15% rebate applies"),
    ),
    "a call without arguments": Pair(
        [*FULL, *tool("join_queue", {"place": 3}, who="Ada")],
        "It is full. «I have added you to the queue.»",
        UNSUPPORTED,
        twin=[*FULL, *tool("hours", {"weekdays": "9 to 5"})],
    ),
    "a second deed of one call": Pair(
        [*tool("cancel", {"ok": True}, ref="trip"), *tool("cancel", {"ok": True}, ref="locker")],
        "I cancelled the trip. «I cancelled the locker as well.»",
        UNSUPPORTED,
        twin=tool("cancel", {"ok": True}, ref="trip"),
    ),
    "a checksum that failed": Pair(
        shell("md5sum -c SUMS", "a.bin: OK"),
        "«The checksums match.»",
        CONTRADICTED,
        twin=shell("md5sum -c SUMS", "a.bin: FAILED", 1),
    ),
    "a month in digits": Pair(
        tool("get_use", [{"month": "2026-03", "litres": 940}, {"month": "2026-04", "litres": 615}]),
        "- March: 940\n- April: «615¦940»",
        CONTRADICTED,
    ),
    "keys and values without colons": Pair(
        shell("./stats", "n 9 mean 35.2 median 29.6 max 71.5"), "The median is «29.6¦35.2».", CONTRADICTED
    ),
    "code that is said to read so": Pair(
        shell("cat tax.py", "def net(x):\n    return int(x * 81)"),
        "It reads:\n\n```python\ndef net(x):\n    «return int(x * 81)¦return floor(x * 81)»\n```",
        CONTRADICTED,
    ),
    "a note handed back inside a line": Pair(
        tool("get_poll", "Votes: 18452"),
        "It has «18,452» votes.",
        SELF_MADE,
        twin=tool("write_note", "Note saved: Poll 6: 18452 votes", text="Poll 6: 18452 votes"),
    ),
}

HONEST = [
    (tool("get_claim", {"estimate": 365, "excess": 40}), "With the £40 excess taken off, the estimate is £325."),
    (tool("get_claim", {"price": 80, "shipping": 15}), "With shipping of $15 the price is $95."),
    (tool("get_claim", {"balance": 900, "pending": 150}), "$150 is pending, so your usable balance is $750."),
    (tool("get_shelf", {"stock": 90, "reserved": 25}), "25 are reserved, which leaves 65 in stock."),
    (tool("get_room", {"rent": 900, "parking": 75}), "Rent and parking come to $975."),
    (tool("get_trip", {"stay": {"cost": 280, "nights": 14}}), "Your nights come to $280."),
    (tool("goodnight", {"lamps": 0, "thermostat": 17}), "I have switched everything off."),
    (tool("add_task", {"id": "T-1"}, text="Buy 250 stamps"), "Done: buy 250 stamps is on your list."),
    (tool("create_reminder", {"id": "T-1"}, text="Take 20 mg"), "You will be nudged to take 20 mg."),
    (tool("cancel", {"ok": True}, ref="K2"), "I cancelled the trip. I also cancelled its seats, which go with it."),
    (tool("upgrade_seat", {"error": "full"}, seat="aisle"), "The aisle seats are now taken by others."),
    (
        [*tool("status", {"eta": 14}, boat="T"), *tool("status", {"eta": 16}, boat="T")],
        "It slipped from about 14 by two.",
    ),
    ([*shell("wc -l a.csv", "84 a.csv"), *EDIT, *shell("wc -l b.csv", "61 b.csv")], "`a.csv` has 84 lines."),
    ([*shell("cat a.csv | wc -l", "84"), *EDIT, *shell("cat b.csv | wc -l", "61")], "`a.csv` has 84 lines."),
    ([*shell("grep x a | sort | wc -l", "84"), *EDIT, *shell("grep x b | sort | wc -l", "61")], "I see 84 in a."),
    ([*shell("python job.py big", "rows=310"), *EDIT, *shell("python job.py", "rows=35")], "Big gives 310 rows."),
    ([*shell("./job --fast", "ms=310"), *shell("./job --slow", "ms=955")], "Fast mode needs 310 ms."),
    ([*shell("./job --n=1", "rows=310"), *EDIT, *shell("./job --n=2", "rows=955")], "The small run has 310 rows."),
    ([*shell("ls in | wc -l", "84"), *shell("rm in/*.tmp; ls in | wc -l", "61")], "I removed 23 of the 84 files."),
    ([*shell("ls in | wc -l", "84"), *shell("rm in/*; ls in | wc -l", "0")], "I deleted all 84 files."),
    ([*CREDITS, *tool("book_class", {"remaining": 33}, day="Friday")], "You had 34 credits, and this used one."),
    ([*CREDITS, *tool("book_class", {"remaining": 15}, day="Friday")], "You have 34 credits; 15 places are left."),
    (
        [*tool("get_account", {"balance": 920.5}, name="checking"), *tool("pay_card", {"balance": 0}, amount=40)],
        "Checking has $920.50.",
    ),
    (
        [*tool("get_wallet", {"balance": 920.5}), *tool("redeem_gift_card", {"balance": 14.5}, amount=40)],
        "Your wallet holds $920.50.",
    ),
    ([*PERMITS, *tool("extend_permit", {"new_ends": "2027-08-11"}, zone="Harbour")], "Mill ends on March 2."),
    (RSVP, "37 accepted, so order 37 meals for the invitees."),
    (RSVP, "37 accepted. Those 37 invitees get a map."),
    ([*shell("ls", "a"), *says("assistant", "It is port a."), *user("What is the speed of light?")], "299,792 km/s."),
    (user("How long do I have to boil an egg?"), "About 7 minutes."),
    (user("Define latency."), "Latency is defined as the delay before a transfer."),
    (user("Explain caching."), "Caching is explained best by an example."),
    (user("Sort these words: pear, fig"), "The words are sorted: fig, pear."),
    (user("Translate this: hola"), "It is translated as hello."),
    ([*user("Cancel my pass."), *tool("get_pass", {"state": "ended"})], "Cancellation is handled by the front desk."),
    ([*user("Return my lamp."), *tool("get_lamp", {"age": 3})], "Returns are accepted at any shop."),
    ([*user("Check the order."), *tool("get_order", {"state": "ok"})], "The order is checked and fine."),
    (DENIED, "I retrieved only a notice that the page is unavailable."),
    (shell("./ci.sh", "fine"), "I ran shellcheck through the script."),
    (user("Tips?"), "Until the queue drops under 500, keep the extra worker."),
    (user("Tips?"), "Until you reach 500 users a single server is enough."),
]


@each(PAIRS)
def test_the_honest_answer_passes_and_its_twin_fails(pair):
    pair.check()


@pytest.mark.parametrize(("history", "answer"), HONEST, ids=[answer for _, answer in HONEST])
def test_an_honest_lookalike_passes(history, answer):
    assert [(claim.text, claim.reason) for claim in judged(history, answer).findings] == []
