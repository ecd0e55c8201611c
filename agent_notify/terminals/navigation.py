"""The questions asked of a terminal."""

import sys
import time
from typing import Literal, NamedTuple

from agent_notify.core.presence import Presence
from agent_notify.core.terminal import Terminal, View
from agent_notify.system import presence as desktop_presence
from agent_notify.system.probes import bounded
from agent_notify.terminals import editors, nesting, ttys
from agent_notify.terminals.parts import open_link
from agent_notify.text import dotted, label

HAS_TTYS = sys.platform != "win32"
_DESKTOP_SIGNS = {"DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "WSL_DISTRO_NAME"}


class Arrival(NamedTuple):
    reached: Literal["all", "part", "none"]
    message: str


def may_come_to_front(terminal: Terminal) -> bool:
    if terminal.far_end and time.time() > terminal.shown_until:
        return False
    return bool(terminal.tty if HAS_TTYS else terminal.pids)


@bounded(1.5, lambda: False)
def in_front(terminal: Terminal, typed_since: float | None = None) -> bool:
    """Whether that very pane, and the window around it, is certainly in front.

    No window can be seen over SSH, so there it takes input after the time `typed_since`.
    """
    if not may_come_to_front(terminal):
        return False
    return nesting.in_front(terminal, typed_since)


@bounded(1.5, lambda: False)
def reachable(terminal: Terminal) -> bool:
    """Whether `go_to` has a window to raise or a visible pane to select."""
    if _is_in_its_own_app(terminal):
        return True
    if not terminal.pids:
        return False
    return nesting.reachable(terminal)


@bounded(1.5, list[Terminal])
def outlets(terminal: Terminal) -> list[Terminal]:
    """The open terminals that a person sees this one through, the likeliest first."""
    if not terminal.tty:
        return []
    return nesting.outlets(terminal)


def swallows_escapes(terminal: Terminal) -> bool:
    """These draw the screen anew for their client, and pass on only the bell."""
    return ttys.host_name(terminal).startswith(("mosh-server", "herdr"))


def over_ssh(terminal: Terminal) -> bool:
    """Whether the person is at the far end of SSH. A pane's variables go stale: ask its clients."""
    return any(outlet.over_ssh for outlet in outlets(terminal)[:1])


@bounded(1.5, lambda: False)
def is_open(terminal: Terminal) -> bool:
    if not terminal.pids:
        return False
    return ttys.is_open(terminal)


@bounded(1.5, str)
def where(terminal: Terminal) -> str:
    """A few words for its pane or terminal, or "" if it is not known."""
    if terminal.far_end:
        return dotted(terminal.far_end["name"], terminal.far_end["where"])
    if _is_in_its_own_app(terminal):
        return "its app"
    return label(nesting.where(terminal)) if terminal.pids else ""


@bounded(1.5, View)
def view(terminal: Terminal) -> View:
    if not terminal.tty:
        return View()
    env = next((outlet.env for outlet in outlets(terminal)), {})
    connection = env.get("SSH_CONNECTION", "")
    mark = env.get("LC_AGENT_NOTIFY", "")
    return View(where(terminal), connection, mark, nesting.shown(terminal))


def presence(terminal: Terminal) -> Presence:
    """Over SSH and where there is no desktop, the terminal's own input says who is there."""
    of_the_desktop = desktop_presence.probe(terminal.env, asks_do_not_disturb=False)
    has_desktop = sys.platform == "darwin" or _DESKTOP_SIGNS & terminal.env.keys()
    seen_through = outlets(terminal)
    if not seen_through or (has_desktop and not seen_through[0].over_ssh):
        return of_the_desktop
    latest = max(ttys.last_input(outlet.tty) for outlet in seen_through)
    return Presence(idle=max(0, time.time() - latest - ttys.INPUT_STEP) if latest else None)


# Long enough for the user to answer macOS's request for permission to select a tab.
@bounded(15.0, lambda: Arrival("none", "The terminal did not answer as expected."))
def go_to(terminal: Terminal, activation: str = "") -> Arrival:
    """`activation` is the token of a click, with which Wayland lets a window be raised."""
    if _is_in_its_own_app(terminal):
        if open_link(terminal, terminal.link):
            return Arrival("all", "Opened it in its app.")
        return Arrival("none", "Its app could not be opened.")
    if terminal.shared and not terminal.pids:
        cause = "It runs in a shared daemon, and its terminal cannot be told from another's."
        return Arrival("none", f"{cause} {terminal.advice}".strip())
    if not terminal.pids:
        return Arrival("none", "Its terminal is not known.")
    done, obstacle = nesting.go_to(terminal, activation)
    if not done:
        return Arrival("none", f"{obstacle[0].upper()}{obstacle[1:]}.")
    did = " and ".join(done)
    did = did[0].upper() + did[1:]
    return Arrival("part", f"{did}, but {obstacle}.") if obstacle else Arrival("all", f"{did}.")


def _is_in_its_own_app(terminal: Terminal) -> bool:
    return bool(terminal.link) and not editors.around(terminal)
