"""Contract tests: real processes and ttys, with stand-ins for each desktop's own programs."""

import importlib.util
import os
import signal
import sys
import time
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest

from agent_notify import terminals
from agent_notify.system import processes
from agent_notify.terminals import ttys
from agent_notify.terminals.window_systems import win32
from tests.rig import eventually
from tests.rig.stage import Pty, emulator, helper, origin_in, terminal_in

RAISED = ("all", "Raised the window.")
RAISED_AND_SELECTED = ("all", "Raised the window and selected the tab.")
HYPRLAND = {"HYPRLAND_INSTANCE_SIGNATURE": "abc"}
KDE = {"KDE_SESSION_VERSION": "6", "WAYLAND_DISPLAY": "wayland-9"}
KITTY = {"KITTY_LISTEN_ON": "unix:/nowhere", "KITTY_WINDOW_ID": "2"}


def hyprland(home, windows, active, dispatch="dispatch focuswindow *"):
    clients = [{"address": address, "pid": pid} for address, pid in windows.items()]
    answers = {"clients -j": clients, "activewindow -j": {"address": active}}
    return helper(home, "hyprctl", answers | {dispatch: "ok", "dispatch *": "Invalid dispatcher"})


@pytest.mark.parametrize(
    "form", [["focuswindow", "address:0xa1"], ['hl.dsp.focus({window="address:0xa1"})']]
)
def test_hyprland_takes_either_form(home, form):
    program, [shell] = emulator(home, "foot", **HYPRLAND)
    calls = hyprland(home, {"0xb2": 1, "0xa1": program}, "0xb2", " ".join(["dispatch", *form]))
    assert not terminals.in_front(terminal_in(shell))
    assert terminals.go_to(terminal_in(shell)) == RAISED
    assert calls()[-1] == ["dispatch", *form]


def test_a_refusal_is_reported(home):
    program, [shell] = emulator(home, "foot", **HYPRLAND)
    hyprland(home, {"0xa1": program}, "", dispatch="never")
    assert terminals.go_to(terminal_in(shell)) == (
        "none",
        "The desktop refused to raise its window.",
    )


@pytest.mark.parametrize(
    ("name", "tabs", "certain"),
    [("foot", 1, True), ("konsole", 1, True), ("konsole", 2, False), ("code", 1, False)],
)
def test_an_active_window_is_the_pane_only_if_it_can_show_nothing_else(home, name, tabs, certain):
    program, shells = emulator(home, name, tabs, **HYPRLAND)
    hyprland(home, {"0xa1": program}, "0xa1")
    terminal = terminal_in(shells[0])
    assert terminals.in_front(terminal) == certain
    assert terminals.go_to(terminal).reached == ("all" if certain else "part")


@pytest.mark.parametrize(
    ("ours", "theirs", "typed"), [(1, 60, True), (60, 90, False), (5, 1, False)]
)
def test_among_a_programs_windows_only_a_typed_prompt_picks_one(home, ours, theirs, typed):
    program, shells = emulator(home, "foot", 2, **HYPRLAND)
    calls = hyprland(home, {"0xa1": program, "0xb2": program}, "0xb2")
    for shell, last_key in zip(shells, (ours, theirs), strict=True):
        os.utime(terminal_in(shell).tty, (time.time() - last_key, time.time()))
    origin = origin_in(shells[0])
    terminal = terminals.locate(origin, "", terminals.locate(origin, "", at_prompt=True))
    assert not terminals.in_front(terminal)
    assert terminals.reachable(terminal) == typed
    assert terminals.go_to(terminal).reached == ("all" if typed else "none")
    assert [call[2] for call in calls() if call[0] == "dispatch"] == ["address:0xb2"] * typed


def test_with_no_kwin_on_the_bus_nothing_is_known_or_left_behind(home, desktop):
    """`scripts/test --desktops` has the tests on the real KWin."""
    _, [shell] = emulator(home, "konsole", **KDE)
    assert not terminals.in_front(terminal_in(shell))
    assert terminals.go_to(terminal_in(shell)).message.startswith("Its window could not be found")
    assert list((home.root / "run").iterdir()) == []


def test_ptyxis_is_found_above_the_helper_that_has_its_ttys(home):
    helper_program = home.root / "apps/ptyxis-agent"
    emulator(home, helper_program.name, 0)
    said = home.write("shell", "")
    app = home.stand_in("ptyxis", f"{helper_program} 1 '' >shell; exit")
    program = home.spawn(app, env=HYPRLAND | {"TERM": "xterm"}).pid
    shell = int(eventually(said.read_text))
    hyprland(home, {"0xa1": program}, "0xa1")
    assert terminals.in_front(terminal_in(shell))
    assert terminals.go_to(terminal_in(shell)) == RAISED


