"""The command that agents run on each event."""
