"""A shell's window, found through real processes and windows that are laid out as Windows does."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from agent_notify import terminals
from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals import nesting
from agent_notify.terminals.window_systems.win32 import user32
from tests.rig import eventually
from tests.windows.wine import WINE

STAND_IN = Path(__file__).with_name("window_stand_in.py")


class Program(NamedTuple):
    pid: int
    window: int

    @property
    def terminal(self):
        return Terminal({}, "", [self.pid], [processes.start_time(self.pid)])


@pytest.fixture(autouse=True)
def names_under_wine(monkeypatch):
    """Wine lacks the call by which psutil reads a process's name."""
    if WINE:
        monkeypatch.setattr(psutil.Process, "name", lambda it: Path("".join(it.cmdline()[:1])).name)


@pytest.fixture
def start(home):
    def start(name, window_class, owner=0, *flags):
        program = home.bin / name
        if not program.exists():
            shutil.copy(sys._base_executable, program)
        env = {"PATH": f"{sys.base_prefix};{home.env['PATH']}", "PYTHONHOME": sys.base_prefix}
        words = [program, "-S", STAND_IN, window_class, str(owner), *flags]
        process = home.spawn(*words, env=env, stdout=subprocess.PIPE)
        with process.stdout:
            return Program(process.pid, int(process.stdout.readline()))

    return start


@pytest.fixture
def windows_terminal(start):
    return start("WindowsTerminal.exe", "CASCADIA_HOSTING_WINDOW_CLASS")


@pytest.fixture
def from_start(start):
    """Windows starts the shell's console host, so neither is a child of the terminal."""

    def from_start(owner):
        start("OpenConsole.exe", "OleMainThreadWndClass", 0, "-Embedding")
        return start("pwsh.exe", "PseudoConsoleWindow", owner)

    return from_start


def test_a_shell_from_start_is_raised_and_then_in_front(start, windows_terminal, from_start):
    shell = from_start(windows_terminal.window)
    other = start("notepad.exe", "Notepad")
    assert user32.GetForegroundWindow() == other.window
    assert not nesting.in_front(shell.terminal)

    assert terminals.go_to(shell.terminal) == ("all", "Raised the window.")
    eventually(lambda: user32.GetForegroundWindow() == windows_terminal.window)
    assert nesting.in_front(shell.terminal)


@pytest.mark.parametrize("is_owned", [True, False], ids=["another tab", "perhaps another tab"])
def test_it_is_never_quiet_beside_another_tab(windows_terminal, from_start, is_owned):
    shell = from_start(windows_terminal.window)
    from_start(windows_terminal.window if is_owned else 0)
    assert terminals.go_to(shell.terminal).reached == "part"
    eventually(lambda: user32.GetForegroundWindow() == windows_terminal.window)
    assert not nesting.in_front(shell.terminal)


def test_a_pseudo_consoles_own_window_is_never_taken_for_the_terminal(from_start):
    shell = from_start(0)
    assert user32.GetForegroundWindow() == shell.window
    assert terminals.go_to(shell.terminal).reached == "none"
    assert not nesting.in_front(shell.terminal)


def test_a_classic_console_shows_one_shell(start):
    shell = start("cmd.exe", "ConsoleWindowClass")
    assert nesting.in_front(shell.terminal)
    start("notepad.exe", "Notepad")
    assert not nesting.in_front(shell.terminal)
