"""The way to the worker. The hook and the MCP server load these modules, so keep them lean."""
