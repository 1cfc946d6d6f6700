"""What a turn may spend: model replies, tokens and money."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass

from harness.core.turn import Turn
from harness.decisions import Outcome
from harness.policies.model import AgentRules, Policy

# Anthropic counts cached input apart from `input_tokens`; `prompt_tokens` holds all of it.
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_CACHED = {
    "prompt_tokens_details": "cached_tokens",
    "input_tokens_details": "cached_tokens",
    "input_token_details": "cache_read",
}
CACHED_SHARE = 0.1
"""Of the input price, which is what Anthropic and OpenAI's current models charge for a cache hit."""


@dataclass(frozen=True)
class Limit:
    reason: str
    code: str
    outcome: Outcome = Outcome.HALTED


def charge(turn: Turn, usage: Mapping[str, object], rules: AgentRules) -> None:
    """Count one reply against the limits that are set."""
    read = _amount(usage, "prompt_tokens") or sum(_amount(usage, name) for name in _INPUT)
    written = _amount(usage, "completion_tokens") or _amount(usage, "output_tokens")
    # Some providers count reasoning only in the total. LiteLLM reports zeros where the server reported nothing.
    tokens = max(_amount(usage, "total_tokens"), read + written)
    turn.unmetered = ""
    if rules.max_tokens is not None:
        turn.tokens += int(tokens)
        if not tokens:
            turn.unmetered = "max_tokens cannot be kept: the reply came with no token counts"
    if rules.max_cost is None:
        return
    if tokens and rules.input_price is not None and rules.output_price is not None:
        cached = min(read, _cached(usage))
        cached_price = (
            rules.input_price * CACHED_SHARE if rules.cached_input_price is None else rules.cached_input_price
        )
        charged = (read - cached) * rules.input_price + cached * cached_price + (tokens - read) * rules.output_price
        turn.cost += charged / 1_000_000
    elif cost := _amount(usage, "cost"):
        turn.cost += cost
    elif tokens:
        turn.unmetered = (
            "max_cost cannot be kept: the model's price is not known (set agent.input_price and agent.output_price)"
        )
    else:
        turn.unmetered = "max_cost cannot be kept: the reply came with no token counts"


def reached(turn: Turn, policy: Policy) -> Limit | None:
    """The limit that forbids another reply, if there is one."""
    rules = policy.agent
    if rules.max_turns is not None and turn.replies >= rules.max_turns:
        return Limit(f"the limit on model replies (max_turns: {turn.replies}) was reached", "max_turns")
    if rules.max_tokens is not None and turn.tokens >= rules.max_tokens:
        return Limit(f"the limit on tokens (max_tokens: {rules.max_tokens}) was reached: {turn.tokens}", "max_tokens")
    if rules.max_cost is not None and turn.cost >= rules.max_cost:
        return Limit(f"the limit on cost (max_cost: {rules.max_cost:g}) was reached: ${turn.cost:.4f}", "max_cost")
    if not turn.unmetered:
        return None
    if policy.unattended:
        return Limit(turn.unmetered, "unmetered", Outcome.ERROR)
    warnings.warn(turn.unmetered, RuntimeWarning, stacklevel=2)
    return None


def _cached(usage: Mapping[str, object]) -> float:
    counts = (_amount(it, name) for group, name in _CACHED.items() if isinstance(it := usage.get(group), Mapping))
    return max(_amount(usage, "cache_read_input_tokens"), *counts, 0)


def _amount(usage: Mapping[str, object], name: str) -> float:
    value = usage.get(name)
    return value if isinstance(value, int | float) and 0 < value < math.inf else 0
