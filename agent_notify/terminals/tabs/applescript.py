"""The tabs of Terminal, iTerm2 and Ghostty on macOS. Data reaches the scripts only in argv."""

from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.system.probes import output_of
from agent_notify.terminals import ttys
from agent_notify.terminals.tabs.reached import Reached

_TERMINAL = """
repeat with w in windows
    repeat with t in tabs of w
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
_SCRIPTS = {
    "com.apple.Terminal": ("terminal", _TERMINAL),
    "com.googlecode.iterm2": ("iterm", _ITERM),
    "com.mitchellh.ghostty": ("ghostty", _GHOSTTY),
}


def applies(terminal: Terminal, host: str) -> bool:
    app = terminal.env.get("__CFBundleIdentifier", "")
    return app in _SCRIPTS and host.startswith(_SCRIPTS[app][0])


def in_front(terminal: Terminal, program_is_active: bool) -> bool:
    """Asking would put a permission dialog in the way of a notification."""
    return False


def select(terminal: Terminal, activation: str) -> Reached:
    app = terminal.env["__CFBundleIdentifier"]
    script = (
        "on run argv\nset wantedTty to item 1 of argv\nset wantedFolder to item 2 of argv\n"
        f'tell application id "{app}"{_SCRIPTS[app][1]}end tell\nend run'
    )
    command = ("osascript", "-e", script, "--", terminal.tty, _shell_folder(terminal))
    return Reached(tab=output_of(terminal.env, *command, limit=12) == "selected")


def _shell_folder(terminal: Terminal) -> str:
    """Above the shell is `login`, which belongs to root."""
    folders = (processes.ask(p.cwd, "") for p in reversed(ttys.living(terminal)))
    return next(filter(None, folders), "/")
