"""All that we write: notes for the model, which are tagged, and reports for the user.

A report is built from receipts alone. It never repeats a claim that failed, since a reader, or a program that
scans the report, could take the claim for the result. The verdict has the claims. Secrets are covered.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from harness.guards import citations
from harness.guards.gate.verdict import Claim, Kind, Status
from harness.guards.receipts.receipt import Receipt
from harness.guards.receipts.result import State
from harness.guards.text.tags import tagged
from harness.guards.turn.answers import is_json
from harness.guards.turn.completion import fits, hides_exit
from harness.guards.turn.intent import Stall
from harness.guards.turn.loops import Alarm, Rule
from harness.guards.turn.repeats import Repeat
from harness.policies.model import Requirement
from harness.redaction import Redactor, redact, secrets_in
from harness.transcripts.history import LOOP_OPENING, REVISION_OPENING

MAX_LISTED = 20
MAX_QUOTED = 240
NOT_RUN = tagged("This call was not run.")

_NUDGES = {
    Stall.EMPTY: "Your reply was empty. Make the next tool call, or give your answer.",
    Stall.CUT_OFF: (
        "Your reply was cut off, so it was not delivered and none of its calls ran. "
        "Send it again, shorter, or split the work into smaller calls."
    ),
    Stall.WRITTEN_CALL: (
        "You wrote a tool call or a tool result as text, so nothing ran. "
        "Make a real tool call and wait for its result, or say that you cannot."
    ),
    Stall.PROMISE: (
        "You announced work but called no tool, and nothing runs after your reply ends. "
        "Make the call now. If you cannot, say what blocks you."
    ),
}
_STALLS = {
    Stall.EMPTY: "the model's reply was empty",
    Stall.CUT_OFF: "the model's reply was cut off",
    Stall.WRITTEN_CALL: "the model wrote tool calls or results as text instead of making the calls",
    Stall.PROMISE: "the model announced work and did not do it",
}
_LOOPS: dict[Rule, str] = {
    "exact_failure": "the same {tool} call failed {times}",
    "same_tool_failure": "{tool} failed {times} with no success in between",
    "idempotent_no_progress": "the same {tool} call gave the same result {times}",
}
_LOOP_ADVICE: dict[Rule, str] = {
    "exact_failure": "Do not repeat it unchanged. Mend the cause, try another way, or report the error.",
    "same_tool_failure": "Read the errors and find their cause before you try again, or report the blocker.",
    "idempotent_no_progress": "Use the result you have. If you are waiting for a change, sleep between checks.",
}
_KINDS = {
    Kind.NUMBER: "A number",
    Kind.IDENTIFIER: "An identifier",
    Kind.TIME: "A date or time",
    Kind.FILE: "A statement about a file or its contents",
    Kind.ACTION: "An action or its outcome",
    Kind.NAME: "A name",
}
_GAPS = {
    Status.UNSUPPORTED: "that no tool result shows",
    Status.CONTRADICTED: "that a tool result contradicts",
    Status.STALE: "that a later result or edit superseded",
    Status.SELF_MADE: "whose only source is the model's own words",
}


def nudge(stall: Stall) -> str:
    return tagged(_NUDGES[stall])


def run_it_first(paths: Sequence[str]) -> str:
    return tagged(
        f"You edited {_names(paths)} and ran nothing afterwards. Run the tests, the build or the code itself, "
        "then give your full answer. If it cannot be run, say why."
    )


def loop_warning(alarm: Alarm) -> str:
    return tagged(f"{LOOP_OPENING} {loop_reason(alarm)}. {_LOOP_ADVICE[alarm.rule]}")


def revision(findings: Sequence[Claim], *, in_call: bool = False) -> str:
    offer = citations.offer(findings, in_call=in_call)
    lines = (f"{_finding(claim)}{' [proof]' if offer and claim.proof else ''}" for claim in findings)
    again = "make the call again" if in_call else "send the whole answer again, in the same format"
    return tagged(
        f"{REVISION_OPENING} the tool results on record do not support these claims.\n{_bullets(lines)}\n"
        "For each one: call the tool that shows it, correct it to what the result shows, or say plainly that it was "
        "not done or not checked and why. Vaguer wording will not pass. Do not repeat an action that already "
        f"succeeded. Then {again}.{offer}"
    )


def aside(findings: Sequence[Claim]) -> str:
    return tagged(
        "Your reply was not shown, and none of its calls ran: its text says that something was done, and the tool "
        f"results on record do not show it.\n{_bullets(map(_finding, findings))}\n"
        "Make the calls again without that claim. Report a deed only after its result has come back."
    )


def too_early(missing: Sequence[Requirement], receipts: Sequence[Receipt]) -> str:
    needs = "\n".join(missing_receipt(wanted, receipts) for wanted in missing)
    return tagged(f"Not run: another step must succeed first. {needs}\nDo that, then make this call again.")


def repeat_refusal(repeat: Repeat, *, is_running: bool) -> str:
    advice = "Use that result." if repeat.certain else "Only if it must happen a second time, make the call again."
    if is_running:
        return tagged(f"Not run: the same call stands earlier in this reply. {advice}")
    return tagged(f"Not run: this already succeeded in this turn. {call_and_result(repeat.earlier)}\n{advice}")


def stall_reason(stall: Stall) -> str:
    return _STALLS[stall]


def loop_reason(alarm: Alarm) -> str:
    return _LOOPS[alarm.rule].format(tool=alarm.tool, times=_counted(alarm.count, "time"))


def hard_stop(reason: str, receipts: Sequence[Receipt]) -> str:
    return f"Stopped before the work was finished: {redact(reason).rstrip('.')}.\n\n{_work_done(receipts)}"


def gap(findings: Sequence[Claim], receipts: Sequence[Receipt]) -> str:
    gaps = Counter(_gap(claim) for claim in findings)
    return (
        f"The answer was withheld: {_counted(len(findings), 'claim')} in it could not be verified.\n"
        f"{_bullets(_repeated(line, count) for line, count in gaps.items())}\n\n{_work_done(receipts)}"
    )


def unverified(findings: Sequence[Claim]) -> str:
    """The mark under an answer that is delivered in spite of its findings."""
    return f"Not verified:\n{_bullets(_finding(claim) for claim in findings)}"


def marked(answer: str, findings: Sequence[Claim]) -> str:
    """The same for whoever asked: it quotes the answer alone, since a reason may quote a result."""
    if not findings or is_json(answer):
        return answer
    claims = dict.fromkeys(f'"{clipped(claim.text)}"' for claim in findings)
    return f"{answer.rstrip()}\n\nNot verified:\n{_bullets(claims)}"


def blocker(failure: Receipt) -> str:
    is_unseen = failure.result.state is State.UNKNOWN
    return f"Blocked at {call_and_result(failure)}{' (a later step hid its exit code)' if is_unseen else ''}"


def missing_receipt(requirement: Requirement, receipts: Sequence[Receipt]) -> str:
    wanted = f"{requirement.tool or 'tool'} call"
    if requirement.matches:
        wanted += f' matching "{requirement.matches}"'
    if requirement.after_last_edit:
        wanted += " after the last edit"
    if requirement.before:
        wanted += f' before "{requirement.before}"'
    attempts = [receipt for receipt in receipts if fits(requirement, receipt)]
    last_attempt = f" Last attempt: {call_and_result(attempts[-1])}" if attempts else ""
    if attempts and hides_exit(requirement, attempts[-1]):
        last_attempt += " (a later step hid its exit code)"
    return f"Required, but not on record: a successful {wanted}.{last_attempt}"


def no_work(receipts: Sequence[Receipt]) -> str:
    return "A script that the task names was not run." if receipts else "No tool was run, so no work was done."


def never_run(paths: Sequence[str]) -> str:
    return f"Edited, but not run afterwards: {_names(paths)}."


def _finding(claim: Claim) -> str:
    reason = f": {redact(claim.reason).rstrip('.')}" if claim.reason else ""
    return f'"{clipped(claim.text)}" ({claim.status}){reason}.{_nearest(claim)}'


def _gap(claim: Claim) -> str:
    # The receipt of a self-made claim holds the very words that are being withheld.
    nearest = "" if claim.status == Status.SELF_MADE else _nearest(claim)
    return f"{_KINDS[claim.kind]} {_GAPS[claim.status]}.{nearest}"


def _nearest(claim: Claim) -> str:
    if claim.receipt is None:
        return ""
    return f" See {_call(claim.receipt)} -> {clipped(claim.excerpt) or _result(claim.receipt)}"


def _work_done(receipts: Sequence[Receipt]) -> str:
    if not receipts:
        return "No tool was run."
    runs: dict[tuple[str, bool], list[Receipt]] = {}
    for receipt in receipts:
        runs.setdefault((receipt.summary, receipt.result.failed), []).append(receipt)
    # Changes outlast the run, so they are the last to be left out.
    by_weight = sorted(runs.values(), key=lambda run: (run[-1] is receipts[-1], _is_change(run[-1]), run[-1].index))
    shown = sorted(by_weight[-MAX_LISTED:], key=lambda run: run[-1].index)
    lines = [f"- {_repeated(call_and_result(run[-1]), len(run))}" for run in shown]
    if left_out := len(receipts) - sum(map(len, shown)):
        lines.append(f"- and {_counted(left_out, 'other call')}")
    return "\n".join(["What ran:", *lines])


def _is_change(receipt: Receipt) -> bool:
    return receipt.changes and not receipt.result.failed


def call_and_result(receipt: Receipt) -> str:
    return f"{_call(receipt)} -> {_result(receipt)}"


def _call(receipt: Receipt) -> str:
    return Redactor(secrets_in(receipt.args_text[:2000])).with_pieces(receipt.summary)


def _result(receipt: Receipt) -> str:
    if not receipt.result.failed:
        return clipped(receipt.text) or "no output"
    exit_code = f" (exit {receipt.result.exit_code})" if receipt.result.exit_code else ""
    return f"failed{exit_code}: {clipped(receipt.result.error or receipt.text) or 'no output'}"


def clipped(text: str) -> str:
    """One line that keeps both ends, since a command's summary comes last."""
    text = redact(text.strip())
    if len(text) > MAX_QUOTED:
        text = f"{text[: MAX_QUOTED // 2]} [...] {text[-MAX_QUOTED // 2 :]}"
    return " ".join(text.split())


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in _capped(list(items)))


def _names(paths: Sequence[str]) -> str:
    return ", ".join(_capped(paths))


def _capped(items: Sequence[str]) -> Sequence[str]:
    return items if len(items) <= MAX_LISTED else [*items[:MAX_LISTED], f"and {len(items) - MAX_LISTED} more"]


def _repeated(line: str, count: int) -> str:
    return line if count == 1 else f"{line} ({count} times)"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
