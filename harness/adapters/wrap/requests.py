"""One call of the wrapped function: which API it is for, and where its history stands among the arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

from harness.adapters.wrap.dialects import ANTHROPIC, CHAT, RESPONSES, Dialect, Prompter
from harness.adapters.wrap.objects import Data
from harness.transcripts.messages import fields_of

_CLIENTS = ("openai", "anthropic", "litellm")
_UNCHECKABLE = {
    "background": "the answer would be fetched without a check",
    "conversation": "the provider would keep rejected drafts in it; use previous_response_id",
}


class Request:
    def __init__(self, create: Callable[..., Any], args: Sequence[Any], keywords: Data) -> None:
        self._create, self._args, self._keywords = create, list(args), keywords
        bound = create if isinstance(create, partial) else partial(create)
        self._function = bound.func
        self._module = getattr(bound.func, "__module__", None) or ""
        self.options = {**bound.keywords, **keywords}
        _refuse_uncheckable(self.options)
        self._slot = self._find_history()
        self.items = _listed(self._args[self._slot] if isinstance(self._slot, int) else self.options.get(self._slot))
        self.model = self.options.get("model") or next((a for a in (*bound.args, *args) if isinstance(a, str)), None)
        if self.options.get("tools"):
            # The clients take any iterable, and we read it before they do.
            self._keywords = {**keywords, "tools": list(self.options["tools"])}
            self.options["tools"] = self._keywords["tools"]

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

    def send(self, items: Sequence[Any], prompter: Prompter) -> Any:
        # LiteLLM edits messages in place for some providers.
        options, history = dict(self.options), deepcopy(list(items))
        self._dialect().add_contract(options, history, prompter)
        keywords = self._keywords | {name: item for name, item in options.items() if item is not self.options.get(name)}
        args = list(self._args)
        if isinstance(self._slot, int):
            args[self._slot] = history
        elif history or self._slot in options:
            keywords[self._slot] = history
        return self._create(*args, **keywords)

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


def _refuse_uncheckable(options: Data) -> None:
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
