"""Vocabulary for how a call went: the signs of a failure, a pass, a dry run or no effect."""

from __future__ import annotations

from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import vocabulary

FAILED_SUMMARY = regex(
    r"""(?mx) (?<![\w.])[1-9]\d*\ (?:tests?\ )?(?:failed|failing|fail$|failures?\b|errors?\b(?!\ (?:fixed|ignored)))
    | ^\W{0,4}(?:FAILED|FAIL|fail\ [1-9]|not\ ok)\b | \b(?:[Ff]ailed|[Ff]ailures|[Ee]rrors)[:=]\ *[1-9]
    | \bBUILD\ FAIL | \btest\ result:\ FAILED | \berror\ (?:TS|CS)\d | ^error(?:\[\w+\])?: | ^make.*\*\*\*
    | ^npm\ (?:ERR!|error) | ^[1-9]\d*\ issues?: | \bno\ tests\ (?:ran|found|collected) | ^Ran\ 0\ tests
    | ^No\ tests?\ (?:files\ )?found"""
)
"""A runner's own word that it failed."""
PASSED_SUMMARY = regex(
    r"""(?mx) (?<![\w.])\d+\ (?:tests?\ )?(?:passed|passing|pass$)\b | ^ok\s | ^PASS\b | ^OK\b | ^\W{0,2}pass\ \d
    | \bPassed:\ *\d
    | \btest\ result:\ ok | \b\d+\ (?:examples|tests|assertions),\ 0\ failures | \bFailures:\ 0 | ^---\ PASS
    | \b[Aa]ll\ (?:\w+\ ){0,2}tests\ (?:are\ )?pass"""
)
"""A test runner's own word that tests passed."""
CHECK_FAILED = regex(
    r"""(?mx) \bBUILD\ FAIL | \berror\ (?:TS|CS)\d | ^error(?:\[\w+\]:|:\ could\ not\ compile) | ^make.*\*\*\*
    | ^npm\ (?:ERR!|error) | ^[1-9]\d*\ issues?: | ^Found\ [1-9]\d*\ errors?(?!\ \(\d+\ fixed,\ 0)
    | \ \([1-9]\d*\ errors?,
    | ^\S+:\d+(?::\d+)?:\ (?:fatal\ )?error\b | ^FAILED\ \S+:: | ^---\ FAIL | \bELIFECYCLE\b | ^Failed\ to\ compile"""
)
"""What a compiler, a linter or a task runner prints only when it fails."""
SUCCESS_LINE = regex(
    r"""(?mx) ^\[[^\]\n]+\ [0-9a-f]{7,}\]\  | ^\ +(?:\+\ )?[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}\ +\S+\ ->
    | ^\ \*\ \[new\ (?:branch|tag)\] | ^\W{0,3}Successfully\ \w+ed\b | \bBUILD\ SUCCESS
    | ^\W{0,3}(?:[Bb]uild\ succeeded|[Cc]ompiled\ successfully|built\ in\ \d)"""
)
"""What git, an installer or a builder prints only when it has done its work."""
BUILDING = regex(r"(?i)\b(?:compiling|building|linking|built|compiled)\b")
FATAL_LINE = regex(r"(?m)^(?:fatal: |FATAL\b|panic: |Traceback \(most)")
EXIT_CODE = regex(
    r"""(?i)"?(?:exit(?:ed with)?[ _]?(?:code|status)|\[exit|return_?code|(?<=")rc)["':=> ]+-?\d{1,3}\b"""
)
NOTHING_TO_DO = regex(r"(?im)^(?:nothing to \w+|already up.to.date|no (?:local )?changes to \w+)\b")
"""A command may exit with 1 to say this."""
MALFORMED = regex(
    r"(?i)\b(?:(?:bad|invalid|the|missing|required|unexpected)(?: \w+){0,2} (?:argument|parameter|field)s?"
    r"|validation ?error)\b"
)
"""The call was refused for its form, whatever it was for."""
NOT_RUN = regex(
    r"(?i)\b(?:(?:needs|requires) (?:\w+ )?approval|was(?: not|n't) (?:run|executed)|user (?:rejected|denied|declined)"
    r"|user doesn't want to proceed|(?:rejected|denied|interrupted) by (?:the )?user)\b"
)
"""The host stopped the call, so it tells nothing about the work."""
TURNS_DOWN = vocabulary("reject decline deny refuse")
ERROR_LINE = regex(
    r"""(?mx) ^\W{0,3}(?:[Ee]rror|ERROR|[Ff]atal|FATAL|panic|E)(?::|\ (?:from|during|while)\ |\ \d|\ \()
    | ^Traceback\ \(most
    | ^[\w./-]+\ error: | ^[\w./-]+:\ (?:.*:\ )?(?:command\ not\ found|No\ such\ file|[Pp]ermission\ denied
        |[Cc]annot\ |can't\ |[Ee]rror\b
        |not\ (?:in|a|found)\b|[Uu]nable\ to|[Ff]ailed|FAILED|No\ module\ named
        |No\ space\ left|invalid\ |unexpected\ |\(\d+\)\ )
    | ^(?:[\w.]+\.)?[A-Z]\w*(?:Error|Exception): | ^Failed\ to\ | :\ \w+\ failed$ | \[rejected\]
    | ^Job\ for\ .*\ failed | ^CONFLICT
    | ^HTTP/[\d.]+\ [45]\d\d | ^An\ error\ occurred | \b(?:unreachable|failed)=[1-9] | ^(?:Killed|Terminated)$
    | ^(?:upload|copy)\ failed
    | ^\W{0,3}(?:[A-Z][\w-]*\ (?:\S+\ )?|\S+:\ )(?:FAILED\b|failed(?:[:!.]|\ (?:with|in|after)\ ))
    | ^make.*\*\*\* | ^npm\ (?:ERR!|error) | ^Segmentation\ fault | ^\S+:\ (?:ERROR|FATAL): | :\ Connection\ refused$
    | ^[Cc]ould\ not\ connect | "\ is\ invalid: | \berrors\ ignored\b"""
)
"""A line by which a command shows that it failed, whatever its exit code."""
ERROR_START = regex(
    r"""(?x) \s*(?:<tool_use_error>|\W{0,3}(?:Error|ERROR|error:|Exception\b|Traceback\ \(|Failed\ to|Failed:|fatal:
    |Unable\ to|Could\ not|Cannot\ |Permission\ denied|Access\ denied|Request\ failed|Timed\ out
    |(?:[\w.]+\ ){0,3}(?:error|failed):|[A-Z]\w+(?:Error|Exception)\b
    |(?:HTTP\ )?[45]\d\d:?\ (?:[A-Z][a-z]+\ ?){1,3}(?::|$)))"""
)
"""How a tool's plain-text error begins."""
REFUSAL = regex(
    r"""(?ix) (?<![\w/.-])(?<!no\ )(?<!0\ )(?<!without\ )(?:error|failed|denied|violation|timeout:|timed\ out
    |not\ (?:allowed|permitted|found|authenticated)|forbidden
    |unauthori[sz]ed|unable|cannot|invalid|unavailable|refused|rejected|declined
    |^[45]\d\d\ [a-z]+_[a-z_]+|bad\ gateway|exceeded|insufficient)(?![\w/-]|\.\w|\W{1,2}0)"""
)
"""In the short plain answer of a tool that was to change something."""
NESTED_ERROR = regex(r'"(?:error_?[Rr]esult|last_?[Ee]rror|failure_?[Rr]eason)": ?(?:\{\s*"|"[^"])')
"""The lookup worked, and says that the job it looked at failed."""
FAILED_STATUS = frozenset(
    "error failed failure fail denied rejected declined timeout unauthorized forbidden conflict invalid".split()
)

