"""Where things are kept. Installed commands carry `--state`, so the hook skips platformdirs."""

import os

APP = "agent-notify"
MANIFEST = "install.json"
# This folder is under the home folder, on Linux and macOS alike. See `install.links`.
LINKS = ".local/state/agent-notify.links"


def resolve_state(state: str) -> str:
    """Follow an agent's link to the state folder now, since `remove` may delete the link."""
    return os.path.realpath(state) if os.path.islink(state) else state


def state_dir() -> str:
    import platformdirs

    return platformdirs.user_state_dir(APP, appauthor=False)


def settings_file() -> str:
    import platformdirs

    return str(platformdirs.user_config_path(APP, appauthor=False) / "config.toml")
