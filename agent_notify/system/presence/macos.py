"""macOS, through `ioreg`. Reading the Focus mode would need Full Disk Access."""

import re
from collections.abc import Mapping

from agent_notify.core.presence import Presence
from agent_notify.system.probes import output_of


def probe(env: Mapping[str, str], asks_do_not_disturb: bool) -> Presence:
    root = output_of(env, "ioreg", "-n", "Root", "-d1", "-a") or ""
    locked = re.search(r"<key>IOConsoleLocked</key>\s*<(true|false)/>", root)
    devices = output_of(env, "ioreg", "-r", "-d1", "-c", "IOHIDSystem") or ""
    idle = re.search(r'"HIDIdleTime" = (\d+)', devices)
    return Presence(locked[1] == "true" if locked else None, int(idle[1]) / 1e9 if idle else None)