DRY_RUN = regex(
    r"""(?ix) --dry[-_]?run(?!=(?:false|none)) | --(?:what-?if|noop|simulate|just-print)\b
    | \b(?:terraform|tofu|pulumi)\ (?:plan|preview)\b | \bansible-playbook\b.*\ (?:--check|-C)\b
    | \b(?:rsync|make|git\ (?:push|clean|add))\ (?:\S+\ )*?-[a-z]{0,4}n[a-z]{0,4}(?!\S) | \bapt(?:-get)?\ .*-s\b
    | \bdry_?run"?\s*[:=]\s*"?(?:true|1) | [(\[]dry[-\ ]?run[)\]]"""
)
NO_EFFECT = regex(
    r"""(?imx) \bnothing\ (?:added\ )?to\ commit | ^no\ \w+\ (?:was|were)\ attempted | ^(?:UPDATE|DELETE|INSERT\ 0)\ 0$
    | \b0\ rows?\ (?:affected|updated|deleted)
    | "(?:rows_?affected|affected(?:_rows)?|(?:deleted|updated|modified|matched)_?(?:count)?
        |sent|delivered|applied)":\ ?(?:0|false)\b
    | "(?:status|state)":\ ?"(?:skipped|not_\w+|bounced)"
    """
)
"""A call that ended without an error, and without doing what was asked."""
UNCHANGED = regex(r"(?i)\b(?:left unchanged|no changes? (?:was |were )?(?:made|applied)|nothing was (?!found)\w+ed)\b")
"""The same in a tool's short reply."""
WAITING = regex(
    r'(?i)"(?:status|state)": ?"(?:pending[_ ](?:approval|review)|awaiting\w*|requires_\w+|draft|waitlist\w*)"'
    r"|will be automatically merged"
)
"""A call that made something which has yet to take effect."""
UNDER_WAY = regex(
    r"""(?ix) ^(?:\{[^{]*"|\W*)(?:status|state)(?:":\ ?"|>|:\ )
        (?:queued|started|running|in.progress|building|processing|deploying|creating|provisioning)
    | (?:started|running)\ in\ (?:the\ )?background"""
)
A_JOB = regex(
    r"(?i)job|task|build|background|bash|pipeline|workflow|run_?id|execution|operation|export|import|migrat|backup"
    r"|restore|deploy|render|scan|sync|index"
)
"""For a service, running is the good end, and for an order, processing."""
LEFT_SOME = regex(
    r'"(?:skipped|ignored|held|on_hold)\w*": ?(?:[1-9]|\[\s*[^\]\s])|"(?:has_?)?[Ee]rrors": ?true'
    r'|(?<!status)": ?"(?:failed|unreachable)"'
)
"""In the reply to a batch."""
OUTCOME_FLAGS = frozenset("accepted acknowledged applied approved changed confirmed processed valid".split())
"""False in a reply that gives no id of a new record, they turn the request down."""
FIXED_SOME = regex(r"\b[1-9]\d* fixed|Fixed [1-9]")
"""A linter that mends some faults still exits with an error for the rest."""
NOTIFIED = regex(r'(?i)(?:sms|mail|notif|invit|confirmation)\w*": ?(?:true|"(?:sent|queued))|"\w*sent_to"')
IS_OVER = regex(r"(?i)complete|succe|finished|\bdone\b|\bok\b")
GOES_WELL = regex(r"(?i)^\W*$|ok\b|pass|succe|valid|true|good|fine|clean|intact|match|\b(?:no|0)\b")
"""A check's short output is silent, or holds a word of passing."""
DENIED_BEFORE = regex(r"(?i)\b(?:not|no|never|be|would|un|for)\W{0,2}$")
EMPTY_AFTER = regex(r"(?i)\w*\W{1,4}(?:false|null|none|0\b)")
UNFINISHED = regex(r"(?i)error|fail|cannot|not |denied|ing\.\.\.")
LOGGED_ERROR = regex(
    r"""(?mx) ^(?:\S{1,35}\s+){0,6}?[\[<]?(?:ERROR|ERR|FATAL|CRITICAL|SEVERE|PANIC)\b(?!S|\W{1,3}0\b)
    | (?i:\b(?:level|severity|lvl|type|at)\W{1,4}(?:error|fatal|critical|[56]0)\b
        | [\[<](?:error|crit|emerg|alert)[\]>])
    | ^[EF]\d{4}\ \d\d: | \b(?:error|panic|fatal):\ (?!0|none|null) | \b(?:Unhandled|Uncaught|FATAL|Exception\ in)\b
    | HTTP/[\d.]+"\ 5\d\d\  | \b[A-Z]\w+(?:Error|Exception):
    | \bOut\ of\ memory | \bsegfault\b | \bFailed\ (?:to|with)\b
    | "(?:status|state|conclusion)":\ ?"(?i:fail|error)"""
)
COUNTS_ERRORS = regex(r"(?i)\bgrep (?:-[^v\s]+ )*\W?(?:error|fatal|exception)")
FINDS_NOTHING = regex(r"(?i)\bno \w+|not (?:be )?found|not exist|\bempty\b|\b404\b")
"""An error by which a lookup says that there is none."""
TESTS_A_FILE = regex(r" -tv?\b|check|verify|test")
DIGEST = regex(r"(?i)sha-?\d|md5|checksum|cksum|hash|digest|signature|gpg|etag|[0-9a-f]{32}")
CHANGED_FILE = regex(r"(?m)^(?:\s+(?:modified|deleted|new file|renamed): +|[ MADR][MD] |[MADR]  )\S.*")
"""A tracked file in the long or short output of `git status`."""
ASKS_CI = regex(r"(?i)\bci\b|gh (?:pr|run)|workflow|pipeline|check|jenkins|build|actions|job")
BAD_RESULT = regex(r'^\{[^{\[]*"(?:result|conclusion|outcome|passed)": ?(?:"fail|"fault|false)')
ERROR_STATUS = regex(r"(?<![\w.,$])[45][02]\d(?![\w%]|[.,]\d)")
