import os
import signal
import termios
import tty

import psutil
import pytest

from agent_notify import terminals
from agent_notify.store.history import History
from agent_notify.system import processes
from tests.rig import eventually, need
from tests.rig.stage import Pty, Tmux, emulator, helper, program_named, terminal_in

SSH = {"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.2 22"}


@pytest.fixture
def tmux(home):
    return Tmux(home, "a, b.socket")


def test_a_pane_in_another_session_is_selected_for_the_attached_client(tmux):
    first, _ = tmux.pane("new-session"), tmux.pane("new-session", "-s", "other")
    hidden = tmux.pane("split-window", "-t", tmux.pane("new-window", "-t", "other:"))
    tmux.attach(first)
    assert terminals.reachable(tmux.terminal(hidden))
    assert terminals.go_to(tmux.terminal(hidden)) == (
        "part",
        "Selected the tmux pane, but its window could not be found on this desktop.",
    )
    assert tmux.shown() == [hidden]


def test_with_no_client_the_pane_is_ready_for_the_next(tmux):
    tmux.pane("new-session", "-s", "work")
    hidden = tmux.pane("new-window")
    terminal = tmux.terminal(hidden)
    assert not terminals.reachable(terminal)
    assert "no terminal is known to be attached" in terminals.go_to(terminal).message
    tmux.attach("work")
    assert tmux.shown() == [hidden]


def test_a_closed_pane_is_said_to_be_closed(tmux):
    tmux.attach(tmux.pane("new-session"))
    terminal = tmux.terminal(pane := tmux.pane("new-window"))
    tmux("kill-pane", "-t", pane)
    eventually(lambda: not terminals.reachable(terminal))
    assert terminals.go_to(terminal) == ("none", "Its terminal has closed.")


@pytest.mark.parametrize(("began", "attached"), [(SSH, {}), ({}, SSH)])
def test_ssh_is_judged_by_who_is_attached_now(tmux, began, attached):
    terminal = tmux.terminal(pane := tmux.pane("new-session", env=began))
    assert not terminals.over_ssh(terminal)
    tmux.attach(pane, **attached)
    assert terminals.over_ssh(terminal) == bool(attached)


def test_a_plain_ssh_login_has_no_window_here(home):
    terminal = terminal_in(Pty(home, **SSH).pid)
    assert terminals.over_ssh(terminal) and not terminals.reachable(terminal)
    assert terminals.go_to(terminal) == ("none", "Its window is at the far end of SSH.")


def test_tmux_inside_tmux_is_followed_to_the_outer_client(home, tmux):
    tmux.pane("new-session", "-s", "inner")
    hidden = tmux.pane("new-window")
    outer = Tmux(home)
    client = outer.attach(outer.pane("new-session"))
    holder = outer.pane("new-window")
    outer("send-keys", "-t", holder, f"TMUX= tmux -S '{tmux.socket}' attach", "Enter")
    eventually(tmux.shown)
    assert [outlet.tty for outlet in terminals.outlets(tmux.terminal(hidden))] == [client.name]
    terminals.go_to(tmux.terminal(hidden))
    assert (tmux.shown(), outer.shown()) == ([hidden], [holder])


def test_a_frozen_server_leaves_the_panes_own_tty(tmux):
    terminal = tmux.terminal(pane := tmux.pane("new-session"))
    tmux.attach(pane)
    os.kill(psutil.Process(tmux.pid(pane)).ppid(), signal.SIGSTOP)
    assert terminals.outlets(terminal) == [terminal]


@pytest.mark.parametrize("script", ["exit 1", "echo nonsense", r"printf '\377 \n1 2'"])
def test_a_failing_tmux_is_never_in_front(home, tmux, script):
    terminal = tmux.terminal(tmux.pane("new-session"))
    home.stand_in("tmux", script)
    assert not terminals.in_front(terminal)
    assert terminals.go_to(terminal).reached == "none"


def zellij_with_a_client(home, answers):
    _, [shell] = emulator(home, "zellij", ZELLIJ_SESSION_NAME="-work", ZELLIJ_PANE_ID="3")
    client = Pty(home, program_named(home, "zellij"), "attach", "-work")
    client.wait_for(b"ready")
    return terminal_in(shell), client, helper(home, "zellij", answers)


HEADER = "CLIENT_ID ZELLIJ_PANE_ID RUNNING_COMMAND"
ONE_CLIENT = {"*list-clients": f"{HEADER}\n1         terminal_0     vim a b"}


@pytest.mark.usefixtures("alone")
def test_zellij_selects_the_pane_and_is_seen_through_its_client(home):
    terminal, client, calls = zellij_with_a_client(home, ONE_CLIENT | {"*focus-pane-id*": ""})
    assert [outlet.tty for outlet in terminals.outlets(terminal)] == [client.name]
    assert terminals.go_to(terminal).message.startswith("Selected the zellij pane")
    assert ["--session=-work", "action", "focus-pane-id", "terminal_3"] in calls()


@pytest.mark.usefixtures("alone")
def test_a_zellij_too_old_to_select_says_so(home):
    terminal, _, _ = zellij_with_a_client(home, ONE_CLIENT)
    assert terminals.go_to(terminal) == ("none", "Could not select the zellij pane.")


