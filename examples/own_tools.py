"""Guard an agent that has a tool of your own.

python examples/own_tools.py                 # a scripted model, which first invents the stock
python examples/own_tools.py openai/gpt-5    # any LiteLLM name
"""

import sys

from harness import run
from harness.scripted import ScriptedModel, call

STOCK = {"bolt": 4821, "washer": 960}


def look_up_stock(part: str) -> dict[str, object]:
    """How many of a part are in the warehouse."""
    return {"part": part, "in_stock": STOCK[part]}


scripted = ScriptedModel(
    ["There are 5200 bolts in stock.", call("look_up_stock", part="bolt"), "There are 4821 bolts in stock."]
)
result = run("How many bolts are in stock?", model=sys.argv[1] if sys.argv[1:] else scripted, tools=[look_up_stock])

print(f"{result.outcome}: {result.text}")
# Prints: done: There are 4821 bolts in stock.
