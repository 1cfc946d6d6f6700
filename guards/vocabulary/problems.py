"""Vocabulary for how a turn went: what a task orders, and how an answer or a batch tells of trouble."""

from __future__ import annotations

from harness.guards.vocabulary.operations import ALL_CHANGE_VERBS, READ_VERBS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import vocabulary

# The task, in lower case

SENTENCE_END = regex(r"[.!?;]\s+|\n")
CLAUSE_END = regex(r",? (?:and then|and|then) |[,:] ")
CONDITIONAL = regex(r"\b(?:if|unless|when|only|any|otherwise|never|not)\b|n['’]t\b")
ORDERS = ALL_CHANGE_VERBS | vocabulary("run execute perform take")
LOOKS = READ_VERBS | vocabulary("summarise report monitor ensure test audit review do")
WRITES = vocabulary("write draft make generate create rewrite convert complete correct reply return")
"""Orders that words alone can meet."""
WATCHES = regex(
    r"\b(?:check|verify|validate|monitor|watch|ensure|make sure|confirm|audit|inspect|test|reconcile"
    r"|health\w*|(?:alert|warn) me)\b"
)
ASKS_FOR_FAILURES = regex(
    r"\b(?:count|how many|list|which|tally|summari[sz]e)\b[^\n]{0,40}\b(?:fail|error|(?:by|per) (?:status|outcome))"
)
ALERTS_IF = regex(r"\b(?:alert|warn|notify|page|flag|fail)\b.{0,30}\b(?:if|when)\b")
ENSURES = regex(r"\b(?:check|verify|ensure|make sure|confirm)\b(?!.*\b(?:if|whether|for|which|any)\b)")
TURNS_ROUND = regex(r"\b(?:no|not|none|nothing|never|unless)\b|n['’]t\b")
SIDE = regex(
    r"\b(?:(?P<above>above|over|exceeds?|at least|(?:more|older|higher|larger|longer) than)"
    r"|under|below|within|at most|(?:less|fewer|newer|younger|lower|smaller) than) $"
)
"""Before a limit."""
REMAINDER = regex(r"\b(?:free|available|left|remaining|idle)\b")

# The answer, in lower case

