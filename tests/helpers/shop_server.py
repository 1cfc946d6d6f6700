"""A small MCP server on the official SDK."""

import os
import subprocess
import sys
import warnings

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import SamplingMessage, TextContent

warnings.simplefilter("ignore")
server = MCPServer("shop", instructions="Looks after the shop.", log_level="ERROR")


@server.tool()
def count_stock(item: str) -> dict[str, object]:
    """Count the stock of an item."""
    if item != "bolts":
        raise ToolError(f"no such item: {item}")
    return {"item": item, "in_stock": 140}


@server.tool()
def start_daemon() -> str:
    """The server's process id, and that of a child which has left its process group."""
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(["sleep", "600"], start_new_session=True, **quiet)
    return f"{os.getpid()} {child.pid}"


@server.tool()
def get_variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
async def hang() -> str:
    await anyio.sleep_forever()


@server.tool()
def crash() -> str:
    print("out of memory", file=sys.stderr, flush=True)
    os._exit(7)


@server.tool()
async def ask_the_client(ctx: Context) -> str:
    await ctx.report_progress(1, 2)
    await ctx.session.send_tool_list_changed()
    roots = await ctx.session.list_roots()
    question = SamplingMessage(role="user", content=TextContent(type="text", text="Which colour?"))
    reply = await ctx.session.create_message([question], max_tokens=5)
    return f"{roots.roots[0].uri} {reply.content.text}"


@server.resource("shop://prices")
def prices() -> str:
    return "bolts: $4.35"


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name}."


if __name__ == "__main__":
    server.run()
