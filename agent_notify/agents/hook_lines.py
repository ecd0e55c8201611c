"""The commands that agents run as our hooks: writing them, and knowing them again.

A line does nothing and exits 0 unless the program is there and runs, since any other result shows
in the agent or blocks it.
"""

import base64
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from agent_notify import paths
from agent_notify.agents.edits import Install
from agent_notify.agents.settings_files import setting
from agent_notify.fields import items

# `claude -p` sends SIGTERM to hooks as it exits, and a project's Python settings are not ours.
_PRELUDE = "trap '' TERM; unset PYTHONPATH PYTHONHOME; "
_ENCODED = "powershell -NoProfile -NonInteractive -EncodedCommand "
_PLAIN_WORD = r"[\w:/.-]+"  # cmd.exe, Git Bash and PowerShell all take this as it is.
_ENDS_OF_A_TURN = ("Stop", "stop", "AfterAgent", "agentStop")  # Each agent has one of these.


def line(install: Install, *flags: str, only_if: tuple[str, ...] = ()) -> str:
    """`only_if` names marker files. Unless one exists, the hook is not worth starting."""
    tests = "".join(f"test -e {install.shell_state}/{marker} || " for marker in only_if)
    guard = f"{tests}exit 0; " if tests else ""
    return f"{_PRELUDE}{guard}{_call(install, *flags)} 2>/dev/null; exit 0"


def line_that_skips(install: Install, field: str, value: str, unless: str) -> str:
    """A line that starts no hook for a payload with this value, unless that marker file exists."""
    patterns = "|".join(f"""*'"{field}":{space}"{value}"'*""" for space in ("", " "))
    guard = f"case $event in {patterns}) test -e {install.shell_state}/{unless} || exit 0; esac"
    replay = """{ printf '%s\\n' "$event"; cat; }"""
    call = f"{{ {replay} | {_call(install)}; }} 2>/dev/null"
    return f"{_PRELUDE}IFS= read -r event; {guard}; {call}; exit 0"


def line_that_wakes(install: Install, *flags: str) -> str:
    """A line that passes on the hook's exit code 2 with its stderr, and no other failure."""
    call = f"said=$({_call(install, *flags)} 2>&1)"
    return f"""{_PRELUDE}{call}; test $? = 2 || exit 0; printf %s "$said" >&2; exit 2"""


def powershell_line(words: list[str]) -> str:
    # PowerShell also ends a string at a typographic quote.
    return "& " + " ".join("'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'" for word in words)


def line_for_any_shell(install: Install) -> str:
    """One command, so that the user's own shell can run it and can attach its input."""
    return f"/bin/sh -c {shlex.quote(line(install))}"


def powershell_line_that_cannot_fail(install: Install, *flags: str) -> str:
    return f"try {{ {powershell_line([*install.hook, *flags])} }} catch {{ }}; exit 0"


def line_for_any_windows_shell(install: Install) -> str:
    """cmd.exe, Git Bash and PowerShell share no way to quote, so this line has no quotes.

    Its plain form spares each event the start of PowerShell, but fails if the program is gone.
    """
    words = [word.replace("\\", "/") for word in install.hook]
    if all(re.fullmatch(_PLAIN_WORD, word) for word in words):
        return " ".join(words)
    script = powershell_line_that_cannot_fail(install)
    return _ENCODED + base64.b64encode(script.encode("utf-16-le")).decode()


def is_ours(handler: Any) -> bool:
    """A handler is known by its whole form, since an unrelated package has the same name."""
    match handler:
        case {"args": ["hook", str(), "--state", str(), *_]}:
            return True
        case {"command": str(command)} if command.startswith(_PRELUDE):
            return paths.LINKS in command or bool(re.search(r" hook \w+ --state ", command))
        case {"command": str(command)} if command.startswith("/bin/sh -c 'trap "):
            return f"{paths.LINKS}/{paths.APP} hook " in command
        case {"command": str(command)} if command.startswith(("& '", "try { & '")):
            return bool(re.search(rf"{paths.APP}\.exe' 'hook' '\w+' '--state' ", command))
        case {"command": str(command)} if command.startswith(_ENCODED):
            return is_ours({"command": _decoded(command.removeprefix(_ENCODED))})
        case {"command": str(command)}:
            plain = rf"{_PLAIN_WORD}/{paths.APP}\.exe hook \w+ --state {_PLAIN_WORD}"
            return bool(re.fullmatch(plain, command))
    return False


def _decoded(script: str) -> str:
    try:
        return base64.b64decode(script, validate=True).decode("utf-16-le")
    except ValueError:
        return ""


def installed_command(settings: Path, install: Install) -> list[str] | None:
    """What the agent runs for the event that ends a turn, going by its settings as they are now."""
    hooks = setting(settings, "hooks")
    # Each entry is a handler, or a group of them.
    entries = [entry for event in _ENDS_OF_A_TURN for entry in items(hooks, event)]
    handlers: list[Any] = [each for entry in entries for each in items(entry, "hooks") or [entry]]
    if not (handler := next(filter(is_ours, handlers), None)):
        return None
    if "args" in handler:
        return [handler["command"], *handler["args"]]
    if sys.platform != "win32":
        return ["/bin/sh", "-c", handler["command"]]
    if "commandWindows" in handler and (powershell := shutil.which("powershell")):
        return [powershell, "-NoProfile", "-Command", handler["commandWindows"]]
    return install.hook  # Which shell the agent would take is not known.


def _call(install: Install, *flags: str) -> str:
    # The shell exits with the hook, so it names the agent's process. Git Bash has ids of its own.
    parent = "" if sys.platform == "win32" else " --parent $PPID"
    call = f"{install.shell_program} hook {install.agent} --state {install.shell_state}{parent}"
    return f"{call} {shlex.join(flags)}" if flags else call
