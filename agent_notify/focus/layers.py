"""Walks outwards from a terminal: a multiplexer's pane, then its client's tab, then the window."""

import os
import time

from agent_notify.focus import multiplexers, processes, tabs, windows
from agent_notify.focus.terminal import Terminal

# A client can itself run in a pane, even in one that it shows.
_MAX_NESTING = 3


def in_front(terminal: Terminal, depth: int = 0) -> bool:
    if depth > _MAX_NESTING or not processes.is_open(terminal):
        return False
    if multiplexer := multiplexers.around(terminal):
        clients = multiplexer.clients(terminal) or []
        return any(in_front(c.terminal, depth + 1) for c in clients if c.shows_pane)
    if terminal.remote:
        return False
    found = windows.of(terminal)
    if found and not any(window.active for window in found):
        return False
    if len(found) == 1 and found[0].whole:
        return True
    tab = tabs.around(terminal)
    return bool(tab and tab.in_front(terminal, program_is_active=bool(found)))


def outlets(terminal: Terminal, depth: int = 0) -> list[Terminal]:
    if depth > _MAX_NESTING or not processes.is_open(terminal):
        return []
    multiplexer = multiplexers.around(terminal)
    clients = multiplexer.clients(terminal) if multiplexer else None
    if clients is None:
        return [terminal]
    found = [outlet for client in clients for outlet in outlets(client.terminal, depth + 1)]
    return list({outlet.tty: outlet for outlet in found}.values())


def reachable(terminal: Terminal) -> bool:
    if not processes.is_open(terminal):
        return False
    if multiplexer := multiplexers.around(terminal):
        return bool(multiplexer.clients(terminal))
    return not terminal.remote and bool(tabs.around(terminal) or _window(terminal))


def go_to(terminal: Terminal, depth: int = 0) -> tuple[list[str], str]:
    """What was done, and what stood in the way of the rest."""
    if depth > _MAX_NESTING or not processes.is_open(terminal):
        return [], "its terminal has closed"
    if not (multiplexer := multiplexers.around(terminal)):
        return _raise(terminal)
    clients = multiplexer.clients(terminal) or []
    # Whoever clicked is at this desktop.
    client = min((c.terminal for c in clients), key=lambda c: c.remote, default=None)
    selected = multiplexer.select(terminal, client)
    if client:
        client.typed_in = terminal.typed_in
        done, obstacle = go_to(client, depth + 1)
    else:
        done, obstacle = [], f"no terminal is known to be attached to {multiplexer.NAME}"
    if not selected:
        return done, f"could not select the {multiplexer.NAME} pane"
    return [*done, f"selected the {multiplexer.NAME} pane"], obstacle


def typed_in(terminal: Terminal) -> dict[str, str]:
    """Where one program has several windows, the active one, if the prompt was typed there."""
    found: dict[str, str] = {}
    for outlet in outlets(terminal):
        host = processes.host(outlet)
        ttys = processes.hosted_ttys(host) if host and windows.is_emulator(host) else set()
        if len(ttys) > 1 and _had_the_last_input(outlet.tty, ttys):
            found.update((outlet.tty, window.id) for window in windows.of(outlet) if window.active)
    return found


def _had_the_last_input(tty: str, ttys: set[str]) -> bool:
    """A scheduled or queued prompt comes with no keys. Linux notes them in steps of 8 s."""
    try:
        read = {name: os.stat(name).st_atime for name in ttys}
    except OSError:
        return False
    ours = read.pop(tty, 0)
    return time.time() - ours < 10 and ours > max(read.values())


def _raise(terminal: Terminal) -> tuple[list[str], str]:
    if terminal.remote:
        return [], "its window is at the far end of SSH"
    window = _window(terminal)
    raised = bool(window and window.activate())
    if window and raised and window.whole:
        return ["raised the window"], ""
    tab = tabs.around(terminal)
    if tab and tab.select(terminal):
        if raised or in_front(terminal):
            return ["raised the window", "selected the tab"], ""
        return ["selected the tab"], "its window could not be raised"
    if raised:
        return ["raised the window"], "could not select the tab or pane in it"
    if window:
        return [], "the desktop refused to raise its window"
    if windows.of(terminal):
        return [], "its window cannot be told from the others of the same program"
    return [], "its window could not be found on this desktop"


def _window(terminal: Terminal) -> windows.Window | None:
    found = windows.of(terminal)
    if len(found) == 1:
        return found[0]
    return next((w for w in found if w.id == terminal.typed_in.get(terminal.tty)), None)
