"""Walks outwards from a terminal: a multiplexer's pane, then its client's tab, then the window."""

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals import multiplexers, tabs, ttys, window_systems
from agent_notify.terminals.tabs.reached import Reached

# A client can itself run in a pane, even in one that it shows.
_MAX_NESTING = 3


def in_front(terminal: Terminal, typed_since: float | None = None, depth: int = 0) -> bool:
    if depth > _MAX_NESTING or not ttys.is_open(terminal):
        return False
    if multiplexer := multiplexers.around(terminal):
        clients = multiplexer.clients(terminal) or []
        return any(
            in_front(client.terminal.seen_from(terminal), typed_since, depth + 1)
            or client.has_focus()
            for client in clients
            if client.shows_pane
        )
    if terminal.over_ssh:
        return typed_since is not None and ttys.last_input(terminal.tty) > typed_since
    found = window_systems.of(terminal)
    if found and not any(window.active for window in found):
        return False
    if len(found) == 1 and found[0].whole:
        return True
    tab = tabs.around(terminal)
    return bool(tab and tab.in_front(terminal, program_is_active=bool(found)))


def outlets(terminal: Terminal, depth: int = 0) -> list[Terminal]:
    if depth > _MAX_NESTING or not ttys.is_open(terminal):
        return []
    multiplexer = multiplexers.around(terminal)
    clients = multiplexer.clients(terminal) if multiplexer else None
    if clients is None:
        return [terminal]
    outer = [client.terminal.seen_from(terminal) for client in clients]
    found = [outlet for each in outer for outlet in outlets(each, depth + 1)]
    return list({outlet.tty: outlet for outlet in found}.values())


def reachable(terminal: Terminal) -> bool:
    if not ttys.is_open(terminal):
        return False
    if multiplexer := multiplexers.around(terminal):
        return bool(multiplexer.clients(terminal))
    return not terminal.over_ssh and bool(tabs.around(terminal) or _window(terminal))


def go_to(terminal: Terminal, activation: str, depth: int = 0) -> tuple[list[str], str]:
    """Return what was done, and what stood in the way of the rest."""
    if depth > _MAX_NESTING or not ttys.is_open(terminal):
        return [], "its terminal has closed"
    if not (multiplexer := multiplexers.around(terminal)):
        return _raise(terminal, activation)
    clients = multiplexer.clients(terminal) or []
    # Whoever clicked is at this desktop, so a local client is preferred.
    client = min((c.terminal for c in clients), key=lambda c: c.over_ssh, default=None)
    selected = multiplexer.select(terminal, client)
    if client:
        done, obstacle = go_to(client.seen_from(terminal), activation, depth + 1)
    else:
        done, obstacle = [], f"no terminal is known to be attached to {multiplexer.NAME}"
    if not selected:
        return done, f"could not select the {multiplexer.NAME} pane"
    return [*done, f"selected the {multiplexer.NAME} pane"], obstacle


def where(terminal: Terminal) -> str:
    if not ttys.is_open(terminal):
        return ""
    if multiplexer := multiplexers.around(terminal):
        return f"{multiplexer.NAME} {multiplexer.where(terminal)}".strip()
    host = ttys.host(terminal)
    emulator = processes.name(host) if host and window_systems.is_emulator(host) else ""
    return (
        f"{'ssh' if terminal.over_ssh else emulator} {terminal.tty.removeprefix('/dev/')}".strip()
    )


def shown(terminal: Terminal) -> str:
    """See `View.shown`."""
    if not (multiplexer := multiplexers.around(terminal)):
        return "always"
    last_used = (multiplexer.clients(terminal) or [])[:1]
    return "now" if any(client.shows_pane for client in last_used) else ""


def typed_in(terminal: Terminal) -> dict[str, str]:
    """Where one program has several windows, the active one, if the prompt was typed there."""
    found: dict[str, str] = {}
    for outlet in outlets(terminal):
        host = ttys.host(outlet)
        siblings = ttys.hosted_ttys(host) if host and window_systems.is_emulator(host) else set()
        if len(siblings) > 1 and _had_the_last_input(outlet.tty, siblings):
            found.update(
                (outlet.tty, window.id) for window in window_systems.of(outlet) if window.active
            )
    return found


def _had_the_last_input(tty: str, siblings: set[str]) -> bool:
    """A scheduled or queued prompt comes with no typing."""
    others = max(map(ttys.last_input, siblings - {tty}))
    return ttys.has_fresh_input(tty) and ttys.last_input(tty) > others


def _raise(terminal: Terminal, activation: str) -> tuple[list[str], str]:
    if terminal.over_ssh:
        return [], "its window is at the far end of SSH"
    window = _window(terminal)
    raised = bool(window and window.activate())
    if window and raised and window.whole:
        return ["raised the window"], ""
    tab = tabs.around(terminal)
    reached = tab.select(terminal, activation) if tab else Reached()
    raised = raised or reached.window
    if reached.tab and (raised or in_front(terminal)):
        return ["raised the window", "selected the tab"], ""
    if reached.tab:
        return ["selected the tab"], reached.obstacle or "its window could not be raised"
    if reached.window and ttys.is_alone(terminal):
        return ["raised the window"], ""
    if raised:
        return ["raised the window"], "could not select the tab or pane in it"
    if window:
        return [], "the desktop refused to raise its window"
    if window_systems.of(terminal):
        return [], "its window cannot be told from the others of the same program"
    return [], reached.obstacle or "its window could not be found on this desktop"


def _window(terminal: Terminal) -> window_systems.Window | None:
    found = window_systems.of(terminal)
    if len(found) == 1:
        return found[0]
    return next((w for w in found if w.id == terminal.typed_in.get(terminal.tty)), None)
