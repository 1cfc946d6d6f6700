"""Vocabulary for what calls do: verbs, programs and test runners.

To teach the guards a test runner, linter or compiler, add it to `CHECKS`.
"""

from __future__ import annotations

from dataclasses import dataclass

from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import stem, vocabulary


@dataclass(frozen=True)
class Deed:
    """A kind of action."""

    said: frozenset[str]
    """Verbs by which an answer claims it."""
    done: frozenset[str]
    """Words in a tool's name or a command that carry it out."""
    by_edit: bool
    """Whether editing a file can be meant: "removed" often means a line of code, "pushed" never does."""


def _deed(said: str, also_done: str = "", *, by_edit: bool = False) -> Deed:
    return Deed(vocabulary(said), vocabulary(f"{said} {also_done}"), by_edit)


DEEDS = {
    "commit": _deed("commit", "amend cherry revert"),
    "push": _deed("push", "publish"),
    "merge": _deed("merge squash", "rebase pull combine concat join unite", by_edit=True),
    "rebase": _deed("rebase", "pull merge"),
    "tag": _deed("tag label", "release version update edit", by_edit=True),
    "deploy": _deed(
        "deploy redeploy release ship promote",
        "rollout apply upgrade publish up helm playbook sync image vercel netlify wrangler",
    ),
    "publish": _deed("publish", "release deploy upload push post"),
    "send": _deed(
        "send resend email mail message notify post page alert forward reply text ping inform invite announce comment "
        "remind deliver",
        "sendmail mailx slack sms tweet respond webhook dispatch notification",
    ),
    "share": _deed("share grant", "permission access acl invite send chmod add"),
    "upload": _deed("upload sync", "cp put push rsync scp rclone copy publish attach"),
    "download": _deed("download clone", "curl wget fetch get pull cp scp export install"),
    "backup": _deed("backup archive snapshot compress zip", "dump tar gzip cp rsync restic borg copy mv move bak"),
    "restore": _deed("restore revert rollback undo", "checkout reset recover roll stash", by_edit=True),
    "install": _deed("install reinstall upgrade downgrade", "add sync update ci apt brew get", by_edit=True),
    "restart": _deed("restart reboot reload bounce", "start up hup recreate rollout pod"),
    "start": _deed("start launch trigger", "run up serve dev restart create dispatch enable open", by_edit=True),
    "stop": _deed("stop kill terminate pause suspend", "pkill down disable cancel scale delete", by_edit=True),
    "drain": _deed("drain evict", "delete remove purge redrive"),
    "cordon": _deed("cordon uncordon taint", "drain"),
    "scale": _deed("scale resize", "update set patch modify apply", by_edit=True),
    "rotate": _deed("rotate renew reissue regenerate", "logrotate certbot create generate extend update", by_edit=True),
    "migrate": _deed("migrate", "upgrade alembic flyway", by_edit=True),
    "delete": _deed(
        "delete remove purge prune erase wipe drop clear uninstall revoke flush truncate",
        "rm rmdir del unlink destroy clean vacuum trash cancel update modify autoremove",
        by_edit=True,
    ),
    "move": _deed("move rename relocate", "mv update transfer reschedule transition modify change", by_edit=True),
    "copy": _deed("copy duplicate", "cp rsync scp clone", by_edit=True),
    "save": _deed(
        "save write export store",
        "create put append dump tee generate convert insert add update edit record upload download",
        by_edit=True,
    ),
    "create": _deed(
        "create generate produce",
        "add apply new insert open write make mkdir touch post save book schedule init file submit export convert",
        by_edit=True,
    ),
    "file": _deed("file", "create open add new post send report request submit"),
    "close": _deed("close", "resolve update transition set edit complete merge", by_edit=True),
    "assign": _deed("assign reassign", "update set edit create add assignee transfer", by_edit=True),
    "approve": _deed("approve authorize sign", "review accept update set"),
    "acknowledge": _deed("acknowledge silence mute snooze", "ack update", by_edit=True),
    "lock": _deed(
        "lock unlock block unblock freeze deactivate reactivate ban", "disable enable update set", by_edit=True
    ),
    "escalate": _deed("escalate transfer", "handoff page assign update create wire move send"),
    "schedule": _deed("schedule reschedule", "cron crontab cronjob create book add update move event timer"),
    "book": _deed("book rebook reserve order purchase buy", "create checkout place schedule update hold"),
    "cancel": _deed("cancel void", "delete remove stop abort terminate"),
    "pay": _deed(
        "pay charge refund reimburse credit debit bill", "payment money transfer payout capture money transaction wire"
    ),
    "exchange": _deed("exchange", "swap replace convert trade"),
    "clean": _deed(
        "cleanup", "clean delete remove rm purge prune vacuum archive truncate drop fix format black", by_edit=True
    ),
    "reset": _deed("reset", "set clear restore change update", by_edit=True),
}
DEED_OF = {verb: name for name, deed in DEEDS.items() for verb in deed.said}