@pytest.mark.parametrize("script", [None, "exit 1", "echo '{'", "echo '[1]'"])
def test_a_missing_or_failing_helper_cannot_tell(home, script):
    _, [shell] = emulator(home, "foot", **HYPRLAND)
    if script:
        home.stand_in("hyprctl", script)
    terminal = terminal_in(shell)
    assert not terminals.in_front(terminal) and not terminals.reachable(terminal)
    assert terminals.go_to(terminal).reached == "none"


def test_hung_helpers_share_one_deadline(home):
    _, [shell] = emulator(home, "kitty", **HYPRLAND, **KITTY)
    for name in ("hyprctl", "kitty"):
        home.stand_in(name, f"echo {name} >>{home.path}/started; sleep 600")
    assert not terminals.in_front(terminal_in(shell))
    assert (home.path / "started").read_text() == "hyprctl\n"


@pytest.mark.parametrize("unfocused", [None, "window", "tab", "split"])
def test_kitty_knows_its_focus_without_the_desktop(home, unfocused):
    _, [other, shell] = emulator(home, "kitty", 2, **KITTY)
    splits = [{"pid": other, "is_focused": unfocused == "split"}]
    splits += [{"pid": shell, "is_focused": unfocused != "split"}]
    tabs = [{"is_focused": unfocused != "tab", "windows": splits}]
    listing = [{"is_focused": unfocused != "window", "tabs": tabs}]
    to = "@ --to=unix:/nowhere"
    helper(home, "kitty", {f"{to} ls": listing, f"{to} focus-window --match=id:2": ""})
    assert terminals.in_front(terminal_in(shell)) == (not unfocused)
    assert terminals.go_to(terminal_in(shell)).reached == ("part" if unfocused else "all")


def test_a_terminal_started_from_kitty_is_not_kitty(home):
    _, [shell] = emulator(home, "xterm", **KITTY)
    calls = helper(home, "kitty", {"*": ""})
    assert terminals.go_to(terminal_in(shell)).reached == "none"
    assert calls() == []


@pytest.mark.parametrize(("window", "pane"), [("0xa1", 7), ("0xa1", 8), ("0xb2", 7)])
def test_wezterm_needs_both_its_window_and_its_pane(home, window, pane):
    program, shells = emulator(home, "wezterm-gui", 2, WEZTERM_PANE="7", **HYPRLAND)
    hyprland(home, {"0xa1": program}, window)
    answers = {"*list-clients --format json": [{"focused_pane_id": pane}]}
    helper(home, "wezterm", answers | {"*activate-pane --pane-id 7": ""})
    assert terminals.in_front(terminal_in(shells[0])) == ((window, pane) == ("0xa1", 7))
    assert terminals.go_to(terminal_in(shells[0])) == RAISED_AND_SELECTED


def macos(home, app, front='"CFBundleIdentifier"="com.apple.finder"', serial="ASN:0x0-0x1f:"):
    answers = {"front": "ASN:0x0-0x1f:", f"info -only bundleID {serial}": front}
    helper(home, "lsappinfo", answers)
    helper(home, "open", {f"-b {app}": ""})
    return {"__CFBundleIdentifier": app}


@pytest.mark.parametrize(
    ("front", "serial"),
    [
        ('"CFBundleIdentifier"="com.apple.Terminal"', "ASN:0x0-0x1f:"),
        ('bundleID = "com.apple.Terminal"', "0x0x1f:"),
    ],
)
@pytest.mark.parametrize("tabs", [1, 2])
def test_macos_never_scripts_an_app_before_a_notification(home, front, serial, tabs):
    calls = helper(home, "osascript", {})
    _, shells = emulator(home, "Terminal", tabs, **macos(home, "com.apple.Terminal", front, serial))
    terminal = terminals.locate(origin_in(shells[0]), "", at_prompt=True)
    assert terminals.in_front(terminal) == (tabs == 1)
    assert terminals.reachable(terminal)
    assert calls() == []


