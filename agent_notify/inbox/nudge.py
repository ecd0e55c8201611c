"""What a hook tells its agent about mail. The hook loads this: keep it lean."""

import os

from agent_notify import leanjson
from agent_notify.agents import NUDGE
from agent_notify.inbox import flags

# The event after a tool call that each agent waits for. An asynchronous one's words come too late.
_MID_TURN = {"claude": "PostToolBatch", "codex": "PostToolUse"}


def on_hook(state: str, agent: str, payload: dict[str, object], args: list[str]) -> int:
    event, session = payload.get("hook_event_name"), payload.get("session_id")
    if agent not in _MID_TURN or not isinstance(session, str):
        return 0
    own = flags.Flags(state, f"{agent}:{session}")
    if agent == "claude" and event == "FileChanged":
        # Claude Code wakes when an `asyncRewake` handler exits 2, and hands the model its stderr.
        line = _wake_up(own, payload) if "--wake" in args else ""
        if not (line and _is_on(state, agent)):
            return 0
        os.write(2, line.encode())
        return 2
    output: dict[str, object] = {}
    # A change of folder drops the watch.
    if agent == "claude" and event in ("SessionStart", "CwdChanged"):
        own.make_folder()
        output["watchPaths"] = [own.path(flags.WAKE)]
    line = "" if payload.get("agent_id") else _context(own, event, agent, payload)
    if line and _is_on(state, agent):
        output["additionalContext"] = line
    if output:
        os.write(1, leanjson.dumps({"hookSpecificOutput": {"hookEventName": event, **output}}))
    return 0


def _context(own: flags.Flags, event: object, agent: str, payload: dict[str, object]) -> str:
    if event == _MID_TURN[agent]:
        return own.read(flags.PENDING) if own.take(flags.NEW) else ""
    if event == "UserPromptSubmit":
        if not str(payload.get("prompt")).startswith((NUDGE, "<task-notification>")):
            own.note_prompt()
    elif event != "SessionStart":
        return ""
    line = own.read(flags.PENDING)
    if line:
        own.take(flags.NEW)
    return line


def _wake_up(own: flags.Flags, payload: dict[str, object]) -> str:
    """The event also comes for the files that other hooks watch."""
    changed = os.path.basename(str(payload.get("file_path")))
    is_ours = changed == os.path.basename(own.path(flags.WAKE))
    return own.read(flags.PENDING) if is_ours and own.take(flags.WAKE) else ""


def _is_on(state: str, agent: str) -> bool:
    """A running agent may still hold a command that `remove` or `--no-inbox` took out."""
    from pathlib import Path

    from agent_notify.store import record

    return "inbox" in record.consent(Path(state), agent, installed=True)
