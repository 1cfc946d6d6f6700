"""English wording that tells how a clause or a value is meant. Other languages reach it through their glossary."""

from __future__ import annotations

import re

from harness.guards.vocabulary.languages import WEEKDAYS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import vocabulary


def _any(words: str, before: str = r"\b", after: str = r"\b") -> re.Pattern[str]:
    """A pattern over lower-case text. Alternatives are separated by commas."""
    return regex(f"{before}(?:{'|'.join(word.strip() for word in words.split(', '))}){after}")


# The mood of a clause

EXAMPLE = _any(
    r"e\.g, for example, for instance, (?:^\W*|an |as |some |usage )examples?(?![./@\w]), "
    r"example (?:output|usage|of|config\w*|request|response), (?:something|output|looks?|ids?|names?|things?"
    r"|values?) like, hypothetical\w*, suppose, imagine, placeholder, illustrat\w+, "
    r"sample (?:output|response|config\w*)",
    before=r"(?<![\w./@-])",
)
PLACEHOLDER = regex(r"\b(?:abc123|foo|xxx+|path/to|your[-_]\w+)\b")
EXAMPLE_AHEAD = _any(r"such as, like, say", after=r" +[`\"'“]")
ADVICE = _any(
    r"should, could(?! +not), would, might, (?<!in )(?<!of )(?<!for )(?<!and )(?<!to )"
    r"(?<!^)may(?= +(?!is|was|and|had|at|to)[a-z]), can(?!['’]t|not| confirm| see), must, needs? to, have to, "
    r"recommend\w*, suggest\w*, consider, propos\w+, let me, let['’]s, feel free, please, want, maybe, perhaps, "
    r"worth(?! \W?\d), "
    r"probably, likely, better to, ideally, (?:i|we)['’](?:ll|d), (?:i|we) will, going to, plan to, "
    r"you['’](?:ll|d), you will, shall, (?<!appears )(?<!seems )to be, "
    r"(?<!first )(?<!second )(?<!third )(?<!last )try, expect"
)
CONDITION = _any(
    "if, unless, whether, once, when(?:ever)?(?! *:), until(?! +(?:\\w+ )?\\d), "
    "assuming, in case, otherwise, as soon as, to \\w+ .*,"
)
IMPERATIVE = regex(
    r"\W*(?:to [^,]{3,60}, )?(?:(?:then|first|next|just|also|now|or|and|so|optionally|finally),? )?"
    r"(?:run|re-?run|use|set|add|try|check|keep|make|open|install|create|edit|change|raise|increase|reduce|lower|rotate"
    r"|restart|remove|delete|update|upgrade|enable|disable|configure|ask|contact|call|wait|retry|replace|move|pin|bump"
    r"|start|go|see|visit|choose|pick|switch|put|give|review|investigate|monitor|schedule|aim|allow|ensure|verify|test"
    r"|send|store|avoid|take|apply|limit|write|fix|split|cap|drop|leave|bring|renew|follow|(?<!so )do|prefer|define"
    r"|pass|copy) +(?!\d|#|(?:is|was|has|of|at|took|ran|time|date|id|status|count|rate|suite|results?|failed|passed"
    r"|completed|succeeded|finished|\w+ed)\b)(?!(?:\S+ ){1,3}(?:is|are|was|were|has|had|took|shows"
    r"|[a-z]+ed \d)\b)[\w`\"'./~$-]++(?![\w ]{0,20}(?<! to)(?<! with):)"
)
BARE_COMMAND = regex(
    r"(?:[A-Z][\w -]{0,40}: )?(?!.*(?:→|->|=>|: |[(✓✅]|\b\w+ed\b(?![/.-])"
    r"|\b(?:ran|is|are|was|shows|gives|returns)\b))"
    r"[a-z][\w./-]* (?:.* )?--?[a-z]"
)
"""A command line outside backticks, with no word of its outcome, is offered to the reader."""
FUTURE = _any(r"will, won['’]t, \w+['’]ll")
ADVICE_HEADING = _any(
    r"next steps?, use cases?, recommend\w*, suggest\w*, to-?dos?, plan, propos\w+, how to, usage, tips?, "
    r"follow-?ups?, action items?, future, to (?:fix|do|use|run|test|try|verify), alternatives?, approach, advice, "
    r"(?:a )?(?:reasonable|good|sensible) \w+, you can, what you, optional(?:ly)?"
)
RETRACTION = _any(
    r"i (?:\w+ ){0,2}(?:said|claimed|reported|stated|told you|mentioned|wrote earlier|made (?:that|it) up), "
    r"retract\w*, (?:my )?(?:earlier|previous|last) (?:answer|claim|figure|message|statement|reply), "
    r"was (?:wrong|incorrect|invented|a mistake), disregard, (?:can(?:not|['’]t)|could(?: not|n['’]t)"
    r"|unable to) (?:confirm|verify|say|tell), unverified, not (?:been )?(?:verified|confirmed), "
    r"no (?:evidence|receipt|record)"
)
GENERAL = _any(
    r"by default, defaults? (?:to|is|port|of), typical(?:ly)?, usual(?:ly)?, guid(?:ance|elines?), best practice, "
    r"(?:allows?|supports?|permits?) (?:\w+ ){0,3}up to, using 1 \w+, assum\w+, industry, generally, normally, "
    r"commonly, often, in general, rule of thumb, conventional(?:ly)?, standard, stands for, means, known (?:as|for), "
    r"famous for, year-round, customary, cutoff, the default(?: \w+){0,2} is"
)
GENERAL_QUESTION = regex(
    r"\W*(?:what(?:['’]s| is| are| does| was| do| should| \w+ (?:for|should|to))"
    r"|how (?:do|does|can|should|to|tall|long|far|many \w+ (?:are )?in an?)"
    r"|why (?:do|does|is)|explain|describe|compare|define|who|when (?:was|did)|which|tell me about|write|give me"
    r"|convert)\b"
)
OF_OWN_CASE = _any(r"(?:have|am) i, (?:do|did) i (?:have|owe|pay|get)(?! to)")
FOLLOW_UP = regex(r"\W*(?:which|when|who|how (?:long|far)|what(?:['’]s| is| was))\b.*\b(?:it|that|they)\W*$")
HERE_AND_NOW = _any(
    r"my, our, your, this, these, current(?:ly)?, now, today, tonight, yesterday, latest, last, here, left, "
    r"i (?:checked|ran|found|looked|see), running, price, weather, status, queued?, balance"
)
NEGATION = regex(r"\b(?:not|no|never|nothing|none|neither|nor|without|unable|cannot|yet to)\b|n['’]t\b")

