"""The real Hermes Agent, with the plugin found by its own loader. These turns edit no file."""

import json

from conformance import Driver, Seen
from hermes_host import converse


def run(job):
    config = json.loads(job.config.read_text(encoding="utf-8"))
    # Hermes has a nudge of its own under this key, which would hide what the plugin does.
    source = (
        "from harness import load_policy\nfrom harness.adapters.hermes import Plugin\n"
        f"plugin = Plugin(load_policy({config!r}))\nregister = plugin.register\n"
    )
    options = {"schemas": job.schemas, "call": job.call, "system": job.system, "stream": job.stream}
    [turn] = converse(job.config.parent, job.provider, [job.task], source=source, **options)
    for message in (message for request in job.provider.requests for message in request["messages"]):
        # Hermes gives the model a refusal inside a JSON object, and the suite looks for its plain text.
        if message["role"] == "tool" and message["content"].startswith('{"error": "<receipt-harness>'):
            message["content"] = json.loads(message["content"])["error"]
    return Seen(turn["text"], turn["outcome"], streamed=turn["streamed"])


DRIVERS = [Driver("hermes", run, lacks={"nudge", "revise"}, streaming="shown")]
