import dataclasses
import json
import subprocess
import sys

import pytest

from agent_notify import terminals
from agent_notify.core.events import Origin
from agent_notify.core.terminal import Terminal
from tests.rig import eventually
from tests.rig.stage import Pty, Tmux, emulator, origin_in, terminal_in

GONE = 2**22 + 1  # Above any process id.


def test_a_terminal_survives_storage_and_holds_nothing_private(home):
    pty = Pty(home, "sh", "-s", "confidential", SECRET="confidential", cwd=home.project)
    terminal = terminal_in(pty.pid)
    stored = json.dumps(dataclasses.asdict(terminal), sort_keys=True)
    assert terminal.tty == pty.name
    assert Terminal(**json.loads(stored)) == terminal
    assert "confidential" not in stored and "shop" not in stored


def test_a_tty_opened_after_the_first_look_is_found(home):
    for pty in (Pty(home) for _ in range(3)):
        assert terminal_in(pty.pid).tty == pty.name


def test_a_run_that_has_exited_is_traced_to_its_shell(home):
    pty = Pty(home)
    origin = origin_in(pty.pid)
    origin.ancestors.insert(0, GONE)
    assert terminals.locate(origin, "").tty == pty.name


def test_a_closed_window_is_not_taken_for_the_terminal_that_opened_it(home):
    opener = origin_in(Pty(home, WINDOWID="1").pid)
    origin = Origin(opener.env | {"WINDOWID": "2"}, [GONE, *opener.ancestors])
    assert not terminals.locate(origin, "").pids


def test_a_session_resumed_in_a_terminal_that_its_old_one_opened_moves_there(home):
    old, new = Pty(home), Pty(home)
    origin = origin_in(new.pid)
    origin.ancestors.insert(1, old.pid)
    assert terminals.locate(origin, "", terminal_in(old.pid)).tty == new.name


def test_a_closed_tab_is_not_taken_for_the_rest_of_its_program(home):
    program, _ = emulator(home, "konsole")
    assert not terminals.locate(Origin({"TERM": "xterm"}, [GONE, program]), "").pids


def test_an_unknown_terminal_keeps_only_its_desktop():
    origin = Origin({"DISPLAY": ":9", "TMUX_PANE": "%1", "SSH_TTY": "/dev/pts/9"}, [GONE])
    assert terminals.locate(origin, "") == Terminal(env={"DISPLAY": ":9"})


def test_an_origin_with_no_terminal_runs_nothing(home):
    script = """
import os, sys
from agent_notify import terminals
from agent_notify.core import events
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print(event))
terminal = terminals.locate(events.Origin({}, [os.getppid()]), "", at_prompt=True)
print(terminals.in_front(terminal), terminals.over_ssh(terminal), terminals.reachable(terminal))
print(terminals.go_to(terminal).message)
"""
    done = home.call(sys.executable, "-c", script)
    assert done.stdout == "False False False\nIts terminal is not known.\n", done.stderr


def test_a_terminal_opened_from_a_pane_is_not_that_pane(home):
    tmux = Tmux(home)
    pane = tmux.pane("new-session")
    other = tmux.pane("new-window")
    tmux.attach(pane)
    inherited = {"TMUX": origin_in(tmux.pid(other)).env["TMUX"], "TMUX_PANE": other}
    pty = Pty(home, **inherited)
    assert [outlet.tty for outlet in terminals.outlets(terminal_in(pty.pid))] == [pty.name]
    assert terminals.go_to(terminal_in(pty.pid)).reached == "none"
    assert tmux.shown() == [pane]


def test_an_agent_that_is_a_containers_first_process_has_its_tty(home):
    apart = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.skip("there are no process namespaces here")
    script = """
from agent_notify import terminals
from agent_notify.core import events
from agent_notify.spool import origin
print("tty:", terminals.locate(events.Origin(**origin.capture("")), "").tty, end=".")
"""
    pty = Pty(home, *apart, "sh", "-c", '"$0" -c "$1"; read line', sys.executable, script)
    eventually(lambda: pty.output.endswith(b"."), explain=lambda: pty.output)
    assert pty.output == f"tty: {pty.name}.".encode()