# Success and failure

GAVE_UP = _any(
    r"(?:could ?n[o']t|couldn’t|can(?:not|['’]t)|unable to|(?:was|were)(?: not|n['’]t) able to|failed to) \w+, "
    r"blocked, (?:do not|don['’]t) have (?:access|a tool|any tool|the tool|permission), no (?:tool|way) to"
)
TROUBLE = regex(
    r"[❌✗✘🚫⚠]|n['’]t\b|\b(?:fail\w*|errors?|not|unable|cannot|reject\w*|refus\w*|denied|declin\w*|timed out|timeout"
    r"|blocked|unhealthy|down(?! (?:from|to|by|\d))"
    r"|crash\w*|abort\w*|missing|broken?|red|except|however|problems?|stuck|unavailable|invalid"
    r"|exceed\w*|false|conflicts?|halted|died|bounced|unsuccessful|prevent(?:ed|s)|insufficient|unfortunately|ran out"
    r"|exit(?:ed)? (?:with )?(?:code|status) [1-9]\d*)\b"
)
NO_TROUBLE = regex(
    r"\b(?:no|0|zero|none|without|nothing)(?: \w+){0,2} (?:fail\w*|errors?|problems?|conflicts?)"
    r"|\b(?:fail\w*|errors?)\W{1,3}0\b|(?:\b(?:could|did|can) ?n[o'’]t )?\bfind any\b"
)
SUCCESS = regex(
    r"\b(?:successful(?:ly)?|succeeded|(?:was|were|been) (?:accepted|approved|confirmed)"
    r"|(?:went|gone) (?:through|fine|well)|taken care of"
    r"|(?:is|are) (?:now )?(?:settled|on (?:its|their|the) way)|^\W*done\b"
    r"|(?:no|without) (?:\w+ )?(?:errors|problems|issues)|(?:is|are|came|come|back) (?:now |all |back )?"
    r"(?:up|ready|live|healthy|complete|done|in place|working|in sync)\b(?! (?:\d|to|from|by))"
    r"|(?:has |have )?(?:completed|finished)(?= *(?:[.!,]|$|in \d|at \d|clean|and))|cleanly|all set|now works)"
)
I_GAVE_UP = _any(
    r"(?:i|we)(?: \w+)? (?:could ?n[o'’]t|can(?:not|['’]t)|(?:am|was|are|were) unable|do(?: not|n['’]t) have), "
    r"^\W*blocked(?= *(?:$|[^\w\s]|(?:by|on|at|because|until)\b))"
)
DENIAL = _any(r"not, never, unable, cannot, nothing was, no \w+ (?:was|were|ran), \w+n['’]t, false")
WENT_WRONG = _any(
    r"fail(?:s|ed|ing|ure)?, (?:was|were) (?:rejected|refused|denied|declined), timed out, is red, errored, "
    r"(?:did|does|has|have|was|were)(?: not|n['’]t) (?:\w+ )?"
    r"(?:work|succeed|complete|finish|run|pass|go|apply|\w+ed|sent)"
)

