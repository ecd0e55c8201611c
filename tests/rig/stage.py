"""Real ptys, tmux servers and desktops for a session to run in."""

import contextlib
import fcntl
import json
import os
import shlex
import subprocess
import sys
import termios
import weakref

import psutil

from agent_notify import terminals
from agent_notify.core.events import Origin
from agent_notify.spool.origin import VARIABLES
from tests.rig import eventually, need

# It does what any terminal emulator does: it starts a shell on a new tty for each tab.
_EMULATOR = f"""#!{sys.executable} -IS
import os, sys, time
for _ in range(int(sys.argv[1])):
    pid, tty = os.forkpty()
    if not pid:
        os.execvp("sh", ["sh"])
    os.read(tty, 1)
    os.write(tty, os.fsencode(sys.argv[2]))
    print(pid, flush=True)
os.close(1)
time.sleep(600)
"""


def origin_in(pid, **variables):
    """What a hook would capture if this process had started it."""
    process = psutil.Process(pid)
    env = {name: value for name, value in process.environ().items() if name in VARIABLES}
    return Origin(env | variables, [p.pid for p in (process, *process.parents()) if p.pid > 1])


def terminal_in(pid, **variables):
    return terminals.locate(origin_in(pid, **variables), "")


def emulator(home, name, tabs=1, cwd=None, typed="", **env):
    """A stand-in with the name of a terminal emulator: its pid, and the shell of each tab."""
    program = home.write(home.root / "apps" / name, _EMULATOR)
    program.chmod(0o755)
    options = {"env": {"TERM": "xterm"} | env, "cwd": cwd or home.path, "stdout": subprocess.PIPE}
    process = home.spawn(program, str(tabs), typed and f"{typed}\n", **options)
    with process.stdout:
        return process.pid, [int(line) for line in process.stdout]


def helper(home, name, answers):
    """A stand-in that answers by patterns of its arguments. Returns a reader of its calls."""
    log = home.root / f"{name}.calls"
    log.write_text("")
    cases = "".join(
        f"{'*'.join(map(shlex.quote, pattern.split('*')))}) printf '%s\\n' {shlex.quote(text)};;\n"
        for pattern, answer in answers.items()
        for text in [answer if isinstance(answer, str) else json.dumps(answer)]
    )
    record = f"printf '%s\\0' \"$@\" >>{log}; printf '\\1' >>{log}"
    home.stand_in(name, f'{record}\ncase "$*" in\n{cases}*) exit 1;;\nesac')
    return lambda: [call.split("\0")[:-1] for call in log.read_text().split("\1")[:-1]]


class Pty:
    """A program on a tty whose far end the test holds, as sshd would."""

    def __init__(self, home, *argv, cwd=None, **env):
        self.far_end, self.near_end = os.openpty()
        os.set_blocking(self.far_end, False)
        self.name, self._output = os.ttyname(self.near_end), b""
        self.process = home.spawn(
            *(argv or ["sh"]),
            env={"TERM": "xterm"} | env,
            cwd=cwd or home.path,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.near_end),
        )
        self.pid = self.process.pid
        home.ptys = [*getattr(home, "ptys", []), self]  # Open for as long as the home is.
        self.hang_up = weakref.finalize(self, _close, self.far_end, self.near_end)

    @property
    def output(self):
        with contextlib.suppress(BlockingIOError):
            while data := os.read(self.far_end, 65536):
                self._output += data
        return self._output

    def wait_for(self, data):
        eventually(lambda: data in self.output, explain=lambda: self.output[-500:])

    def type(self, line):
        os.write(self.far_end, f"{line}\n".encode())

    def close(self):
        self.process.kill()
        self.process.wait()
        self.hang_up()


def _close(*descriptors):
    for descriptor in descriptors:
        os.close(descriptor)


