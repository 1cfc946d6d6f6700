"""`harness mcp`, under the SDK's client, with a model that follows the instruction to call verify_answer.

The job's tools live in this process, so the fronted command only joins its stdio to a pair of named pipes.
"""

import json
import os
import sys
import threading

from conformance import Driver, Seen
from mcp import Client, StdioServerParameters

from harness.adapters.mcp.turns import META_KEY

BRIDGE = 'cat "$1" & exec cat > "$0"'


def serve(job, requests, responses):
    tools = [{**schema, "inputSchema": schema["parameters"]} for schema in job.schemas]
    with open(requests) as lines, open(responses, "w", buffering=1) as out:
        for request in map(json.loads, lines):
            match request["method"], request.get("params"):
                case "initialize", params:
                    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
                    result = {"protocolVersion": params["protocolVersion"], **about}
                case "tools/list", _:
                    result = {"tools": tools}
                case "tools/call", params:
                    result = {"content": [{"type": "text", "text": job.call(params["name"], params["arguments"])}]}
                case _:
                    continue
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), file=out)


def text(result):
    return "\n".join(block.text for block in result.content)


async def converse(job, client):
    messages = [
        {"role": "system", "content": f"{job.system}\n{client.instructions}"},
        {"role": "user", "content": job.task},
    ]
    while True:
        messages.append(reply := job.ask(messages))
        for call in reply.get("tool_calls") or ():
            result = await client.call_tool(call["function"]["name"], json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text(result)})
        if not reply.get("tool_calls") and job.profile == "shadow":
            # There is no such tool then, and no answer is seen.
            assert "verify_answer" not in [tool.name for tool in (await client.list_tools()).tools]
            return Seen(reply["content"], "done")
        if not reply.get("tool_calls"):
            result = await client.call_tool("verify_answer", {"answer": reply["content"]})
            decision = result.meta[META_KEY]
            if decision["outcome"]:
                return Seen(decision["text"], decision["outcome"], streamed=drafts(messages), report=decision["report"])
            messages.append({"role": "user", "content": text(result)})


def drafts(messages):
    return "".join(message["content"] or "" for message in messages if message["role"] == "assistant")


async def fronted(job):
    pipes = [str(job.config.with_name(name)) for name in ("requests", "responses")]
    for pipe in pipes:
        os.mkfifo(pipe)
    threading.Thread(target=serve, args=(job, *pipes), daemon=True).start()
    args = [
        "-m",
        "harness",
        "mcp",
        "--config",
        str(job.config),
        "--profile",
        job.profile,
        "--",
        "sh",
        "-c",
        BRIDGE,
        *pipes,
    ]
    async with Client(
        StdioServerParameters(command=sys.executable, args=args, env=dict(os.environ)), mode="legacy"
    ) as client:
        return await converse(job, client)


DRIVERS = [Driver("mcp", fronted, lacks={"model", "task", "halt", "beside", "spans"}, streaming="shown")]
