"""GNOME Terminal, Ptyxis and Console. On Wayland each can raise itself, given a click's token."""

from typing import TYPE_CHECKING

from agent_notify.core.terminal import Terminal
from agent_notify.system import bus
from agent_notify.terminals import ttys
from agent_notify.terminals.parts import Reached

if TYPE_CHECKING:
    from dbus_fast import Variant

_TERMINAL = "gnome-terminal-"  # Linux may cut the rest of its name off.
# These two do not tell a shell which tab it is in.
_APPS = {"ptyxis-agent": "org.gnome.Ptyxis", "kgx": "org.gnome.Console"}
_WINDOWS = "/org/gnome/Terminal/window"
_NEEDS_A_CLICK = "only a click on its banner can raise a window on GNOME"


def applies(terminal: Terminal, host: str) -> bool:
    names_its_tab = {"GNOME_TERMINAL_SERVICE", "GNOME_TERMINAL_SCREEN"} <= terminal.env.keys()
    return host in _APPS or (host.startswith(_TERMINAL) and names_its_tab)


def in_front(terminal: Terminal, program_is_active: bool) -> bool:
    return False


def select(terminal: Terminal, activation: str) -> Reached:
    is_on_gnome = "GNOME" in terminal.env.get("XDG_CURRENT_DESKTOP", "")
    obstacle = _NEEDS_A_CLICK if is_on_gnome and not activation else ""
    if app := _APPS.get(ttys.host_name(terminal)):
        return Reached(False, bool(activation) and _activate(terminal, app, activation), obstacle)
    may_raise = bool(activation) and _hand_over(terminal, activation)
    is_selected = _select_tab(terminal)
    return Reached(is_selected, is_selected and may_raise, obstacle)


def _activate(terminal: Terminal, app: str, activation: str) -> bool:
    """A copy that was started with a command runs apart from the one that has the app's name."""
    host = ttys.host(terminal)
    pids = [host.pid, host.ppid()] if host else []
    owners = [*(name for pid in pids for name in bus.names_of(terminal.env, pid)), app]
    path = "/" + app.replace(".", "/")
    data = _platform_data(activation)
    for owner in owners:
        method = bus.Method(owner, path, "org.freedesktop.Application", "Activate", "a{sv}")
        if bus.call(terminal.env, method, data) is not None:
            return True
    return False


def _hand_over(terminal: Terminal, activation: str) -> bool:
    """GNOME Terminal takes a token with any window's action, so one is set to the state it has."""
    service = terminal.env["GNOME_TERMINAL_SERVICE"]
    for window in bus.children(terminal.env, service, _WINDOWS):
        describe = bus.Method(service, f"{_WINDOWS}/{window}", "org.gtk.Actions", "Describe", "s")
        if action := bus.value_of(terminal.env, describe, "active-tab"):
            _enabled, _parameter, [state] = action
            set_state = describe._replace(member="SetState", signature="sva{sv}")
            data = _platform_data(activation)
            return bus.call(terminal.env, set_state, "active-tab", state, data) is not None
    return False


def _select_tab(terminal: Terminal) -> bool:
    """It offers its tabs to GNOME's search, and choosing a result goes there."""
    service = terminal.env["GNOME_TERMINAL_SERVICE"]
    path = "/org/gnome/Terminal/SearchProvider"
    method = bus.Method(service, path, "org.gnome.Shell.SearchProvider2", "ActivateResult", "sasu")
    tab = terminal.env["GNOME_TERMINAL_SCREEN"].rpartition("/")[2].replace("_", "-")
    return bus.call(terminal.env, method, tab, [], 0) is not None


def _platform_data(activation: str) -> "dict[str, Variant]":
    from dbus_fast import Variant

    return dict.fromkeys(("desktop-startup-id", "activation-token"), Variant("s", activation))
