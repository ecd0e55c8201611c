"""What Claude Code needs from setup, and what can keep it from running our hooks."""

import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from agent_notify import gate
from agent_notify.agents import NAMES
from agent_notify.agents.edits import Edit, Install, program, shell_line, skill
from agent_notify.model import Check

NAME = NAMES["claude"]
HOOKS_MOVED = ""

# An event that it does not know stops Claude Code at a dialog, so each has a release known to have
# it. () is for those as old as 1.0.85, which an unknown version gets too.
EVENTS: dict[str, tuple[int, ...]] = {
    "SessionStart": (),
    "UserPromptSubmit": (),
    "PermissionRequest": (2, 0, 45),
    "Notification": (),
    "Elicitation": (2, 1, 76),
    "ElicitationResult": (2, 1, 76),
    "PostToolUse": (),
    "PostToolUseFailure": (2, 1, 119),
    "PostToolBatch": (2, 1, 139),
    "Stop": (),
    "StopFailure": (2, 1, 78),
    "Interrupt": (2, 1, 358),
    "SessionEnd": (),
}
AFTER_A_CALL = {"PostToolUse", "PostToolUseFailure", "PostToolBatch"}
# Earlier releases ignore `args`. On Windows they run hooks in Git Bash.
EXEC_FORM = (2, 1, 139)


def folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def edits(install: Install) -> list[Edit]:
    env = {"PYTHONPATH": "", "PYTHONHOME": ""}  # A project's Python settings are not ours.
    server = {"type": "stdio", **install.server, "env": env, "alwaysLoad": True}
    return [
        Edit("hooks", folder() / "settings.json", _hooks(install) if install.grant else None),
        Edit("json_server", _user_file(), server if "mcp" in install.grant else None),
        skill(folder(), install),
    ]


def checks(install: Install, thorough: bool) -> list[Check]:
    return [_enabled(), *_old_version(), *(_own_alerts() if thorough else [])]


def _hooks(install: Install) -> dict[str, list[dict[str, Any]]]:
    after_a_call = _handler(install.hook, only_if=gate.path(install.state)) | {"async": True}
    hooks = {
        event: [after_a_call if event in AFTER_A_CALL else _handler(install.hook)]
        for event, since in EVENTS.items()
        if _version() >= since
    }
    return hooks | (_inbox_hooks([*install.hook, "--inbox"]) if "inbox" in install.grant else {})


def _inbox_hooks(words: list[str]) -> dict[str, list[dict[str, Any]]]:
    """It has to wait for a hook that tells of mail. A watched file wakes it."""
    hooks = {event: [_handler(words)] for event in ("SessionStart", "UserPromptSubmit")}
    if _version() >= EVENTS["PostToolBatch"]:
        hooks |= {event: [_handler(words)] for event in ("PostToolBatch", "CwdChanged")}
        hooks["FileChanged"] = [_handler([*words, "--wake"]) | {"asyncRewake": True}]
    return hooks


def _handler(words: list[str], only_if: str = "") -> dict[str, Any]:
    if sys.platform == "win32" and _version() >= EXEC_FORM:
        return {"type": "command", "command": words[0], "args": words[1:], "timeout": 10}
    return {"type": "command", "command": shell_line(words, only_if), "timeout": 10}


@functools.cache
def _version() -> tuple[int, ...]:
    if not (claude := program("claude")):
        return ()
    try:
        answer = subprocess.run([claude, "--version"], input=b"", capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return ()
    found = re.search(rb"(\d+)\.(\d+)\.(\d+) \(Claude Code\)", answer.stdout)
    return tuple(map(int, found.groups())) if found else ()


def _user_file() -> Path:
    return (folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def _setting(key: str) -> tuple[Any, Path]:
    """Its value in the current folder, and the file that gives it."""
    project = Path(".claude")
    for path in project / "settings.local.json", project / "settings.json":
        if (value := _read(path, key)) is not None:
            return value, path.absolute()
    return _read(folder() / "settings.json", key), folder() / "settings.json"


def _read(path: Path, key: str) -> Any:
    try:
        return json.loads(path.read_bytes())[key]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None


def _enabled() -> Check:
    disabled, path = _setting("disableAllHooks")
    if disabled is True:
        fix = f'Delete "disableAllHooks" from {path}.'
        return Check(NAME, "hooks on", "broken", "All of its hooks are switched off.", fix)
    return Check(NAME, "hooks on", "ok", "disableAllHooks is not set.")


def _old_version() -> list[Check]:
    missing = ", ".join(event for event, since in EVENTS.items() if _version() < since)
    if not missing:
        return []
    release = ".".join(map(str, _version()))
    cause = f"Release {release} is old" if release else "`claude --version` gave no answer"
    fix = "Put a current `claude` on PATH, then run `agent-notify setup`."
    return [Check(NAME, "version", "note", f"{cause}, so setup leaves out {missing}.", fix)]


def _own_alerts() -> list[Check]:
    key = "preferredNotifChannel"
    channel = _setting(key)[0] or _read(_user_file(), key) or "auto"
    if channel == "notifications_disabled":
        return [Check(NAME, "own alerts", "ok", "Switched off.")]
    detail = f"It may alert through your terminal as well ({key} is {channel})."
    fix = f'If you get two, set "{key}": "notifications_disabled" in {folder() / "settings.json"}.'
    return [Check(NAME, "own alerts", "note", detail, fix)]
