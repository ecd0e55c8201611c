"""The tabs of Terminal, iTerm2 and Ghostty on macOS. Data reaches the scripts only in argv."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent_notify import files, paths
from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.system.probes import output_of
from agent_notify.terminals import ttys
from agent_notify.terminals.parts import Reached

# Terminal lists windows that have no tabs, and asking for those is an error.
_TERMINAL = """
repeat with w in windows
    try
        set itsTabs to tabs of w
    on error
        set itsTabs to {}
    end try
    repeat with t in itsTabs
        if tty of t is wantedTty then
            set selected tab of w to t
            set index of w to 1
            activate
            return "selected"
        end if
    end repeat
end repeat
"""
_ITERM = """
repeat with w in windows
    repeat with t in tabs of w
        repeat with s in sessions of t
            if tty of s is wantedTty then
                select s
                select t
                select w
                activate
                return "selected"
            end if
        end repeat
    end repeat
end repeat
"""
# Ghostty 1.3 has no word for a terminal's tty, so that is named by its code, which compiles anyway.
# There it fails, and the folder must fit only one terminal.
_GHOSTTY = """
try
    set candidates to every terminal whose «class Gtty» is wantedTty
on error
    set candidates to {}
end try
if (count of candidates) is 0 then
    set candidates to every terminal whose working directory is wantedFolder
end if
if (count of candidates) is 1 then
    focus (item 1 of candidates)
    return "selected"
end if
"""
_TERMINAL_IN_FRONT = """
try
    return tty of selected tab of front window is wantedTty
on error number -1728
    return false
end try
"""
_ITERM_IN_FRONT = """
return tty of current session of current tab of current window is wantedTty
"""
_GHOSTTY_IN_FRONT = """
set shown to focused terminal of selected tab of front window
try
    return «class Gtty» of shown is wantedTty
end try
set candidates to every terminal whose working directory is wantedFolder
return (count of candidates) is 1 and working directory of shown is wantedFolder
"""


class App(NamedTuple):
    host: str  # The process that holds its ttys has a name that starts with this.
    selecting: str
    asking: str


APPS = {
    "com.apple.Terminal": App("terminal", _TERMINAL, _TERMINAL_IN_FRONT),
    "com.googlecode.iterm2": App("iterm", _ITERM, _ITERM_IN_FRONT),
    "com.mitchellh.ghostty": App("ghostty", _GHOSTTY, _GHOSTTY_IN_FRONT),
}


def applies(terminal: Terminal, host: str) -> bool:
    app = terminal.env.get("__CFBundleIdentifier", "")
    return app in APPS and host.startswith(APPS[app].host)


def in_front(terminal: Terminal, program_is_active: bool) -> bool:
    """An app is asked only once a click was let in, so that no dialog comes before an alert."""
    app = terminal.env["__CFBundleIdentifier"]
    if not (program_is_active and _permission_marker(app).exists()):
        return False
    answer = _run(terminal, APPS[app].asking)
    if answer is None:  # It was refused, or a dialog is up. The next click will show which.
        files.delete(_permission_marker(app))
    return answer == "true"


def select(terminal: Terminal, activation: str) -> Reached:
    app = terminal.env["__CFBundleIdentifier"]
    is_selected = _run(terminal, APPS[app].selecting) == "selected"
    if is_selected:
        with suppress(OSError):
            _permission_marker(app).touch(0o600)
    return Reached(tab=is_selected)


def script(app: str, body: str) -> str:
    return (
        "on run argv\nset wantedTty to item 1 of argv\nset wantedFolder to item 2 of argv\n"
        f'tell application id "{app}"{body}end tell\nend run'
    )


def _run(terminal: Terminal, body: str) -> str | None:
    text = script(terminal.env["__CFBundleIdentifier"], body)
    command = ("osascript", "-e", text, "--", terminal.tty, _shell_folder(terminal))
    return output_of(terminal.env, *command, limit=12)


def _permission_marker(app: str) -> Path:
    return Path(paths.state_dir(), f"automation.{app}")


def _shell_folder(terminal: Terminal) -> str:
    """Above the shell is `login`, which belongs to root."""
    folders = (processes.ask(p.cwd, "") for p in reversed(ttys.living(terminal)))
    return next(filter(None, folders), "/")
