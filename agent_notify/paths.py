"""Where things are kept. Installed commands carry `--state`, so the hook skips platformdirs."""

import os

APP = "agent-notify"
RECORD = "install.json"
# Under the home folder, on Linux and macOS alike. See `wiring.links`.
LINKS = ".local/state/agent-notify.links"


def followed(state: str) -> str:
    """The folder that an agent's link leads to, which outlasts the link."""
    return os.path.realpath(state) if os.path.islink(state) else state


def state_dir() -> str:
    import platformdirs

    return platformdirs.user_state_dir(APP, appauthor=False)


def settings_file() -> str:
    import platformdirs

    return str(platformdirs.user_config_path(APP, appauthor=False) / "config.toml")
