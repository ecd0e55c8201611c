"""What Codex needs from setup, and what can keep it from running our hooks."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from agent_notify import __version__, agents
from agent_notify.agents import hook_lines
from agent_notify.agents.codex.transcript import REPORTS_FAILURES
from agent_notify.agents.edits import HOOKS_ON, Edit, Install, skill
from agent_notify.agents.programs import program, release_of, spelled
from agent_notify.agents.settings_files import own_alerts
from agent_notify.core.checks import Check
from agent_notify.spool import markers, origin

AGENT = agents.named("codex")
HOOKS_MOVED = "Other hooks moved up, and Codex trusts by position: trust them again with /hooks."
HOOKS_CHANGED = "Our hooks have changed, so Codex asks you to trust each changed one again."
TRUST = (
    "Start Codex in a terminal, and trust them when it says that hooks need review, or with /hooks."
    " An editor never asks, so its sessions are silent until then."
)

# Codex hashes each handler: any change here makes every user trust that hook again.
EVENTS: dict[str, dict[str, Any]] = {
    "SessionStart": {"timeout": 10},
    "UserPromptSubmit": {"timeout": 10},
    "PreToolUse": {"timeout": 10, "async": True},
    "PermissionRequest": {"timeout": 10},
    "PostToolUse": {"timeout": 10, "async": True},
    "PostModelRequest": {"timeout": 10, "async": True},
    "Stop": {"timeout": 10},
    "Interrupt": {"timeout": 3},  # The most that Codex allows these two.
    "SessionEnd": {"timeout": 3},
}
# An MCP server gets almost no environment unless it asks.
FORWARDED = [*origin.VARIABLES, "XDG_CONFIG_HOME", "XDG_STATE_HOME", "CODEX_HOME"]


def folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def edits(install: Install) -> list[Edit]:
    server = {**install.server, "env_vars": FORWARDED}
    hooks = _hooks(install) if install.grant else None
    return [
        Edit(
            "hooks",
            folder() / "hooks.json",
            hooks,
            allows_bom=hooks is None,  # Codex ignores the whole file if it has one.
            if_others_move=HOOKS_MOVED,
            if_ours_change=HOOKS_CHANGED,
        ),
        Edit("toml_server", folder() / "config.toml", server if "mcp" in install.grant else None),
        skill(folder(), install),
    ]


def checks(install: Install, thorough: bool) -> list[Check]:
    path = folder() / "config.toml"
    if _setting("features", "hooks") is False:
        fix = f"Delete `hooks = false` under [features] in {path}."
        return [Check(AGENT.label, HOOKS_ON, "broken", "All of its hooks are switched off.", fix)]
    enabled = Check(AGENT.label, HOOKS_ON, "ok", "features.hooks is not switched off.")
    if thorough:
        return [enabled, _trust(), *_old_version(), _own_alerts()]
    # Asking makes Codex fill its folder, and is needless while it trusts no hook at all.
    return [enabled, _trust() if _setting("hooks", "state") else _untrusted(), *_old_version()]


def _hooks(install: Install) -> dict[str, list[dict[str, Any]]]:
    lines = dict.fromkeys(EVENTS, hook_lines.line(install)) | {
        "PostToolUse": hook_lines.line(install, only_if=(markers.TOOL_CALLS,)),
        "PostModelRequest": hook_lines.line_that_skips(
            install, "status", "completed", unless=markers.RETRIES
        ),
    }
    hooks = {event: [_handler(lines[event], install.hook) | EVENTS[event]] for event in EVENTS}
    if "inbox" in install.grant:
        # Codex must wait for a hook that tells of messages. The others keep their trust.
        needs = {"SessionStart": (), "UserPromptSubmit": (), "PostToolUse": markers.AFTER_A_CALL}
        for event, only_if in needs.items():
            line = hook_lines.line(install, "--inbox", only_if=only_if)
            hooks[event] = [_handler(line, [*install.hook, "--inbox"]) | {"timeout": 10}]
    return hooks


def _handler(line: str, words_on_windows: list[str]) -> dict[str, Any]:
    handler = {"type": "command", "command": line}
    if sys.platform == "win32":
        handler["commandWindows"] = hook_lines.powershell_line(words_on_windows)
    return handler


def _old_version() -> list[Check]:
    path = program("codex")
    release = release_of(path, r"codex-cli (\d+)\.(\d+)\.(\d+)") if path else ()
    if not release or release >= REPORTS_FAILURES:
        return []
    detail = (
        f"Release {spelled(release)} has no hook for a failure, so one is told only where its "
        "transcript shows it."
    )
    fix = f"Upgrade to Codex {spelled(REPORTS_FAILURES)} or newer."
    return [Check(AGENT.label, "version", "note", detail, fix)]


def _setting(*keys: str) -> Any:
    try:
        value: Any = tomlkit.loads((folder() / "config.toml").read_text("utf-8-sig")).unwrap()
        for key in keys:
            value = value[key]
    except (OSError, ValueError, LookupError, TypeError, RecursionError, TOMLKitError):
        return None
    return value


def _trust() -> Check:
    try:
        listing = _list_hooks()
        ours = [hook for hook in listing["hooks"] if hook_lines.is_ours(hook)]
        trusted = all(hook["trustStatus"] in ("trusted", "managed") for hook in ours)
        enabled = all(hook["enabled"] for hook in ours)
        warnings = " ".join(listing["warnings"])
    except (OSError, ValueError, LookupError, TypeError):
        detail = "`codex app-server` did not say whether our hooks are trusted."
        return Check(AGENT.label, "trusted", "note", detail, TRUST)
    if not ours:
        detail = f"It does not load our hooks. {warnings}".strip()
        return Check(
            AGENT.label, "trusted", "broken", detail, f"Correct {folder() / 'hooks.json'}."
        )
    if not trusted:
        return _untrusted()
    if not enabled:
        fix = "Switch them on with /hooks in Codex."
        return Check(AGENT.label, "trusted", "broken", "Some of our hooks are switched off.", fix)
    return Check(AGENT.label, "trusted", "ok", f"It trusts our {len(ours)} hooks.")


def _untrusted() -> Check:
    return Check(
        AGENT.label, "trusted", "broken", "Codex skips our hooks until you trust them.", TRUST
    )


def _list_hooks() -> Any:
    client = {"name": "agent-notify", "version": __version__}
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(Path.home())]}},
    ]
    command = [program("codex") or "codex", "app-server"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as server:
        assert server.stdin and server.stdout
        deadline = threading.Timer(20, server.terminate)
        deadline.start()
        try:
            # It drops open requests at the end of its input, so that stays open until it answers.
            server.stdin.write("".join(f"{json.dumps(each)}\n" for each in requests).encode())
            server.stdin.flush()
            answers = (json.loads(line) for line in server.stdout)
            answer: Any = next((each for each in answers if each.get("id") == 2), {})
            return answer["result"]["data"][0]
        finally:
            deadline.cancel()
            server.terminate()


def _own_alerts() -> Check:
    path = folder() / "config.toml"
    if _setting("notify"):
        return own_alerts(
            AGENT, "It also runs your `notify` program.", f"delete `notify` from {path}"
        )
    if _setting("tui", "notifications") in (False, []):
        return Check(AGENT.label, "own alerts", "ok", "Switched off.")
    change = f"set `notifications = false` under [tui] in {path}"
    return own_alerts(AGENT, "It may alert through your terminal as well.", change)
