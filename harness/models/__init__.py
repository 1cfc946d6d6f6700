"""Models, whatever form they were given in, behind one interface."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from harness.models.langchain import LangChainModel
from harness.models.litellm import LiteLLMModel
from harness.models.reply import Message, Model, Reply, ToolSchema, read_reply
from harness.support.execution import Executor, Operation

if TYPE_CHECKING:
    from langchain_core.language_models import LanguageModelInput
    from langchain_core.runnables import Runnable

__all__ = ["LiteLLMModel", "ModelLike", "as_model"]

ModelFunction: TypeAlias = Callable[[list[Message], list[ToolSchema]], object]
ModelLike: TypeAlias = "str | LiteLLMModel | Runnable[LanguageModelInput, Any] | ModelFunction"


class FunctionModel:
    def __init__(self, function: ModelFunction) -> None:
        self.name: str | None = getattr(function, "name", None)
        self._function = Operation(function)

    async def ask(self, executor: Executor, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        return read_reply(await executor.call(self._function, list(messages), list(tools)))


def as_model(model: ModelLike) -> Model:
    if isinstance(model, str):
        return LiteLLMModel(model)
    if isinstance(model, LiteLLMModel):
        return model
    if hasattr(model, "ainvoke"):
        return LangChainModel(model)
    if callable(model):
        return FunctionModel(model)
    raise TypeError(
        "model must be a LiteLLM name, a LangChain chat model or a function of (messages, tools), "
        f"not {type(model).__name__}."
    )
