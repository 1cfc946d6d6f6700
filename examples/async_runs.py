"""Run several guarded agents at once, with an async LangChain tool."""

import asyncio

from langchain_core.tools import tool

from harness import Result, arun
from harness.scripted import ScriptedModel, call


@tool
async def get_order(order_id: str) -> dict[str, object]:
    """Look up an order."""
    return {"order_id": order_id, "total": 84.50, "currency": "USD"}


async def ask(answer: str) -> Result:
    # Put your own chat model here. This one stands by its answer through every revision.
    model = ScriptedModel([call("get_order", order_id="A-1043"), answer, answer, answer])
    return await arun("What is the total of order A-1043?", model=model, tools=[get_order])


async def main() -> None:
    honest, careless = await asyncio.gather(ask("The total is $84.50."), ask("The total is $48.50."))
    print(honest.outcome, careless.outcome)
    # Prints: done rejected


asyncio.run(main())
