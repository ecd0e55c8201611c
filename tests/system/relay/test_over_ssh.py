"""What a desktop asks of a machine over a real sshd."""

import json

import pytest

from tests.rig import eventually
from tests.rig.asking import Asking, decision
from tests.rig.hooks import log
from tests.rig.model import PRIVATE
from tests.rig.relay import message, publish, tell, wait
from tests.rig.stage import Pty, Tmux
from tests.rig.terminal import Terminal


@pytest.fixture
def box(relay):
    return relay.added_machine()


def test_a_request_is_read_and_answered_and_the_relay_carries_neither(home, desktop, relay, box):
    hook = Asking(box, "--answer")(command=f"touch {PRIVATE}")
    desktop.wait_for(1)
    assert f"touch {PRIVATE}" in home.run("peek").stdout
    assert not relay.ntfy.cached(relay.pairing().down)
    request = json.loads(home.run("answer", "--json").stdout)["request"]
    done = home.run("answer", "box: shop", "deny", "--request", request, "--reason", "Not now")
    assert done.returncode == 0, done.stderr
    assert decision(hook)["message"].endswith("Not now")
    assert not relay.ntfy.cached(relay.pairing().down)
    kept = [path for path in home.state.rglob("*") if path.is_file()]
    assert not [path for path in kept if PRIVATE.encode() in path.read_bytes()]


def test_answering_takes_the_machines_own_consent(home, desktop, box):
    home.write(".codex/config.toml", "")
    assert home.run("setup", "--answer").returncode == 0
    Asking(box)(command="touch one")
    desktop.wait_for(1)
    done = home.run("answer", "box: shop", "approve")
    assert done.returncode == 1
    assert "On box:" in done.stderr
    assert "setup --answer" in done.stderr


def test_status_all_adds_what_is_working_and_names_a_machine_that_is_down(
    home, desktop, relay, box
):
    tell(box, "blog", "working")
    tell(box, "shop", "approval")
    desktop.wait_for(1)
    assert relay.states() == {"box: shop": "approval"}
    rows = json.loads(home.run("status", "--all", "--json").stdout)
    assert [(row["name"], row["state"]) for row in rows] == [
        ("box: shop", "approval"),
        ("box: blog", "working"),
    ]
    assert rows[0].keys() == rows[1].keys()
    assert "box: blog" in home.run("status", "--all").stdout

    box.sshd.stop()
    done = home.run("status", "--all")
    assert "box: shop" in done.stdout
    assert "ssh cannot reach box" in done.stderr


def test_focus_attaches_over_ssh_and_a_click_says_how(home, desktop, box):
    tmux = Tmux(box)
    pane = Terminal(box, "sh")
    tmux("new-window")
    event = json.dumps({"agent": "aider", "session": "s", "kind": "approval", "cwd": "/work/shop"})
    pane.submit(f"echo '{event}' | agent-notify hook")
    desktop.wait_for(1)
    desktop.click()
    hint = desktop.wait_for(2)[1]
    assert hint.title.endswith("That session is out of reach")
    command = hint.body.split("`")[1].split()
    assert command[:2] == ["agent-notify", "focus"]
    assert not tmux.shown()

    terminal = Pty(home, home.executable, *command[1:])
    eventually(lambda: tmux.shown() == [pane.pane], explain=lambda: terminal.output)


def test_nothing_from_a_report_reaches_a_shell(home, desktop, relay, box):
    name = "$(touch ran)'\"; touch ran; `touch ran`"
    publish(relay.pairing(), message(1, wait(1, session=name, agent=name)))
    desktop.wait_for(1)
    assert "That session is over" in home.run("peek").stderr
    terminal = Pty(home, home.executable, "focus")
    assert terminal.process.wait(60) == 1
    assert not [*home.path.glob("ran"), *box.path.glob("ran")]


def test_what_a_machine_replies_stays_text(home, desktop, relay, box):
    tell(box, "shop", "approval")
    desktop.wait_for(1)
    row = {"name": "\x1b]0;x\x07[red]a\nb", "since": "soon", "state": 7}
    reply = json.dumps({"text": "\x1b[2Jgone", "source": "\x1b", "rows": [row, None]})
    box.stand_in("agent-notify", f"printf '%s\\n' 'Welcome' 'agent-notify reply: {reply}'")
    for command in (["peek"], ["status", "--all"]):
        done = home.run(*command)
        assert (done.returncode, done.stderr) == (0, "")
        assert "\x1b" not in done.stdout
    box.stand_in("agent-notify", "exec yes")
    assert home.run("peek").returncode == 1


def test_remove_names_its_machines_and_tells_them(home, desktop, relay, box):
    by_a_code = relay.machine("ci")
    assert "Would unpair box." in home.run("remove", "--dry-run").stdout
    said = home.run("remove").stdout
    assert "Unpaired box. It has been told." in said
    assert "Unpaired ci. It has been told." in said
    assert json.loads(box.run("relay", "list", "--json").stdout)["joined"] is None
    eventually(lambda: "has unpaired this machine" in str(log(box)))

    assert "has unpaired this machine" in by_a_code.run("doctor").stdout
    tell(by_a_code, "shop", "approval")
    eventually(lambda: "has unpaired this machine" in str(log(by_a_code)))
    assert json.loads(by_a_code.run("relay", "list", "--json").stdout)["joined"] is None


def test_a_machine_that_cannot_be_told_is_named(home, relay, box):
    box.sshd.stop()
    relay.ntfy.stop()
    assert "Unpaired box. It could not be told" in home.run("relay", "revoke", "box").stdout


def test_a_proxy_that_cannot_be_used_does_not_stop_remove(home, relay):
    relay.machine()
    home.settings('network.proxy = "${UNSET}"')
    done = home.run("remove")
    assert done.returncode == 0, done.stderr
    assert "Unpaired box. It could not be told" in done.stdout
