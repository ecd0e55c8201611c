"""From the hook to the pane and back, on real desktops."""

import json
import shlex
import subprocess

import pytest

from agent_notify.system import presence
from tests.rig import eventually, need
from tests.rig.desktop import Desktop
from tests.rig.stage import X11, Pty, Sway, Tmux

SSH = {"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.2 22"}
APPROVAL = "🔐 aider needs approval"


def hook(session, kind):
    """A command line that gives the hook one event."""
    event = {"agent": "aider", "session": session, "kind": kind, "cwd": f"/work/{session}"}
    return f"echo {shlex.quote(json.dumps(event))} | agent-notify hook"


def wait_for_reason(home, reason):
    def log():
        return home.run("log", "--json").stdout

    eventually(lambda: f'"{reason}"' in log(), explain=log)


class Mako:
    def __init__(self, home, sway, desktop):
        desktop.stop_daemon()
        self.home = home
        home.spawn(need("mako"), env=sway.env, stderr=subprocess.DEVNULL)
        eventually(lambda: home.call(need("makoctl"), "mode").stdout)

    def click(self):
        """With no pointer device, this is how mako can be made to do what a click does."""
        call = ["--user", "call", "org.freedesktop.Notifications", "/fr/emersion/Mako"]
        invoke = ["fr.emersion.Mako", "InvokeAction", "us", "1", "default"]
        done = self.home.call(need("busctl"), *call, *invoke)
        assert done.returncode == 0, done.stderr


@pytest.fixture(params=["x11", "sway"])
def screen(request, home, desktop):
    if request.param == "x11":
        screen = X11(home, desktop.display)
        screen.click = desktop.click
    else:
        screen = Sway(home)
        screen.click = Mako(home, screen, desktop).click
    return screen


def two_terminals(home, screen):
    """Two windows on one tmux server, the right one in front."""
    tmux = Tmux(home)
    for name in ("left", "right"):
        tmux.pane("new-session", "-s", name, env=screen.env)
        screen.open(name, *tmux.command, "attach", "-t", name)
    eventually(lambda: len(tmux.shown()) == 2)
    if isinstance(screen, X11):
        screen.xdotool("key", "shift")  # The display is shared, and may have been idle for long.
    return tmux


def test_a_click_raises_the_window_and_selects_the_pane(home, desktop, screen):
    tmux = two_terminals(home, screen)
    hidden = tmux.pane("split-window", "-t", tmux.pane("new-window", "-t", "left:"))
    tmux("send-keys", "-t", hidden, hook("shop", "approval"), "Enter")
    assert desktop.wait_for(1)[0].title == APPROVAL
    assert screen.active() == "right" and hidden not in tmux.shown()

    screen.click()
    eventually(lambda: screen.active() == "left")
    assert tmux("list-clients", "-t", "left", "-F#{pane_id}") == hidden

    screen.activate("right")
    said = home.run("focus", "shop").stdout
    assert said == "aider · shop: Raised the window and selected the tmux pane.\n"
    assert screen.active() == "left"

    tmux("kill-pane", "-t", hidden)
    assert eventually(lambda: "Its terminal has closed." in home.run("focus", "shop").stdout)


def test_a_wait_in_front_is_quiet_until_the_user_leaves(home, desktop, screen):
    tmux = two_terminals(home, screen)
    beside = tmux.pane("split-window", "-t", "right:")
    tmux("send-keys", "-t", "right:", hook("shop", "approval"), "Enter")
    wait_for_reason(home, "focused")
    assert home.run("status", "--count").stdout == "1\n"

    # Neither the pane beside it, nor the active pane of the window behind, is in front.
    tmux("send-keys", "-t", beside, hook("blog", "question"), "Enter")
    desktop.wait_for(1)
    tmux("send-keys", "-t", "left:", hook("wiki", "question"), "Enter")
    assert [banner.body for banner in desktop.wait_for(2)] == ["blog", "wiki"]

    screen.activate("left")
    assert desktop.wait_for(3)[2].title == APPROVAL


