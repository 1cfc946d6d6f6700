"""The words for how a thing stands, and which of them rule each other out."""

from __future__ import annotations

from typing import NamedTuple

from harness.guards.vocabulary.words import vocabulary


class _Group(NamedTuple):
    words: str
    shown_by: str
    """Other groups that bear it out: what is delivered has been shipped."""
    ruled_out_by: str


_UNDONE = "failed ill waiting working cancelled"
_GROUPS = {
    "well": _Group(
        "healthy up active live online ready operational ok valid intact available reachable connected synced bound "
        "clear fine working",
        "running success",
        "ill failed off cancelled waiting unpaid",
    ),
    "running": _Group("running", "well working", "ill failed off cancelled waiting ended"),
    "success": _Group("succeeded successful success passed passing pass green", "well", f"{_UNDONE} running skipped"),
    "ended": _Group(
        "complete completed finished done resolved solved",
        "success closed delivered merged",
        f"{_UNDONE} running open underway",
    ),
    "failed": _Group(
        "fail failed failing failure error errored red timeout",
        "ill refused",
        "success well ended running skipped delivered paid",
    ),
    "ill": _Group(
        "degraded unhealthy down dead offline unreachable expired invalid corrupt corrupted crashed crashloopbackoff "
        "imagepullbackoff errimagepull oomkilled evicted notready unavailable critical outofsync killed alarm",
        "failed off",
        "well running success",
    ),
    "on": _Group("on enabled", "well running", "off"),
    "off": _Group(
        "off disabled inactive stopped exited suspended paused deactivated deallocated terminated",
        "ill",
        "on well running",
    ),
    "waiting": _Group(
        "pending queued waiting awaiting hold needs blocked backlog waitlisted draft scheduled "
        "containercreating terminating",
        "working open unpaid",
        "success ended failed running shipped delivered cancelled approved refused paid merged closed",
    ),
    "working": _Group(
        "processing progress partial building", "running waiting", "success ended failed delivered cancelled"
    ),
    "skipped": _Group("skipped", "cancelled", "success failed"),
    "open": _Group("open reopened unresolved", "", "closed merged ended"),
    "closed": _Group("closed shut", "merged ended cancelled", "open working waiting underway"),
    "merged": _Group("merged", "", "open waiting review"),
    "shipped": _Group(
        "shipped dispatched fulfilled transit delivery", "delivered", "waiting underway working cancelled failed"
    ),
    "delivered": _Group("delivered arrived", "", f"{_UNDONE} shipped refused underway"),
    "paid": _Group("paid settled", "success", "unpaid open waiting failed refused cancelled"),
    "unpaid": _Group("unpaid overdue due", "waiting", "paid"),
    "approved": _Group("approved accepted confirmed", "success", "refused waiting review underway cancelled failed"),
    "refused": _Group("rejected declined denied bounced", "failed", "approved success waiting paid delivered"),
    "cancelled": _Group(
        "cancelled canceled", "", "well running success approved waiting working shipped delivered ended open"
    ),
    "signed": _Group("signed", "ended", "waiting sent delivered refused cancelled"),
    "review": _Group("review", "", ""),
    "underway": _Group("underway", "", ""),
    "sent": _Group("sent", "", ""),
    "published": _Group("published issued", "well", "waiting review refused"),
    "punctual": _Group("time", "", "delayed cancelled"),
    "delayed": _Group("delayed", "", "punctual"),
    "private": _Group("private", "", "public"),
    "public": _Group("public", "", "private"),
    "locked": _Group("locked", "", "unlocked"),
    "unlocked": _Group("unlocked", "", "locked"),
}
_FLAGS = frozenset(
    "eligible refundable insured verified converged stock compliant encrypted archived covered supported".split()
)
"""States that a result gives as true or false."""
_GROUPS |= {word: _Group(word, "", "") for word in _FLAGS}
GROUP_OF = {word: name for name, group in _GROUPS.items() for word in group.words.split()}


def words_of(groups: str) -> frozenset[str]:
    return frozenset(word for name in groups.split() for word in _GROUPS[name].words.split())


SHOWN_BY = {name: words_of(f"{name} {group.shown_by}") for name, group in _GROUPS.items()}
RULED_OUT_BY = {name: words_of(group.ruled_out_by) for name, group in _GROUPS.items()}
GOOD = words_of("well running success ended on shipped delivered paid approved merged signed published") | _FLAGS
BAD = words_of("failed ill off refused cancelled")
OVER = words_of("ended success")
ALL = frozenset(GROUP_OF)

# Many of these words have other meanings, so each place admits only those that are plain there.
_ONLY_AS_STATUS = frozenset(
    "awaiting hold review underway needs blocked backlog waitlisted building delivery alarm due sent time".split()
)
ALSO_THINGS = _ONLY_AS_STATUS | words_of("signed published private public")
"""They may be the subject of another state: "signing failed"."""
IN_ANSWERS = ALL - _ONLY_AS_STATUS - set("transit partial scheduled pass error timeout bound killed red".split()) | {
    "time"
}
IN_LINES = (
    ALL
    - _FLAGS
    - ALSO_THINGS
    - set("up on off open progress error timeout available down red valid draft fine working".split())
)
IN_ANY_FIELD = ALL - _FLAGS - _ONLY_AS_STATUS - set("green red open draft up down fine working".split())
CASUAL = frozenset({"fine", "working"})
"""Said of so much that only a status field can rule them out."""
NEEDS_A_LOOK = frozenset("healthy live online reachable operational intact connected".split())
"""Nobody knows these without having just looked."""

STAMPED = frozenset("merged paid delivered shipped signed published approved".split())
"""A record that has a field for the time of these leaves it empty until they happen."""
ALIVE = frozenset("running up live online".split())

STATUS_KEYS = vocabulary("status state health result conclusion phase outcome active condition availability decision")
