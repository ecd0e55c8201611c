"""Asks for an approval through the installed hook, which waits as it does below Claude Code."""

import json
import subprocess

from tests.rig import hooks
from tests.rig.waiting import eventually

AT_A_PROMPT = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_CODE_ENTRYPOINT": "cli"}


class Asking:
    def __init__(self, home, *flags):
        self.home = home
        self.installed = hooks.install(home, "claude", "--desktop", *flags)

    def __call__(self, tool="Bash", session="s", env=None, **given):
        payload = {"hook_event_name": "PermissionRequest", "session_id": session}
        payload |= {"cwd": str(self.home.project), "tool_name": tool, "tool_input": given}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        line = self.installed.lines["PermissionRequest"]
        hook = self.home.spawn("sh", "-c", line, env=AT_A_PROMPT | (env or {}), **pipes)
        with hook.stdin:
            hook.stdin.write(json.dumps(payload).encode() + b"\n")
        return hook


def decision(hook):
    eventually(lambda: hook.poll() is not None)
    with hook.stdout:
        printed = hook.stdout.read()
    return json.loads(printed)["hookSpecificOutput"]["decision"] if printed else None


def labels(banner):
    return [label.partition(" · ")[0] for label in banner.actions[3::2]]
