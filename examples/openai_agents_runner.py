"""Guard an OpenAI Agents SDK agent. The model is scripted, and first invents the stock: put your own in its place."""

from agents import Agent, RunConfig, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from harness import load_policy
from harness.adapters.openai_agents import GuardedRunner


@function_tool
def look_up_stock(part: str) -> dict[str, object]:
    """How many of a part are in the warehouse."""
    return {"part": part, "in_stock": 4821}


model = ScriptedModel(
    [
        [assistant_message("There are 5200 bolts in stock.")],
        [function_call("look_up_stock", {"part": "bolt"}, call_id="1")],
        [assistant_message("There are 4821 bolts in stock.")],
    ]
)
agent = Agent("clerk", model=model, tools=[look_up_stock])

runner = GuardedRunner(load_policy())
result = runner.run_sync(agent, "How many bolts are in stock?", run_config=RunConfig(tracing_disabled=True))

print(f"{runner.ending(result).outcome}: {result.final_output}")
# Prints: done: There are 4821 bolts in stock.
