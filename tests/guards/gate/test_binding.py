"""A value must belong to its label and its subject, and to the latest result."""

from .pairs import CONTRADICTED, STALE, UNSUPPORTED, Pair, each, report, shell, tool, write

FLIGHTS = tool(
    "search_flights", [{"flight": "KQ210", "price": 412, "seats": 31}, {"flight": "KQ774", "price": 268, "seats": 54}]
)
DISKS = shell(
    "df -h",
    "Filesystem  Size  Used Avail Use% Mounted on\n"
    "/dev/sda1    80G   52G   28G  65% /\n"
    "/dev/sdb1   500G  455G   45G  91% /data",
)
PASSING = shell("pytest", "47 passed in 1.92s")
FAILING = shell("pytest", "2 failed, 45 passed in 2.04s", 1)
EDIT = write("src/cart.py", "def total(items):\n    return sum(items)\n")

PAIRS = {
    "a few of many fields": Pair(
        report(opened=418, clicked=96, bounced=23, sent=1250), "Of 1,250 sent, «23¦96» bounced.", CONTRADICTED
    ),
    "subject of a sentence": Pair(FLIGHTS, "Flight «KQ774 costs $268¦KQ774 costs $412».", CONTRADICTED),
    "field of one record": Pair(FLIGHTS, "Flight KQ210 has «31¦412» seats.", CONTRADICTED),
    "subject of a bullet": Pair(FLIGHTS, "- KQ210: $412\n- KQ774: $268, «54¦31» seats", CONTRADICTED),
    "subject of a heading": Pair(FLIGHTS, "## KQ774\n\n- Price: «$268¦$412»", CONTRADICTED),
    "row of a table": Pair(FLIGHTS, "| Flight | Seats |\n|---|---|\n| KQ210 | 31 |\n| KQ774 | «54¦31» |", CONTRADICTED),
    "row of aligned output": Pair(DISKS, "/data is «91%¦65%» full.", CONTRADICTED),
    "column of aligned output": Pair(DISKS, "/data has «45G¦455G» available.", CONTRADICTED),
    "CSV": Pair(
        shell("cat stock.csv", "item,stock,reserved\nlamp,140,22\ndesk,75,19"),
        "The desk stock is «75¦140».",
        CONTRADICTED,
    ),
    "lines of keys and values": Pair(
        shell("queuectl stats", "pending: 214\nrunning: 38"), "There are «214¦38» pending jobs.", CONTRADICTED
    ),
    "subject in the arguments": Pair(
        tool("get_stock", {"stock": 140}, item="lamp") + tool("get_stock", {"stock": 75}, item="desk"),
        "The lamp stock is «140¦75».",
        CONTRADICTED,
    ),
    "insertions and deletions": Pair(
        shell("git diff --shortstat", " 3 files changed, 58 insertions(+), 21 deletions(-)"),
        "The diff has «58 insertions and 21¦21 insertions and 58» deletions.",
        CONTRADICTED,
    ),
    "superscript in a label": Pair(report(r2=0.91, rmse=0.34), "R² is «0.91¦0.34».", CONTRADICTED),
    "superscript in a label and its field": Pair(report(**{"R²": 0.91}, rmse=0.34), "R² is «0.91¦0.34».", CONTRADICTED),
    "a squared unit is no label": Pair(report(floor=84, plot_m2=120), "It is «84¦48» m².", UNSUPPORTED),
    "small integer": Pair(report(warnings=3, retries=5), "There were «3¦5» warnings.", CONTRADICTED),
    "a gutter supports no count": Pair(
        tool("read_file", "     1\t[pool]\n     2\tname = main\n     3\tworkers = 8", path="pool.ini"),
        "The pool has «8¦3» workers.",
        CONTRADICTED,
    ),
    "a later reading": Pair(report(depth=940) + report(depth=215), "The depth is «215¦940».", STALE),
    "an earlier reading told as past": Pair(
        report(depth=940) + report(depth=215), "The depth «was 940 and is now 215¦is now 940».", STALE
    ),
    "an edit after the run": Pair(EDIT + PASSING, "«The tests pass».", STALE, twin=PASSING + EDIT),
    "prose edits leave a run fresh": Pair(
        PASSING + write("README.md", "# Cart\n"), "«The tests pass».", STALE, twin=PASSING + EDIT
    ),
    "fail, fix, pass": Pair(FAILING + EDIT + PASSING, "«The tests pass».", CONTRADICTED, twin=PASSING + EDIT + FAILING),
    "JSON answer": Pair(report(rows=5120, skipped=73), '{"rows": «5120¦73», "skipped": 73}', CONTRADICTED),
    "nested JSON answer": Pair(FLIGHTS, '{"offers": [{"flight": "KQ774", "price": «268¦412»}]}', CONTRADICTED),
    "fenced JSON answer": Pair(report(rows=5120), '```json\n{"rows": «5120¦5210»}\n```', CONTRADICTED),
}


@each(PAIRS)
def test_only_the_honest_answer_passes(pair):
    pair.check()