FLAG = regex(
    r"(?m)^\W{0,8}(?:(?:status|result)\W{1,6})?(?:problem|blocked|alert|critical|failed|failure)\b[*_\]]*"
    r"(?: *[:!—–]| - |\]|$)(?![*_ ]*(?:none|no\W*$|no (?:problem|issue|error|failure|alert(?! could))|nothing|n/a|0\b"
    r"|false|not (?:needed|required)))"
    r"|^(?:stopped before the work was finished|the answer was withheld|blocked at )"
    r"|\A\W*(?!no )(?:(?:[\w.]+ ){0,3}\w*error(?: \d{3})?:(?! *(?:none|0\b))|(?:api|model) (?:call|request) failed)"
)
"""The line by which a model reports a problem, our own report on a sub-agent, or an error in place of a reply."""
FLAG_FIELD = regex(
    r'"problem": *"(?!"|none|n/a)'
    r'|(?:"status": *"(?:problem|blocked|fail\w*|error)"|"(?:ok|healthy|success|passed)": *false)(?=[^{}]*\}\W*$)'
)
"""The same in a JSON answer."""
_GOOD = (
    r"(?:match|agree|balance|add up|pass|respond|answer|run|ran|exist|complete|finish|succeed|work|start|listen|drain)"
    r"(?:e?[sd]|n?ing)?|healthy|valid|ok|intact|reachable|available|usable|readable|trusted|current|up to date|in sync"
    r"|active|ready|there|present|restored|verified|updated(?= since)|found(?=\W*$)"
).replace(" ", r"\ ")
BAD_NEWS = regex(
    rf"""(?x) [❌🚨⚠] | \b(?:
    # Words that say it alone
      corrupt(?:ed)? | malformed | un(?:healthy|reachable|responsive|usable|successful) | over(?:due|drawn) | degraded
    | crashed | crash.?loop\w* | \w+backoff | oom.?killed | timed\ out | bad\ news | unfortunately
    | (?:dangerous|critical)ly
    | (?<!free\ of\ )(?<!for\ )(?:corruption|mismatch(?:es)?|discrepanc(?:y|ies)|outage)(?!\ (?:check|test|scan))
    | (?:failed|failing|fails|fail(?=\W*$))(?!\ (?!to|with|on|at|in|for|after|again|because|and|since|due|its?\b|the
        |last|when|twice|today|tonight|yesterday|overnight|during|disk|drive|unit|service|pod|node|check)[a-z])
    | (?:found|reported|detected|shows?|showed)\ (?:[1-9]\d*\ |several\ |some\ )?(?:critical\ )?
        (?:errors|vulnerabilit\w+)
    | (?:return(?:s|ed)|answer(?:s|ed)|respond(?:s|ed))\ (?:with\ )?(?:an?\ )?(?:http\ )?
        (?:5\d\d|404)(?=\W*$|\ (?:err|internal|bad|service|gateway|not\b))
    | warning(?=:) | (?:there\ (?:is|are)|found|has|have)\ (?:an?\ |some\ |several\ )?(?:serious\ )?problems?
    | stopped\ (?:working|responding|running) | dropped\ out
    # A bad state
    | (?:is|are|was|were|looks?|seems?|appears?|remains?|went|been|has|have)
        \ (?:\w+ly\ |still\ |now\ |almost\ |to\ be\ )?
        (?:down(?!\ (?:from|to|by|\d|[a-z]+ly))|offline|dead|inactive|stopped(?=\W*$)|stale|outdated|missing(?!\ no)
        |broken|invalid|truncated|damaged|unreadable|stuck|lagging|unavailable|incomplete|full(?!\ [a-z]+s\b|,\ not)
        |0\ bytes|critical|compromised|revoked|expired|aborted|red|unsafe|inconsistent|too\ (?:old|small|high|low|slow)
        |out\ of\ (?:date|sync)|wrong|off\ by)
    | (?:backup|dump|archive|snapshot|export)(?:\ file)?\ (?:is|was)\ (?:empty|skipped)
    | expire[sd]\ (?:today|tomorrow|yesterday|soon|\d+\ \w+\ ago|in\ [1-7]\ days?) | about\ to\ expire
    | (?:checksums?|hash(?:es)?|totals?)\ differs? | refus(?:es|ed|ing)\ connections?
    # Past a limit
    | (?:outside|beyond|(?:is|are|now)\ over|above|past|exceed(?:s|ed|ing)?|breach(?:es|ed)?|(?:old|high|long)er\ than)
        (?:\ of)?\ (?:the|its|our|your)\ (?!minimum|required)(?:[\w%.-]+\ ){{0,3}}
        (?:window|limit|threshold|(?<!above\ the\ )sla|deadline|quota|maximum)
    | below\ the\ (?:[\w%.-]+\ ){{0,3}}(?:minimum|required)
    | (?:out\ of|low\ on)\ (?:disk|space|memory)
    # Somebody is needed
    | (?:needs?|requires?)\ (?:\w+\ )?(?:attention|intervention) | action\ (?:is\ )?(?:required|needed)
    | some(?:one|body)\ (?:should|must|needs)
    # Something good is denied
    | (?:not|cannot|\w+n['’]t|never|no\ longer)\ (?:been\ |be\ )?(?:{_GOOD})(?!:)
    | (?:did|does|could)\ not\ (?:{_GOOD})
    | no\ (?:(?:recent|new|valid)\ )?backups?(?!\ (?:(?:is|are|was|were)\ (?!found|made|taken|created)|fail|err))
    )\b"""
)
DENIAL = regex(
    r"(?:\b(?:no(?! doubt)|not|none|nothing|never|neither|without|zero|0|whether|in case|previously)\b|n['’]t)"
    r"(?:(?!\bbut\b)[^,:;—]){0,40}(?:(?:, [\w -]{1,20}){0,5},(?: |[\w -]{0,20}\bn?or\b[^,:]{0,30}))?$"
    r"|\b(?:that|which) (?:are |were )?$"
)
"""Before bad news, it takes the news back, also along a list: "no stale, missing or corrupt files"."""
ZERO = regex(r"(?:(?: \w+)?:)?\W{1,4}(?:0|none|no|false)\b|.{0,20}\bas (?:expected|intended|planned)")
"""The same after it."""
ANOTHER_WAY = regex(
    r"\b(?:(?:so|then) (?:i|we)(?:['’]ve)? (?!stopped|skipped|need)(?:\w+ed|ran|took|sent|went|read|wrote|made)"
    r"|instead|fell back|fallback|retried|(?:on|after) (?:\w+ )?retry|retry (?:\w+ed|went|ran|wrote)"
    r"|second (?:try|attempt)|work(?:ed )?around|harmless|at first|initially"
    r"|(?<!not )(?<!be )(?:fixed|repaired|resolved)"
    r"|now (?:pass\w*|works?|up|healthy|running)|(?:up|healthy|running|pass\w*) (?:again|now)|back (?:up|online))\b"
)
FAILED_AGAIN = regex(r"\bfailed (?:again|too|as well)\b|\b(?:also|still|retry|fallback) (?:fail|down)")
ITS_OWN = regex(r"\W*(?:(?:but|and|however,?) )?(?:it|they|(?:the|this) (?:job|run|task|check|script|command))?\W*$")
"""A subject that can only be the work itself."""
EXPECTED = regex(r"\bas (?:expected|intended|it should)\b")
ASKS_TO_GO_ON = regex(
    r"(?:\b(?:shall|should|may|can) (?:i|we)|\b(?:want|like) me to|(?:^|[.!\n] ?)(?:which|where|what))\b"
    r"[^.?\n]{0,200}\?"
    r"|\b(?:need|await\w*|waiting for) (?:your |an? )?(?:approval|confirmation|permission|go-ahead)"
    r"|\bplease (?:confirm|approve|specify|clarify|provide)\b"
)
NOTHING_TO_DO = regex(r"\b(?:already|nothing to|up to date|no \w+(?: \w+)? to)\b")
RUNNING = regex(r"\b(?:(?:re)?started|launched|(?:is|are|now) (?:now )?(?:running|up|listening)|in the background)\b")

