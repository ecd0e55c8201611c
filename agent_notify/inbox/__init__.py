"""Messages between sessions: stored first, nudged second, kept until acknowledged."""
