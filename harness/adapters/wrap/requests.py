"""One call of the wrapped function: which API it is for, and where its history stands among the arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

from harness.adapters.wrap.dialects import ANTHROPIC, CHAT, RESPONSES, Dialect, Prompter
from harness.adapters.wrap.objects import Data
from harness.transcripts.finish import LostReason
from harness.transcripts.messages import fields_of

_CLIENTS = ("openai", "anthropic", "litellm")
_UNCHECKABLE = {
    "background": "the answer would be fetched without a check",
    "conversation": "the provider would keep rejected drafts in it; use previous_response_id",
}
_FORMATS = ("response_format", "text_format", "output_format")
_OF_THE_CONVERSATION = {
    *_FORMATS,
    *"system instructions prompt previous_response_id container prediction stop stop_sequences stream stream_options "
    "text output_config modalities audio tools tool_choice parallel_tool_calls functions function_call mcp_servers "
    "web_search_options".split(),
}
_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_ASIDE_TOKENS = 4096


def is_async(create: Callable[..., Any]) -> bool:
    """The async clients' methods are plain functions around an async one."""
    function = create.func if isinstance(create, partial) else create
    return any(map(inspect.iscoroutinefunction, (function, inspect.unwrap(function), type(function).__call__)))


class Request:
    def __init__(self, create: Callable[..., Any], args: Sequence[Any], keywords: Data) -> None:
        self._args = list(args)
        bound = create if isinstance(create, partial) else partial(create)
        self._function, self._bound = bound.func, bound.args
        self._module = getattr(bound.func, "__module__", None) or ""
        self.options = {**bound.keywords, **keywords}
        refuse_uncheckable(self.options)
        self._slot = self._find_history()
        self.lost = LostReason()
        self.items = _listed(self._args[self._slot] if isinstance(self._slot, int) else self.options.get(self._slot))
        self.model = self.options.get("model") or next((a for a in (*bound.args, *args) if isinstance(a, str)), None)

    @property
    def streams(self) -> bool:
        return bool(self.options.get("stream"))

    @property
    def tools(self) -> list[Any] | None:
        """None if a function of the caller's own may add them."""
        if tools := self.options.get("tools") or self.options.get("functions"):
            return list(tools)
        elsewhere = any(self.options.get(name) for name in ("extra_body", "prompt", "mcp_servers"))
        return [] if self._module.partition(".")[0] in _CLIENTS and not elsewhere else None

    @property
    def parse(self) -> Callable[[str], object] | None:
        """What the client's `parse` makes of the answer's text."""
        form = next(filter(None, map(self.options.get, _FORMATS)), None)
        if form is None or isinstance(form, Mapping) or getattr(self._function, "__name__", "") != "parse":
            return None
        from pydantic import TypeAdapter

        return lambda text: TypeAdapter(form).validate_json(text)

    def send(self, items: Sequence[Any], prompter: Prompter) -> Any:
        options, history = dict(self.options), list(items)
        if is_litellm := self._module.startswith("litellm"):
            self.lost = options["logger_fn"] = LostReason(options.get("logger_fn"))
        # LiteLLM edits messages in place for some providers, and callers' functions put a cache mark on the last.
        edited = slice(0 if is_litellm else -1, None)
        history[edited] = deepcopy(history[edited])
        self._dialect().add_contract(options, history, prompter)
        return self._call(options, history)

    def send_aside(self, system: str, text: str) -> Any:
        """A request of our own to the same model, with nothing of the caller's conversation."""
        options = {name: item for name, item in self.options.items() if name not in _OF_THE_CONVERSATION}
        options |= {name: max(options[name], _ASIDE_TOKENS) for name in _TOKEN_LIMITS if options.get(name)}
        history = [{"role": "user", "content": text}]
        self._dialect().add_contract(options, history, lambda _: system)
        return self._call(options, history)

    def _call(self, keywords: Data, history: list[Any]) -> Any:
        args = list(self._args)
        if isinstance(self._slot, int):
            args[self._slot] = history
        elif history or self._slot in keywords:
            keywords[self._slot] = history
        return self._function(*self._bound, *args, **keywords)

    def _find_history(self) -> int | str:
        for name in ("messages", "input"):
            if name in self.options:
                return name
        for position, argument in enumerate(self._args):
            if isinstance(argument, list | tuple):
                return position
        if "responses" in self._module:
            return "input"
        raise TypeError("A wrapped function needs the conversation: pass messages=[...], or input= for Responses.")

    def _dialect(self) -> Dialect:
        """Decides where the contract goes, so it rests on nothing that changes during a conversation."""
        if self._slot == "input":
            return RESPONSES
        if self._module.partition(".")[0] in _CLIENTS:
            return ANTHROPIC if "anthropic" in self._module else CHAT
        if "system" in self.options:
            return ANTHROPIC
        if not _takes_system(self._function) or any(fields_of(it).get("role") == "system" for it in self.items[:1]):
            return CHAT
        if tools := [tool for tool in self.tools or () if isinstance(tool, Mapping)]:
            return CHAT if any("function" in tool for tool in tools) else ANTHROPIC
        return ANTHROPIC if str(self.model).startswith("claude") and "max_tokens" in self.options else CHAT


def refuse_uncheckable(options: Data) -> None:
    if (options.get("n") or 1) != 1:
        raise ValueError(f"n={options['n']} cannot be guarded: a conversation goes on from one reply. Leave n out.")
    for name, reason in _UNCHECKABLE.items():
        if options.get(name):
            raise ValueError(f"{name}= cannot be guarded: {reason}.")


def _listed(history: object) -> list[Any]:
    if isinstance(history, str):
        return [{"role": "user", "content": history}]
    if isinstance(history, Mapping) or not isinstance(history, Iterable | None):
        raise TypeError(f"The conversation must be a list of messages, not {type(history).__name__}.")
    return list(history or ())


def _takes_system(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(parameter.name == "system" or parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
