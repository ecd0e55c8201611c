"""The stdio MCP server. Every open session runs one, so it loads little until a tool is called."""
