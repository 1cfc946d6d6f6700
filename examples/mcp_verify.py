"""Put `harness mcp` in front of a server, and have two answers checked. This file is the server too.

python examples/mcp_verify.py
"""

import asyncio
import sys

from mcp import Client, StdioServerParameters
from mcp.server.mcpserver import MCPServer

server = MCPServer("warehouse", log_level="ERROR")


@server.tool()
def look_up_stock(part: str) -> dict[str, object]:
    """How many of a part are in the warehouse."""
    return {"part": part, "in_stock": 4821}


async def main() -> None:
    args = ["-m", "harness", "mcp", "--", sys.executable, __file__, "serve"]
    async with Client(StdioServerParameters(command=sys.executable, args=args)) as client:
        await client.call_tool("look_up_stock", {"part": "bolt"})
        for answer in ("There are 5200 bolts in stock.", "There are 4821 bolts in stock."):
            result = await client.call_tool("verify_answer", {"answer": answer})
            print(f"{result.meta['receipt-harness/decision']['action']}: {answer}")


if sys.argv[1:] == ["serve"]:
    server.run()
else:
    asyncio.run(main())
# Prints: revise: There are 5200 bolts in stock.
# Prints: finish: There are 4821 bolts in stock.
