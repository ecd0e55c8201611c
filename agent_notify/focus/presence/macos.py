"""macOS, through `ioreg`. Reading the Focus mode would need Full Disk Access."""

import re
from collections.abc import Mapping

from agent_notify.focus.programs import run
from agent_notify.model import Presence


def probe(env: Mapping[str, str]) -> Presence:
    root = run(env, "ioreg", "-n", "Root", "-d1", "-a") or ""
    locked = re.search(r"<key>IOConsoleLocked</key>\s*<(true|false)/>", root)
    devices = run(env, "ioreg", "-r", "-d1", "-c", "IOHIDSystem") or ""
    idle = re.search(r'"HIDIdleTime" = (\d+)', devices)
    return Presence(locked[1] == "true" if locked else None, int(idle[1]) / 1e9 if idle else None)
