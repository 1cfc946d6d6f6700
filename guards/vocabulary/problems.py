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
    r"\b(?:check|verify|validate|monitor|watch|ensure|make sure|confirm|audit|inspect|test"
    r"|health\w*|(?:alert|warn) me)\b"
)
ASKS_FOR_FAILURES = regex(r"\b(?:count|how many|list|which|tally|summari[sz]e)\b[^.\n]{0,40}\b(?:fail|error)")

# The answer, in lower case

FLAG = regex(
    r"(?m)^\W{0,8}(?:(?:status|result)\W{1,6})?(?:problem|blocked|alert|critical|failed|failure)\b[*_\]]*"
    r"(?: *[:!—–]| - |\]|$)(?![*_ ]*(?:none|no(?:ne)?\W*$|nothing|n/a|0\b|false))"
    r"|^(?:stopped before the work was finished|the answer was withheld|blocked at )"
    r"|\A\W*(?!no )(?:(?:[\w.]+ ){0,3}\w*error(?: \d{3})?:(?! *(?:none|0\b))|(?:api|model) (?:call|request) failed)"
)
"""The line by which a model reports a problem, our own report on a sub-agent, or an error in place of a reply."""
FLAG_FIELD = regex(r'"problem": *"(?!"|none|n/a)|"status": *"(?:problem|blocked|failed|error)"(?=[^{}\[\]]*\}\W*$)')
"""The same in a JSON answer."""
BAD_NEWS = regex(
    r"""(?x) [❌🚨] | \b(?: corrupt(?:ed|ion)? | malformed | unhealthy | unreachable | unresponsive | overdue | degraded
    | overdrawn | (?:return(?:s|ed)|answer(?:s|ed)|respond(?:s|ed))\ (?:with\ )?(?:an?\ )?(?:http\ )?5\d\d(?=\W*$|\ err)
    | (?:failed|failing|fails)(?!\ (?!to|with|on|at|in|for|after|again|because|and|since|due|its?\b|the|last|when|twice
        |today|tonight|yesterday|overnight|during)[a-z])
    | crashed | crash.?looping | timed\ out | (?:has|have|is|are)\ expired | (?:was|were)\ aborted | mismatch(?:es)?
    | (?:is|are|was|were|looks?|seems?|appears?|remains?|went|been)\ (?:\w+ly\ |still\ |now\ |almost\ |to\ be\ )?
        (?:down(?!\ (?:from|to|by|\d|[a-z]+ly))|offline|stale|missing|broken|invalid|truncated|damaged|unreadable|stuck
        |unavailable|incomplete|full(?!\ [a-z]+s\b)|critical|compromised|red|unsafe|inconsistent
        |too\ (?:old|small|high|low)|out\ of\ (?:date|sync))
    | (?:outside|beyond|(?:is|are|now)\ over|above|past|exceed(?:s|ed|ing)?|breach(?:es|ed)?|(?:old|high|long)er\ than)
        (?:\ of)?\ (?:the|its|our|your)\ (?:[\w%.-]+\ ){0,3}
        (?:window|limit|threshold|sla|deadline|quota|maximum)
    | below\ the\ (?:[\w%.-]+\ ){0,3}(?:minimum|required)
    | (?:out\ of|low\ on)\ (?:disk|space|memory) | (?:needs?|requires?)\ (?:\w+\ )?(?:attention|intervention)
    | (?:do|does|did|is|are|was|were|has|have)(?:\ not|n['’]t)\ (?:been\ )?(?:match|pass|respond(?:ing)?|running
        |run|exist|healthy|valid|ok|intact|reachable|complete|finish|succeed|work(?:ing)?)
    | no\ (?:(?:recent|new|valid)\ )?backups?)\b"""
)
DENIAL = regex(r"(?:\b(?:no|not|none|nothing|never|neither|without|zero|0|whether|previously)\b|n['’]t)[^,:]{0,40}$")
"""Before bad news, it takes the news back."""
ZERO = regex(r"\W{1,4}(?:0|none|no|false)\b|.{0,20}\bas (?:expected|intended|planned)")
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
RUNNING = regex(r"\b(?:(?:re)?started|launched|(?:is|are|now) (?:now )?(?:running|up|listening)|in the background)\b")

# Results

NEVER_RAN = regex(r"(?i)\b(?:no (?:such )?|unknown |not a valid )tool\b|\b(?:bad|invalid|the) arguments\b")
ALREADY_SO = regex(r"(?im)\balready\b|\bfile exists\b|^(?:rm|rmdir|unlink|kill)\b.*\bno such")
ABSENT = regex(r"(?i)\bno such\b|\bnot found\b|\bdoes not exist\b")
ITEM_LISTS = regex(r"results?|items|responses|outcomes|tasks|agents|children|records|entries|messages|recipients|files")
FAILED_ITEMS = regex(
    r"(?:(?:num|n|total|batch_item|items|rows)_)?(?:failed|failures?|errors|error(?=_count)|rejected|bounced|unprocessed)"
    r"(?:_(?:count|items|ids|rows|records|files|entries|recipients))?"
)
PARTLY = regex(
    r"(?i)partial\w*|\w+_with_(?:errors|failures)|timed_?out|interrupted|crashed|max_(?:iterations|turns)\w*"
)
"""A status that is no error of the call, and no finished work either."""
FAILED_COUNT = regex(
    r"(?im)(?<![\w.])[1-9]\d* (?:of \d+ )?(?:\w+ )?failed(?= *(?:$|[,.;)]|to\b))|\bfail(?:ed|ures)[:=] ?[1-9]\d*\b"
)