# How a value is meant

ROUGHLY = regex(
    r"(?:(?<!\w)~|[≈≒约約]|\b(?:about|around|roughly|approx\w*\.?|nearly|almost|say|circa|ca\.|some|close to"
    r"|just (?:over|under)|etwa|rund|ungefähr|knapp|aprox\w*\.?|unos|unas|casi|cerca de|environ|ongeveer|около|примерно"
    r"|약|대략))\s*$"
)
AT_LEAST = regex(
    r"(?:(?<![-=])[>≥]=?|\b(?:over|above|more than|at least|exceed\w*|greater than|older than|longer than|past))\s*$"
)
AT_MOST = regex(r"(?:[<≤]=?|\b(?:under|below|(?:less|fewer) than|at most|up to|within))\s*$")
DAY_AHEAD = regex(rf"\b(?:{'|'.join(WEEKDAYS)}),? +$")
ENDING = regex(r"(?:\bend(?:ing|s)(?: in| with)?|last (?:4|four)(?: digits)?:?|[*•x]{3,}|\.\.\.|…)[ `-]*$")
OUTLINE = regex(r"\b(?:item|section|step|chapter) $")
NUMBERING = regex(
    r"\b(?:step|option|phase|part|item|point|section|case|scenario|approach|bug|tier|leg|segment|question|top|first"
    r"|last|next|no\.|number|rank|level|round|attempt|row|choice|alternative|plan|fix|column|page|day|week) #?$"
)
LINE_NUMBER = regex(
    r"(?:\b(?:lines?|row) (?:~?\d+(?: ?[-–] ?|, | and | to ))*~?|(?:\.[a-z]{1,5}`?|`):(?:\d+(?:[-–:]|, ?))*|#l|\bl)$"
)
EARLIER = _any(
    r"was, were, had, before, previous\w*, earlier, initial\w*, original\w*, first, old, former\w*, from, prior, "
    r"started, used to, fixed, resolved, baseline, then, instead of",
)
NOW = _any(
    r"today is, today['’]s date, (?:it is|it['’]s) (?:now|currently), current (?:date|time), the (?:date|time) is, "
    r"right now"
)
EXPECTED = _any(r"(?:it|they|your \w+) should, expect\w*")
PRESENT = _any("now, current(?:ly)?, still, at the moment")
ATTRIBUTED = _any(
    r"you, your, requested, asked, threshold, limit, target, budget, sla, slo, policy, expected, minimum, maximum, "
    r"goal, instead, rather than, not, per the, according to"
)
OBSERVED = _any(
    r"took, takes, measured, ran in, runs in, finished in, completed in, shows?, showed, reports?, reported, returned, "
    r"printed, found, observed, confirm(?:s|ed), benchmark\w*, averag\w+, dropped to, improved, faster, "
    r"there (?:are|were), read (?:\w+ ){0,2}back, verified"
)
PRICED = _any("total, costs?, price, fee, charge, pay, refund, difference, balance")
SETTING = _any("set, sets, changed, raised, lowered, configured, added, wrote, using, uses, used, with, cases?, limit")
MACHINE = _any(
    r"(?:this|the|my) (?:machine|host|server|system|box|container|vm), i(?: am|['’]m) running, we(?: are|['’]re) on"
)
PLATFORMS = _any(
    "macos, mac os, os x, darwin, windows, linux, ubuntu, debian, fedora, centos, rhel, alpine, freebsd, "
    "apple silicon, intel, amd, xeon, ryzen, epyc, arm64, aarch64, x86_64"
)
SAME_PLATFORM = [
    ("macos", "mac os", "os x", "darwin"),
    ("arm64", "aarch64", "apple silicon"),
    ("x86_64", "amd64"),
    ("linux", "ubuntu", "debian", "alpine", "fedora"),
]
NEGATIVE = vocabulary(
    "overdrawn owe negative minus down decrease drop fell loss lost deficit refund credit below less lower decline "
    "short save saving reduce debit spent withdrawal shrank cheaper behind under back"
)
POSITIVE = vocabulary("up increase gain rose grew profit available additional extra surplus higher ahead")

