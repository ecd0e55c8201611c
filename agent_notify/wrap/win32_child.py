"""Starts a command as the Windows shell would. Windows itself finds no batch file, such as npm."""

import errno
import os
import re
import signal
import subprocess

from agent_notify.wrap.ending import Ending

_BATCH_FILES = (".bat", ".cmd")
_RUNNABLE = (".com", ".exe", *_BATCH_FILES)
_PLAIN_WORD = re.compile(r"[\w./:@+\\-]+")
# cmd.exe expands %NAME% even in quotes. An empty slice of a variable, after each sign, stops that.
_PERCENT = "%%cd:~,%"


def start(command: list[str], streams: dict[int, int]) -> "Child":
    """Raises OSError if it cannot start, or if its arguments cannot reach it as they are."""
    return Child(_command_line(command), streams)


class Child:
    def __init__(self, line: str | list[str], streams: dict[int, int]) -> None:
        self._was_stopped = False
        for name in ("SIGINT", "SIGBREAK"):  # The console sends these to the command itself.
            signal.signal(signal.Signals[name], self._note_stop)
        self._process = subprocess.Popen(
            line, stdin=streams.get(0), stdout=streams.get(1), close_fds=bool(streams)
        )

    def wait(self) -> Ending:
        code = self._process.wait()
        return Ending(code, code != 0 and self._was_stopped)

    def _note_stop(self, number: int, _frame: object) -> None:
        self._was_stopped = True


def _command_line(command: list[str]) -> str | list[str]:
    program = _find(command[0])
    if not program.lower().endswith(_BATCH_FILES):
        return [program, *command[1:]]
    if any("\n" in word or "\r" in word for word in command):
        raise OSError(errno.EINVAL, "a batch file cannot take an argument with a line break")
    # COMSPEC may name another shell, which would read this line by other rules.
    shell = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
    line = " ".join(map(_as_text, [program, *command[1:]]))
    return f'"{shell}" /d /e:on /v:off /s /c "{line}"'


def _find(name: str) -> str:
    """`shutil.which` may add no ending to a path, or take the Unix script beside npm.cmd."""
    listed = os.environ.get("PATHEXT", "").lower().split(";")
    endings = [ending for ending in listed if ending in _RUNNABLE] or list(_RUNNABLE)
    if name.lower().endswith(_RUNNABLE):
        endings.insert(0, "")
    for folder in [""] if os.path.dirname(name) else _searched_folders():
        for ending in endings:
            if os.path.isfile(path := os.path.join(folder, name + ending)):
                return os.path.abspath(path)
    if os.path.isfile(name):
        return os.path.abspath(name)  # Windows then runs it, or says why it cannot.
    raise FileNotFoundError(name)


def _searched_folders() -> list[str]:
    here = [] if "NODEFAULTCURRENTDIRECTORYINEXEPATH" in os.environ else [os.curdir]
    return here + [folder.strip('"') for folder in os.get_exec_path() if folder]


def _as_text(word: str) -> str:
    """The word is quoted for cmd.exe, and for the program that the batch file hands it to."""
    if _PLAIN_WORD.fullmatch(word):
        return word
    # That program takes backslashes before a quote for escapes, and both take two quotes for one.
    escaped = re.sub(r'\\+(?="|\Z)', r"\g<0>\g<0>", word).replace('"', '""')
    return '"' + escaped.replace("%", _PERCENT) + '"'
