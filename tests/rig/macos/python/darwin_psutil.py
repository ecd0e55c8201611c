"""psutil as it answers on macOS, after its `_psosx.py` and its issues 1438 and 2084."""

import os

import darwin

# macOS hides the variables of the programs that Apple ships. On Debian, `sh` is dash.
APPLES = {"sh", "dash", "bash", "zsh", "login", "ssh", "screen", "script", "sleep", "cat", "env"}


def _number(name):
    with open(f"{darwin.disk}/{name}") as file:
        return float(file.read())


def adapt(psutil):
    psutil.PROCFS_PATH = "/./proc"  # The simulation hides it only under its usual name.
    linux = psutil._psplatform
    booted, first_correction = _number("booted"), _number("clock-correction")

    def corrected(started, monotonic):
        return started + (0 if monotonic else abs(_number("clock-correction") - first_correction))

    class Process(linux.Process):
        def create_time(self, monotonic=False):
            return corrected(booted + super().create_time(monotonic=True), monotonic)

        def environ(self):
            return {} if os.path.basename(super().exe()) in APPLES else super().environ()

        def exe(self):
            """The apps here are scripts, where the real ones are programs."""
            scripts = (word for word in self.cmdline()[:3] if ".app/Contents/MacOS/" in word)
            return next(scripts, None) or super().exe()

    class KernelTask:
        pid = 0

        def name(self):
            return "kernel_task"

        def ppid(self):
            return 0

        def status(self):
            return psutil.STATUS_RUNNING

        def terminal(self):
            return None

        def create_time(self, monotonic=False):
            return corrected(booted, monotonic)

        def __getattr__(self, question):
            def refuse(*_):
                raise psutil.AccessDenied(0)

            return refuse

    pids = linux.pids
    linux.pids = lambda: [0, *pids()]
    linux.Process = lambda pid: Process(pid) if pid else KernelTask()
