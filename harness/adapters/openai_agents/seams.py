"""Where `GuardedRunner` joins a run of the OpenAI Agents SDK, with the user's own hooks and configuration kept."""

from __future__ import annotations

import copy
import inspect
from collections.abc import AsyncIterator
from contextvars import ContextVar
from typing import Any, Protocol

from agents import (
    Agent,
    Handoff,
    Model,
    ModelProvider,
    ModelResponse,
    ModelTracing,
    RunConfig,
    RunHooks,
    Tool,
    UserError,
    handoff,
)
from agents.run_config import CallModelData, ModelInputData, ToolErrorFormatterArgs

from harness.core.driver import watching
from harness.guards.receipts.receipt import Receipt

Request = dict[str, Any]
"""The arguments of `get_response`."""

inner_exchanges: ContextVar[list[tuple[Request, ModelResponse]]] = ContextVar("inner_exchanges")
"""Set around an agent that is used as a tool, to collect its requests and replies."""


class Guarding(Protocol):
    watches: bool

    async def respond(self, model: Model, name: str | None, request: Request) -> ModelResponse: ...

    async def watch(self, model: Model, name: str | None, request: Request, response: ModelResponse) -> None: ...


class Seams(RunHooks[Any]):
    """The hooks of one run, and its `config`. An agent used as a tool inherits the latter but not the former."""

    def __init__(self, config: RunConfig, hooks: RunHooks[Any] | None, guarding: Guarding) -> None:
        self.results: dict[str, object] = {}
        """By call id, what each function tool that ran returned."""
        self.errors: set[str] = set()
        """The calls that raised, were not approved, or named no tool."""
        self._users_config, self._users_hooks, self._guarding = config, hooks or RunHooks(), guarding
        self.handed: dict[str, list[Receipt]] = {}
        """By call id, the receipts of the sub-agent that it ran."""
        self.unclaimed: list[Receipt] = []
        """Shadow replaces no tool, so what is handed over goes to the next call that ends."""
        self._announced: object = None
        self._prompt: str | None = None
        self._answered = False
        self.config = copy.copy(config)
        self.config.tool_error_formatter = self._note_error
        if not guarding.watches:
            self.config.model_provider = _Provider(config.model_provider, self)
            self.config.call_model_input_filter = self._choose_model

    async def get_response(self, model: Model, name: str | None, request: Request) -> ModelResponse:
        if request["input"] is not self._announced:
            inner_exchanges.get([]).append((request, response := await model.get_response(**request)))
            return response
        response = await self._guarding.respond(model, name, request)
        self._answered = True
        return response

    def restore_model(self) -> None:
        self.config.model = self._users_config.model

    async def _choose_model(self, data: CallModelData[Any]) -> ModelInputData:
        users_filter = self._users_config.call_model_input_filter
        filtered: ModelInputData = await _awaited(users_filter(data)) if users_filter else data.model_data
        # The SDK looks the model up next. A name stays a name, because default settings depend on it.
        chosen = self._users_config.model or data.agent.model
        self.config.model = _Model(chosen, None, self) if isinstance(chosen, Model) else self._users_config.model
        return filtered

    async def _note_error(self, args: ToolErrorFormatterArgs[Any]) -> str | None:
        self.errors.add(args.call_id)
        users_formatter = self._users_config.tool_error_formatter
        message: str | None = await _awaited(users_formatter(args)) if users_formatter else None
        return message

    async def on_llm_start(self, context: Any, agent: Agent[Any], system_prompt: str | None, input_items: Any) -> None:
        self._announced, self._prompt, self._answered = input_items, system_prompt, False
        await self._users_hooks.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Any, agent: Agent[Any], response: ModelResponse) -> None:
        if self._guarding.watches:
            with watching():
                await self._watch(agent, response)
        elif not self._answered:
            raise UserError("A reply went past GuardedRunner unchecked: it does not fit this release of openai-agents.")
        await self._users_hooks.on_llm_end(context, agent, response)

    async def _watch(self, agent: Agent[Any], response: ModelResponse) -> None:
        chosen = self.config.model or agent.model
        model = chosen if isinstance(chosen, Model) else self.config.model_provider.get_model(chosen)
        handoffs = [it if isinstance(it, Handoff) else handoff(it) for it in agent.handoffs]
        request = {"system_instructions": self._prompt, "input": self._announced, "handoffs": handoffs}
        request |= {"tools": [*agent.tools, *agent.mcp_servers], "tracing": ModelTracing.DISABLED}
        await self._guarding.watch(model, _name_of(model, chosen), request, response)

    async def on_tool_end(self, context: Any, agent: Agent[Any], tool: Tool, result: object) -> None:
        if call_id := getattr(context, "tool_call_id", None):
            self.results[call_id] = result
            if self.unclaimed:
                self.handed[call_id], self.unclaimed[:] = list(self.unclaimed), []
        await self._users_hooks.on_tool_end(context, agent, tool, result)

    async def on_tool_start(self, context: Any, agent: Agent[Any], tool: Tool) -> None:
        await self._users_hooks.on_tool_start(context, agent, tool)

    async def on_agent_start(self, context: Any, agent: Agent[Any]) -> None:
        await self._users_hooks.on_agent_start(context, agent)

    async def on_agent_end(self, context: Any, agent: Agent[Any], output: Any) -> None:
        await self._users_hooks.on_agent_end(context, agent, output)

    async def on_handoff(self, context: Any, from_agent: Agent[Any], to_agent: Agent[Any]) -> None:
        await self._users_hooks.on_handoff(context, from_agent, to_agent)


class _Provider(ModelProvider):
    def __init__(self, provider: ModelProvider, seams: Seams) -> None:
        self._provider, self._seams = provider, seams

    def get_model(self, model_name: str | None) -> Model:
        return _Model(self._provider.get_model(model_name), model_name, self._seams)

    async def aclose(self) -> None:
        await self._provider.aclose()


class _Model(Model):
    """The model in every respect, except that its replies pass through the seams."""

    def __init__(self, model: Model, name: str | None, seams: Seams) -> None:
        self._model, self._seams = model, seams
        self._name = _name_of(model, name)

    def __getattribute__(self, name: str) -> Any:
        own = name in ("_model", "_name", "_seams", "get_response", "stream_response", "__class__")
        return super().__getattribute__(name) if own else getattr(self._model, name)

    async def get_response(self, *args: Any, **kwargs: Any) -> ModelResponse:
        self._seams.restore_model()
        request = inspect.signature(Model.get_response).bind(self, *args, **kwargs).arguments
        del request["self"]
        return await self._seams.get_response(self._model, self._name, request)

    def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        """Only an agent used as a tool streams."""
        self._seams.restore_model()
        return self._model.stream_response(*args, **kwargs)


def _name_of(model: Model, given: object) -> str | None:
    return next((name for name in (given, getattr(model, "model", None)) if isinstance(name, str)), None)


async def _awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value
