"""Makes a Python on Linux behave as one on macOS. A .pth file calls `start` before all else."""

import _posixsubprocess
import errno
import io
import os
import sys
import time

# These are looked for on the Mac's own disk, which has no /proc.
_MOVED = ("/proc/", "/System/", "/opt/homebrew/")
_LONGEST_SOCKET_PATH = 103
_SIGSEGV = 11
_LINUX_ALONE = {
    "os": ("O_PATH", "O_TMPFILE", "fdatasync", "pidfd_open", "pipe2", "sched_getaffinity"),
    "time": ("CLOCK_BOOTTIME",),
    "socket": ("SO_PEERCRED", "TCP_KEEPIDLE", "TCP_USER_TIMEOUT"),
}

disk = ""
has_used_the_network = False


def start(folder):
    global disk
    if disk:  # Python reads a virtual environment's .pth files twice.
        return
    disk, sys.platform = folder, "darwin"
    for name in ("stat", "lstat", "access", "readlink", "open", "scandir", "posix_spawn"):
        _move_paths(os, name)
    _move_paths(io, "open")
    sys.modules["builtins"].open = io.open
    _forget_linux(os)
    _forget_linux(time)
    sys.addaudithook(_watch_sockets)
    os.register_at_fork(after_in_child=_crash_after_the_network)
    fork_exec = _posixsubprocess.fork_exec
    _posixsubprocess.fork_exec = lambda *how: os.fork() if has_used_the_network else fork_exec(*how)
    sys.meta_path.insert(0, _Libraries())


class _Moved:
    """A function whose first argument is a path. Like a built-in one, it never becomes a method."""

    def __init__(self, function):
        self._function = function

    def __call__(self, *args, **options):
        path = os.fspath(args[0]) if args and isinstance(args[0], str | os.PathLike) else None
        if isinstance(path, str) and f"{path}/".startswith(_MOVED):
            args = (disk + path, *args[1:])
        return self._function(*args, **options)


def _move_paths(module, name):
    function = getattr(module, name)
    setattr(module, name, moved := _Moved(function))
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if function in able:
            able.add(moved)


def _forget_linux(module):
    for name in _LINUX_ALONE[module.__name__]:
        vars(module).pop(name, None)


def _watch_sockets(event, args):
    global has_used_the_network
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        has_used_the_network = True
    elif event in ("socket.connect", "socket.bind"):
        if isinstance(args[1], tuple):
            has_used_the_network = True
        elif len(os.fsencode(args[1])) > _LONGEST_SOCKET_PATH:
            raise OSError(errno.ENAMETOOLONG, "AF_UNIX path too long")


def _crash_after_the_network():
    """The system's network libraries crash the child of a fork. Here they always do."""
    if has_used_the_network:
        with open(f"{disk}/crashes", "a") as reports:
            print("A fork crashed in", *sys.orig_argv, file=reports)
        os.kill(os.getpid(), _SIGSEGV)


def _adapt_psutil(psutil):
    import darwin_psutil

    darwin_psutil.adapt(psutil)


class _Libraries:
    """Loads the modules that must know the real system as on Linux, and then adapts them."""

    ADAPTERS = {  # noqa: RUF012
        "psutil": _adapt_psutil,
        "socket": _forget_linux,
        "sysconfig": lambda sysconfig: sysconfig.get_config_vars(),
    }

    def find_spec(self, name, path, target=None):
        if name == "dbus_fast":  # It is installed on Linux only.
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if name not in self.ADAPTERS:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def load(module):
            # The socket module does not ask, and a thread may load it while others do ask.
            before = sys.platform
            sys.platform = before if name == "socket" else "linux"
            try:
                execute(module)
                self.ADAPTERS[name](module)
            finally:
                sys.platform = before

        spec.loader.exec_module = load
        return spec
