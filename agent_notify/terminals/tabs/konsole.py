"""Konsole, over D-Bus. It calls a tab or a split a session."""

import time

from agent_notify.core.terminal import Terminal
from agent_notify.system import bus
from agent_notify.terminals import window_systems
from agent_notify.terminals.parts import Reached

_WINDOW = "org.kde.konsole.Window"
ACTIVE_WITHIN = 0.5  # A window hears a little later that it has been raised.


def applies(terminal: Terminal, host: str) -> bool:
    return host == "konsole" and {"KONSOLE_DBUS_SERVICE", "KONSOLE_DBUS_SESSION"} <= {*terminal.env}


def in_front(terminal: Terminal, program_is_active: bool) -> bool:
    if not (window := _window_of(terminal)):
        return False
    current = bus.Method(_service(terminal), f"/Windows/{window}", _WINDOW, "currentSession")
    is_current = str(bus.value_of(terminal.env, current)) == _session(terminal)
    return is_current and _is_active(terminal, window)


def select(terminal: Terminal, activation: str) -> Reached:
    if not (window := _window_of(terminal)):
        return Reached()
    is_raised = _raise(terminal, window)
    method = bus.Method(_service(terminal), f"/Windows/{window}", _WINDOW, "setCurrentSession", "i")
    return Reached(bus.call(terminal.env, method, int(_session(terminal))) is not None, is_raised)


def _raise(terminal: Terminal, window: str) -> bool:
    """The desktop cannot tell one of Konsole's windows from another, so each is tried in turn."""
    if _is_active(terminal, window):
        return True
    for candidate in window_systems.of(terminal):
        deadline = time.monotonic() + ACTIVE_WITHIN
        is_raised = candidate.activate()
        while is_raised and time.monotonic() < deadline:
            if _is_active(terminal, window):
                return True
            time.sleep(0.02)
    return False


def _window_of(terminal: Terminal) -> str:
    """The number of the window that has the session now. A tab can be dragged to another."""
    for window in bus.children(terminal.env, _service(terminal), "/Windows"):
        sessions = bus.Method(_service(terminal), f"/Windows/{window}", _WINDOW, "sessionList")
        if _session(terminal) in (bus.value_of(terminal.env, sessions) or ()):
            return window
    return ""


def _is_active(terminal: Terminal, window: str) -> bool:
    method = bus.get_property(_service(terminal), f"/konsole/MainWindow_{window}")
    return bool(bus.value_of(terminal.env, method, "org.qtproject.Qt.QWidget", "isActiveWindow"))


def _service(terminal: Terminal) -> str:
    return terminal.env["KONSOLE_DBUS_SERVICE"]


def _session(terminal: Terminal) -> str:
    return terminal.env["KONSOLE_DBUS_SESSION"].rpartition("/")[2]
