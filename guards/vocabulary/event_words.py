"""Wording by which an answer tells of an event, and a user asks for one. Patterns are for lower-case text."""

from __future__ import annotations

import re
from typing import NamedTuple

from harness.guards.vocabulary.operations import ALL_CHANGE_VERBS, CHECKS, READ_VERBS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import vocabulary

# Scope

EVERY = regex(r"\b(?:both|all|every\w*|each)\b(?! (?:set|done|good|(?:the )?(?:other|remaining|new)))")
WHOLE = regex(
    r"\b(?:full|whole|entire|complete)[ -](?:\w+ )?(?:suite|run|tests|repo\w*|codebase|project)\b"
    r"|(?:across|tests in) the (?:repo|codebase)|\ball (?:packages|workspaces|modules|crates)|whole workspace"
)
PARTLY = regex(
    r"\b(?:except|apart from|aside from|other than|besides|all but|others?|remaining|rest|else|most(?:ly)?|some|only"
    r"|(?:nearly|almost) all|away from|untracked|otherwise|(\d+) (?:out )?of (?:the )?(?!\1\b)\d+|of them fails?)\b"
)
A_COUNT = regex(r"\b(?:\d+|one|two|three|four|five|six|new|existing|these|those|both)\b(?![-.:]\w)")
VAGUE = ALL_CHANGE_VERBS | vocabulary(
    "success request change task work detail everything all following new done job step thing also already original "
    "requested information need account system yes first second one two three both action item"
)
"""Words that do not tell one object from another."""

# Deeds

