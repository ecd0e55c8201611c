"""Codex."""

REPORTS_FAILURES = (0, 164, 0)  # The first release with a hook for a failed model request.
