"""`relay add`, over a real sshd, into an account that has no agent-notify."""

import json
import socket

import pytest

from agent_notify.store import manifest
from tests.rig import eventually, need
from tests.rig.bare import make_bare
from tests.rig.claude import Claude
from tests.rig.copies import WITH_THE_RELAY, Copy
from tests.rig.hooks import log
from tests.rig.relay import tell
from tests.rig.ssh import Sshd
from tests.rig.stage import Pty
from tests.rig.terminal import Terminal

PATIENCE = 600


@pytest.fixture
def box(relay):
    make_bare(account := relay.account())
    return account


def add(relay, *flags, host="box", **options):
    server = f"http://{relay.ntfy.host}"
    words = ["relay", "add", "--server", server, *flags, "--", host]
    return relay.home.run(*words, timeout=PATIENCE, **options)


def machines(home):
    return json.loads(home.run("relay", "list", "--json").stdout)["machines"]


def files_of(account):
    return sorted(account.path.rglob("*"))


def test_one_command_leads_to_a_banner_and_an_approval_in_pick(home, desktop, model, relay, box):
    claude = Claude(box, model)
    Sshd(box).make_known_to(home, "box")
    done = add(relay, "--answer")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Wired Claude Code." in done.stdout
    assert "silent while this desktop sleeps" in done.stdout
    assert desktop.wait_for(1)[0].title.endswith("box: Its waits now reach this desktop")

    terminal = claude.open()
    terminal.submit(model.script(claude.shell("touch approved")))
    banner = desktop.wait_for(2)[1]
    assert (banner.title, banner.body) == ("🔐 Claude Code needs approval", "box: shop · main")
    pick = Terminal(home, home.executable, "pick")
    pick.wait_for("touch approved")
    eventually(lambda: pick.press("y") or (box.project / "approved").exists())
    eventually(lambda: banner.id in desktop.closed)

    [before] = machines(home)
    program = next(box.path.rglob("site-packages/agent_notify/errors.py"))
    program.write_text(program.read_text() + "# An earlier release had this.\n")
    assert add(relay).returncode == 0
    assert "An earlier release" not in program.read_text()
    assert [(each["name"], each["host"]) for each in machines(home)] == [(before["name"], "box")]
    assert "answer" in manifest.grant_of(box.state, "claude", installed=True)


def test_it_offers_the_phone_and_says_what_the_machine_learns(home, desktop, relay, box):
    (box.bin / "uv").symlink_to(need("uv"))
    box.write(".codex/config.toml", "")
    Sshd(box).make_known_to(home, "box")
    assert "setup --phone" in add(relay, "--phone").stderr
    home.write(".codex/config.toml", "")
    assert home.run("setup", f"--phone=ntfy://{relay.ntfy.host}/phone").returncode == 0
    home.run("config", "set", "webhook.phone.after", "0")
    phone = relay.ntfy.subscribe("phone")

    words = ["relay", "add", "box", "--server", f"http://{relay.ntfy.host}"]
    terminal = Pty(home, home.executable, *words)
    terminal.wait_for(b"Set that up?")
    assert b"could then read every alert" in terminal.output
    terminal.type("y")
    assert terminal.process.wait(PATIENCE) == 0, terminal.output
    assert b"silent while" not in terminal.output
    assert list(box.path.glob(".local/share/uv/tools/agent-notify"))

    box.executable = box.path / ".local/bin/agent-notify"
    home.kill_workers()
    tell(box, "shop", "approval")
    eventually(lambda: "box: shop" in phone.showing, explain=lambda: log(box))
    assert "sleeps" not in home.run("doctor").stdout

    assert "box was given this topic" in home.run("setup", "--phone", "--buttons", "deny").stderr
    home.run("config", "set", "webhook.phone.answer", "deny")
    assert "box knows this topic" in home.run("doctor").stdout


def test_a_machine_that_was_paired_by_an_earlier_release_keeps_its_pairing(home, desktop, relay):
    box = relay.account()
    Copy(box).check_out(WITH_THE_RELAY)
    assert box.run("relay", "join", input=relay.invite()).returncode == 0
    tell(box, "shop", "approval")
    desktop.wait_for(1)
    assert "relay add HOST --name box" in home.run("peek").stderr
    pairing = relay.pairing()

    make_bare(box)
    Sshd(box).make_known_to(home, "box")
    assert add(relay).returncode == 0
    assert relay.pairing() == pairing
    assert relay.states() == {"box: shop": "approval"}


def test_a_host_that_cannot_be_used_is_named_and_nothing_changes(home, relay):
    make_bare(box := relay.account(), without=("uv", "python"))
    sshd = Sshd(box)
    sshd.make_known_to(home, "box")
    before = files_of(box)

    def refusal(**options):
        done = add(relay, **options)
        assert done.returncode == 1
        assert (machines(home), files_of(box)) == ([], before)
        return done.stderr

    assert "neither uv nor Python 3.11" in refusal()
    assert "HOST is what you give ssh" in refusal(host="-oProxyCommand=touch ran")
    assert "HOST is what you give ssh" in refusal(host="box;touch ran")
    assert not (home.path / "ran").exists()
    (sshd.folder / "user.pub").write_text("")
    assert "only with a password" in refusal()
    (sshd.folder / "known_hosts").write_text("")
    assert "does not trust the key" in refusal()
    sshd.stop()
    assert "Connection refused" in refusal()
    with socket.create_server(("127.0.0.1", sshd.port)):  # It takes the call, and says nothing.
        assert "timed out" in refusal()