@pytest.mark.parametrize(
    ("name", "app"),
    [
        ("Terminal", "com.apple.Terminal"),
        ("iTermServer-3.5", "com.googlecode.iterm2"),
        ("ghostty", "com.mitchellh.ghostty"),
    ],
)
def test_macos_tabs_get_their_data_as_arguments(home, name, app):
    home.path = home.path / '" & (do shell script "x") & "'
    home.path.mkdir()
    _, shells = emulator(home, name, 2, **macos(home, app))
    terminal = terminal_in(shells[1])
    calls = helper(home, "osascript", {"*": "selected"})
    assert terminals.go_to(terminal) == RAISED_AND_SELECTED
    [[flag, script, *data]] = calls()
    assert (flag, data) == ("-e", ["--", terminal.tty, str(home.path)])
    assert f'tell application id "{app}"' in script and "do shell script" not in script

    helper(home, "osascript", {})  # The user refuses the permission.
    assert terminals.go_to(terminal) == (
        "part",
        "Raised the window, but could not select the tab or pane in it.",
    )


def test_an_app_started_from_another_terminal_is_not_taken_for_it(home):
    emulator(home, "newterm", 0)
    env = macos(home, "com.apple.Terminal")
    pty = Pty(home, home.root / "apps/newterm", "1", "", **env)
    pty.wait_for(b"\n")
    shell = int(pty.output)
    assert terminals.go_to(terminal_in(shell)).reached == "none"


class User32(SimpleNamespace):
    """Refuses the foreground until a key has been pressed, as Windows may."""

    def __init__(self, owners):
        def owner(handle, pid):
            pid.contents.value = owners[handle]

        def bring(handle):
            self.front = handle if self.keys == [0, 2] else self.front
            return self.front == handle

        super().__init__(
            front=1,
            keys=[],
            FindWindowExW=lambda _, after, *__: ((after.value or 0) + 1) % (len(owners) + 1),
            IsWindowVisible=lambda handle: handle != 2,
            GetClassNameW=lambda handle, name, size: 1,
            GetWindowTextW=lambda handle, title, size: 0,
            GetWindow=lambda handle, relation: 0,
            GetWindowThreadProcessId=owner,
            GetForegroundWindow=lambda: self.front,
            IsIconic=lambda handle: False,
            SetForegroundWindow=bring,
            keybd_event=lambda key, scan, flags, extra: self.keys.append(flags),
        )


@pytest.mark.parametrize(("name", "front"), [("Code.exe", 3), ("explorer.exe", 1)])
def test_windows_raises_the_nearest_ancestors_window(home, monkeypatch, name, front):
    program, [shell] = emulator(home, name)
    monkeypatch.setattr(win32, "user32", User32({1: 4, 2: program, 3: program}))
    assert terminals.go_to(terminal_in(shell)).reached == ("part" if front == 3 else "none")
    assert win32.user32.front == front
    assert not terminals.in_front(terminal_in(shell))


@pytest.mark.parametrize("tabs", [1, 2])
def test_windows_terminal_is_in_front_only_with_one_tab(home, monkeypatch, tabs):
    program, shells = emulator(home, "WindowsTerminal.exe", tabs)
    names = {program: "windowsterminal.exe"} | dict.fromkeys(shells, "openconsole.exe")
    monkeypatch.setattr(processes, "name", lambda process: names.get(process.pid, "other.exe"))
    for module in (processes, ttys):
        monkeypatch.setattr(module, "tty", lambda process: "")
    monkeypatch.setattr("agent_notify.terminals.navigation.HAS_TTYS", False)
    monkeypatch.setattr(win32, "user32", User32({1: program}))
    terminal = terminal_in(shells[0])
    assert terminals.in_front(terminal) == (tabs == 1)
    assert terminals.reachable(terminal)

    os.kill(shells[0], signal.SIGKILL)
    eventually(lambda: not terminals.reachable(terminal))


def test_on_macos_a_process_keeps_its_start_when_the_clock_is_adjusted(monkeypatch):
    """psutil's own macOS module runs here, over a stand-in for its C half."""
    kernel = mock.MagicMock()
    kernel.boot_time.return_value = 1000.0
    monkeypatch.setitem(sys.modules, "psutil._psutil_osx", kernel)
    monkeypatch.setattr(psutil, "_psutil_osx", kernel, raising=False)
    spec = importlib.util.find_spec("psutil._psosx")
    spec.loader.exec_module(psosx := importlib.util.module_from_spec(spec))
    kernel.proc_kinfo_oneshot.return_value = [5000.0] * len(psosx.kinfo_proc_map)
    process = psosx.Process(42)
    monkeypatch.setattr(processes, "existing", lambda pids: [SimpleNamespace(_proc=process)])
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="darwin"))
    kernel.boot_time.return_value = 1007.0
    assert (process.create_time(), processes.start_time(42)) == (5007.0, 5000.0)
