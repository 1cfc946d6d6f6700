"""The real Hermes Agent, with the plugin found by its own loader. These turns edit no file."""

import json
from urllib.parse import urlsplit

from conformance import Driver, Seen
from hermes_host import converse

# Hermes has a nudge of its own under one of the policy's keys, which would hide what the plugin does. Its environment
# has no LiteLLM, so the reviewer is a function.
SOURCE = """
import openai
from harness import load_policy
from harness.adapters.hermes import Plugin

policy = load_policy({!r}, {!r})

def review(messages, tools):
    client = openai.OpenAI(base_url=policy.verify.reviewer.api_base, api_key="test-key")
    return client.chat.completions.create(model="gpt-4o", messages=messages).model_dump()

plugin = Plugin(policy, reviewer=review if policy.verify.reviewer.model else None)
register = plugin.register
"""


def run(job):
    source = SOURCE.format(str(job.config), job.profile)
    options = {"schemas": job.schemas, "call": job.call, "system": job.system, "stream": job.stream}
    options["other_port"] = urlsplit(job.policy.verify.reviewer.api_base or "").port
    [turn] = converse(job.config.with_name("hermes"), job.provider, [job.task], source=source, **options)
    for message in (message for request in job.provider.requests for message in request["messages"]):
        # Hermes gives the model a refusal inside a JSON object, and the suite looks for its plain text.
        if message["role"] == "tool" and message["content"].startswith('{"error": "<receipt-harness>'):
            message["content"] = json.loads(message["content"])["error"]
    return Seen(turn["text"], turn["outcome"], streamed=turn["streamed"], report=turn["report"], would=turn["would"])


DRIVERS = [Driver("hermes", run, lacks={"nudge", "revise", "beside", "spans"}, streaming="shown")]
