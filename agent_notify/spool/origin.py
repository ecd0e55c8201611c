"""Notes where this process runs, before its parents can exit."""

import os
import sys
import zlib

from agent_notify import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

HOST = "host"  # This file says which host a state folder or a login began on.
NETWORK = "network"  # This one says which network namespace.
SANDBOX = "sandbox"  # In a login's folder, this has its machine and its namespace of processes.

DESKTOP_VARIABLES = (
    "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_SESSION_ID", "XDG_CURRENT_DESKTOP",
    "DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "SWAYSOCK", "HYPRLAND_INSTANCE_SIGNATURE",
    "NIRI_SOCKET", "KDE_SESSION_VERSION", "WSL_DISTRO_NAME", "WSL_INTEROP",
)  # fmt: skip
VARIABLES = (
    *DESKTOP_VARIABLES,
    # The terminal.
    "TERM", "TERM_PROGRAM", "LC_TERMINAL", "WINDOWID", "__CFBundleIdentifier", "KONSOLE_VERSION",
    "SSH_CONNECTION", "SSH_TTY", "LC_AGENT_NOTIFY",
    # The pane.
    "TMUX", "TMUX_PANE", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID", "KITTY_WINDOW_ID",
    "KITTY_LISTEN_ON", "WEZTERM_PANE", "WEZTERM_UNIX_SOCKET", "STY", "WINDOW", "SCREENDIR",
    "GNOME_TERMINAL_SERVICE", "GNOME_TERMINAL_SCREEN", "KONSOLE_DBUS_SERVICE",
    "KONSOLE_DBUS_SESSION", "WARP_FOCUS_URL", "HERDR_PANE_ID", "HERDR_SOCKET_PATH",
    "CMUX_WORKSPACE_ID", "CMUX_SURFACE_ID", "CMUX_SOCKET_PATH",
)  # fmt: skip
NETWORK_VARIABLES = (
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy",
    "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE",
)  # fmt: skip


def capture(state: str, parent: int = 0) -> dict[str, object]:
    """The fields of an `Origin`. `parent` replaces our own, where that is a short-lived shell."""
    return {
        "env": variables(),
        "ancestors": ancestors(parent),
        "session_leader": _session_leader(parent),
        "search_path": os.environ.get("PATH", ""),
        "host_id": host_id(),
        "secrets": secrets(state, os.environ),
    }


def secrets(state: str, env: "Mapping[str, str]") -> dict[str, str]:
    """The part of `env` that sending needs: the network's variables, and each ${NAME} in use."""
    config = env.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    # Before any setup, the file is in one of two places. Asking platformdirs would be slow.
    usual = [os.path.join(config, paths.APP, "config.toml"), os.path.join(state, "config.toml")]
    pinned = paths.pinned_settings_file(state)
    settings = "".join(map(read_small_file, [pinned] if pinned else usual))
    named = [part.partition("}")[0] for part in settings.split("${")[1:]]
    return {name: env[name] for name in (*NETWORK_VARIABLES, *named) if env.get(name)}


def host_id() -> str:
    """A name for this machine or container, within which process ids mean something."""
    if sys.platform != "linux":
        return sys.platform
    return f"{zlib.crc32(os.fsencode(sandbox())):08x}"


def sandbox(process: str = "self") -> str:
    """This machine's name, and the namespace of processes that one of its processes is in."""
    if sys.platform != "linux":
        return ""
    machine = f"{read_small_file('/etc/machine-id')} {os.uname().nodename}"
    return f"{machine} {namespace('pid', process)}"


def namespace(kind: str, process: str = "self") -> str:
    try:
        return os.readlink(f"/proc/{process}/ns/{kind}")
    except OSError:
        return ""


def identity() -> dict[str, str]:
    """What tells this host, container or sandbox from others, by the name of the file for it."""
    return {HOST: host_id(), NETWORK: namespace("net")}


def is_where_it_began(folder: str) -> bool:
    """Whether this process runs where the state folder, or a login's, was first used."""
    return not _differences(folder)


def _differences(folder: str) -> list[str]:
    found = {name: read_small_file(os.path.join(folder, name)) for name in (HOST, NETWORK)}
    return [ours for name, ours in identity().items() if found[name] not in ("", ours)]


def read_small_file(path: str) -> str:
    """Its text, or "" if it cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(65_536).decode(errors="replace")
    except OSError:
        return ""


def variables() -> dict[str, str]:
    return {name: os.environ[name] for name in VARIABLES if os.environ.get(name)}


def bus_address(env: dict[str, str]) -> str:
    """The address of the session bus. dbus-fast would not look for it in the runtime folder."""
    if address := env.get("DBUS_SESSION_BUS_ADDRESS"):
        return address
    runtime = env.get("XDG_RUNTIME_DIR")
    return f"unix:path={runtime}/bus" if runtime and os.path.exists(f"{runtime}/bus") else ""


def login(state: str) -> str:
    """A name for this login, made from its session bus. Each has its own spool and worker.

    A container or a sandbox has logins of its own, so that its worker serves nobody outside it.
    Where the state folder was first used, a login keeps the name that release 0.1.0 gave it.
    """
    name = bus_address(variables()).partition(",guid=")[0] + "".join(_differences(state))
    return f"{zlib.crc32(os.fsencode(name)):08x}"


def ancestors(parent: int = 0) -> list[int]:
    """The parent comes first. On macOS it is alone, and the worker asks for the rest."""
    if sys.platform == "win32":
        from agent_notify.spool import win32_ancestors

        return win32_ancestors.of_this_process()
    pids = [parent or os.getppid()]
    try:
        while pids[-1] > 1 and len(pids) < 32:
            with open(f"/proc/{pids[-1]}/stat", "rb", buffering=0) as stat:
                pids.append(int(stat.read().rpartition(b")")[2].split()[1]))
    except (OSError, IndexError):
        pass
    return [pid for pid in pids if pid > 1]


def _session_leader(parent: int) -> int:
    if sys.platform != "darwin":
        return 0
    try:
        return os.getsid(parent or os.getppid()) if os.getppid() > 1 else os.getsid(0)
    except OSError:
        return os.getsid(0)


def parent() -> int:
    """The process that ran this program, which on Windows is above the program's launchers."""
    return next(iter(ancestors()), 0) if sys.platform == "win32" else os.getppid()