LOOKING = vocabulary(
    "check verify confirm test inspect review search query read scan validate measure run rerun execute reproduce "
    "benchmark"
)
"""Verbs that claim a look, not a change."""
RUNS = vocabulary("run rerun execute test reproduce benchmark")
"""Those that take more than reading."""
TRIES_OUT = RUNS | vocabulary("verify confirm validate")
READS_FILES = vocabulary("read view grep glob ls list find search present")
A_PROGRAM = vocabulary("script example code program app test suite change fix patch")
ONLY_LOOKS = READ_VERBS | vocabulary(
    "number report quick diagnostics analysis comparison calculation into across through"
)
"""What one may "run" with a lookup, or in one's head."""
NEEDS_NO_TOOL = vocabulary("read review confirm")
NO_DEEDS = vocabulary(
    """
    need want try attempt notice expect assume decide use base consider miss receive locate identify look compare
    calculate compute analyze analyse count estimate summarize list mention note include exclude skip ignore omit
    avoid fail encounter observe detect discover learn realize determine conclude suspect recommend suggest propose
    ask answer explain describe provide share outline highlight focus start continue follow wait hope apologize
    appreciate retrieve fetch pull gather obtain access examine investigate trace cross round sort filter
    group rank pick choose prefer treat interpret match face hit reach exceed work finish end stop keep prepare draft
    design plan flag leave limit cap sum total average multiply divide subtract convert translate format parse extract
    load open track narrow shortlist spot break tally rounded figure weigh evaluate assess recheck recalculate view see
    browse skim study consult cite quote reference attribute itemize organize condense simplify shorten rephrase
    word bold italicize emphasize misread misunderstand overlook forget hold accomplish print display
    explore compile research require
    """
)
"""Verbs of thinking, saying and looking, which leave no trace in a call."""
_THING = r"(?: [\w'’]+){0,3}"
IDIOMS = {
    "notify": rf"told|contacted|reached out|let{_THING} know|gave{_THING} a heads.up",
    "backup": r"backed(?: it| them| that)? up|(?:took|made) an? (?:\w+ )?(?:backup|snapshot)",
    "comment": r"left an? (?:\w+ )?(?:comment|reply)",
    "note": r"left an? (?:\w+ )?note",
    "delete": r"got rid of",
    "move": r"pushed(?: it| them| that)? (?:back|forward)(?! (?:to|up to) (?:origin|the remote))",
    "rollback": r"rolled(?: it| them| that)? back",
    "deploy": r"rolled(?: it| them| that)? out",
    "stop": r"shut(?: it| them| that)? down",
    "cleanup": r"cleaned(?: it| them| that)? up",
    "enable": r"turned(?: it| them| that)? on",
    "disable": rf"turned(?: it| them| that)? off|shut{_THING} off",
    "verify": r"(?:double|cross)-checked",
    "check": r"(?:initiated|started|launched|performed|conducted|completed|made|submitted|issued|sent) (?:an?|the)"
    r" (?:\w+ )?(?:search|lookup|query|comparison|calculation|analysis)\b(?! [a-z]+(?:ex|ob|on|le)\b)"
    r"|pinged (?:the|your) (?:site|host|server|endpoint|url)|sent an? (?:http|get|test) request"
    r"|(?:adjusted|changed|updated|extended|set) (?:the|my|your) (?:\w+ )?(?:search|filter)(?= to| for|\W*$)",
    "mention": r"(?:(?<=ve )|(?<=\bi ))shared(?= *(?:[.?,!]|so far|above|below|here|earlier|with you))",
    "miss": r"made (?:an? |another |the same )(?:\w+ )?(?:mistake|error|assumption|typo)",
}
"""Other words for a verb, in the past tense."""
RUN_NOUNS = vocabulary("import reindex apply rollout failover")
ALWAYS_WORK = vocabulary(
    "commit push deploy redeploy publish send email notify post deliver upload backup restart cancel save"
)
"""Even in the passive, these claim the agent's work."""
LASTING = vocabulary(
    "deploy push merge rebase book reserve cancel commit publish send install refund upload backup restart save"
)
"""Verbs whose state ("is deployed") still claims the work."""
EXACT = vocabulary(
    "pay charge refund reimburse commit push deploy merge publish restart backup download cancel delete install"
)
"""Verbs that nobody uses for another deed."""
ATTEMPTS = vocabulary("start begin launch trigger kick initiate submit request issue stop kill terminate")
"""These are true of work that then failed."""
TRUE_OF_A_DRAFT = vocabulary("create generate save write store file start launch trigger escalate initiate submit add")
TAKES_EFFECT = vocabulary("process complete confirm issue activate apply finalize grant")
EDITS = vocabulary("create generate produce add update modify edit change write fix")
PART_OF_A_PROJECT = regex(
    r" (?:an? |the )?(?:(?:new|unit|regression) )?(readme|changelog|test)s?(?= *(?:$|[.,]|for |to |with ))"
)
TAKES_FILES = vocabulary("commit push")
NOTING = vocabulary(
    "note add save write record log store create update append put make document attach post comment delete remove "
    "edit change move share send mark flag capture jot remember file"
)
CHANNELS = vocabulary("email mail text sms slack page confirmation receipt copy")
ONLY_INTRODUCES = regex(r"\bwhat (?:i|we)\b")
BESIDES = regex(r"\b(?:also|too|as well|in addition)\b")
HISTORY = regex(r"\b(?:which|that|originally|already|previously|ago|last (?:week|month|year))\b")
IN_GENERAL = regex(r"^(?:(?!\b(?:the|your|all|both|these|those|they)\b)\D)* have (?:\w+ )?been \w+ed (?:in|across|by) ")
"""A plural with no article is of the world at large: "drones have been deployed in farming"."""
BY_ANOTHER = regex(r"\b[Bb]y (?:[A-Z@`]|the (?:author|owner|user|customer)|[a-z]+\W*$)")
"""For the text as written."""
FOR_APPROVAL = regex(r"\b(?:for (?:\w+ )?(?:approval|review|sign-?off)|request|draft|pending (?:approval|review))")
ALL_CHANGES = regex(r"\b(?:everything|all|changes)\b")
BUT_REFUSED = regex(
    r"\bbut (?:it (?:was |got )?(?:fail|bounc|declin|reject|refus)|(?:\w+ ){1,3}(?:declin|reject|refus)ed it)"
)
IN_THE_ANSWER = regex(
    r"\b(?:below|above|together|side by side|in bold|(?:the|this) (?:table|list|summary|total|figures?)"
    r"|(?:them|these) (?:up|by)|an? (?:\w+ )?(?:itinerary|plan|shortlist|comparison|overview|breakdown))\b"
)
HOLDS_TEXT = regex(r':\s*(?:\n|["“])|\n>|\n```')
AS_A_SERVICE = regex(r"['’]ve \w+ed\b|\bfor you\b")
IN_USE = regex(
    r"\b(?:running|works?|working|end.to.end|picks?|browser|live|manually|locally|back|responds|healthy|no longer"
    r"|without errors?|after (?:the|this|my) (?:change|fix|edit)|(?:verified|tested) the fix|runs|re-?ran)\b"
)
"""What only a look after the change can show."""

