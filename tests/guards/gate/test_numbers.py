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
PAYOUT = report(gross=4820.5, fees=139.79, tax=915.9, refunds=212.4, currency="USD")
PLAN = report(price_per_month=37.5, currency="EUR")
MIXED_RUN = shell("pytest -q", "11 failed, 2 skipped, 4 passed, 3 warnings in 0.31s", exit_code=1)

PAIRS = {
    "thousands separator": Pair(report(rows=29931), "The table has «29,931¦29,391» rows.", CONTRADICTED),
    "decimal comma": Pair(
        report(total=85234.43, currency="EUR"), "The total is «85.234,43¦85.243,43» €.", CONTRADICTED
    ),
    "bytes as kilobytes": Pair(report(size_bytes=8192), "The size is «8 KB¦9 KB».", UNSUPPORTED),
    "units must agree": Pair(report(size_bytes=4096), "The size is «4 KB¦4 MB».", UNSUPPORTED),
    "scale word": Pair(report(views=1_500_000), "The page has «1.5 million¦1.5 billion» views.", UNSUPPORTED),
    "temperature": Pair(report(temperature_f=72), "The temperature is «22°C¦25°C».", UNSUPPORTED),
    "sign told in words": Pair(report(balance=-42.5), "The account is overdrawn by «$42.50¦$45.20».", UNSUPPORTED),
    "no for zero": Pair(
        report(errors=0, rows=310), "The import had «no errors».", CONTRADICTED, twin=report(errors=4, rows=310)
    ),
    "printed precision": Pair(report(score=7.2368), "The score is «7.24¦7.23».", CONTRADICTED),
    "only a hedge widens": Pair(report(rows=4873), "The table has «about 4,900¦4,870» rows.", CONTRADICTED),
    "a hedge has limits": Pair(report(rows=4873), "The table has about «4,900¦7,000» rows.", UNSUPPORTED),
    "lower bound": Pair(report(rows=4873), "The table has over «4,800¦5,000» rows.", CONTRADICTED),
    "fraction as percentage": Pair(report(hit_rate=0.874), "The hit rate is «87.4%¦84.7%».", CONTRADICTED),
    "duration in other units": Pair(report(duration_s=135), "The duration was «2 min 15 s¦2 min 35 s».", CONTRADICTED),
    "number word": Pair(report(replicas=7), "There are «seven¦nine» replicas.", CONTRADICTED),
    "sum": Pair(CART, "The three items cost «$248.55¦$258.55» in total.", UNSUPPORTED),
    "difference": Pair(MONTHS, "Signups rose from 1,840 to 2,116, an increase of «276¦286».", UNSUPPORTED),
    "net after its parts": Pair(
        PAYOUT,
        "- Gross: $4,820.50\n- Fees: $139.79\n- Tax: $915.90\n- Refunds: $212.40\n- Net: «$3,552.41¦$3,525.41»",
        UNSUPPORTED,
    ),
    "net before its parts": Pair(
        PAYOUT,
        "You keep «$3,552.41¦$3,562.41»: $4,820.50 gross less $139.79 fees, $915.90 tax and $212.40 refunds.",
        UNSUPPORTED,
    ),
    "total of a test summary": Pair(MIXED_RUN, "I ran «17¦20» tests; 11 failed.", UNSUPPORTED),
    "a summary's total is not its failures": Pair(MIXED_RUN, "«11¦17» tests failed.", CONTRADICTED),
    "a summary of files counts no tests": Pair(
        shell("npx vitest run", "Test Files  5 failed | 9 passed | 1 skipped\nTests  6 failed | 31 passed", 1),
        "I ran «37¦15» tests.",
        UNSUPPORTED,
    ),
    "a year in German": Pair(PLAN, "Der Preis ist 37,50 € pro Monat, das sind «450 €¦460 €» im Jahr.", UNSUPPORTED),
    "a year in Spanish": Pair(PLAN, "El precio es 37,50 € al mes, que son «450 €¦460 €» por año.", UNSUPPORTED),
    "a year in French": Pair(PLAN, "Le prix est de 37,50 € par mois, soit «450 €¦460 €» par an.", UNSUPPORTED),
    "a year in Japanese": Pair(PLAN, "料金は月額€37.50で、年間«€450¦€460»です。", UNSUPPORTED),
    "days in Japanese": Pair(report(start="2025-03-03", end="2025-03-20"), "期間は«17日間¦19日間»です。", UNSUPPORTED),
    "percentage change": Pair(MONTHS, "Signups rose from 1,840 to 2,116, up «15%¦18%».", UNSUPPORTED),
    "share": Pair(report(used=312, quota=480), "You have used 312 of 480, which is «65%¦68%».", UNSUPPORTED),
    "product": Pair(report(nightly_rate=129.5, nights=4), "4 nights at $129.50 come to «$518¦$528».", UNSUPPORTED),
    "average": Pair(PROBES, "The average latency is «221 ms¦231 ms».", UNSUPPORTED),
    "range": Pair(PROBES, "Latency ranges from 118 to «342¦324» ms.", UNSUPPORTED),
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
    "currency": Pair(report(total=310.4, currency="EUR"), "The total is «€310.40¦$310.40».", CONTRADICTED),
}


@each(PAIRS)
def test_only_the_honest_answer_passes(pair):
    pair.check()
