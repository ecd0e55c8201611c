"""A desktop's account, a real ntfy server, and other accounts that stand for other machines."""

import contextlib
import json
import time

from agent_notify.channels.relay import report, server
from agent_notify.channels.relay.report import Item, Report
from agent_notify.store import pairings
from tests.rig.home import Home
from tests.rig.ntfy import Ntfy


class Relay(contextlib.ExitStack):
    def __init__(self, home, **options):
        super().__init__()
        self.home, self.ntfy = home, Ntfy(home, **options)

    def invite(self, name="box", **env):
        address = f"http://{self.ntfy.host}"
        done = self.home.run("relay", "invite", name, "--server", address, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def account(self):
        return self.enter_context(contextlib.closing(Home()))

    def machine(self, name="box", **env):
        machine = self.account()
        done = machine.run("relay", "join", input=self.invite(name, **env))
        assert done.returncode == 0, done.stderr
        return machine

    def pairing(self, name="box"):
        return next(each for each in pairings.load(self.home.state).machines if each.name == name)

    def cached(self):
        return self.ntfy.cached(self.pairing().up)

    def states(self):
        rows = json.loads(self.home.run("status", "--json").stdout)
        return {row["name"]: row["state"] for row in rows}


def tell(machine, project, kind):
    event = {"agent": "aider", "session": project, "kind": kind, "cwd": f"/work/{project}"}
    machine.hook("", event)


def wait(number, **fields):
    usual = {"kind": "approval", "at": time.time(), "agent": "aider", "project": f"p{number}"}
    return Item(f"{number:08}", session=f"s{number}", **usual | fields)


def message(count, *open_waits, described=None, at=None):
    """A report as a machine would write it."""
    news = Report("source", count, at or time.time(), [each.id for each in open_waits])
    return report.write(news, open_waits if described is None else described)


def publish(pairing, content):
    assert server.publish(pairing, "up", content, {}) is server.RELAYED