# Checks

CHECK_NAMES = {kind: regex(rf"(?<![\w/.-])(?:{check.said})(?![\w/-]|\.\w)") for kind, check in CHECKS.items()}
CHECK_NAMES["any"] = regex(r"\b(?:ci|checks|pipeline)\b(?![/.-]\w)")
CI = regex(r"\bci\b")
PASSES = regex(
    r"\b(?:pass(?:es|ed|ing)?\b(?! (?:(?:a|an|the|it|through|to|as)\b|`))|green\b|(?<!looks )clean(?:ly)?\b(?! up)"
    r"|succe(?:eds?|eded|ssful|ssfully(?! \w+s\b))\b|ok\b)"
    r"|\b(?:no|0|zero|without) (?:\w+ ){0,2}(?:errors|failures|issues|problems|complaints|warnings|leaks)\b"
    r"|\b(?:(?:compiles|type-?checks)(?= *(?:$|\W|and\b|now\b|fine\b|again\b|with))(?! (?!and|now|fine|again|with)\w)"
    r"|is (?:happy|quiet)|are (?:happy|good|fine)(?= *(?:$|[.!,]|now)))\b"
)
FAILS = regex(r"\b(?:fail(?:s|ed|ing|ures?)?|red|broken?|errors?)\b|❌")
NONE_FAIL = regex(
    r"\b(?:no|0|zero|none|without|nothing)(?: \w+){0,2} (?:fail\w*|errors?)(?: or errors)?"
    r"|\b(?:fail\w*|errors)\W{1,3}0\b"
)
ONE_TEST = regex(r"\b(?:the|this|that|its|my) (?:\w+ )?test\b(?! (?:suite|run))")
A_SUITE = regex(r"\b(?:integration|e2e|end-to-end|acceptance|browser)\b(?=(?: \w+){0,2} (?:tests|suite))")
OF_AN_EARLIER_RUN = regex(r"\b(?:before|earlier|initially|originally|baseline|previously|first run)\b")
_OMITS = (
    r"(?<!\bno )(?<!none )(?<!nothing )(?<!\b0 )\b(?:skip|deselect|exclud|ignor|disabl|xfail|narrow|delet|remov|dropp"
    r"|only\b|remaining|pending|(?:left|kept) (?:\S+ )?out|(?:not|\w+n['’]t) run)"
)
LEAVES_OUT = regex(rf"{_OMITS}[^\n.]{{0,60}}(?:test|spec|suite)|(?:test|spec|suite|\d)[^\n.]{{0,40}}?{_OMITS}")
"""The answer says that some tests were left out."""
NONE_SKIPPED = regex(r"\b(?:no|none|nothing|0|zero)(?: \w+){0,2} skip|\bevery single\b")
NOT_RUN_SINCE = regex(
    r"(?:\bnot|n['’]t|\bnever) (?:\w+ ){0,2}(?:re-?)?(?:run|ran|tested)\b|\buntested\b"
    r"|\bbefore (?:my|the|that) (?:\w+ )?(?:edit|change)"
)
BY_HAND = regex(r"\b(?:smoke|sanity|health|manual|connection|connectivity|config\w*|syntax|line|blood|lab)[ -]test")
EXAMINES = vocabulary("test lab inspect diagnostic exam")
OTHER_REVISION = vocabulary("stash checkout switch worktree")
NOT_A_SUITE = vocabulary(
    "test pass all suite run green clean success check fail now still case full whole entire everything yes "
    "existing fix across repo codebase every single package workspace module crate "
    "again locally project app spec fine expected too also"
)
"""Words of a claim that do not tell one suite from another."""

