"""`Harness.wrap` on requests that hold more than the conversation so far."""

import anthropic
import openai
from provider import ScriptedProvider

from harness import Harness


def user(content):
    return {"role": "user", "content": content}


def test_passages_in_front_of_a_whole_history_are_on_record():
    order, h = "Your order is ZX-48213.", Harness()
    with ScriptedProvider("openai") as server:
        server.script("Hello.", order)
        create = h.wrap(openai.OpenAI(base_url=server.api_base, api_key="test-key").chat.completions.create)
        history = [user("Hello.")]
        history += [create(model="gpt-4o", messages=history).choices[0].message, user("Which is my order?")]
        reply = create(model="gpt-4o", messages=[user(f"Context: {order}"), *history])
    assert (reply.choices[0].message.content, h.outcome) == (order, "done")


def test_a_second_draft_goes_on_from_the_prefill():
    prefill = {"role": "assistant", "content": "Tests that passed:"}
    messages = [
        user("Run the tests."),
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "run_tests", "input": {}}]},
        user([{"type": "tool_result", "tool_use_id": "1", "content": "12 passed"}]),
        prefill,
    ]
    with ScriptedProvider("anthropic") as server:
        server.script(" 47 passed.", " 12 passed.")
        create = Harness().wrap(anthropic.Anthropic(base_url=server.api_base, api_key="test-key").messages.create)
        assert create(model="claude", max_tokens=99, messages=messages).content[0].text == " 12 passed."
    assert [request["messages"][-1] for request in server.requests] == [prefill, prefill]
