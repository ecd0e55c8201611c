"""Where things are kept. Installed commands carry `--state`, so the hook skips platformdirs."""

APP = "agent-notify"
RECORD = "install.json"


def state_dir() -> str:
    import platformdirs

    return platformdirs.user_state_dir(APP, appauthor=False)


def settings_file() -> str:
    import platformdirs

    return str(platformdirs.user_config_path(APP, appauthor=False) / "config.toml")
