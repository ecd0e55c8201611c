"""OpenCode, V1 and V2."""
