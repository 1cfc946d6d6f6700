"""Guard a loop of your own on the OpenAI client.

python examples/wrap_own_loop.py          # a scripted model, which first invents the stock
python examples/wrap_own_loop.py gpt-5    # needs OPENAI_API_KEY
"""

import json
import sys

from openai import OpenAI
from openai.types.chat import ChatCompletion

from harness import Harness

STOCK = {"bolt": 4821, "washer": 960}
PARAMETERS = {"type": "object", "properties": {"part": {"enum": list(STOCK)}}, "required": ["part"]}
TOOLS = [{"type": "function", "function": {"name": "look_up_stock", "parameters": PARAMETERS}}]

LOOK_UP = {"id": "c1", "type": "function", "function": {"name": "look_up_stock", "arguments": '{"part": "bolt"}'}}
SCRIPT = [
    {"content": "There are 5200 bolts in stock."},
    {"tool_calls": [LOOK_UP]},
    {"content": "There are 4821 bolts in stock."},
]


def scripted(**request: object) -> ChatCompletion:
    return ChatCompletion.construct(choices=[{"message": {"role": "assistant", **SCRIPT.pop(0)}}])


model, create = (sys.argv[1], OpenAI().chat.completions.create) if sys.argv[1:] else ("scripted", scripted)

# These two lines are all that the loop gains.
h = Harness()
create = h.wrap(create)

messages = [{"role": "user", "content": "How many bolts are in stock?"}]
while True:
    message = create(model=model, messages=messages, tools=TOOLS).choices[0].message
    messages.append(message)
    if not message.tool_calls:
        break
    for call in message.tool_calls:
        part = json.loads(call.function.arguments)["part"]
        result = json.dumps({"part": part, "in_stock": STOCK[part]})
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

print(f"{h.outcome}: {message.content}")
# Prints: done: There are 4821 bolts in stock.
