"""Any provider, through LiteLLM."""

from __future__ import annotations

import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from harness.models.reply import Message, Reply, ToolSchema, read_reply, with_cached_prefix
from harness.support.execution import Executor, Operation
from harness.transcripts.finish import LostReason

# Without these, LiteLLM loads the nearest .env file and downloads price lists, header lists and tokenizers.
QUIET_ENVIRONMENT = {
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
}
_OPENAI_ROUTES = ("openai", "custom_openai", "text-completion-openai")


class LiteLLMModel:
    """A LiteLLM model name with options for `litellm.completion`, such as `api_base` or `temperature`."""

    def __init__(self, name: str, **options: Any) -> None:
        if not name.strip():
            raise ValueError("The model name is empty. Give a LiteLLM name, such as openai/gpt-5.")
        if options.get("stream"):
            raise ValueError("stream=True is not supported: an answer is checked whole before anyone sees it.")
        self.name: str | None = name
        # LiteLLM's own retries differ by provider and would multiply ours.
        self._options = {**options, "model": name, "num_retries": 0, "max_retries": 0}

    async def ask(self, executor: Executor, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        litellm = await executor.call(Operation(import_litellm))
        request = dict(self._options)
        if request["model"].startswith("anthropic/") or "claude" in request["model"].lower():
            messages = with_cached_prefix(messages)
        if is_keyless := _is_keyless_server(litellm, request):
            request["api_key"] = "none"
        # LiteLLM edits messages and schemas in place for some providers.
        request["messages"] = deepcopy(list(messages))
        if tools:
            request["tools"] = deepcopy(list(tools))
        lost = request["logger_fn"] = LostReason(request.get("logger_fn"))
        try:
            response = await executor.call(Operation(litellm.completion, litellm.acompletion), **request)
        except litellm.AuthenticationError as error:
            if is_keyless:
                error.message += " (api_base was sent no key: it gets OPENAI_API_KEY if OPENAI_BASE_URL names it too)"
            raise
        reply = read_reply(response)
        reply = replace(reply, finish_reason=lost.reason or reply.finish_reason)
        # None or 0 for a model that is not in LiteLLM's price list.
        cost = getattr(response, "_hidden_params", {}).get("response_cost")
        return replace(reply, usage={**reply.usage, "cost": cost}) if cost and reply.usage else reply


@cache
def import_litellm() -> Any:
    """The import takes seconds, so it waits for the first call."""
    for name, value in QUIET_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import litellm

    # Otherwise each error prints a banner on stdout.
    litellm.suppress_debug_info = True
    return litellm


def _is_keyless_server(litellm: Any, request: dict[str, Any]) -> bool:
    """LiteLLM gives OPENAI_API_KEY to any compatible server that has no key of its own.

    Local servers need no key, but the OpenAI client will not start without one.
    """
    if not request.get("api_base") or request.get("api_key") or litellm.api_key or litellm.openai_key:
        return False
    _, provider, own_key, _ = litellm.get_llm_provider(
        request["model"], request.get("custom_llm_provider"), request["api_base"]
    )
    if own_key or provider not in (*_OPENAI_ROUTES, *litellm.openai_compatible_providers):
        return False
    server = urlsplit(request["api_base"])
    named = [urlsplit(os.environ.get(name, ""))[:2] for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE")]
    owns_key = server[:2] in named or (server.scheme == "https" and server.netloc.endswith(".openai.com"))
    return not (owns_key and os.environ.get("OPENAI_API_KEY"))