def test_foot_turns_the_escape_into_a_banner_and_mako_tells_its_mode(home, desktop):
    Mako(home, sway := Sway(home), desktop)
    sway.open("near")
    assert presence.probe(home.env).do_not_disturb is False
    home.call(need("makoctl"), "mode", "-a", "do-not-disturb")
    assert presence.probe(home.env).do_not_disturb is True

    no_bus = "export DBUS_SESSION_BUS_ADDRESS= XDG_RUNTIME_DIR= SWAYSOCK="
    sway.open(
        "far", "sh", "-c", f"{no_bus}; read line <{fifo(home)}; {hook('a;b', 'approval')}; sh"
    )
    sway.activate("near")
    (home.path / "go").write_text("\n")
    [banner] = desktop.wait_for(1)
    assert (banner.app, banner.title, banner.body) == ("foot", APPROVAL, "a,b")


def test_navigation_is_promised_only_where_a_click_can_return(home, desktop):
    x11, receipt = X11(home, desktop.display), home.path / "receipt"
    send = "agent-notify send Built --navigation required --json"
    x11.open("build", "sh", "-c", f"read line <{fifo(home)}; {send} >{receipt}; read line")
    x11.open("other")
    (home.path / "go").write_text("\n")
    eventually(lambda: receipt.exists() and receipt.read_text().endswith("}\n"))
    assert json.loads(receipt.read_text())["status"] == "submitted"
    desktop.click()
    eventually(lambda: x11.active() == "build")

    over_ssh = Pty(home, **SSH)
    over_ssh.type(send)
    over_ssh.wait_for(b"rejected")


def fifo(home):
    assert home.call("mkfifo", "go").returncode == 0
    return home.path / "go"


def test_with_no_bus_every_attached_client_is_told_from_a_hidden_window(home):
    tmux = Tmux(home)
    shown, hidden = tmux.pane("new-session"), tmux.pane("new-window")
    tmux("send-keys", "-t", hidden, hook("blog", "approval"), "Enter")
    wait_for_reason(home, "rejected")
    assert home.run("status", "--count").stdout == "1\n"

    home.hook("", {"agent": "aider", "session": "blog", "kind": "ended"})
    eventually(lambda: home.run("status", "--count").stdout == "0\n")
    iterm = tmux.attach(shown, LC_TERMINAL="iTerm2")
    konsole = tmux.attach(shown, KONSOLE_VERSION="260800")
    tmux("send-keys", "-t", hidden, hook("shop", "approval"), "Enter")
    iterm.wait_for(f"\x1b]9;{APPROVAL}: shop\a".encode())
    konsole.wait_for(f"\x1b]777;notify;{APPROVAL};shop\a".encode())
    assert [client.output.count(b"shop") for client in (iterm, konsole)] == [1, 1]


@pytest.mark.parametrize("same_bus", [True, False])
def test_an_ssh_login_and_the_desktop_each_get_their_own(home, display, same_bus):
    desktop = Desktop(home, display)
    bus = {"DBUS_SESSION_BUS_ADDRESS": desktop.address}
    remote = Pty(home, TERM="foot", **SSH, **(bus if same_bus else {}))
    remote.type(hook("far", "approval"))
    remote.wait_for(f"\x1b]777;notify;{APPROVAL};far\a".encode())

    local = Pty(home, TERM="foot", **bus)
    local.type(hook("near", "approval"))
    assert [banner.body for banner in desktop.wait_for(1)] == ["near"]
    assert [pty.output.count(b"\x1b]777") for pty in (remote, local)] == [1, 0]
    desktop.close()


def test_a_run_that_has_exited_still_reaches_its_shells_terminal(home):
    pty = Pty(home, TERM="foot", **SSH)
    pty.type(f"sh -c {shlex.quote(hook('shop', 'finished') + '; true')}")
    pty.wait_for("\x1b]777;notify;✅ aider finished;shop\a".encode())
