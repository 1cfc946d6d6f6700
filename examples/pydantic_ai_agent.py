"""Guard a Pydantic AI agent. The model is scripted, and first invents the stock: put your own in its place."""

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from harness import load_policy
from harness.adapters.pydantic_ai import ReceiptCapability


def look_up_stock(part: str) -> dict[str, object]:
    """How many of a part are in the warehouse."""
    return {"part": part, "in_stock": 4821}


call = ToolCallPart("look_up_stock", {"part": "bolt"})
replies = iter([TextPart("There are 5200 bolts in stock."), call, TextPart("There are 4821 bolts in stock.")])
model = FunctionModel(lambda messages, info: ModelResponse([next(replies)]))

guard = ReceiptCapability(load_policy())
agent = Agent(model, tools=[look_up_stock], capabilities=[guard])
result = agent.run_sync("How many bolts are in stock?")

print(f"{guard.ending(result).outcome}: {result.output}")
# Prints: done: There are 4821 bolts in stock.