@pytest.mark.usefixtures("alone")
def test_zellij_clients_that_cannot_all_be_found_are_not_guessed(home):
    listing = {"*list-clients": f"{HEADER}\n1 terminal_3 sh\n2 terminal_3 sh"}
    terminal, _, _ = zellij_with_a_client(home, listing)
    assert terminals.outlets(terminal) == [terminal]


@pytest.mark.parametrize("sessions", [1, 2])
@pytest.mark.usefixtures("alone")
def test_screens_window_is_selected_for_its_client(home, sessions):
    env = {"SCREENDIR": home.root / "run"}
    program = home.stand_in("window", 'echo $$ >"pid-$STY-$WINDOW"; echo "in $WINDOW"; exec cat')
    clients = [Pty(home, need("screen"), "-S", f"s{n}", program, **env) for n in range(sessions)]
    for client in clients:
        client.wait_for(b"in 0")
    home.call("screen", "-S", "s0", "-X", "screen", program, env=env)
    clients[0].wait_for(b"in 1")
    [hidden] = home.path.glob("pid-*.s0-0")
    terminal = terminal_in(int(hidden.read_text()))
    assert [outlet.tty for outlet in terminals.outlets(terminal)] == [clients[0].name]
    assert not terminals.in_front(terminal)
    assert terminals.go_to(terminal).message.startswith("Selected the screen pane")
    eventually(lambda: clients[0].output.count(b"in 0") == 2)


def test_a_click_needs_no_path(home, tmux):
    tmux.attach(tmux.pane("new-session"))
    hidden = tmux.pane("new-window")
    tmux("send-keys", "-t", hidden, """echo '{"kind": "plan"}' | agent-notify hook""", "Enter")
    eventually(lambda: hidden in home.run("status").stdout)
    [notice] = eventually(lambda: History(home.state).latest_notices(1))
    done = home.run("click", "--state", home.state, notice.token, env={"PATH": "/nowhere"})
    assert tmux.shown() == [hidden], done.stdout + done.stderr


def test_tmux_calling_a_client_focused_is_no_proof_in_any_terminal(tmux):
    pane = tmux.pane("new-session")
    tmux("set", "-s", "focus-events", "on")
    tmux.attach(pane)
    assert "focused" in tmux("list-clients", "-F#{client_flags}")
    assert not terminals.in_front(tmux.terminal(pane))


@pytest.mark.parametrize(
    "around",
    [
        "script -qc {} /dev/null",
        "bwrap --dev-bind / / --new-session {}",
        "bwrap --dev-bind / / --unshare-pid --proc /proc {}",
        "bwrap --dev-bind / / --unshare-pid --proc /proc --dev /dev --new-session {}",
    ],
)
def test_a_session_on_an_inner_pty_or_in_a_sandbox_has_its_pane(home, tmux, around):
    need(around.split()[0])
    tmux.attach(tmux.pane("new-session"))
    hidden = tmux.pane("new-window")
    agent = home.stand_in("agent", """echo '{"kind": "plan"}' | agent-notify hook; sleep 600""")
    tmux("send-keys", "-t", hidden, around.format(agent), "Enter")
    eventually(lambda: hidden in home.run("status").stdout, explain=lambda: home.run("status"))
    done = home.run("focus")
    assert tmux.shown() == [hidden], done.stdout + done.stderr


def test_an_unknown_emulator_that_was_started_in_a_pane_is_not_that_pane(home, tmux):
    emulator(home, "newterm", 0)
    pane = tmux.pane("new-session")
    tmux("send-keys", "-t", pane, f"{home.root}/apps/newterm 1 '' >shell & stty raw; cat", "Enter")
    said = home.path / "shell"
    shell = int(eventually(lambda: said.exists() and said.read_text()))
    eventually(lambda: "cat" in tmux("display", "-p", "-t", pane, "#{pane_current_command}"))
    assert terminals.where(terminal_in(shell)).startswith("pts/")


@pytest.mark.usefixtures("alone")
def test_a_renamed_zellij_session_is_found_by_its_new_name(home):
    client = Pty(home, need("zellij"), "--session", "first", SHELL="/bin/sh")
    termios.tcsetwinsize(client.far_end, (24, 80))

    def shell():
        inside = [each for each in home.processes() if processes.name(each) == "sh"]
        return client.output and next((each.pid for each in inside if processes.tty(each)), None)

    terminal = terminal_in(eventually(shell))
    renamed = home.call("zellij", "--session", "first", "action", "rename-session", "second")
    assert renamed.returncode == 0, renamed.stderr
    eventually(lambda: terminals.where(terminal) == "zellij second 0")
    eventually(lambda: [each.tty for each in terminals.outlets(terminal)] == [client.name])


@pytest.mark.parametrize(("pane", "calls"), [("w1:p2", [["agent", "focus", "w1:p2"]]), ("-h", [])])
@pytest.mark.usefixtures("alone")
def test_herdr_selects_the_pane_and_is_seen_through_its_client(home, pane, calls):
    _, [shell] = emulator(home, "herdr", HERDR_PANE_ID=pane)
    client = Pty(home, program_named(home, "herdr"))
    client.wait_for(b"ready")
    tty.setraw(client.near_end)
    asked = helper(home, "herdr", {"agent focus *": ""})
    assert [outlet.tty for outlet in terminals.outlets(terminal_in(shell))] == [client.name]
    assert terminals.go_to(terminal_in(shell)).reached == ("part" if calls else "none")
    assert asked() == calls
