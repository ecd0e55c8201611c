"""The questions asked of a terminal. For an unknown one they are answered without psutil."""

import sys
from typing import Literal, NamedTuple

from agent_notify.core.terminal import Terminal
from agent_notify.system.probes import bounded

HAS_TTYS = sys.platform != "win32"


class Arrival(NamedTuple):
    reached: Literal["all", "part", "none"]
    message: str


@bounded(1.5, lambda: False)
def in_front(terminal: Terminal) -> bool:
    """Whether that very pane, and the window around it, is certainly in front."""
    if not (terminal.tty if HAS_TTYS else terminal.pids):
        return False
    from agent_notify.terminals import nesting

    return nesting.in_front(terminal)


@bounded(1.5, lambda: False)
def reachable(terminal: Terminal) -> bool:
    """Whether `go_to` has a window to raise or a visible pane to select."""
    if not terminal.pids:
        return False
    from agent_notify.terminals import nesting

    return nesting.reachable(terminal)


@bounded(1.5, list[Terminal])
def outlets(terminal: Terminal) -> list[Terminal]:
    """The open terminals that a person sees this one through, the likeliest first."""
    if not terminal.tty:
        return []
    from agent_notify.terminals import nesting

    return nesting.outlets(terminal)


def over_ssh(terminal: Terminal) -> bool:
    """Whether the person is at the far end of SSH. A pane's variables go stale: ask its clients."""
    return any(outlet.over_ssh for outlet in outlets(terminal)[:1])


# Long enough for the user to answer macOS's request for permission to select a tab.
@bounded(15.0, lambda: Arrival("none", "The terminal did not answer as expected."))
def go_to(terminal: Terminal) -> Arrival:
    if terminal.shared and not terminal.pids:
        return Arrival("none", "It runs in a shared daemon, and its terminal cannot be told apart.")
    if not terminal.pids:
        return Arrival("none", "Its terminal is not known.")
    from agent_notify.terminals import nesting

    done, obstacle = nesting.go_to(terminal)
    if not done:
        return Arrival("none", f"{obstacle[0].upper()}{obstacle[1:]}.")
    did = " and ".join(done)
    did = did[0].upper() + did[1:]
    return Arrival("part", f"{did}, but {obstacle}.") if obstacle else Arrival("all", f"{did}.")