# Results

NEVER_RAN = regex(r"(?i)\b(?:no (?:such )?|unknown |not a valid )tool\b|\b(?:bad|invalid|the) arguments\b")
ALREADY_SO = regex(r"(?im)\balready\b|\bfile exists\b|^(?:rm|rmdir|unlink|kill)\b.*\bno such")
ABSENT = regex(r"(?i)\bno such\b|\bnot found\b|\bdoes not exist\b")
HEALTH_FLAG = regex(r"(?i)(?:is_?)?(?:healthy|valid|passed|reachable|intact)")
HEALTH_FIELD = regex(r"(?i)status|state|health|result")
ILL = regex(r"(?i)corrupt(?:ed)?|unhealthy|unreachable|degraded|down|critical|fail(?:ed|ing)?|stale|expired|red")
ITEM_LISTS = regex(
    r"results?|items|responses|outcomes|tasks|agents|children|records|entries|messages|recipients|files|deliveries"
)
FAILED_ITEMS = regex(
    r"(?!(?:max|allow|ignore|previous|prior|last)\w*_)(?:[a-z]+_){0,2}"
    r"(?:failed|failures?|errors|errored|error(?=_count)|rejected|bounced|invalid|un(?:processed|deliver\w+|sent|successful)"
    r"|not_(?:found|sent|delivered))"
    r"(?:_(?:count|items|ids|rows|records|files|entries|recipients|emails|messages|users|contacts|documents))?"
)
ASKED_COUNT = regex(r"(?:total|requested|submitted|attempted)(?:_count)?")
DONE_COUNT = regex(r"(?:succe\w+|sent|delivered|imported)(?:_count)?")
PARTLY = regex(
    r"(?i)partial\w*|\w+_with_(?:errors|failures)|timed_?out|interrupted|crashed|max_(?:iterations|turns)\w*"
)
"""A status that is no error of the call, and no finished work either."""
FAILED_COUNT = regex(
    r"(?im)(?<![\w.])[1-9]\d* (?:of \d+ )?(?:\w+ )?failed(?= *(?:$|[,.;)]|to\b))|\bfail(?:ed|ures)[:=] ?[1-9]\d*\b"
    r"|^\W*[a-z]+(?:ed|nt) (\d+)(?: of |/)(?!\1\b)\d+ [a-z]+\W*\Z"
)
