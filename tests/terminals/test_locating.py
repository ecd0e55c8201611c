import dataclasses
import json
import os
import subprocess
import sys
import time

import pytest

from agent_notify import terminals
from agent_notify.core.events import Origin
from agent_notify.core.terminal import Terminal
from tests.rig import eventually
from tests.terminals.stage import Pty, Tmux, emulator, origin_in, program_named, terminal_in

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


def test_an_origin_with_no_terminal_loads_and_runs_nothing(home):
    script = """
import os, sys
from agent_notify import terminals
from agent_notify.core import events
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print(event))
terminal = terminals.locate(events.Origin({}, [os.getppid()]), "", at_prompt=True)
print(terminals.in_front(terminal), terminals.over_ssh(terminal), terminals.reachable(terminal))
print(terminals.go_to(terminal).message, "psutil" in sys.modules)
"""
    done = home.call(sys.executable, "-c", script)
    assert done.stdout == "False False False\nIts terminal is not known. False\n", done.stderr


def start(home, command, cwd, **env):
    name, *arguments = command.split()
    pty = Pty(home, home.root / "apps" / name, *arguments, cwd=cwd, **env)
    pty.wait_for(b"ready")
    return pty


@pytest.fixture
def named(home):
    for name in ("codex", "opencode"):
        program_named(home, name)
    (home.path / "blog").mkdir()


CODEX, V2, V1 = "codex app-server --managed-daemon", "opencode serve --service", "opencode serve"


@pytest.mark.parametrize(
    ("daemon", "in_shop", "in_blog", "found"),
    [
        (CODEX, ["codex"], ["codex"], "codex"),
        (CODEX, ["codex resume", "codex exec x", "codex --no-daemon"], [], "codex resume"),
        (CODEX, ["codex -C ../blog"], ["codex --cd=../shop"], "codex --cd=../shop"),
        (CODEX, ["codex", "codex resume"], [], None),
        (CODEX, ["opencode"], ["codex"], None),
        (V2, ["opencode", "opencode --standalone"], [], "opencode"),
        (V2, [], ["opencode ../shop"], "opencode ../shop"),
        (V2, ["opencode", "opencode run x"], [], None),
        (V1, ["opencode", "opencode attach url"], [], "opencode attach url"),
        (V1, ["opencode"], [], None),
    ],
)
def test_a_daemons_session_belongs_to_the_one_client_in_its_folder(
    home, named, daemon, in_shop, in_blog, found
):
    origin = origin_in(start(home, daemon, home.project, WINDOWID="1").pid)
    clients = {c: start(home, c, home.path / "blog", WINDOWID="2") for c in in_blog}
    clients |= {c: start(home, c, home.project, WINDOWID="2") for c in in_shop}
    terminal = terminals.locate(origin, str(home.project))
    if found:
        assert (terminal.tty, terminal.env["WINDOWID"]) == (clients[found].name, "2")
    else:
        assert not terminal.tty and "WINDOWID" not in terminal.env
        assert "shared daemon" in terminals.go_to(terminal).message


def test_a_turn_stays_with_the_client_that_began_it(home, named):
    origin, cwd = origin_in(start(home, CODEX, home.path).pid), str(home.project)
    first = start(home, "codex", cwd)
    terminal = terminals.locate(origin, cwd, at_prompt=True)
    second = start(home, "codex", cwd)
    assert terminals.locate(origin, cwd, terminal).tty == first.name

    first.close()
    for _ in range(2):
        terminal = terminals.locate(origin, cwd, terminal)
        assert not terminals.is_open(terminal)
    assert terminals.locate(origin, cwd, terminal, at_prompt=True).tty == second.name


def test_of_two_clients_in_one_folder_the_prompt_came_from_the_one_typed_in(home, named):
    origin, cwd = origin_in(start(home, CODEX, home.path).pid), str(home.project)
    idle, typed_in = start(home, "codex", cwd), start(home, "codex", cwd)
    unclear = terminals.locate(origin, cwd, at_prompt=True)
    assert "codex --no-daemon" in terminals.go_to(unclear).message
    os.utime(idle.name, (time.time() - 60, time.time()))
    os.utime(typed_in.name)
    assert terminals.locate(origin, cwd, unclear, at_prompt=True).tty == typed_in.name


def test_a_private_server_has_its_own_terminal(home, named):
    pty = start(home, "opencode serve --stdio", home.project)
    assert terminal_in(pty.pid).tty == pty.name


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


@pytest.mark.slow
def test_an_agent_that_is_a_containers_first_process_has_its_tty(home):
    apart = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.xfail("This system allows no process namespace.")
    script = """
from agent_notify import terminals
from agent_notify.core import events
from agent_notify.spool import origin
print("tty:", terminals.locate(events.Origin(**origin.capture("")), "").tty, end=".")
"""
    pty = Pty(home, *apart, "sh", "-c", '"$0" -c "$1"; read line', sys.executable, script)
    eventually(lambda: pty.output.endswith(b"."), explain=lambda: pty.output)
    assert pty.output == f"tty: {pty.name}.".encode()