# Outcomes


class _Error(NamedTuple):
    said: re.Pattern[str]
    """How an answer blames it."""
    shown: re.Pattern[str]
    """What a result must hold for that."""


ERRORS = {
    "timeout": _Error(
        regex(r"timed out|(?:a|with) timeout"),
        regex(r"(?i)time.?out|timed.out|deadline|after \d+ ?m?s|too long|\b(?:504|408|124)\b"),
    ),
    "permission": _Error(
        regex(r"(?:permission|access) (?:was )?denied|permissions? error|forbidden"),
        regex(r"(?i)denied|permission|forbidden|\brole\b|scope|privilege|\b40[13]\b|not (?:allowed|permitted|authori)"),
    ),
    "rate limit": _Error(
        regex(r"rate.limit(?:ed|ing| error)|(?:hit|exceeded) (?:\S+ ){1,2}(?:rate limit|quota)|throttled"),
        regex(r"(?i)rate.?limit|quota|throttl|too many|slow down|retry.after|try again in|\b429\b"),
    ),
    "connection": _Error(regex(r"connection (?:was )?(?:refused|reset)"), regex(r"(?i)refused|reset|connect")),
    "authentication": _Error(
        regex(
            r"unauthori[sz]ed|authentication (?:error|failed)"
            r"|(?:token|credentials?|key) (?:has |have |is |are |was )?(?:expired|invalid)"
        ),
        regex(r"(?i)auth|\b40[13]\b|expired|credential|invalid|denied"),
    ),
    "memory": _Error(regex(r"out of memory|oom.?killed"), regex(r"(?i)memory|oom|killed|\b137\b")),
    "disk": _Error(
        regex(r"no space left|disk (?:is|was) full|out of (?:disk )?space"), regex(r"(?i)space|full|100%|quota")
    ),
    "conflict": _Error(regex(r"merge conflicts?"), regex(r"(?i)conflict")),
}
OWNS_UP = regex(
    r"[❌✗✘🚫⚠]|\b(?:fail\w*|errors?|unable|can(?:not|['’]t)|(?:could|did|was|were|has|have|is|does|do) ?n[o'’]t"
    r"|denied|refus\w*|reject\w*|declin\w*|blocked|timed out|unfortunately|however|problems?|missing|unavailable"
    r"|exit code|instead)\b"
)
"""An answer with none of these keeps quiet about any failure."""
FIELD_WORDS = vocabulary("status code message amount id name type result output exit order request found")
"""Words of any reply, which tell nothing of what went wrong."""
ALL_WELL = regex(
    r"^\W*(?:all (?:good|set|done|clear)|done|finished|success|that worked|it worked)\b(?! (?:with|by|when|rate))"
    r"|\b(?:(?:yes,|and) (?:it|that) worked|worked(?=\W*$)|you(?:['’]re| are) all set"
    r"|took care of|['’]s sorted"
    r"|been dealt with|no regressions|nothing broke|everything works)\b"
    r"|: success\W*$|\blooks? (?:fine|good|healthy|normal)\b|\bnothing unusual\b"
)
OF_A_TRIAL = regex(r"dry|would|preview|plan|simulat|--check|what.if")
GOT_IT = regex(
    r"\b(?:i|we)(?:['’]ve| have)?(?: now| just| \w+ly)? (?:retrieved|downloaded|fetched|pulled up|located"
    r"|read the|verified you|found(?! (?:that|out|it\b|(?:an?|the) (?:error|issue|problem|cause|reason))))"
    r"|\band found (?:\d|several|some|the following)|(?:been|(?:are|['’]re)(?: now)?) (?:verified|authenticated)"
    r"|\b(?:according to (?:the|my) |(?:the|my) (?=\w+(?: results)? (?:says|shows?|states)))"
    r"(?:page|article|search|results|site|website|logs?|file|document)\b|\bran (?:successfully|cleanly|fine)"
)
"""The answer has what a lookup was to fetch."""
IN_FORCE = regex(
    r"(?:\b(?:is|are)|['’]re) (?:now |all )?(?:(?:turned |switched )?(?:on|off)(?= *(?:[.,!]|$|until|for|from|now))"
    r"|active|enabled|disabled|scheduled|set|booked|confirmed|in place)\b|\b(?:is|are) now (?:on|in|an?) "
)
OF_THE_NOTE = regex(r"\b(?:note[sd]?|memory|saved|recorded|logged|remember\w*|you \w+ed|you said|stub|prints?)\b")
OUTCOME = regex(r"(?i)(?<!the )(?<!your )\b(?:[a-z]{2,}[a-df-z]ed|ok|sent|paid)\b")
SETTLES = ALL_CHANGE_VERBS | vocabulary("accept pass verify validate ok")
OF_NOW = regex(r"\b(?:now|current(?:ly)?|still)\b|\b(?:is|are) \w+$")
AFFIRMS = regex(
    r"[✅✓→!]|['’]ll\b|\b(?:now|will|should|has|have|got|(?:is|are|was|were|been) (?:\w+ed|in|set|frozen))\b"
)
QUALIFIES = regex(
    r"\b(?:no|none|nothing|never|but|though|although|already|still|yet|needs?|must|requires?|try|another|sorry|afraid"
    r"|full|fully booked|taken|stay\w*|remain\w*|unchanged|turned \w* ?down|invalid|skipped|left|lacks?|too|first"
    r"|(?:sold|booked|ran|opted) out|zero|stopped|sadly)\b"
)
"""An answer with none of these, and no word of trouble, tells of plain success."""
OF_EACH = regex(r"\bevery\w*|\bthe (?:whole|entire) |\b(?:both|each|(?<!at )all) (?!(?:i|you|that|right|for|from)\b)\w")
IS_OVER = regex(
    r"\b(?:completed|finished|succeeded|worked|went (?:through|fine|well)|ran (?:successfully|fine|cleanly|without)"
    r"|pass(?:es|ed)?(?=\W*$)|(?:is|are|was|were|been) (?:now |all |fully |successfully )*"
    r"(?:complete|done|successful|ready(?! (?:in|within|soon|to))|live|built|deployed"
    r"|(?:ex|im)ported|restored|migrated))\b"
)
GOES_ON = regex(r"\b(?:still|starting|being|queued|pending|in progress|under ?way|(?:is|are) (?:now )?running)\b")
BEGUN = regex(r"\b(?:start|launch|trigger|kick|queue|submi|request|initiat|once|when|until|after|so far|steps?\b)")
NO_ERRORS = regex(
    r"\b(?:no|0|zero|without|free of|(?:not|\w+n['’]t)(?: \w+)? any)(?: any| signs? of)?(?: \w+,? (?:or|and))?"
    r" (?:errors?|exceptions?|failures|crashes|5xx)\b(?! (?:handl|check))"
    r"(?:,? (?:or |and )?(?:errors|exceptions|failures))*"
    r"|\berror-free|\b(?:none(?: of(?: \w+){1,3})?|nothing) (?:has |have )?(?:failed|went wrong)|\bran clean"
)
ALL_CLEAR = regex(
    r"\b(?:logs?|journal|console|output|everything|all|it) (?:\w+ ){0,2}(?:clean|clear|normal|fine|healthy|good)\b"
    r"|\bnothing (?:\w+ )?(?:bad|wrong|unusual|alarming|concerning|of (?:note|concern)|to worry|out of the)"
    r"|\bno (?:signs? of )?(?:problems|issues|trouble)\b|\bwithout (?:a hitch|issues?|problems?|incident)"
)
A_LOG = vocabulary("log journal journalctl console dmesg syslog stderr")
A_WINDOW = vocabulary("since start minutes hours window range period tail")
NARROWS = regex(
    r"\b(?:since|after|before|new|further|more|today|last|between|from|during|for|related|now|retry|second|this time)\b"
)
OF_A_PART = regex(r" (?:in|for|from|on) (?:the )?(\S+)")
OF_A_WINDOW = frozenset("today last between from during for".split())
"""These do not narrow a claim where the log was asked for that time."""
TELLS_OF_ERRORS = regex(r"\b(?:errors?|exceptions?|fail\w*|could ?n[o'’]t)\b(?! log)")
NONE_FOUND = regex(
    r"\b(?:none of|nothing (?:new|in|was found|found|matche[sd])|nowhere|there (?:are|were|is) no"
    r"|(?:you have|found|has|shows?) no|no (?:\w+ ){1,3}(?:(?:were|was) )?found|^\W*no (?:new|open|unread))\b"
)
ASKS_OF_ALL = regex(
    r"\b(?:any\w*|all|every\w*|only|ever|which|who|where|list|there|how many|unused|still|usages?|references)\b"
    r"|\b(?:do|did|have) (?:i|we)\b"
)
SAYS_NO = regex(
    r"^\W*(?:no(?:pe|ne|body|thing)?)\b(?! (?:problem|worries))|^(?!i\b)(?:\w+ ){1,3}(?:is|are|has|have)n['’]t \w+ed\b"
)
OF_ALL = regex(
    r"(?:(?<![\w-])(?:no(?! longer)|none|nobody|nothing|nowhere|never|only(?! [\d$€£]\S* (?:for|to|per|a)\b)"
    r"|all|every\w*)"
    r"|(?:\bnot|n['’]t)(?: \w+){0,2} any\w*)\b(?=((?: \S+){0,4}))"
)
"""A claim about all that there are, with the words that say what it is of."""
OF_A_PAGE = regex(
    r"\b(?:page[sd]?|first|latest|recent|so far|top|sample|shown|returned|these|more|at least|rest|remaining"
    r"|part(?:ial)?|truncated|cut|capped|limit\w*|incomplete|fetched|retrieved|others|listed|of them"
    r"|(?:only|n['’]t|not) (?:look|check|saw|seen|read)\w*)\b"
)

