"""Where things are kept. Installed commands carry `--state`, so the hook skips platformdirs."""

import os

APP = "agent-notify"
MANIFEST = "install.json"
PAIRINGS = "relay.json"
SETTINGS_PATH = "settings-path"  # This file in the state folder says where the settings are.
# This folder is under the home folder, on Linux and macOS alike. See `install.location`.
LINKS = ".local/state/agent-notify.links"


def resolve_state(state: str) -> str:
    """Follow an agent's link to the state folder now, since `remove` may delete the link."""
    return os.path.realpath(state) if os.path.islink(state) else state


def config_home() -> str:
    """The folder of programs that follow XDG, which some do on every system."""
    return os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")


def state_dir() -> str:
    import platformdirs

    return platformdirs.user_state_dir(APP, appauthor=False)


def settings_file(state: str = "") -> str:
    """The file that setup used, whatever variables this process has."""
    return pinned_settings_file(state or state_dir()) or default_settings_file()


def pinned_settings_file(state: str) -> str:
    try:
        with open(os.path.join(state, SETTINGS_PATH), "rb") as file:
            return os.path.normpath(os.path.expanduser(os.fsdecode(file.read())))
    except OSError:
        return ""


def default_settings_file() -> str:
    import platformdirs

    return str(platformdirs.user_config_path(APP, appauthor=False) / "config.toml")
