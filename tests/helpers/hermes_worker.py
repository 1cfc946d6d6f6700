"""Runs the real Hermes Agent, in its own Python, for hermes_host.py. One JSON object a line goes each way."""

import json
import os
import sys

ports = set()


def only_the_scripted_server(event, args):
    """Hermes looks models and updates up on the web. No test may."""
    address = {"socket.connect": args[1:2] and args[1], "socket.getaddrinfo": args[:2]}.get(event)
    if address and not (address[0] == "127.0.0.1" and address[1] in ports):
        raise OSError(f"tests do not connect to {address}")


sys.addaudithook(only_the_scripted_server)
channel = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def send(**message):
    print(json.dumps(message), file=channel, flush=True)


def relay(name):
    def run(arguments, **_):
        send(tool=name, arguments=arguments)
        return json.loads(sys.stdin.readline())

    return run


def converse(job):
    os.environ["HERMES_HOME"] = job["home"]
    os.environ["TERMINAL_CWD"] = job["home"]
    os.chdir(job["home"])
    ports.update([job["port"], job.get("other_port")])

    from hermes_cli import plugins
    from run_agent import AIAgent
    from tools.registry import registry

    plugins.discover_plugins(force=True)
    loaded = plugins.get_plugin_manager()._plugins[job["plugin"]]
    assert loaded.enabled, loaded.error
    for schema in job["tools"]:
        registry.register(name=schema["name"], toolset="shop", schema=schema, handler=relay(schema["name"]))
    pieces, turns, history = [], [], job["history"]
    agent = AIAgent(
        base_url=job["api_base"],
        api_key="test-key",
        provider="custom",
        api_mode=job["api_mode"],
        model=job["model"],
        platform=job["platform"],
        enabled_toolsets=["shop", *job["toolsets"]],
        stream_delta_callback=pieces.append if job["stream"] else None,
        quiet_mode=True,
        skip_context_files=True,
        skip_memory=True,
        tool_delay=0,
    )
    for task in job["tasks"]:
        if task is None:
            from tools.process_registry import format_process_notification, process_registry

            task = format_process_notification(process_registry.completion_queue.get(timeout=60))
        result = agent.run_conversation(task, system_message=job["system"], conversation_history=history)
        history = result["messages"]
        conversation = loaded.module.plugin.conversation(agent.session_id)
        turns.append(
            {
                "text": result["final_response"],
                "outcome": conversation.decision and conversation.decision.outcome,
                "report": conversation.harness.report,
                "would": [decision.code for decision in conversation.harness.would],
                "receipts": [receipt.call.name for receipt in conversation.harness.receipts],
                "streamed": "".join(filter(None, pieces)),
            }
        )
    return turns


for line in iter(sys.stdin.readline, ""):
    send(turns=converse(json.loads(line)))
