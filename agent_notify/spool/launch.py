"""Starts a worker that owes nothing to its starter: no parent, pipes or private variables."""

import os
import stat
import sys

from agent_notify import paths
from agent_notify.spool.origin import DESKTOP_VARIABLES

# The worker gets only these. Each session's proxies and secrets come with its own events.
_KEPT = {
    *DESKTOP_VARIABLES,
    "HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "XDG_DATA_DIRS", "XDG_STATE_HOME",
    "XDG_DATA_HOME", "PULSE_SERVER", "LD_LIBRARY_PATH", "ZELLIJ_SOCKET_DIR",
    # Windows needs these.
    "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "USERNAME",
    "APPDATA", "LOCALAPPDATA", "TEMP", "TMP",
}  # fmt: skip
_KEPT_PREFIXES = ("LC_", "AGENT_NOTIFY_", "WINE", "WIN_PD_")


def make_doorbell(path: str) -> bool:
    """Return whether something else was in its place, as after a restore from a backup."""
    if sys.platform == "win32":
        return False
    is_there = os.path.lexists(path)
    if is_there and stat.S_ISFIFO(os.lstat(path).st_mode):
        return False
    if is_there:
        os.rename(path, f"{path}.{os.urandom(4).hex()}")
    os.mkfifo(path, 0o600)
    return is_there


def detached(command: list[str], doorbell: str) -> None:
    if sys.platform == "win32":
        import subprocess

        # DETACHED_PROCESS would cancel CREATE_NO_WINDOW, and a venv's launcher opens a console.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        null = subprocess.DEVNULL

        def spawn(flags: int) -> None:
            home = os.path.dirname(command[0])
            env = _environment()
            subprocess.Popen(
                command,
                stdin=null,
                stdout=null,
                stderr=null,
                cwd=home,
                env=env,
                creationflags=flags,
            )

        try:
            spawn(flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:
            spawn(flags)
    elif sys.platform == "darwin":
        # A process that has used the network can crash in `fork` there, so a shell does that. It
        # leaves the worker an orphan, with the pipe as its stdin, as below.
        script = 'cd /; unset OLDPWD; exec 3<&0; "$@" <&3 3<&- &'
        paths_of_streams = enumerate((doorbell, os.devnull, os.devnull))
        opening = [(os.POSIX_SPAWN_OPEN, n, path, os.O_RDWR, 0) for n, path in paths_of_streams]
        words = ["sh", "-c", script, "sh", *command]
        shell = os.posix_spawn("/bin/sh", words, _environment(), file_actions=opening, setsid=True)
        os.waitpid(shell, 0)
    else:
        # With the pipe as its stdin, the worker counts as listening from its first moment.
        streams = [os.open(path, os.O_RDWR) for path in (doorbell, os.devnull, os.devnull)]
        env = _environment()
        if child := os.fork():
            os.waitpid(child, 0)
            for stream in streams:
                os.close(stream)
            return
        # An agent may kill all that descends from it, so the worker is this child's orphan.
        try:
            os.setsid()
            if not os.fork():
                os.chdir("/")
                for number, stream in enumerate(streams):
                    os.dup2(stream, number)
                    os.set_inheritable(number, True)
                os.execve(command[0], command, env)
        finally:
            os._exit(0)


def _environment() -> dict[str, str]:
    names = [name for name in os.environ if name in _KEPT or name.startswith(_KEPT_PREFIXES)]
    names = [name for name in names if not name.startswith("AGENT_NOTIFY_RELAY")]  # They are keys.
    # Until setup has said where the settings are, this variable counts only if it leads to some.
    if os.path.isdir(os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.devnull, paths.APP)):
        names.append("XDG_CONFIG_HOME")
    return {name: os.environ[name] for name in names}
