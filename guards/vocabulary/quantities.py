"""Wording that tells how a number or a time is meant, what it was worked out from, and what a result says of it."""

from __future__ import annotations

import re

from harness.guards.vocabulary.languages import WEEKDAYS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stem, vocabulary

# Numbers

ROUGHLY_BEHIND = regex(r" or so\b|-ish| ?(?:정도|가량|左右|ほど|程度|くらい)|\S?대(?![가-힣])")
AT_LEAST_BEHIND = regex(r"\+| or more|.{0,3}(?:이상|以上)")
AT_MOST_BEHIND = regex(r" or (?:less|fewer)|.{0,3}(?:이하|이내|미만|以下|以内)")
UNIT_AFTER_A_WORD = regex(r" [a-z]+ (hours|minutes|seconds|days)\b")
UNIT_AHEAD = regex(r"\d ?([kmgt]i?b) (?:[a-z]+ ){0,2}of $")
SCALED = regex(r"(?i)thousand|[mb]illion|000s|_(?:k|mm?|mn|bn)\b")
VAGUE_WORDS = ("one", "no", "none", "zero")
"""Number words that often count nothing."""
NAMING = vocabulary("id zip phone sku pid address")
CODES = vocabulary("status code")
HTTP_ERRORS = ("401", "403", "404", "409", "422", "429", "502", "503", "504")
EXPLAINED_STATUS = regex(r"\b(?:gets?|gives?|means|returns|causes?|plain|any) (?:an? |http )*[345]\d\d$")
ABSENT_AHEAD = regex(r"\b(?:no|neither|without) [a-z]+ (?:[\d.]+,? (?:n?or |/ )?)*$")
ABSENT_BEHIND = regex(r"[\d. /,]*(?:or \w+)?(?::|was|is|were|are) (?:not|none|0|no)\b")
COLOUR = regex(r"`#(?:\d{3}|\d{6})`")
CHOSEN = vocabulary("assumed suggested recommended proposed estimated approx")
"""In the key of a JSON answer, they say that its value was not read anywhere."""
LIMITS = vocabulary("min max limit threshold target")
OUTCOMES = vocabulary(
    "insertion deletion error fail failure warning pass skip issue alert vulnerability conflict restart"
)
YEAR = regex(r"1[6-9]\d\d|20[0-3]\d")
DECADE = regex(r"(?:1[6-9]|20)\d0s\b|(?<=the )[2-9]0s\b(?! [a-z]{4})|\d{1,3}0 ?(?:년대|年代)")
MONTH_AND_DAY = regex(r"(?<![\d/])(\d\d?)/(\d\d?)(?![\d/])")
YEAR_FIELD = vocabulary("year")
STANDARD = regex(
    r"\b(?:rfc|iso|iec|ieee|epsg|pep|ecma|cwe|nist|fips|owasp top|ios|ipados|android|fortune|s&p)[ :-]?$"
    r"|\brgba?[ (][\d, ]*$"
)
WINDOW = regex(
    r"(?i)(?:24[ -]?h(?:our)?|52[ -]?w(?:eek)?) (?:high|low|volume|change|range|clock|format)"
    r"|24(?:시간|小时|時間)|52[주周週]|(?:8|16|24|32|64|128|256)-bit"
)
YEAR_AHEAD = regex(r"\b(?:in|since|from|until|by|to|and|year|circa|around) +$|[(–-]$")
EQUATED = regex(r"(?:[:=#]|\b(?:is|are|has|have|(?:amount|total|payment|transaction) of)) *$")
RANGE_AHEAD = regex(r"[$€£]?\d[\d.,]* ?[-–~] ?$")
RANGE_BEHIND = regex(r" ?[-–~] ?[$€£]?\d")
NEXT_WORD = regex(r"[^\W\da-zA-Z]| [A-Za-z]{3,}")
LAST = regex(r"\b(?:final|ended)\b")
PROMISE = regex(r"\W*you(?:['’]ll| will) (?:get|receive|have) [^,]* (?:with)?in ")
SCALE_AHEAD = regex(r"\d ?(?:/|out of) ?$")
ODDS = regex(r"\b(?:1|one) in (?:every )?#|(?:about|roughly|nearly|almost) # in (?:\d\d?|three|four|five|ten)\b")
NAME_AHEAD = regex(r"([a-z][\w.-]*)`? +(?:(?:from )?\d+ ?(?:→|->|to) ?|from )?$")
MEASURE_IN_NAME = regex(r"(?:(?<=[a-z]_)|(?<=[g-z]{2}))(\d{1,4})_?([A-Za-z][a-z]{0,6})(?![a-z\d])")
DIGITS = regex(r"\d+")
BARE_NUMBER = regex(r"\d+(?:[.,]\d+)?")
VERSION = regex(r"\d+\.\d+\.\d")
SHORT_NAME = regex(r"(?<![\da-z])[a-z]{2,8}-?$")
LINE_OF_FILE = regex(r"""(?:[:(-]|#L|["'`]?,? (?:at )?"?line"?:? )(\d{1,7})\b""")
RANKS = vocabulary("rank place position")
CHANGES = vocabulary("growth change delta")
FELL = regex(r"\b(?:fell|dropped|decreased|declined|shrank|(?:is|was|are|were|went) down)(?: by)?(?: about)? +$")
CHANGED = regex(
    r"\b(?:(fell|dropped|decreased|declined|shrank|(?:is|was|are|were|went) down|(?<=, )down(?= \W?\d))"
    r"|rose|grew|increased|climbed|jumped|(?:is|was|are|were|went) up|(?<=, )up(?= \W?\d))\b"
)
ISO_DATE = regex(r"20\d\d-(?:\d\d(?:-\d\d)?|Q\d|W\d\d)")
BEFORE_FIELDS = vocabulary("before previous prev prior old base baseline")
AFTER_FIELDS = vocabulary("after current new head now latest")
SENTENCE = regex(r"(?:[^.?!\n]|\.(?=\S))+[.?!]?")
GUESSES = regex(
    r", (?:right|correct|yeah|yes|no|(?:is|are|was|do|does|did|have)n['’]t \w+)\?"
    r"|\bi (?:think|thought|believe|guess|assume|should have)\b|\b(?:pretty|fairly|quite) sure\b"
    r"|\bif i (?:remember|recall)|\biirc\b|\bshould be\b|\bconfirm that\b|^\W*(?:is|are|am|isn['’]t) .*\bstill\b.*\?"
)
"""A sentence of the user's that asks to be confirmed."""
FROM_TO = regex(r"\b(?:(fell|dropped|decreased|declined|shrank)|rose|grew|increased|climbed) from +$")
OTHERS_WORDS = regex(
    r"\b(?:you(?:'ve)? (?:\w+ed|said|gave|told|set|thought)|understand|requested|asked|threshold|limit|target|budget"
    r"|sla|slo|policy|expected|minimum|maximum|goal|instead|rather than|not|per the|according to (?:you|the)\w*)\b"
    r"|n['’]t\b"
)
"""The value is told as someone's words or as a limit, and not as a reading."""