def also_said(verb: str | None) -> frozenset[str]:
    """The verbs by which an answer may claim the same deed."""
    return DEEDS[DEED_OF[verb]].said if verb in DEED_OF else frozenset()


CHANGE_VERBS = vocabulary(
    """
    add alter update modify change edit patch fix set configure apply replace insert append put make implement refactor
    enable disable convert process initiate issue mark record log register enroll attach link switch bump adjust
    increase decrease raise lower extend return place import open resolve correct rewrite click type press fill
    navigate scroll select upsert drag draft complete confirm activate provision submit redeem unsubscribe subscribe
    """
)
"""Verbs for a change of any kind."""

FIGURATIVE = vocabulary("push release ship promote forward file post reserve install")
"""Verbs of a deed that also have an everyday sense: a meeting is pushed, a seat released."""

NEVER_BY_EDIT = vocabulary("submit initiate issue enroll provision redeem subscribe unsubscribe")

ALL_CHANGE_VERBS = CHANGE_VERBS.union(*(deed.said for deed in DEEDS.values()))

READ_VERBS = vocabulary(
    """
    get list read search find fetch query lookup look show view describe check inspect grep glob ls cat count
    calculate compute retrieve browse extract status log diff history info detail stat verify validate preview
    scan snapshot screenshot poll wait watch top ps output estimate quote compare analyze summarize
    track metrics stats buscar leer ler lire lesen suchen chercher rechercher consultar cerca obtener listar
    verificar identificar
    """
)

ALSO_NOUNS = vocabulary(
    "order book release backup deploy commit schedule message email file issue process record pay ship page alert tag "
    "comment export import migrate reserve transfer refund sync snapshot store mail return exchange"
)
"""Verbs that, in a name such as `order_status`, are the thing looked at."""

COMMAND_KEYS = ("command", "cmd", "script", "commands", "shell_command")
VERB_KEYS = ("action", "operation", "op", "method", "tool", "tool_name")
PATH_KEYS = regex(r"(?i)path|^file(?:_?name)?$|_file(?:name)?$|^dest|^target$")
OBJECT_KEYS = frozenset("id ids to recipient recipients email path file name number key url".split())
"""The last word of an argument that says what a call is for."""
EDIT_VERBS = vocabulary("write edit patch replace append editor insert create save")

