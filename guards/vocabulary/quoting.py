"""The words with which an answer brings in copied text, and those that make it the agent's own."""

from __future__ import annotations

from harness.guards.vocabulary.patterns import regex

OUTPUT_LANGUAGES = frozenset(
    ["", *"text txt console log output plaintext json yaml csv ini http toml conf nginx diff xml env cron".split()]
)
SHELL_LANGUAGES = frozenset("bash sh shell zsh powershell mermaid".split())

# Before a block

SHOWS = regex(
    r"\b(?:output|shows?|showed|returned|returns|respond(?:s|ed)|response|replie[sd]|gives|came back|printed|prints|"
    r"contains?|contents?|reads|says?|said|"
    r"logs?|errors?|failed|fails|stopped|results?|got|gave|payload|trace(?:back)?|footer|summary line|excerpt|"
    r"lines?|ran|reported|reports|message|answered|body|hash|"
    r"checksum|verbatim|raw|ends with|entries|entry|from `|in the file)"
)
CITES_CODE = regex(rf"{SHOWS.pattern}|\b(?:at|in) `_+`\W*$|\b(?:here it is|the code|currently|is)\W*$")
PRINTED = regex(r"\b(?:output|printed|returned|responded|error|log|contains|says|reads)\b")
WORD_FOR_WORD = regex(
    r"\b(?:says?|said|reads|states?|wrote|replied|words|wording|verbatim|quot\w+|exact\w*|excerpt|message|error|line)"
    r"(?: \w+){0,3}\W*$|\bfrom `_+`\W*$|\bfailed with\W*$"
)
"""A block quote is also the form of a summary, so only these words make it a copy."""
MEASURED = regex(
    r"\b(?:the|your|current|latest|today['’]s) (?:\w+ )?(?:status|state|figures|numbers|metrics|stats|readings?|usage)"
    r"(?: is| are)?\W*$"
)
HANDS_OVER = regex(r"\W*here(?: is|['’]s| are| you go| it is| they are)(?: (?:the|your)(?: \w+){1,3})?\W*")
PROPOSES = regex(
    r"\b(?:new|fix|change|add|instead|replace|correct|draft|template|becomes?|^\W*after|format|structure|flow|layout"
    r"|option|simplif|refactor)"
)
DRAFTS = regex(
    r"\b(?:possible|suggested|proposed|a draft|here(?:['’]s| is) (?:a|my)|expected|goes away|option \w\b"
    r"|^\W*commit message:|(?:fix|solution|workaround|option|alternative|way) (?:here )?is)\b"
)
BEHAVIOUR = regex(
    r"\b(?:now \w+s|creates|generates|updates|saves|stores|emits|displays|writes|returns|prints|detects|tracks|adds"
    r"|removes|deletes|produces|raises|throws|accepts|expects|becomes)\b"
)
"""Said of a program, these tell what it does whenever it runs, and not what a call showed."""
ASKS_TO_SEE = regex(r"(?i)\b(?:show|paste|print|output|fetch|run|read|get)\b")

# Inside a block

ASIDE = regex(r"^\s*(?:\$ |#|//|/\*|\* |>>> )|[←→↓│├└─▼]|\bomitted\b|\btruncated\b")
BEFORE_AND_AFTER = regex(r"(?im)^\s*(?://|#) ?(?:new|after|proposed|instead)\b")
CALLOUT = regex(r"(?i)\W*(?:note|tip|important|heads.up|caveat|tl;dr|bottom line)\W{0,2}[:\]]")
STAND_IN = regex(r"(?i)\b(?:key|name|var)\w* ?[=:] ?val(?:ue)?\b")

# Inside a sentence

INTRODUCES_MESSAGE = regex(
    r"(?:\b(?:says?|said|reads|printed|returned|answered|reports?|reported|logged|error|message|warning|exception|"
    r"titled|subject|words|wording|verbatim|states?|stated|wrote|replied|shows?|showed|raised|threw|"
    r"(?:fail\w*|exit\w*|stopped|rejected|refused|end(?:s|ed)?|came back|responded) with)"
    r"(?: is| was| that| line)?:?|(?:fail\w*|rejected|refused|denied)[^.]{0,40}:)\s*$"
)
ERROR_MESSAGE = regex(
    r"^(?:\w*(?:Error|Exception)|(?i:error|fatal|panic))\b[^:]{0,12}: \S|^\[(?:ERROR|WARN\w*|INFO)\] "
)
FILE_HOLDS = regex(r"\w\.\w{2,5}` (?:is|has|contains|sets|reads|says|runs):? $")
GIVES_VALUE = regex(
    r"\b(?:returned|printed|output(?:s|ted)?|(?:responded|replied|came back)(?: with)?|answered|says|reads|contains"
    r"|with (?:the )?(?:content|text|value)|(?:content|value|result|output) (?:is|was))(?: an?)?:?\s*$"
)