# The agent's own words

OWN_KNOWLEDGE = regex(r"(?<!not use )(?<!n't use )\byour (?:own |general |world )+knowledge\b")
DOCUMENT = regex(r"\.(?:md|txt|html?|csv|pdf|docx?|xlsx?|rst|log)$", re.IGNORECASE)
SETTING_LINE = regex(r"""(?m)(?:^[ -]*+|[{,] ?)"?[a-z][\w./-]*"? ?[:=] ?([^\s,]*\d[^\s,]*)(?=[,}]|\s*$)""")
REMARKS = ("note", "notes", "description", "comment", "memo")
RETOLD = regex(r"\b(?:told|saying|said|asking|asked|noting|stating|that|about|titled)\b|[\"“]")
JUDGEMENTS = frozenset("confidence certainty priority urgency importance relevance".split())
MARKS = frozenset("score rating grade".split())
"""Also facts of the world, such as a credit score: an opinion only where the user asks for one."""
ASKS_FOR_A_MARK = regex(r"(?im)(?:^|[.,:;] |\b(?:and|then|please) )(?:score|rate|grade|assess)\b")

# Fields and records

TEST_WORDS = vocabulary("test all")
"""They stand beside every count of a test run, so they tell none from another."""
GENERIC = vocabulary("id number value name result")
FIELD_FILLER = GENERIC | vocabulary("last count num ms sec s pct bytes kb mb gb usd eur utc time date")
OLD_VALUE_AHEAD = regex(r"\b(?:from|was|were|previously|formerly|instead of|peak(?:ed at| of))\W*(?:about |~)?$")
COMPARED_AHEAD = regex(r"\b(?:from|was|(?<!total )of|than)\W*$")
NEW_VALUE_BEHIND = regex(r"\W{0,3}(?:→|->|⇒)")
REFERS_BACK = regex(r"\b(?:the|all|your|those) +$")
IN_PRESENT = regex(r"\b(?:is|are|has|now|holds|contains|prints|reports|shows|returns|gives)\b")
AFTER_CHANGE = regex(r"\b(?:now|new|updated|changed|moved|rescheduled)\b")
TELLS_OF_CHANGE = regex(r"\b(?:to|now|of|sent|paid|transferred|refunded) +$")
OWN_DEED = regex(r"\W*(?:i|we)(?:['’]ve| have)? (?:\w+ly )?(?:sent|paid|set|scheduled|transferred|refunded) [^,]*$")
REPAIRED = regex(r"\b(?:fixed|resolved|cleared|removed) (?:all )?(?:the )?$")
"""Before a count that a later result is expected to show lower."""
NEWER = vocabulary("new current updated latest revised")
LEVELS = vocabulary("remaining left balance")
"""Fields that say how a thing stands, and not what one call did."""
AMENDS = vocabulary("update modify change edit amend move reschedule")
VALUE_TOKEN = regex(r"[#dt]\d")
PROGRESS = regex(r"(?<![\w./])(\d+) ?(?:/| of ) ?(\d+)(?![\w./])")
DID = regex(r"\b\w+ed (?:all )?(?:the )?$")

