"""What a tool's name says that it is. One word never decides where business tools use it too."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from harness.guards.vocabulary.operations import ALL_CHANGE_VERBS, ALSO_NOUNS, CHECKS, READ_VERBS
from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import split, stem, stems, vocabulary

_NAMESPACE = regex(r".*(?:__|[.:/])")
_THINKING = regex(
    r"\w*think(?:ing)?(?:tool|step)?|(?:record|add|log|write)?thoughts?|reason(?:ing)?|reflect(?:ion)?|echo"
    r"|(?!get|list|search)\w*scratchpad\w*|(?:enter|exit)planmode"
)
_PLANNING = regex(r"(?:update|write)?plan|(?:write|read|update|manage|set)?todos?(?:list)?(?:write|read)?")
"""Both match a whole name, in lower case and without separators."""

_SHELLS = vocabulary("terminal bash shell sh zsh powershell")
_RUNNERS = vocabulary("bash shell sh zsh powershell exec cmd python ipython jupyter repl interpreter")
_LOOSE_RUNNERS = vocabulary("terminal command code script")
"""Also an airport's terminal, or a discount code."""
_RUNS = vocabulary("run execute exec eval evaluate")
_PLACES = vocabulary("local remote ssh sandbox system computer tool mcp")
_HOSTS = vocabulary("ssh sandbox container docker pod host cli console kubectl git process")

_WAITS = vocabulary("sleep wait poll")
_WAIT_NOUNS = vocabulary("time list score data summary quality vote")
"""After a word of waiting, these make it a thing: `wait_times`, `sleep_score`."""
_DECIDING_VERBS = (READ_VERBS | ALL_CHANGE_VERBS | _WAITS | vocabulary("join track")) - ALSO_NOUNS

_LOOSE_CHECKS = frozenset(
    "package bundle assemble audit vet black cc spec specs types ty ava bats prove behave format biome".split()
)
"""Checks on a command line, and everyday words in a name such as `track_package`."""
_ABOUT_CODE = _RUNS | vocabulary("code source project check npm cargo go mvn gradle")
_STARTS_NO_CHECK = ALL_CHANGE_VERBS - vocabulary("start restart launch trigger submit create make")

_ANSWERS = frozenset({"final_answer", "send_message", "attempt_completion", "submit_answer", "finish"})
_TELLS_ALONE = vocabulary("notify reply respond tweet announce broadcast")
_TELLS = _TELLS_ALONE | vocabulary("email mail message comment sms dm alert")
"""Each is a verb of sending, and these last are also the thing sent."""
_SENDS_ALONE = vocabulary("send post publish forward share")
_SENDS = _SENDS_ALONE | vocabulary("push deliver dispatch escalate schedule")
_POSTS = vocabulary("comment reply post tweet announcement message notification incident pull")
_ADDS = vocabulary("create add leave submit write")
_MESSAGES = _TELLS | vocabulary(
    "text chat notification digest report summary update newsletter reminder note status response answer article post "
    "announcement slack discord teams telegram whatsapp gmail webhook channel user customer human sns"
)
_PEOPLE = vocabulary("user customer team owner oncall")
_FACTS = vocabulary("count status stats history thread detail info log classifier filter queue")
_NOT_FOR_PEOPLE = vocabulary("agent subagent queue sqs kafka draft template rule money payment")


def is_note(name: str, argument_keys: Iterable[str]) -> bool:
    """Whether the tool only hands the agent's own words back."""
    whole = "".join(split(_bare(name)))
    if _PLANNING.fullmatch(whole):
        # The agent's own plan needs no identifier; a customer's does.
        return not any(split(str(key))[-1:] == ["id"] for key in argument_keys)
    return bool(_THINKING.fullmatch(whole))


@lru_cache(maxsize=1024)
def is_runner(name: str) -> bool:
    """Whether the tool runs code or commands that the agent writes."""
    words, own = stems(name), stems(_bare(name))
    if words & READ_VERBS:
        return False
    if own & _LOOSE_RUNNERS and (own & _RUNS or own <= _LOOSE_RUNNERS | _PLACES):
        return True
    return bool(words & _RUNNERS) or ("run" in words and len(words) <= 2)


def gives_answer(name: str) -> bool:
    """Whether the agent answers its own user with this tool."""
    return name in _ANSWERS


@lru_cache(maxsize=1024)
def sends(name: str) -> bool:
    """Whether the tool sends its text to people, as `send_email` does and neither `send_keys` nor `email_search`."""
    own, words = [stem(word) for word in split(_bare(name))], stems(name)
    if not words.isdisjoint(_NOT_FOR_PEOPLE):
        return False
    if own[:1] in (["text"], [stem("page")]) and not _PEOPLE.isdisjoint(own[1:2]):
        return True
    for at, word in enumerate(own):
        if word in _SENDS:
            return (len(own) == 1 and word in _SENDS_ALONE) or not _MESSAGES.isdisjoint(words - {word})
        if word in _ADDS:
            return not _POSTS.isdisjoint(own[at:][-1:] + own[at + 1 : at + 2])
        if word in READ_VERBS or word in _DECIDING_VERBS - _TELLS:
            return False
    # `slack_message` and `email_customer` send, where `classify_email` and `message_count` do not.
    leads = next((own[:at] for at, word in enumerate(own) if word in _TELLS), None)
    is_told = leads is not None and _MESSAGES.issuperset(leads) and _FACTS.isdisjoint(own[-1:])
    return not _TELLS_ALONE.isdisjoint(own) or is_told


def may_run_commands(name: str) -> bool:
    return not stems(name).isdisjoint(_RUNS | _HOSTS)


def is_shell(name: str) -> bool:
    return is_runner(name) and not _SHELLS.isdisjoint(stems(name))


def waits(verbs: Sequence[str]) -> bool:
    """Whether waiting is what the call does, as in `wait_for_job` and not in `get_wait_time`."""
    for at, verb in enumerate(verbs):
        if verb in _DECIDING_VERBS:
            return verb in _WAITS and _WAIT_NOUNS.isdisjoint(verbs[at + 1 : at + 2])
    return False


def checks(name: str) -> frozenset[str]:
    """The kinds of check that the tool runs, as keys of `CHECKS`."""
    own = split(_bare(name))
    if own and stem(own[0]) in _STARTS_NO_CHECK:
        return frozenset()
    # A server may be named for a test runner and still offer other tools.
    words = set(split(name) if len(own) == 1 or own[:1] == ["run"] else own)
    if len(own) > 1 and _ABOUT_CODE.isdisjoint(stems(name)):
        words -= _LOOSE_CHECKS
    return frozenset(kind for kind, check in CHECKS.items() if words & check.run)


def _bare(name: str) -> str:
    """Without the server or namespace that a host puts before it."""
    prefix = _NAMESPACE.match(name)
    return name[prefix.end() :] if prefix else name
