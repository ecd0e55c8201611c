"""A user's account, made for one test and gone after it."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
from filelock import FileLock

from tests.rig import sweeper
from tests.rig.programs import AGENT_NOTIFY, CACHE, WINDOWS, scratch_folder, system_path
from tests.rig.waiting import DEADLINE, eventually

_WINDOWS_NEEDS = {
    name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC", "PATHEXT") if name in os.environ
}


def kill_and_wait(processes):
    """A dying process loses its arguments before it closes its files, such as the doorbell."""

    def has_ended(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            is_a_zombie = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
            return is_a_zombie or not process.is_running()
        return True

    sweeper.kill(processes)
    eventually(lambda: all(map(has_ended, processes)))


class Home:
    """`path` is HOME and `bin` leads PATH. All that is started here gets `env`, and no more."""

    def __init__(self, name="home"):
        self.root = scratch_folder()
        self.path, self.bin = self.root / name, self.root / "bin"
        for folder in (self.path, self.bin, self.root / "tmp", self.root / "run"):
            folder.mkdir(mode=0o700)
        self.env = {
            sweeper.MARKER: str(self.root),
            "HOME": str(self.path),
            "PATH": f"{self.bin}{os.pathsep}{system_path()}",
            "TMPDIR": str(self.root / "tmp"),
            "XDG_RUNTIME_DIR": str(self.root / "run"),
            "LANG": "C.UTF-8",
            "SYSTEMROOT": str(self.root / "windows"),  # Or WSL would find the real PowerShell.
        }
        self.executable = self.bin / AGENT_NOTIFY.name
        self.state = self.path / ".local/state/agent-notify"
        self.settings_file = self.path / ".config/agent-notify/config.toml"
        if WINDOWS:
            self._as_on_windows()
        else:
            self.executable.symlink_to(AGENT_NOTIFY)
        if sys.platform == "darwin":
            self._one_folder(self.path / "Library/Application Support")
        self._older = set(psutil.pids())
        self._children = []
        self._turns = {}

    def _as_on_windows(self):
        local, temp = self.path / "AppData/Local", self.env["TMPDIR"]
        self.env |= _WINDOWS_NEEDS | {"USERPROFILE": str(self.path), "TEMP": temp, "TMP": temp}
        # platformdirs asks the shell for this folder, whatever LOCALAPPDATA says.
        self.env |= {"LOCALAPPDATA": str(local), "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(local)}
        self._one_folder(local)
        if AGENT_NOTIFY.exists():
            shutil.copy(AGENT_NOTIFY, self.executable)

    def _one_folder(self, parent):
        self.state = parent / "agent-notify"
        self.settings_file = self.state / "config.toml"

    @functools.cached_property
    def project(self):
        """A git repository named shop, on the branch main. It has the least that git accepts."""
        folder = self.path / "shop"
        self.write(folder / ".git/HEAD", "ref: refs/heads/main\n")
        for name in ("objects", "refs/heads"):
            (folder / ".git" / name).mkdir(parents=True, exist_ok=True)
        return folder

    def write(self, path, text):
        """Writes a file, and the folders above it. A relative path starts from HOME."""
        path = self.path / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def settings(self, toml):
        return self.write(self.settings_file, toml)

    def stand_in(self, name, script):
        """Puts a program on PATH. Without a `#!` line it is a shell script."""
        path = self.bin / name
        path.unlink(missing_ok=True)  # Never write through a link to the real program.
        self.write(path, script if script.startswith("#!") else f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    def run(self, *args, **options):
        """Runs the real `agent-notify` to its end. The options are those of `call`."""
        return self.call(self.executable, *args, **options)

    def hook(self, agent, payload, **options):
        """Hands the hook one event: a dict, or raw text or bytes. With no agent, a neutral one."""
        event = payload if isinstance(payload, str | bytes) else json.dumps(payload) + "\n"
        return self.run("hook", *([agent] if agent else []), input=event, **options)

    def call(self, *argv, input="", env=None, cwd=None, timeout=DEADLINE):
        """Runs any program to its end. `env` adds variables, and None takes one away."""
        data = input.encode() if isinstance(input, str) else input
        options = {"env": self._env(env), "cwd": cwd or self.path, "timeout": timeout}
        done = subprocess.run(argv, input=data, capture_output=True, **options)
        done.stdout, done.stderr = (s.decode(errors="replace") for s in (done.stdout, done.stderr))
        return done

    def spawn(self, *argv, env=None, **options):
        """Starts any program, `agent-notify` included, and returns its Popen."""
        options = {"cwd": self.path, "stdin": subprocess.DEVNULL} | options
        child = subprocess.Popen(argv, env=self._env(env), **options)
        self._children.append(child)
        # Linux lets Popen return a moment before others can read the child's environment.
        eventually(lambda: child.poll() is not None or _has_environment(child.pid))
        return child

    def _env(self, changes):
        env = self.env | (changes or {})
        return {name: str(value) for name, value in env.items() if value is not None}

    def writable_by_others(self):
        """The files and folders in HOME that a group or anyone may write to."""
        found = (path for path in self.path.rglob("*") if not path.is_symlink())
        modes = {}
        for path in found:
            with contextlib.suppress(FileNotFoundError):  # A worker may be at work.
                modes[path] = path.stat().st_mode
        return [path for path, mode in modes.items() if mode & 0o022]

    def processes(self):
        """What was started here and still runs, however well it detached."""
        return sweeper.running_in({self.root}, set(psutil.pids()) - self._older)

    def running(self, argument):
        """The processes that have this argument. One may exit while it is looked at."""

        def has_it(process):
            with contextlib.suppress(psutil.Error):
                return argument in process.cmdline()

        return list(filter(has_it, self.processes()))

    def workers(self):
        return self.running("worker")

    def kill_workers(self):
        kill_and_wait(self.workers())

    def take_turn(self, name):
        """Waits until no other test's home has this turn, and keeps it until this home is gone."""
        if name not in self._turns:
            self._turns[name] = FileLock(CACHE / f"{name}.lock")
            self._turns[name].acquire()

    def close(self):
        for child in self._children:
            child.kill()
            child.wait()
        eventually(lambda: not self._kill_the_rest(), explain=self.processes)
        shutil.rmtree(self.root, ignore_errors=True)
        for turn in self._turns.values():
            turn.release()

    def _kill_the_rest(self):
        running = self.processes()
        sweeper.kill(running)
        return running


def _has_environment(pid):
    try:
        return sys.platform != "linux" or bool(Path(f"/proc/{pid}/environ").read_bytes())
    except OSError:  # It has ended, or is another user's by now.
        return True