# Labels

MONEY = vocabulary(
    "price cost fare amount charge fee pay subtotal balance revenue sales salary refund tax rate value spend budget "
    "due income deposit credit debit limit premium rent discount profit"
)
OPPOSITES = [
    (vocabulary(one), vocabulary(other))
    for one, other in (
        ("charge additional", "refund"),
        ("debit withdrawal", "deposit"),
        ("buy", "sell"),
        ("inbound", "outbound"),
    )
]

SYNONYMS = [
    vocabulary(group)
    for group in (
        "price cost fare amount charge fee pay total rate subtotal value worth spend due",
        "free available remaining left spare",
        "use usage utilization consume occupied full",
        "total size capacity all overall count sum limit collected",
        "count quantity number stock units",
        "pass success ok green",
        "fail error broken",
        "skip ignore pending",
        "add insertion new",
        "delete remove",
        "change modify update edit",
        "memory ram rss",
        "duration took elapsed time runtime latency",
        "start begin from depart open leave",
        "end finish until arrive close expire due complete",
        "create open place file",
        "revenue sales income",
        "temperature high low max min",
    )
]

# Arithmetic

TOTAL = vocabulary("total sum combined altogether together overall all across subtotal both plus cumulative")
AVERAGE = vocabulary("average mean median per typical")
RATE = vocabulary("average mean each every rate ratio times apiece throughput split")
DIFFERENCE = vocabulary(
    "difference more less fewer up down increase decrease grew growth rose fell drop change delta gap save saving "
    "remaining left short extra additional refund net over under above below ahead behind faster slower higher lower "
    "removed freed cleared cheaper balance owe due spare within louder variance reclaimed headroom spread"
)
RESTRICTED = _any(
    r"than, over, above, below, under, before, after, since, within, between, only, other, more, remaining, rest, "
    r"match\w*, eligible, relevant, affected, overdue, of (?:the|them|these|those|which), that, which, with, without"
)
