"""Notes where this process runs, before its parents can exit."""

import os
import zlib

DESKTOP_VARIABLES = (
    "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_SESSION_ID", "XDG_CURRENT_DESKTOP",
    "DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "SWAYSOCK", "HYPRLAND_INSTANCE_SIGNATURE",
    "KDE_SESSION_VERSION", "WSL_DISTRO_NAME", "WSL_INTEROP",
)  # fmt: skip
VARIABLES = (
    *DESKTOP_VARIABLES,
    # The terminal.
    "TERM", "TERM_PROGRAM", "LC_TERMINAL", "WINDOWID", "__CFBundleIdentifier", "KONSOLE_VERSION",
    "SSH_CONNECTION", "SSH_TTY",
    # The pane.
    "TMUX", "TMUX_PANE", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID", "KITTY_WINDOW_ID",
    "KITTY_LISTEN_ON", "WEZTERM_PANE", "WEZTERM_UNIX_SOCKET",
)  # fmt: skip


def capture(parent: int = 0) -> dict[str, object]:
    """The fields of an `Origin`. `parent` replaces our own, where that is a short-lived shell."""
    return {"env": variables(), "ancestors": _ancestors(parent or os.getppid())}


def variables() -> dict[str, str]:
    return {name: os.environ[name] for name in VARIABLES if os.environ.get(name)}


def bus_address(env: dict[str, str]) -> str:
    """The address of the session bus. dbus-fast would not look for it in the runtime folder."""
    if address := env.get("DBUS_SESSION_BUS_ADDRESS"):
        return address
    runtime = env.get("XDG_RUNTIME_DIR")
    return f"unix:path={runtime}/bus" if runtime and os.path.exists(f"{runtime}/bus") else ""


def login() -> str:
    """A name for this login, made from its session bus. Each has its own spool and worker."""
    address = bus_address(variables()).partition(",guid=")[0]
    return f"{zlib.crc32(os.fsencode(address)):08x}"


def _ancestors(parent: int) -> list[int]:
    """Where there is no /proc this is the parent alone, and the worker asks for the rest."""
    pids = [parent]
    try:
        while pids[-1] > 1 and len(pids) < 32:
            with open(f"/proc/{pids[-1]}/stat", "rb", buffering=0) as stat:
                pids.append(int(stat.read().rpartition(b")")[2].split()[1]))
    except (OSError, IndexError):
        pass
    return [pid for pid in pids if pid > 1]
