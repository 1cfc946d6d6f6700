"""A proxy that guards an MCP server."""
