"""The tools of one run: their schemas for the model, and their results as text."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import pydantic
import pydantic_core
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from harness.guards.receipts.decoding import as_text
from harness.guards.receipts.receipt import ToolCall
from harness.models.reply import ToolSchema
from harness.support.execution import Executor, Operation
from harness.transcripts.messages import text_of

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

ToolLike: TypeAlias = "Callable[..., object] | BaseTool | SchemaTool"

PORTABLE_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True)
class ToolResult:
    text: str
    failed: bool | None = None
    """None leaves it to the harness, which reads the text."""

    @classmethod
    def error(cls, cause: str) -> ToolResult:
        return cls(f"Error: {cause}", failed=True)


@dataclass(frozen=True)
class SchemaTool:
    """A tool that brings its own JSON Schema, as an MCP server's does."""

    name: str
    description: str
    parameters: dict[str, Any]
    function: Callable[[Mapping[str, Any]], ToolResult]

    async def call(self, executor: Executor, call: ToolCall) -> ToolResult:
        result = await executor.call(Operation(self.function), call.args)
        return ToolResult(_sendable(result.text), result.failed)


class _FunctionTool:
    def __init__(self, function: Callable[..., object]) -> None:
        self.name: str = getattr(function, "__name__", repr(function))
        if not PORTABLE_NAME.fullmatch(self.name):
            raise ValueError(f"A tool needs a name of letters, digits, _ and -, not {self.name}. Define it with def.")
        self.description = inspect.getdoc(function) or ""
        try:
            self.parameters = pydantic.TypeAdapter(cast(Any, function)).json_schema()
            # Turns JSON values into the annotated types: a Path, an enum, a dataclass.
            self._function = Operation(pydantic.validate_call(function))
        except (pydantic.PydanticUserError, NameError) as error:
            raise TypeError(f"The parameters of tool {self.name} cannot be given as JSON: {error}") from error
        if self.parameters.get("type") != "object":
            raise TypeError(f"Tool {self.name} must take its arguments by name.")

    async def call(self, executor: Executor, call: ToolCall) -> ToolResult:
        return ToolResult(_sendable(await executor.call(self._function, **call.args)))


class _LangChainTool:
    def __init__(self, tool: Any) -> None:
        from langchain_core.utils.function_calling import convert_to_openai_tool

        function = convert_to_openai_tool(tool)["function"]
        self.name: str = function["name"]
        self.description: str = function.get("description", "")
        self.parameters: dict[str, Any] = function.get("parameters", {"type": "object", "properties": {}})
        async_only = getattr(tool, "coroutine", None) and not getattr(tool, "func", None)
        self._invoke = Operation(tool.ainvoke if async_only else tool.invoke, tool.ainvoke)

    async def call(self, executor: Executor, call: ToolCall) -> ToolResult:
        # Given a whole call, a tool answers with a message, whose status tells of an error that the tool handled.
        request = {"type": "tool_call", "id": call.id, "name": call.name, "args": dict(call.args)}
        message = await executor.call(self._invoke, request)
        blocks = [message.content] if isinstance(message.content, str) else message.content
        text = "\n".join(map(_block_text, blocks))
        return ToolResult(_sendable(text), failed=True if message.status == "error" else None)


class Toolbox:
    def __init__(self, tools: Iterable[ToolLike]) -> None:
        self._tools: dict[str, SchemaTool | _FunctionTool | _LangChainTool] = {}
        for tool in map(_as_tool, tools):
            if tool.name in self._tools:
                raise ValueError(f"Two tools are named {tool.name}.")
            self._tools[tool.name] = tool
        self.names = list(self._tools)
        self.schemas: list[ToolSchema] = [
            {
                "type": "function",
                "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
            }
            for tool in self._tools.values()
        ]

    async def call(self, executor: Executor, call: ToolCall) -> ToolResult:
        """Whatever goes wrong becomes a failed result, which the model can act on."""
        tool = self._tools.get(call.name)
        if tool is None:
            return ToolResult.error(f"there is no tool named {call.name!r}. Tools: {', '.join(self.names) or 'none'}.")
        try:
            # Without a registry of its own, the validator would fetch any URL that a schema refers to.
            validator = validator_for(tool.parameters, Draft202012Validator)(tool.parameters, registry=Registry())
            if problem := best_match(validator.iter_errors(dict(call.args))):
                return ToolResult.error(f"bad arguments for {call.name} at {problem.json_path}: {problem.message:.300}")
            return await tool.call(executor, call)
        except Exception as error:
            return ToolResult.error(_sendable(f"{type(error).__name__}: {error}"))


def _as_tool(tool: ToolLike) -> SchemaTool | _FunctionTool | _LangChainTool:
    if isinstance(tool, SchemaTool):
        return tool
    if hasattr(tool, "tool_call_schema"):
        return _LangChainTool(tool)
    if callable(tool):
        return _FunctionTool(tool)
    raise TypeError(f"A tool must be a function or a LangChain tool, not {tool!r}. Built-in ones are in harness.tools.")


def _block_text(block: str | Mapping[str, Any]) -> str:
    if isinstance(block, str) or block.get("type") == "text":
        return text_of([block])
    return as_text(block["json"]) if "json" in block else f"[{block.get('type')} not shown]"


def _sendable(value: object) -> str:
    # The tool has done its work, so a result that JSON cannot hold must not read as a failure.
    with suppress(TypeError, ValueError):
        value = pydantic_core.to_jsonable_python(value, fallback=str)
    # An undecodable file name holds lone surrogates, which no request can carry.
    return as_text(value).encode(errors="replace").decode()
