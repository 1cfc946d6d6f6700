"""The proxy's routes. Our own requests take the caller's: with its keys and fallbacks, and on the caller's bill."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from litellm.proxy import proxy_server
from litellm.proxy.route_llm_request import route_request

from harness.adapters.litellm.requests import DIALECTS
from harness.adapters.wrap.objects import Data, plain
from harness.adapters.wrap.step import read
from harness.core.driver import completion
from harness.policies import Policy

_OF_ONE_CALL = ("litellm_call_id", "litellm_logging_obj", "deployment", "_litellm_client_requested_model")
_METADATA = ("metadata", "litellm_metadata")
_REVIEW_TOKENS = 8192
_OTHER_ROUTES = ("text_completion", "generate_content", "responses_websocket", "create_interaction")
_STORED_DRAFTS = ("aget_responses", "alist_input_items")
_PROMPT_FIELDS = {"messages", "contents", "instructions"}


def goes_around(call_type: str, data: Data) -> bool:
    """Whether the request would get a model's words by a route on which no reply can be held."""
    if call_type in ("pass_through_endpoint", "allm_passthrough_route"):
        body = data if call_type == "pass_through_endpoint" else data.get("data") or data.get("json") or {}
        return not _PROMPT_FIELDS.isdisjoint(body) or {"model", "input"} <= body.keys()
    if call_type == "acreate_batch":
        return not str(data.get("endpoint")).endswith("embeddings")
    return call_type in _STORED_DRAFTS or any(name in call_type for name in _OTHER_ROUTES)


async def send(data: Data, call_type: Any) -> Any:
    fresh = {
        name: dict(it) if name in _METADATA and it else it for name, it in data.items() if name not in _OF_ONE_CALL
    }
    return await (await route_request(fresh, proxy_server.llm_router, proxy_server.user_model, call_type))


def deployed_name(model: str, team: str | None) -> str:
    deployments = proxy_server.llm_router and proxy_server.llm_router.get_model_list(model, team)
    return deployments[0]["litellm_params"]["model"] if deployments else model


def reviewer_of(policy: Policy, data: Data, call_type: str) -> Callable[..., Awaitable[Data]] | None:
    """None unless the policy's reviewer is one of the proxy's own models."""
    rules, router = policy.verify.reviewer, proxy_server.llm_router
    if (
        not rules.model
        or rules.api_base
        or not (rules.model == "same" or (router and rules.model in router.model_names))
    ):
        return None
    model = data["model"] if rules.model == "same" else rules.model
    if rules.model == "same":
        billing = {name: data[name] for name in _METADATA if name in data}
    else:
        call_type, billing = "acompletion", {"metadata": data.get("litellm_metadata") or data.get("metadata")}

    async def review(messages: list[Data], tools: object) -> Data:
        (prompt, *history), dialect = messages, DIALECTS[call_type]
        request: Data = {"model": model, "input" if call_type == "aresponses" else "messages": history, **billing}
        if call_type == "anthropic_messages":
            request["max_tokens"] = _REVIEW_TOKENS
        dialect.add_contract(request, history, lambda _: str(prompt["content"]))
        return completion(read(dialect, plain(await send(request, call_type))))

    return review
