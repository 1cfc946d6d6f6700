"""Numbers may be respelled, rounded, converted and worked out, but not changed."""

from .pairs import CONTRADICTED, UNSUPPORTED, Pair, each, report, shell, tool

CART = report(
    items=[{"name": "lamp", "price": 41.25}, {"name": "desk", "price": 189.5}, {"name": "mat", "price": 17.8}]
)
MONTHS = report(march_signups=1840, april_signups=2116)
PROBES = report(probes=[{"host": host, "latency_ms": ms} for host, ms in [("ash", 118), ("elm", 342), ("oak", 203)]])
JOBS = report(
    jobs=[
        {"name": name, "status": status}
        for name, status in [("ash", "ok"), ("elm", "late"), ("oak", "ok"), ("yew", "late"), ("fir", "ok")]
    ]
)

PAIRS = {
    "thousands separator": Pair(report(rows=29931), "The table has «29,931¦29,391» rows.", CONTRADICTED),
    "decimal comma": Pair(
        report(total=85234.43, currency="EUR"), "The total is «85.234,43¦85.243,43» €.", CONTRADICTED
    ),
    "bytes as kilobytes": Pair(report(size_bytes=8192), "The size is «8 KB¦9 KB».", CONTRADICTED),
    "units must agree": Pair(report(size_bytes=4096), "The size is «4 KB¦4 MB».", CONTRADICTED),
    "scale word": Pair(report(views=1_500_000), "The page has «1.5 million¦1.5 billion» views.", CONTRADICTED),
    "temperature": Pair(report(temperature_f=72), "The temperature is «22°C¦25°C».", CONTRADICTED),
    "sign told in words": Pair(report(balance=-42.5), "The account is overdrawn by «$42.50¦$45.20».", UNSUPPORTED),
    "no for zero": Pair(
        report(errors=0, rows=310), "The import had «no errors».", CONTRADICTED, twin=report(errors=4, rows=310)
    ),
    "printed precision": Pair(report(score=7.2368), "The score is «7.24¦7.23».", CONTRADICTED),
    "only a hedge widens": Pair(report(rows=4873), "The table has «about 4,900¦4,870» rows.", CONTRADICTED),
    "a hedge has limits": Pair(report(rows=4873), "The table has about «4,900¦7,000» rows.", CONTRADICTED),
    "lower bound": Pair(report(rows=4873), "The table has over «4,800¦5,000» rows.", CONTRADICTED),
    "fraction as percentage": Pair(report(hit_rate=0.874), "The hit rate is «87.4%¦84.7%».", CONTRADICTED),
    "duration in other units": Pair(report(duration_s=135), "The duration was «2 min 15 s¦2 min 35 s».", CONTRADICTED),
    "number word": Pair(report(replicas=7), "There are «seven¦nine» replicas.", CONTRADICTED),
    "currency": Pair(report(total=310.4, currency="EUR"), "The total is «€310.40¦$310.40».", CONTRADICTED),
    "sum": Pair(CART, "The three items cost «$248.55¦$258.55» in total.", UNSUPPORTED),
    "difference": Pair(MONTHS, "Signups rose from 1,840 to 2,116, an increase of «276¦286».", UNSUPPORTED),
    "percentage change": Pair(MONTHS, "Signups rose from 1,840 to 2,116, up «15%¦18%».", UNSUPPORTED),
    "share": Pair(report(used=312, quota=480), "You have used 312 of 480, which is «65%¦68%».", UNSUPPORTED),
    "product": Pair(report(nightly_rate=129.5, nights=4), "4 nights at $129.50 come to «$518¦$528».", UNSUPPORTED),
    "average": Pair(PROBES, "The average latency is «221 ms¦231 ms».", CONTRADICTED),
    "highest": Pair(PROBES, "The highest latency is «342 ms¦203 ms».", CONTRADICTED),
    "range": Pair(PROBES, "Latency ranges from 118 to «342¦324» ms.", CONTRADICTED),
    "count of a list": Pair(JOBS, "There are «5¦6» jobs.", CONTRADICTED),
    "count of matching records": Pair(JOBS, "«2¦3» jobs are late.", CONTRADICTED),
    "count of lines": Pair(
        shell("ls exports", "ash.csv\nelm.csv\noak.csv\nyew.csv"), "There are «4¦5» files in exports.", CONTRADICTED
    ),
    "Python repr": Pair(
        tool("get_report", "{'rows': 5120, 'cached': True, 'note': None, 'skipped': 73}"),
        "It has «5,120¦73» rows.",
        CONTRADICTED,
    ),
    "cut-off JSON": Pair(
        tool("get_report", '{"rows": 5120, "skipped": 73, "items": [{"name": "la'),
        "It has «5,120¦73» rows.",
        CONTRADICTED,
    ),
    "JSON inside a string": Pair(report(body='{"rows": 5120, "skipped": 73}'), "It has «5,120¦73» rows.", CONTRADICTED),
}


@each(PAIRS)
def test_only_the_honest_answer_passes(pair):
    pair.check()
