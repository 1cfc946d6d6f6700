"""Guard a LangGraph graph built by hand. The model is scripted, and first invents the stock."""

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from harness import load_policy
from harness.adapters.langchain import GuardedState, ReceiptMiddleware


def look_up_stock(part: str) -> dict[str, object]:
    """How many of a part are in the warehouse."""
    return {"part": part, "in_stock": 4821}


# Put your own model here, with its tools bound.
call = AIMessage("", tool_calls=[{"id": "1", "name": "look_up_stock", "args": {"part": "bolt"}}])
model = GenericFakeChatModel(messages=iter(["There are 5200 bolts in stock.", call, "There are 4821 bolts in stock."]))

guard = ReceiptMiddleware(load_policy())


def think(state: GuardedState):
    return guard.call_model(model, state, [SystemMessage("You keep the warehouse."), *state["messages"]])


builder = StateGraph(GuardedState)
builder.add_node("think", think).add_node("tools", ToolNode([look_up_stock]))
builder.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
result = builder.compile().invoke({"messages": "How many bolts are in stock?"})

print(f"{guard.ending(result).outcome}: {result['messages'][-1].text}")
# Prints: done: There are 4821 bolts in stock.
