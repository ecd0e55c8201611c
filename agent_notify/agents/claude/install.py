"""What Claude Code needs from setup, and what can keep it from running our hooks."""

import os
import sys
from pathlib import Path
from typing import Any

from agent_notify import agents
from agent_notify.agents import hook_lines
from agent_notify.agents.claude.program import release
from agent_notify.agents.edits import HOOKS_ON, Edit, Install, server_entry, skill
from agent_notify.agents.programs import spelled
from agent_notify.agents.settings_files import own_alerts, setting
from agent_notify.core.checks import Check
from agent_notify.spool import markers

AGENT = agents.named("claude")
# An event that it does not know stops Claude Code at a dialog, so each event is listed with the
# first release that has it. Those with () are as old as 1.0.85, and an unknown release gets them.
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
    "TeammateIdle": (2, 1, 33),
    "Interrupt": (2, 1, 358),
    "SessionEnd": (),
}
AFTER_A_CALL = {"PostToolUse", "PostToolUseFailure", "PostToolBatch"}
# Earlier releases ignore `args`. On Windows they run hooks in Git Bash.
EXEC_FORM = (2, 1, 139)
LONGEST_WAIT = 86_400  # After this many seconds only the dialog can take the answer.
MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}


def folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def edits(install: Install) -> list[Edit]:
    server = server_entry(install, type="stdio", alwaysLoad=True)
    return [
        Edit("hooks", folder() / "settings.json", _hooks(install) if install.grant else None),
        Edit("json_server", _user_file(), server),
        skill(folder(), install),
    ]


def checks(install: Install, thorough: bool) -> list[Check]:
    return [_enabled(install), *_old_version(), *(_own_alerts() if thorough else [])]


def _hooks(install: Install) -> dict[str, list[dict[str, Any]]]:
    after_a_call = _handler(install, only_if=(markers.TOOL_CALLS,)) | {"async": True}
    hooks = {
        event: [after_a_call if event in AFTER_A_CALL else _handler(install)]
        for event, since in EVENTS.items()
        if release() >= since
    }
    if "answer" in install.grant and "PermissionRequest" in hooks:
        hooks["PermissionRequest"] = [_handler(install, "--answer") | {"timeout": LONGEST_WAIT}]
    return hooks | (_inbox_hooks(install) if "inbox" in install.grant else {})


def _inbox_hooks(install: Install) -> dict[str, list[dict[str, Any]]]:
    """Claude Code must wait for a hook that tells of messages. A watched file wakes it."""
    nudging = _handler(install, "--inbox")
    hooks = {event: [nudging] for event in ("SessionStart", "UserPromptSubmit")}
    if release() >= EVENTS["PostToolBatch"]:
        hooks["PostToolBatch"] = [_handler(install, "--inbox", only_if=markers.AFTER_A_CALL)]
        hooks["CwdChanged"] = [nudging]
        hooks["FileChanged"] = [_handler(install, "--inbox", "--wake") | {"asyncRewake": True}]
    return hooks


def _handler(install: Install, *flags: str, only_if: tuple[str, ...] = ()) -> dict[str, Any]:
    # An unknown release may give a shell line to PowerShell, which cannot read it.
    if sys.platform == "win32" and (release() or EXEC_FORM) >= EXEC_FORM:
        program, *arguments = [*install.hook, *flags]
        return {"type": "command", "command": program, "args": arguments, "timeout": 10}
    if "--wake" in flags:
        line = hook_lines.line_that_wakes(install, *flags)
    else:
        line = hook_lines.line(install, *flags, only_if=only_if)
    return {"type": "command", "command": line, "timeout": 10}


def _user_file() -> Path:
    return (folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def _managed_files() -> list[Path]:
    """An organisation's policy, which outranks every other setting. The strongest is first."""
    managed = Path(MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"))
    drop_ins = sorted(managed.glob("managed-settings.d/*.json"), reverse=True)
    return [folder() / "remote-settings.json", *drop_ins, managed / "managed-settings.json"]


def _project_files() -> list[Path]:
    """The current folder's settings files. In the home folder, one of them is the user's own."""
    files = [Path(".claude", name).absolute() for name in ("settings.local.json", "settings.json")]
    return [path for path in files if path != folder() / "settings.json"]


def _first_with(key: str, files: list[Path]) -> Path | None:
    """The first of the files that has this setting."""
    return next((path for path in files if setting(path, key) is not None), None)


def _enabled(install: Install) -> Check:
    managed = _managed_files()
    for key in ("disableAllHooks", "allowManagedHooksOnly"):
        if (path := _first_with(key, managed)) and setting(path, key) is True:
            has_ours = any(hook_lines.installed_command(each, install) for each in managed)
            if key == "disableAllHooks" or not has_ours:
                detail = f'Its managed settings have "{key}", so it runs none of our hooks.'
                fix = f"Ask whoever manages {path} to allow them."
                return Check(AGENT.label, HOOKS_ON, "broken", detail, fix)
    key = "disableAllHooks"
    path = _first_with(key, [*managed, *_project_files(), folder() / "settings.json"])
    if not path or setting(path, key) is not True:
        return Check(AGENT.label, HOOKS_ON, "ok", f"{key} is not set.")
    fix = f'Delete "{key}" from {path}.'
    if path in _project_files():
        return Check(
            AGENT.label, HOOKS_ON, "broken", "Its hooks are switched off in this folder.", fix
        )
    return Check(AGENT.label, HOOKS_ON, "broken", "All of its hooks are switched off.", fix)


def _old_version() -> list[Check]:
    missing = ", ".join(event for event, since in EVENTS.items() if release() < since)
    if not missing:
        return []
    cause = f"Release {spelled(release())} is old" if release() else "No `claude` gave its version"
    detail = f"{cause}, so setup leaves out its hooks for {missing}."
    needed = spelled(max(EVENTS.values()))
    fix = f"Put `claude` {needed} or newer on PATH, then run `agent-notify setup`."
    return [Check(AGENT.label, "version", "note", detail, fix)]


def _own_alerts() -> list[Check]:
    key = "preferredNotifChannel"
    path = _first_with(key, [*_project_files(), folder() / "settings.json", _user_file()])
    channel = setting(path, key) if path else "auto"
    if channel == "notifications_disabled":
        return [Check(AGENT.label, "own alerts", "ok", "Switched off.")]
    detail = f"It may alert through your terminal as well ({key} is {channel})."
    change = f'set "{key}": "notifications_disabled" in {folder() / "settings.json"}'
    return [own_alerts(AGENT, detail, change)]
