"""Editors, which run agents in their terminals and on pipes. One process has all their windows."""

import json
import re
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import unquote

from psutil import Process

from agent_notify import paths
from agent_notify.core.checks import Check
from agent_notify.core.terminal import Terminal
from agent_notify.fields import items, text
from agent_notify.system import probes, processes
from agent_notify.terminals import ttys
from agent_notify.terminals.parts import Window


class Editor(NamedTuple):
    label: str
    scheme: str = ""  # VS Code and its forks open the links that start with this.
    data_folder: str = ""  # On macOS they keep their state in the folder of this name.


_BY_PROGRAM = {
    "zed": Editor("Zed"),
    "zed-editor": Editor("Zed"),
    "code": Editor("VS Code", "vscode", "Code"),
    "code-insiders": Editor("VS Code", "vscode-insiders", "Code - Insiders"),
    "code - insiders": Editor("VS Code", "vscode-insiders", "Code - Insiders"),
    "codium": Editor("VSCodium", "vscodium", "VSCodium"),
    "vscodium": Editor("VSCodium", "vscodium", "VSCodium"),
    "cursor": Editor("Cursor", "cursor", "Cursor"),
    "windsurf": Editor("Windsurf", "windsurf", "Windsurf"),
    "idea": Editor("IntelliJ IDEA"),
    "pycharm": Editor("PyCharm"),
    "webstorm": Editor("WebStorm"),
    "phpstorm": Editor("PhpStorm"),
    "goland": Editor("GoLand"),
    "clion": Editor("CLion"),
    "rubymine": Editor("RubyMine"),
    "rustrover": Editor("RustRover"),
    "rider": Editor("Rider"),
}
_IN_A_TERMINAL = ("vim", "nvim", "emacs")
_DASH = " [-\N{EN DASH}\N{EM DASH}] "


def named(program: str) -> Editor | None:
    """On macOS a helper has the name of its editor and more, and on Windows there is a suffix."""
    return _BY_PROGRAM.get(re.sub(r" helper.*|(64)?\.exe$", "", program))


def around(terminal: Terminal) -> Editor | None:
    """Variables are no proof: a program that is started from an editor inherits them."""
    if terminal.tty:
        return named(ttys.host_name(terminal))
    return next(filter(None, (named(processes.name(p)) for p in ttys.living(terminal))), None)


def is_below_a_text_editor(terminal: Terminal) -> bool:
    """Its pane may then be in front, and show a file."""
    return any(processes.name(each).startswith(_IN_A_TERMINAL) for each in ttys.living(terminal))


def with_pipes_to(ancestors: list[Process]) -> list[Process]:
    """The ancestors up to the editor that runs them on pipes, if one does.

    An editor that was started from a shell hands that shell's tty down to them.
    """
    editors = [index for index, each in enumerate(ancestors) if named(processes.name(each))]
    if not editors or editors[0] == 0:
        return []
    below = ancestors[: editors[0]]
    inherited = processes.tty(ancestors[editors[0]])
    if any(processes.tty(each) not in ("", inherited) for each in below):
        return []
    return (
        [] if inherited and processes.reads_a_terminal(below[-1]) else ancestors[: editors[-1] + 1]
    )


def showing_its_project(terminal: Terminal, windows: list[Window]) -> list[Window]:
    """Only a window's title says which project it has open."""
    for folder in _folders(terminal):
        name = re.escape(folder.name)
        title = re.compile(rf"(^\W?\s?|{_DASH}|, ){name}($|{_DASH}|, | [\[(])")
        if found := [window for window in windows if title.search(window.title)]:
            return found
    return []


def raise_on_a_mac(editor: Editor, terminal: Terminal) -> bool:
    """`open` would make a new window for any folder that the editor does not list as open."""
    storage = Path.home() / "Library/Application Support" / editor.data_folder
    listed = []
    with suppress(OSError, ValueError):
        state = json.loads((storage / "User/globalStorage/storage.json").read_bytes())
        windows = items(state, "windowsState", "openedWindows")
        listed = [unquote(text(window, "folder")) for window in windows]
    folder = next((each for each in _folders(terminal) if f"file://{each}" in listed), None)
    app = next(map(ttys.app_above, ttys.living(terminal)), "")
    if not (editor.data_folder and folder and app):
        return False
    return probes.output_of(terminal.env, "open", "-b", app, str(folder)) is not None


def checks() -> list[Check]:
    path = Path(paths.config_home(), "zed", "settings.json")
    try:
        settings = path.read_text("utf-8-sig", errors="replace")
    except OSError:
        return []
    if re.search(r'^(?:(?!//).)*"notify_when_agent_waiting"\s*:\s*"never"', settings, re.MULTILINE):
        return [Check("Zed", "own alerts", "ok", "Switched off.")]
    detail = "For an agent in its panel it shows a pop-up of its own, which can cover the banner."
    fix = f'If you get two, set "agent": {{"notify_when_agent_waiting": "never"}} in {path}.'
    return [Check("Zed", "own alerts", "note", detail, fix, is_a_tip=True)]


def _folders(terminal: Terminal) -> list[PurePath]:
    """Those that may be the project's, the likeliest first. What an editor starts, starts there."""
    inside = [each for each in ttys.living(terminal) if not named(processes.name(each))]
    working = [PurePath(processes.ask(each.cwd, "")) for each in reversed(inside)]
    found = [folder for each in working for folder in (each, *each.parents) if folder.name]
    return list(dict.fromkeys(found))
