"""macOS, where an app stands for all its windows. None of this needs a permission."""

import re
from functools import partial

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.system.probes import output_of
from agent_notify.terminals import ttys
from agent_notify.terminals.parts import Window


def windows(terminal: Terminal, pids: list[int]) -> list[Window]:
    if not (app := terminal.env.get("__CFBundleIdentifier")) or not pids:
        return []
    host = ttys.host(terminal)
    if host and processes.tty(host):
        return []  # It was started from another terminal's shell, and has that app's variable.
    pid = host.pid if host else pids[0]
    return [Window(app, pid, _front_app(terminal) == app, partial(_activate, terminal, app))]


def _front_app(terminal: Terminal) -> str | None:
    serial = output_of(terminal.env, "lsappinfo", "front") or ""
    # macOS 14.0 takes only the second spelling, and the answer's key differs between releases.
    for spelling in (serial, serial.replace("ASN:0x0-", "0x")) if serial else ():
        answer = output_of(terminal.env, "lsappinfo", "info", "-only", "bundleID", spelling)
        if found := re.search(r'=\s*"([^"]+)"', answer or ""):
            return found[1]
    return None


def _activate(terminal: Terminal, app: str) -> bool:
    return output_of(terminal.env, "open", "-b", app) is not None