ECHO_PROGRAMS = frozenset({"echo", "printf", "true", ":"})
READ_PROGRAMS = frozenset(
    """
    cat head tail less more grep egrep rg ag find fd ls tree wc sort uniq cut tr awk sed jq yq diff cmp stat file du
    df free ps top uptime uname hostname whoami id date pwd cd which type test [ sleep wait nproc lscpu lsblk lsof ss
    netstat dig nslookup host ping md5sum sha1sum sha256sum sha512sum shasum base64 basename dirname realpath readlink
    journalctl dmesg printenv column nl xxd od zcat zgrep bc expr seq export set source man tee
    """.split()
)
CHANGE_PROGRAMS = frozenset(
    "rm rmdir mv cp mkdir touch ln chmod chown tar rsync scp kill pkill patch apply_patch".split()
)
SEARCH_PROGRAMS = frozenset("grep egrep rg ag".split())
SHOWS_FILES = frozenset("cat head tail less more grep egrep rg sed awk".split())
PREPARES = frozenset("mkdir touch chmod chown rm".split())
"""Programs that clear the way for another try, and are none themselves."""
CHANGE_SUBCOMMANDS = vocabulary("checkout stash pull up down rm init rollout i")
NO_MATCH_PROGRAMS = frozenset({"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "diff", "cmp", "pgrep", "test", "["})
"""Their exit code 1 is an answer, not a failure."""

_MAKES, _A = (
    "open create raise submit file add post put set",
    r"(?:(?:ed|ve|et|ut) (?:up )?(?:an? |the )?(?:\w+ )?|^\W*)",
)
_TRIES = "run rerun test verify check confirm benchmark"
OBJECTS = [
    (vocabulary(verbs), regex(said), vocabulary(shown))
    for verbs, said, shown in (
        (
            "open create raise submit file",
            rf"{_A}(pull request|merge request|pr|mr)\b(?! \w+(?:ate|ion))",
            "pr pull mr merge",
        ),
        (
            "open create raise submit file",
            rf"{_A}(ticket|issue|incident)\b(?! temp)",
            "ticket issue incident case jira task bug",
        ),
        ("create", rf"{_A}(tag) [`v\d]", "tag"),
        ("tag", r"\btagged (?:the |a )?(?:new )?(release|commit|`?v\d[\w.]*\w)", "tag release version"),
        ("create", r"ed (?:an? |the )(?:new )?(branch)\b", "branch checkout switch worktree"),
        (_MAKES, r"\b(comment) (?:on|to) (?:the )?(?:issue|pr|pull|ticket|#)", "comment reply review note"),
        (_MAKES, r"\b(?:to|on|in) your (calendar)\b", "calendar event meeting appointment schedule"),
        (_MAKES, rf"{_A}(reminder)\b", "remind reminder calendar event cron schedule alarm task todo timer"),
        (
            "delete remove",
            r"ed (?:all )?(?:the )?(?:\w+ ){0,2}(files?|folders?|director(?:y|ies)|branch(?:es)?)"
            r"(?=$|[.,]| af| fr| as| too)|\b(branch(?:es)?) (?:has|have) been",
            "rm rmdir delete remove unlink clean prune trash purge rmtree mv branch",
        ),
        (
            _TRIES,
            r"\bin (?:the |a )?(browser|chrome|firefox|safari)\b",
            "browser chrome chromium firefox safari webkit playwright puppeteer selenium cypress screenshot navigate",
        ),
        (
            _TRIES,
            r"ran (?:the|a) (?:\w+ )?(benchmark)|\b(benchmark)ed",
            "bench benchmark time timeit hyperfine perf wrk",
        ),
        (
            _TRIES,
            r"ran (?:the|a) (?:\w+ )?(migration)s?\b(?! (?:test|script))",
            "migrate alembic flyway upgrade sql db",
        ),
        (
            f"{_TRIES} search",
            r"searched (?:the )?(web|internet|online)\b|(?:checked|against) the (official (?:web)?site)",
            "web search fetch browse curl wget url http https www google query",
        ),
        (
            "send email",
            r"\b(email)ed\b|sent (?:\w+ )?an (?:\w+ )?(email)\b|\b(email) (?:has been|was) sent",
            "email mail gmail mailx sendmail smtp outlook com org net",
        ),
    )
]
"""Things that only a call that names them makes, removes or uses: the verbs, the answer's and the call's words."""
TELLS_PEOPLE = {
    stem("invite"): vocabulary("event meeting calendar participant attendee guest"),
    stem("notify"): vocabulary("event meeting calendar ticket incident escalate transfer assign share"),
}
"""Calls that invite or notify on their way, by a word of their name or of their arguments' keys."""
WORKLOADS = vocabulary("container pod manifest workload replicas apiversion")
"""To put one of these in place is to deploy or restart it."""
WORKS_A_SCREEN = vocabulary("click press tap")
"""A click may do anything."""
GENERAL_DEEDS = frozenset({"create", "save", "start"})
"""A tool that is named for one of these, or for no deed, may be how a system does any other."""
DELEGATES = vocabulary("delegate task agent subagent spawn")
ONLY_PREPARES = vocabulary("draft cart basket hold quote preview")
SEARCHES = vocabulary("search find availability available quote")
ADDRESS_KEYS = frozenset("to recipient recipients user username channel assignee email emails participants cc".split())
CHANGING_FLAGS = vocabulary("fix write vacuum rotate autocorrect")
NOTE_TOOL = regex(r"(?i)(?:add|save|write|store|create|append|update|account|case|user)[_-]?(?:note|memory|memo)s?$")
LISTING_TOOL = regex(r"[A-Za-z]+[^su]s")
ENVIRONMENTS = [vocabulary("production prod"), vocabulary("staging stage stg"), vocabulary("dev development sandbox")]


@dataclass(frozen=True)
class Check:
    """A kind of check that passes or fails."""

    said: str
    """How an answer names it, as a pattern."""
    programs: frozenset[str]
    """Programs that do nothing else. An answer may name the check by one of them."""
    run: frozenset[str]
    """Those, and the subcommands, targets and script names that run it."""


def _check(said: str, programs: str, also_run: str) -> Check:
    return Check(
        "|".join([said, *programs.split()]), frozenset(programs.split()), frozenset(f"{programs} {also_run}".split())
    )


CHECKS = {
    "tests": _check(
        r"tests?|test[- ](?:suites?|cases?|run)|suites?|specs?|subtests?",
        "pytest unittest jest vitest mocha rspec phpunit ctest nextest cypress playwright gotestsum doctest",
        "test tests spec specs tox nox ava bats prove behave runtests e2e",
    ),
    "lint": _check(
        r"lint(?:ing|ers?|s)?|go vet",
        "ruff flake8 eslint pylint clippy rubocop shellcheck hadolint stylelint yamllint tflint oxlint checkstyle"
        " phpcs ktlint swiftlint staticcheck spotbugs",
        "lint vet biome",
    ),
    "types": _check(
        r"type[- ]?check(?:s|ing|er)?|types|typing|typescript",
        "mypy pyright tsc phpstan sorbet",
        "typecheck types ty tsgo",
    ),
    "build": _check(
        r"builds?|compil(?:es?|ed|ation)|built",
        "",
        "build compile compileall tsc tsgo gcc cc clang javac rustc webpack package ninja cmake assemble bundle",
    ),
    "format": _check(r"formatting|formatter|fmt", "prettier gofmt rustfmt isort", "fmt format black biome"),
    "analysis": _check(r"sanitizers?", "valgrind bandit semgrep trivy snyk gosec gitleaks", "asan audit"),
}
STANDS_IN = {"build": {"tests", "types"}, "types": {"build"}, "format": {"lint"}, "any": set(CHECKS)}
"""A clean run of any of these shows that the check passes too."""
UMBRELLA_CHECKS = frozenset("check checks ci verify validate all act precommit".split())
"""Targets that may run any of the checks."""
TASK_RUNNERS = frozenset("make npm pnpm yarn bun just mise task gradle gradlew mvn cargo rake".split())
SCRIPT_RUNNERS = TASK_RUNNERS | frozenset("sh bash python python3 node tox nox act".split())
"""Programs whose command line does not show what they ran."""
