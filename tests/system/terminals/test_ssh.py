"""A session at the far end of a real sshd."""

import json
import os
import re
import time

import pytest

from tests.rig import eventually
from tests.rig.ssh import Sshd
from tests.rig.stand_ins import Service
from tests.system.terminals.test_focus import APPROVAL, hook

ESCAPE = f"\x1b]777;notify;{APPROVAL};shop\a".encode()
TMUX = "tmux -f /dev/null -S $HOME/tmux.socket"


@pytest.fixture
def sshd(home):
    return Sshd(home)


@pytest.fixture
def phone(home):
    with Service() as service:
        home.settings(f'[webhook.phone]\nurl = "{service.url}"\nafter = "1h"\n')
        assert home.run("setup", "--desktop", "--webhook").returncode == 0
        yield service


def test_the_phone_waits_its_turn_while_the_user_types(home, sshd, phone):
    login = sshd.log_in()
    login.type(f"echo tty=$(tty); {hook('shop', 'approval')}")
    login.wait_for(ESCAPE)
    time.sleep(5)
    assert phone.requests == []
    assert "waiting to be sent to webhook.phone" in home.run("log").stdout

    tty = re.search(rb"tty=(/dev/\S+)", login.output)[1]
    os.utime(tty, (time.time() - 120, time.time()))  # Two minutes pass without a key.
    assert phone.wait_for(1)[0].json["kind"] == "approval"


def test_an_approval_in_a_detached_tmux_is_told_on_attach(home, sshd):
    login = sshd.log_in()
    home.write("approval.sh", hook("shop", "approval"))
    login.type(f"{TMUX} new-session -d 'sh approval.sh; sh'")
    eventually(lambda: "No terminal is attached" in home.run("log").stdout)
    assert "desktop" not in home.run("log").stdout

    later = sshd.log_in()
    later.type(f"{TMUX} attach")
    later.wait_for(ESCAPE)
    eventually(lambda: "sent to the terminal" in home.run("log").stdout)
    assert (login.output.count(ESCAPE), later.output.count(ESCAPE)) == (0, 1)


def test_a_finish_is_seen_once_the_user_types_in_its_terminal(home, sshd, phone):
    def row():
        return json.loads(home.run("status", "--json").stdout)[0]

    login = sshd.log_in(term="xterm")
    login.type(hook("shop", "finished"))
    eventually(lambda: "rang the bell" in home.run("log").stdout)
    time.sleep(4)
    assert row()["waiting"] and row()["where"].startswith("ssh pts/")
    eventually(lambda: login.type("") or row()["seen"])
    assert "You had already seen it" in home.run("log").stdout and phone.requests == []


def test_an_escape_that_a_local_tmux_would_drop_comes_with_the_bell(home, sshd):
    home.run("config", "set", "desktop.terminal", "osc777")
    login = sshd.log_in(term="tmux-256color")
    login.type(hook("shop", "approval"))
    login.wait_for(ESCAPE + b"\a")