# Arithmetic

FACTORS = {
    stem(word): sizes
    for words, sizes in {
        "day daily night": (24, 30, 7, 31, 28, 365),
        "hour hourly": (60, 24, 3600),
        "minute second": (60, 3600),
        "week weekly": (7, 52),
        "month monthly": (12, 30),
        "quarter quarterly": (3, 4),
        "year yearly annual annually": (12, 52, 365),
        "half double twice both split": (2,),
    }.items()
    for word in words.split()
}
RATES = vocabulary("rate tax vat discount apr apy interest commission margin markup tip surcharge")
PER_TIME = regex(r" ?(?:[a-z]+ )?(?:rp[mh]|qp[mh]|(?:per |an? |/)(?:min|h))")
SHARES = vocabulary("percent share fraction")
COUNTED = vocabulary("quantity count seat night day guest passenger adult people")
PER = regex(r"\w/\w|\b(?:per|each|an? (?:day|night|week|month|year|head|person|minute|second|hour))\b")
FOR_SEVERAL = regex(r"\bfor (?:all )?(?:[2-9]|two|three|four|both) ")
PER_MANY = regex(r"(?:per |/ ?)(1,?000|100|1k|thousand)(?!\d)")
INCLUDING = regex(r"\b(?:with|without|after|before|once|incl\w*|excl\w*|minus|comes? to|mak\w+|leav\w+)\b|[δ∆]")
ONE_UNIT = regex(r"\b1 ?([^\W\d]+) *[=≈] *$")
SPAN_WORDS = vocabulary("night day age overdue late old")
PRESENT = vocabulary("now checked current today generated")

# Counting

