"""Walks outwards from a terminal: a multiplexer's pane, then its client's tab, then the window."""

import sys

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals import editors, multiplexers, tabs, ttys, window_systems
from agent_notify.terminals.parts import Reached, open_link

# A client can itself run in a pane, even in one that it shows.
_MAX_NESTING = 3


def in_front(terminal: Terminal, typed_since: float | None = None, depth: int = 0) -> bool:
    if depth > _MAX_NESTING or not ttys.is_open(terminal):
        return False
    if editors.is_below_a_text_editor(terminal):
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
    clients = multiplexer.clients(terminal) if multiplexer and not terminal.is_sandboxed else None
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
    if client and terminal.is_sandboxed and not client.pids:
        done: list[str] = []
        obstacle = "its window cannot be reached from inside its sandbox"
    elif client:
        done, obstacle = go_to(client.seen_from(terminal), activation, depth + 1)
    else:
        done = []
        obstacle = f"no terminal is known to be attached to {multiplexer.NAME}"
    if not selected:
        return done, f"could not select the {multiplexer.NAME} pane"
    return [*done, f"selected the {multiplexer.NAME} pane"], obstacle


def where(terminal: Terminal) -> str:
    if not ttys.is_open(terminal):
        return ""
    if multiplexer := multiplexers.around(terminal):
        return f"{multiplexer.NAME} {multiplexer.where(terminal)}".strip()
    host = ttys.host(terminal)
    program = processes.name(host) if host and window_systems.is_emulator(host) else ""
    if editor := editors.around(terminal):
        program = editor.label
    elif terminal.over_ssh and terminal.tty:
        program = "ssh"
    return f"{program} {terminal.tty.removeprefix('/dev/')}".strip()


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
        for window in _that_may_have_had_the_prompt(outlet):
            if window.active:
                found[outlet.tty] = window.id
    return found


def lone_window(terminal: Terminal) -> dict[str, str]:
    """An editor's only window holds the session. One that is opened later does not."""
    found = window_systems.of(terminal) if editors.around(terminal) else []
    return {terminal.tty: found[0].id} if len(found) == 1 else {}


def _that_may_have_had_the_prompt(terminal: Terminal) -> list[window_systems.Window]:
    is_in_an_editor = bool(editors.around(terminal))
    if is_in_an_editor and not terminal.tty:
        return editors.showing_its_project(terminal, window_systems.of(terminal))
    host = ttys.host(terminal)
    if not (host and (is_in_an_editor or window_systems.is_emulator(host))):
        return []
    siblings = ttys.hosted_ttys(host)
    is_needed = is_in_an_editor or len(siblings) > 1
    is_typed = is_needed and _had_the_last_input(terminal.tty, siblings)
    return window_systems.of(terminal) if is_typed else []


def _had_the_last_input(tty: str, siblings: set[str]) -> bool:
    """A scheduled or queued prompt comes with no typing."""
    others = max(map(ttys.last_input, siblings - {tty}), default=0)
    return ttys.has_fresh_input(tty) and ttys.last_input(tty) > others


def _raise(terminal: Terminal, activation: str) -> tuple[list[str], str]:
    if terminal.over_ssh:
        return [], "its window is at the far end of SSH"
    if editor := editors.around(terminal):
        return _raise_in_editor(editor, terminal)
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


def _raise_in_editor(editor: editors.Editor, terminal: Terminal) -> tuple[list[str], str]:
    if sys.platform != "darwin" or not editors.raise_on_a_mac(editor, terminal):
        if not (window := _window(terminal)):
            return [], _why_no_window(editor, terminal)
        if not window.activate():
            return [], "the desktop refused to raise its window"
        if sys.platform == "darwin":
            return [f"raised {editor.label}"], "could not select the project's window"
    done = f"raised the project's window in {editor.label}"
    # The editor opens a link in its active window, so this must come second.
    if terminal.link and open_link(terminal, terminal.link):
        return [done, "opened the session's panel"], ""
    return [done], f"could not select the {'terminal' if terminal.tty else 'session'} in it"


def _why_no_window(editor: editors.Editor, terminal: Terminal) -> str:
    if not (found := window_systems.of(terminal)):
        return "its window could not be found on this desktop"
    if terminal.tty in terminal.typed_in:
        return f"its window in {editor.label} has closed"
    if editors.showing_its_project(terminal, found):
        return f"its window cannot be told from another of that name in {editor.label}"
    return f"no window of {editor.label} shows its project"


def _window(terminal: Terminal) -> window_systems.Window | None:
    found = window_systems.of(terminal)
    remembered = [window for window in found if window.id == terminal.typed_in.get(terminal.tty)]
    if editors.around(terminal) and sys.platform != "darwin":
        # A shell outlives its editor's window, so the one window that is left may be another's.
        is_remembered = terminal.tty in terminal.typed_in
        found = remembered if is_remembered else editors.showing_its_project(terminal, found)
    return found[0] if len(found) == 1 else next(iter(remembered), None)
