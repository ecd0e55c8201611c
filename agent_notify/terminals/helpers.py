"""The programs through which terminals and multiplexers are controlled."""

import os
import shutil

from agent_notify.core.terminal import Terminal
from agent_notify.system import probes

NAMES = ("tmux", "zellij", "screen", "kitty", "wezterm")


def find(search_path: str) -> dict[str, str]:
    """Their full paths, by a session's own PATH."""
    folders = os.pathsep.join(filter(os.path.isabs, search_path.split(os.pathsep)))
    return {name: path for name in NAMES if (path := shutil.which(name, path=folders))}


def output_of(terminal: Terminal, name: str, *arguments: str) -> str | None:
    """An upgrade may have moved the program since, and then our own PATH is tried."""
    path = terminal.programs.get(name, "")
    return probes.output_of(terminal.env, path if os.path.exists(path) else name, *arguments)
