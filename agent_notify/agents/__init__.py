"""The agents. Each is a package of three modules, loaded only by the process that needs it.

`events` reduces a payload to an event, in the hook. `evidence` reads what payloads leave out, in
the worker. `wiring` describes the edits that setup makes, and what doctor checks.
"""

NAMES = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode"}