class Tmux:
    """A server with default settings."""

    def __init__(self, home, name="tmux.socket"):
        self.home, self.socket = home, home.root / name
        self.command = [need("tmux"), "-f", "/dev/null", "-S", self.socket]

    def __call__(self, *args, env=None):
        done = self.home.call(*self.command, *args, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def pane(self, *args, env=None):
        """Runs a command that makes a pane, and returns the pane's id."""
        return self(*args, "-d", "-P", "-F#{pane_id}", "-c", self.home.path, "sh", env=env)

    def pid(self, pane):
        pid = int(self("display", "-p", "-t", pane, "#{pane_pid}"))
        eventually(lambda: "TMUX_PANE" in psutil.Process(pid).environ())
        return pid

    def terminal(self, pane):
        return terminal_in(self.pid(pane))

    def shown(self):
        """The pane that each client shows."""
        return sorted(self("list-clients", "-F#{pane_id}").split())

    def attach(self, session, *flags, **env):
        client = Pty(self.home, *self.command, *flags, "attach", "-t", session, **env)
        eventually(lambda: client.name in self("list-clients").replace(":", " ").split())
        return client


class X11:
    """openbox on a display."""

    def __init__(self, home, display):
        self.home, self.env = home, {"DISPLAY": display}
        ready = home.root / "openbox.ready"
        command = [need("openbox"), "--startup", f"touch {ready}"]
        home.spawn(*command, env=self.env, stderr=subprocess.DEVNULL)
        eventually(ready.exists)

    def xdotool(self, *args):
        return self.home.call(need("xdotool"), *args, env=self.env).stdout.strip()

    def open(self, title, *argv):
        """A terminal, which takes the focus. Returns the pid of what runs in it."""
        command = [need("xterm"), "-T", title, "-e", *(argv or ["sh"])]
        xterm = self.home.spawn(*command, env=self.env, stderr=subprocess.DEVNULL)
        eventually(lambda: self.active() == title)
        return _shell_of(xterm.pid)

    def active(self):
        return self.xdotool("getactivewindow", "getwindowname")

    def activate(self, title):
        self.xdotool("search", "--name", f"^{title}$", "windowactivate", "--sync")


class Sway:
    """sway with no screen. It refuses to run as root."""

    def __init__(self, home):
        self.home = home
        folder = home.root / "sway"
        config = home.write(folder / "config", "xwayland disable\n")
        unprivileged = []
        if os.getuid() == 0:
            home.root.chmod(0o711)
            os.chown(folder, 65534, 65534)
            unprivileged = [need("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups"]
        env = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "XDG_RUNTIME_DIR": folder}
        env |= {"WLR_LIBINPUT_NO_DEVICES": "1", "DBUS_SESSION_BUS_ADDRESS": None}
        command = [*unprivileged, os.path.realpath(need("sway")), "-c", config]
        home.spawn(*command, env=env, cwd=folder, stderr=subprocess.DEVNULL)
        sockets = {"SWAYSOCK": "sway-ipc.*.sock", "WAYLAND_DISPLAY": "wayland-?"}
        self.env = {
            name: str(eventually(lambda pattern=pattern: next(folder.glob(pattern), None)))
            for name, pattern in sockets.items()
        }

    def swaymsg(self, *args):
        return self.home.call(need("swaymsg"), *args, env=self.env).stdout

    def open(self, title, *argv):
        command = [need("foot"), "--term=foot", "-T", title, *(argv or ["sh"])]
        foot = self.home.spawn(*command, env=self.env, stderr=subprocess.DEVNULL)
        eventually(lambda: self.active() == title)
        return _shell_of(foot.pid)

    def active(self):
        nodes = [json.loads(self.swaymsg("-t", "get_tree"))]
        for node in nodes:
            nodes += node["nodes"]
        return next((node["name"] for node in nodes if node["focused"]), None)

    def activate(self, title):
        self.swaymsg(f'[title="^{title}$"] focus')


def _shell_of(pid):
    def started():
        with contextlib.suppress(psutil.Error):
            children = psutil.Process(pid).children()
            return next((c.pid for c in children if c.name().startswith(("sh", "tmux"))), None)

    return eventually(started)


def program_named(home, name):
    """A shell under another name, which waits whatever its arguments."""
    path = home.write(home.root / "apps" / name, "#!/bin/sh\necho ready\nread line\n")
    path.chmod(0o755)
    return path