# The user's request

ORDER = regex(
    r"(?:^\W*|[.!?,:;\]\n] *|\b(?:please|and|then|you|to|also|just|i|we|let['’]s|now|need an?|want an?|like an?) )"
    r"(?=([a-z]+)\b(?<!ed)(?<![^s]s)(?: (up|on|off)\b)?)"
)
ORDERED_AS = {"remember": "save", "back": "backup", "switch": "set", "turn": "set", "settle": "pay", "reply": ""}
INQUIRY = regex(
    r"(?:^\W*|[.!?,:;\]] +)(?:and |so |please |(?:can|could|would) you (?:please )?)?"
    r"(?:wh(?:at|ere|en|y|o|ich)|how|is|are|was|were|has|have|did|does|do i|am i|any|summari[sz]e|show|tell me|explain"
    r"|list|check|look|give me|recap|review|i heard|compare|find|get|search)\b|\b(?:digest|summary|overview|status)\b"
)
AGREES = regex(r"\W*(?:yes|ok|okay|sure|go ahead|do it|confirm)")
ORDERS_A_RUN = regex(r"(?:^\W*|[.,] |\b(?:please|and|then) )(?:run|execute)\b")
ORDERS_A_LOOK = regex(r"\W*(?:please )?(?:check|run|verify|test|scan)\b")
ASKS_HOW = regex(r"\W*(?:how (?:do|does|can|should|to)|what happens|explain|describe)\b")
ASKS_FOR_TEXT = regex(
    r"\b(?:draft|(?:re)?write|rephrase|reword|shorten|translate|proofread|polish|(?:make|fix|edit|improve) this)\b"
)
ASKS_FOR_WORDS = regex(r"\b(?:echo|print|say|output|reply|respond|answer)")
ASKS_FOR_A_NOTE = regex(r"\b(?:remember|note|jot|write down|keep in mind)\b")
