"""Guard a LangChain agent. The model is scripted, and first invents the stock: put your own in its place."""

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from harness import load_policy
from harness.adapters.langchain import ReceiptMiddleware


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def look_up_stock(part: str) -> dict[str, object]:
    """How many of a part are in the warehouse."""
    return {"part": part, "in_stock": 4821}


call = AIMessage("", tool_calls=[{"id": "1", "name": "look_up_stock", "args": {"part": "bolt"}}])
model = Scripted(messages=iter(["There are 5200 bolts in stock.", call, "There are 4821 bolts in stock."]))

guard = ReceiptMiddleware(load_policy())
agent = create_agent(model, [look_up_stock], middleware=[guard])
result = agent.invoke({"messages": "How many bolts are in stock?"})

print(f"{guard.ending(result).outcome}: {result['messages'][-1].text}")
# Prints: done: There are 4821 bolts in stock.
