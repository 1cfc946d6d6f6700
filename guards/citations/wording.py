"""What the model is told about citing, and the mark that the user sees."""

from __future__ import annotations

from collections.abc import Sequence

from harness.guards.gate.verdict import Claim, Verdict
from harness.guards.turn.answers import FENCE, is_json
from harness.guards.vocabulary.patterns import regex

MARKED = "marked_unverified"
"""The rule of a claim that is delivered with a mark."""

_MARK = " (unverified)"
_REST_OF_WORD = regex(r"(?:[\w/%]|[.,:-](?=\w))*")
_CLOSING = regex(r"[*_\"”]*")
_EXAMPLES = """\
```receipts
{"claim": "$163", "quotes": ["\\"price\\": 86", "\\"price\\": 77"], "formula": "86 + 77"}
{"claim": "I bought the kettle", "call": "checkout", "quotes": ["Order 5531 placed"]}
{"claim": "12 new tests", "count": "def test_", "quotes": ["def test_empty_cart"]}
{"claim": "$400-$800", "unverified": true}
```
"claim": words of your answer. "quotes": exact text of a result or a prompt. "call": text of a successful call's name \
or arguments. "formula": + - * / over quoted numbers, or dates and times (2024-05-20 - 2024-05-15). "count": text that \
occurs once per item in the quoted result or edit. "unverified": general knowledge, in a paragraph without values \
from results; the user is told so.
The quotes must plainly show the value, or each number of the formula, or the deed. If they cannot, or you meant no \
claim, reword it in the terms of the result. Where a value was taken for another item's, name its own item beside it. \
A new value needs its line too."""


def offer(findings: Sequence[Claim], *, in_call: bool = False) -> str:
    """The end of a rejection. It is empty if no finding can be cited."""
    if all(claim.proof for claim in findings):
        return ""
    which = "a claim that is not marked [proof]" if any(claim.proof for claim in findings) else "a claim"
    how = (
        "put a block like this in your reply's text, beside the call and not in it"
        if in_call
        else "end your reply with a block like this, or send the block alone to keep the answer as it is"
    )
    return f"\nOr, if {which} is right, cite it: {how}. Code checks each line, and the user never sees it.\n{_EXAMPLES}"


def delivered(answer: str, verdict: Verdict | None) -> str:
    """The answer with its marks. JSON stays as it is."""
    marked = [claim for claim in verdict.claims if claim.rule == MARKED] if verdict else []
    if not marked or is_json(answer):
        return answer
    for place in sorted({_mark_place(answer, claim, marked) for claim in marked}, reverse=True):
        if not answer.startswith(_MARK, place):
            answer = answer[:place] + _MARK + answer[place:]
    return answer


def _mark_place(answer: str, claim: Claim, marked: Sequence[Claim]) -> int:
    """After the claim, but outside any code, link or range that it is part of."""
    end = claim.end
    for fence in FENCE.finditer(answer):
        if fence.start() <= claim.start < fence.end():
            return fence.end()
    for other in marked:
        if answer[end : other.start] in ("-", "–", " - ", " – ", " to "):
            end = other.end
    if answer.count("`", answer.rfind("\n", 0, claim.start) + 1, end) % 2:
        end = answer.find("`", end) + 1 or end
    elif answer.endswith("](", 0, claim.start):
        end = answer.find(")", end) + 1 or end
    for pattern in (_REST_OF_WORD, _CLOSING):
        end = found.end() if (found := pattern.match(answer, end)) else end
    return end
