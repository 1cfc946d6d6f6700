"""Reads `mcp_servers`, spelt as in Hermes's config.

Most users of a policy start no server, so a faulty entry does not stop the file from loading. It keeps its error for
whoever starts it.
"""

import re
from dataclasses import replace

from harness.policies import values
from harness.policies.document import Node
from harness.policies.errors import PolicyError
from harness.policies.model import McpServer
from harness.policies.spelling import near_miss

KEYS = ("command", "args", "env", "timeout", "connect_timeout", "enabled", "tools", "url", "headers", "transport")
FILTERS = ("include", "exclude")
SECONDS = re.compile(r"\d{1,6}(\.\d+)?")


def read_servers(section: Node, ignored: list[str]) -> list[McpServer]:
    """The servers that are switched on. `ignored` gathers the keys that only Hermes uses."""
    servers = []
    for name, node in ({} if section.value == [] else section.entries()).items():
        try:
            if server := _server(name, node, ignored):
                servers.append(server)
        except PolicyError as error:
            servers.append(McpServer(name, problem=str(error)))
    return servers


def _server(name: str, node: Node, ignored: list[str]) -> McpServer | None:
    switch = node.entries().get("enabled", Node(None))
    if not switch.is_blank and not values.boolean(switch):
        return None
    given = _known(node, KEYS, ignored)
    if not given.keys() & {"command", "url"}:
        raise node.error("has no command or url", "Write, for example, `command: npx`, with the rest under args.")
    filters = _known(given.get("tools", Node(None)), FILTERS, ignored)
    include, exclude = (tuple(map(values.name, values.names(filters.get(key, Node(None))))) for key in FILTERS)
    server = McpServer(
        name,
        timeout=_seconds(given.get("timeout"), McpServer.timeout),
        connect_timeout=_seconds(given.get("connect_timeout"), McpServer.connect_timeout),
        include=include,
        exclude=exclude,
    )
    if "url" not in given:
        args = tuple(map(_text, values.items(given.get("args", Node(None)))))
        return replace(server, command=_text(given["command"]).strip(), args=args, env=_texts(given.get("env")))
    if not (url := _text(given["url"]).strip()).lower().startswith(("http://", "https://")):
        raise given["url"].error("is not a URL", "Start it with https:// or http://.")
    transport = "sse" if "transport" in given and values.word(given["transport"]) == "sse" else ""
    return replace(server, url=url, headers=_texts(given.get("headers")), transport=transport)


def _known(node: Node, keys: tuple[str, ...], ignored: list[str]) -> dict[str, Node]:
    entries = node.entries()
    for key, entry in entries.items():
        if key in keys:
            continue
        # Passed over, these would hand the model tools that it was not meant to have.
        if key in FILTERS:
            raise entry.error("is misplaced", f"{key} belongs under the server's tools.")
        if key == "disabled" and not entry.is_blank and values.word(entry) in values.OFF:
            continue
        if meant := "enabled" if key == "disabled" else near_miss(key, keys):
            raise entry.error("is not a known key", f"Did you mean {meant}?")
        ignored.append(entry.name)
    return {key: entry for key, entry in entries.items() if key in keys and not entry.is_blank}


def _texts(node: Node | None) -> dict[str, str]:
    return {key: _text(value) for key, value in (node or Node(None)).entries().items()}


def _text(node: Node) -> str:
    # Here Hermes also takes ${env:NAME}, as editors write it.
    if isinstance(node.value, str):
        node = replace(node, value=node.value.replace("${env:", "${"))
    return values.text(node)


def _seconds(node: Node | None, default: float) -> float:
    if node is None:
        return default
    if not SECONDS.fullmatch(written := values.word(node)) or not float(written):
        raise node.error(f"cannot be {node.describe()}", "Write a number of seconds, above 0 and under a million.")
    return float(written)