TESTS = vocabulary("test case subtest spec fact example")
PASSED = vocabulary("pass")
NOT_RUN = vocabulary("collected deselected skipped")
SAID_TO_PASS = regex(r" +(?:(?!of |and )[a-z]+ ){0,4}pass")
SOME_TESTS = vocabulary("pass fail skip add new delete change")
NUMBER = vocabulary("number count total")
ATTEMPTS = vocabulary("attempt try time run call request retry")
PRESENTING = NUMBER | vocabulary(
    "find list show return get got see contain hold include check scan search current currently overall all only "
    "result item record row entry altogether exist still right look"
)
AMOUNTS = vocabulary("quantity count units")
FILES = vocabulary("file module")
ANYTHING = vocabulary("result item record row entry match hit option line")
NOUN = regex(
    r"[ `]*((?:(?!(?:in|on|at|for|from|to|with|and|are|were|was|is|have|has|that)\b)[a-zà-ÿа-я_]+[ `-]*){1,3})"
)
ANNOUNCING = regex(r"\b(?:here are|there are|found|have|has|contains|the following|these)(?: the| all)? +$")
BEFORE_A_LIST = regex(r" +(?:[a-z-]+ +){0,2}[a-z]+s *: *")
SEVERAL = regex(r"\d|,| and |&|\.\.\.|…|/|\b(?:more|others?|etc|both)\b")
PREDICATE = regex(r"[,.:;(]| (?:and|for|in|from) |\w+$")
INLINE_ITEM = regex(r"[^,;:()]+(?:\([^()]*\))?[^,;:()]*")
TEST_DEFINITION = regex(
    r"^[\W\d]*(?:(?:async )?def test|func Test|(?:it|test)\(|(?<=#\[)(?:\w+::)?test\]|(?<=@)Test\b"
    r"|(?<=\[)(?:Fact|Theory|Test)\]|(?:it|test) ['\"]|TEST(?:_F)?\(|public function test)",
    re.MULTILINE,
)
SUBTEST_DEFINITION = regex(r"^\W*(?:t\.Run\(\"|\{?\s*name: +\")", re.MULTILINE)
TEST_OUTCOME = regex(
    r"^( *)(?:--- (PASS|FAIL): ([^\s/]+)|([✓✔✗✘✖]) |test \S+ \.\.\. (ok|FAILED)|\S+::\S+ (PASSED|FAILED))", re.MULTILINE
)
PAGE_SIZE = regex(r"(?i)(?:key_?|items?_?|results?_?|row_?)?count|size|returned")
OF_ALL = regex(r"\b(?:totals?|altogether|in all|overall|there are|you have|how many|only|exactly)\b")
OF_A_PAGE = regex(r"\b(?:first|page|so far|least|shown?|top|recent|latest|more|returned|these|here)\b")

# Times

WEEKDAY_BEFORE = regex(rf"\b({'|'.join(WEEKDAYS)})\.?,? +(?:the |den |le )?$")
WEEKDAY_AFTER = regex(rf"^ *\(({'|'.join(WEEKDAYS)})\)")
TIME_BOUND = regex(r"\b(?:after|before|by|until|since|between|than)\s+$")
RELATIVE_TIME = regex(r"\b(?:before|after|around|about) ")
PACE = regex(r"\W{0,2}(?:min)?(?:/| per )(?:km|mi|\d+ ?m)")
CRON = regex(r"(?<![\w*/])(\d\d?) (\d\d?) [\d*][\d*/,-]* [\d*]")
UP_TO = regex(r" *(?:[-–]|to|until|and) *")
OFFER = regex(r"\byou can\b")
RECENT_YEAR = regex(r"(?<!\d)(20[2-4]\d)(?:\d{4})?(?!\d)")
END_OF_ZONE = regex(r"[\d,;|]")
ASKS_FOR_A_SPAN = regex(r"(?i)\bhow (?:much time|long)\b|\b(?:duration|took|elapsed|lasted|length|pace)\b")
LATER = regex(
    r"\b(?:end|until|by|after|later|before|eta|arriv|due|expir|back|finish|ready|done|start|since|around)|\d ?[-–] ?\d"
)
SOONER = regex(
    r"\b(?:by|before|ago|since|start|beg[aiu]n|remind|earl|prior|ahead|leave|notice|was|were|yesterday|from)"
)
NEXT_DAY = regex(r"(?i)\b(?:tomorrow|yesterday|(?:next|following|previous) day|day (?:after|before))\b")
WORKING_DAYS = regex(r"(?i)business|working")
