"""Runs inside the tests' proxy, in place of LiteLLM's database of keys. `sk-ALIAS` or `sk-ALIAS@TEAM` is a key.

A key from `Proxy.key_for` also puts a guardrail of its own in the configured one's place, until the next key comes.
"""

import json
import os
from pathlib import Path

import litellm
from litellm.proxy._types import UserAPIKeyAuth

from harness.adapters.litellm import ReceiptGuardrail

_guardrails = {}


async def check(request, api_key):
    alias, _, team = api_key.removeprefix("sk-").partition("@")
    for position, callback in enumerate(litellm.callbacks):
        if isinstance(callback, ReceiptGuardrail):
            _guardrails.setdefault(None, callback)
            if api_key not in _guardrails and (settings := Path.home() / api_key).exists():
                own = json.loads(settings.read_text(encoding="utf-8"))
                # The configured guardrail has read the variable already.
                os.environ.pop("HARNESS_LEDGER", None)
                _guardrails[api_key] = ReceiptGuardrail(guardrail_name="receipts", default_on=True, **own)
            litellm.callbacks[position] = _guardrails.get(api_key, _guardrails[None])
    return UserAPIKeyAuth(api_key=api_key, key_alias=alias, team_id=team or None, team_alias=team or None)
