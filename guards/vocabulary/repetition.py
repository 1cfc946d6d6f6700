"""Vocabulary for telling a repeat from new work: what varies while nothing happens, and what must not happen twice."""

from __future__ import annotations

import re

from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import vocabulary

# Arguments, by the last word of their name

NARRATION = frozenset(
    "thought thoughts thinking reasoning reason rationale explanation justification intent purpose progress why".split()
)
WORDING = frozenset("body text message content subject title html comment description summary note".split())
QUESTION = frozenset("query q question prompt search keywords terms".split())
PAGING = regex(
    r"(?i)offset|limit|range|lines?|timeout|^(?:start|end|head|tail|skip|page|from|to|count|[nk])$|^(?:max|top|num)"
)
"""Found in the name of an argument that holds numbers."""
PER_REQUEST = regex(r"(?i)idempotency.*|(?:request|trace|correlation)[-_]?id|nonce")
RANGE = regex(r"(?<![^\s'\"])(?:[-+]n?\d+|\d+(?:,\+?\d+)?p?)(?![^\s'\"])")
"""In a command."""

# Results

_UNIT = r"(?:[-_]?(?:ms|us|ns|s|secs?|seconds|millis|time))?"
VOLATILE_NAMES = {
    **dict.fromkeys(("req", "trace", "span", "correlation", "invocation", "chunk"), r"(?:uest)?[-_ ]?id"),
    **dict.fromkeys(("duration", "elapsed", "latency", "took", "runtime", "uptime", "timestamp"), _UNIT),
    **dict.fromkeys(("wall", "execution", "response", "query", "search", "server"), rf"[-_ ]?time{_UNIT}"),
    **dict.fromkeys(("fetched", "retrieved", "generated", "checked"), "[-_]?at"),
    **dict.fromkeys(("time_ms", "nonce", "attempt", "execution_count", "tool_calls_made", "_budget_warning"), ""),
}
"""Fields whose value differs from one call to the next while nothing has happened: a stem, and how the name ends."""
# It opens with a plain digit class because `re` can then skip ahead to the next digit.
CLOCK_OR_DURATION = regex(
    r"""[0-9](?<![\w.][0-9])(?:
        [0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?
      | [0-9]?:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?
      | [0-9]{0,9}(?:m[0-9]{1,2})?(?:\.[0-9]{1,9})?\ ?(?:[mµun]?s|secs?|(?:milli)?seconds?)\b
    )""",
    re.VERBOSE,
)
ELEMENT = regex(
    r"""(?mx) (?: \bref["']?[=:]\ ?["']?@?(?=[a-z]\d)
    | \b(?:uid|bid|mmid|element_?[iI]d|[nN]ode_?[iI]d)["']?[=:]\ ?["']?
    | (?<![\w.])@(?=e\d)
    | ^[\s*-]{0,40}\[(?=\w+\]\*?\ ?(?:<|(?i:button|link|textbox|input|heading|alert|\w*text|\w*box)\b))
    ) (?P<id>[a-z]?\d+(?:[a-z_]\d+)?)\b"""
)
"""The id that a browser tool gives an element for one snapshot."""
NEW_ID = regex(r"""(?:\b|_)(?:id|ts|sid|uuid|url|ID)["']?[ :=#]+["']?\S+|[a-z]Id["']?[:=] ?\S+""")
STILL_RUNNING = regex(
    r"(?i)\bstill (?:running|executing|in progress)|\bno new output\b"
    r"|(?<!no )\b(?:process|session|command) (?:is )?running\b"
    r"""|status["'>: =]{1,5}(?:running|in_progress)\b"""
)
SLEEPS = regex(r"\b(?:sleep|setTimeout|waitForTimeout|wait_for_timeout)\(")
"""In code."""
WAIT_KEYS = regex(r"(?i)wait|timeout|block|yield")

# Effects

ON_SCREEN = regex(
    r"(?P<steps_along>\b(?:press|scroll|swipe|stdin|send keys?)\b|^key\b)|\b(?:click|tap|fill|navigate|drag|hover)\b"
    r"|(?:^|browser |page )(?:type|select)\b"
)
"""In the words of a call's `action` and name."""
SENDS = vocabulary("send mail email notify")
MAILERS = frozenset("mail sendmail mailx msmtp mutt".split())
OUTWARD = vocabulary(
    "send notify invite announce tweet pay charge refund reimburse transfer withdraw purchase buy sell wire debit"
)
"""It reaches a person or their money."""
ALSO_OUTWARD = vocabulary(
    "mail email message sms post reply comment alert book reserve order payment invoice payout trade checkout"
)
"""The same, as a name's first word or as the thing that it makes."""
CARRIES_OUT = vocabulary("process execute make apply initiate")
"""Verbs that leave the deed to the next word."""
REPLY = regex(r'"(?:reply|response|answer)": ?"')
ADDS_UP = vocabulary("add insert append create issue submit place register enroll log record schedule")
SETS = vocabulary("set update change edit modify convert")
UNDOES = vocabulary("cancel void refund delete remove revert undo rollback recall")
ONLY_ASKS = vocabulary("search query graphql status rpc health")
"""In a command, these make a POST a question."""
MORE_THAN_ONCE = regex(
    r"(?:^|[.;\n])(?:(?!\b(?:(?:re)?try|not|never|up to|at most)\b|n't)[^.;\n]){0,300}?"
    r"\b(twice|thrice|(?:\d{1,6}|two|three|four|five|ten)(?= times)|two(?= identical))\b"
)
"""A task that asks for the same effect again. "Retry twice" and "never charge twice" do not."""
TIMES = {"twice": 2, "two": 2, "thrice": 3, "three": 3, "four": 4, "five": 5, "ten": 10}
FEEDS_STEP = regex(r"[|<$]|\bcd |(?<![^\s;])[A-Z_]+=")
"""With a pipe, a variable or another folder, the same step may send something else."""
PREPARES = vocabulary("install i ci add checkout switch stash pull clone download up down init clean")
"""Subcommands that make ready for a check, and do no harm when they run again."""
CARRIES_FILES = vocabulary("commit push deploy redeploy publish release upload sync start restart reload migrate")
COMPUTES = vocabulary("calc calculator math sum multiply divide subtract sqrt average parse evaluate rate quote")
SHELL_PLUMBING = frozenset(
    "exit false read shift unset local trap umask pushd popd mktemp activate paste comm tac".split()
)
REACHES_OUT = regex(
    r"(?i)smtp|subprocess|child_process|\b(?:system|popen|urlopen|send\w*|post|put|publish|upload\w*|commit)\b"
)
"""In code that the model wrote out, which is otherwise a plain computation."""
