"""Which local ssh client leads to a relayed session."""

import re

import pytest

from agent_notify import terminals
from agent_notify.terminals import ssh_clients
from tests.rig import eventually
from tests.rig.ssh import Sshd


@pytest.mark.parametrize("how", ["direct", "shared", "shared and marked"])
def test_of_two_connections_the_right_one_is_found_or_none(home, relay, how):
    sshd = Sshd(relay.account())
    options = ["-oSendEnv=LC_*"]
    if "shared" in how:
        options += ["-oControlMaster=auto", f"-oControlPath={home.root}/control"]
    marks = ["one", "two"] if "marked" in how else [None, None]
    logins = [sshd.log_in(*options, home=home, LC_AGENT_NOTIFY=mark) for mark in marks]
    for login in logins:
        login.type('echo "<$SSH_CONNECTION|$LC_AGENT_NOTIFY>"')
        said = eventually(lambda login=login: re.search(rb"<(\d.*)\|(\w*)>", login.output))
        far_end = {"name": "box", "connection": said[1].decode(), "mark": said[2].decode()}
        ssh_clients._clients.cache_clear()
        assert terminals.holder_of(far_end).tty == ("" if how == "shared" else login.name)
