"""A desktop's account, a real ntfy server, and other accounts that stand for other machines."""

import contextlib
import json
import re
import time

from agent_notify.relay import memory, pairings, server, wire
from agent_notify.relay.wire import Item, Report
from tests.rig.home import Home
from tests.rig.ntfy import Ntfy


class Relay(contextlib.ExitStack):
    def __init__(self, home, **options):
        super().__init__()
        self.home, self.ntfy = home, Ntfy(home, **options)
        self.autostart_entry = home.path / ".config/autostart/agent-notify-relay.desktop"

    def invite(self, name="box", **env):
        return self.run_invite(name, **env).stdout

    def run_invite(self, name="box", **env):
        address = f"http://{self.ntfy.host}"
        done = self.home.run("relay", "invite", name, "--server", address, env=env)
        assert done.returncode == 0, done.stderr
        return done

    def token(self, user, topics):
        """Adds a user who may read and write these topics, and returns a token of that user."""
        self.ntfy.admin("user", "add", user, NTFY_PASSWORD="dummy")
        self.ntfy.admin("access", user, topics, "read-write")
        return re.search(r"tk_\w+", self.ntfy.admin("token", "add", user))[0]

    def account(self):
        return self.enter_context(contextlib.closing(Home()))

    def machine(self, name="box", **env):
        machine = self.account()
        done = machine.run("relay", "join", input=self.invite(name, **env))
        assert done.returncode == 0, done.stderr
        return machine

    def added_machine(self, name="box"):
        """A machine as `relay add` leaves it, without the time that installing takes."""
        from tests.rig.ssh import Sshd  # Windows loads this file, and cannot load that one.

        machine = self.machine(name)
        program = machine.path / ".local/bin/agent-notify"
        program.parent.mkdir(parents=True, exist_ok=True)
        program.symlink_to(machine.executable)
        machine.sshd = Sshd(machine)
        machine.sshd.make_known_to(self.home, name)
        with pairings.editing(self.home.state) as current:
            current.hosts[self.pairing(name).machine] = name
        return machine

    def log_in(self):
        """Starts the command of the autostart entry, as the desktop's next login would."""
        command = re.search("^Exec=(.*)", self.autostart_entry.read_text(), re.M)[1]
        return self.home.spawn("sh", "-c", f"exec {command}")

    def pairing(self, name="box"):
        return next(each for each in pairings.load(self.home.state).machines if each.name == name)

    def cached(self):
        return self.ntfy.cached(self.pairing().up)

    def lease_left(self, name):
        """For how many more seconds the desktop believes that machine's open requests."""
        sources = memory.load_heard(self.home.state).sources.values()
        machine = self.pairing(name).machine
        return max(each.lease_ends for each in sources if each.machine == machine) - time.time()

    def states(self):
        rows = json.loads(self.home.run("status", "--json").stdout)
        return {row["name"]: row["state"] for row in rows}


def tell(machine, project, kind):
    event = {"agent": "aider", "session": project, "kind": kind, "cwd": f"/work/{project}"}
    machine.hook("", event)


def wait(number, **fields):
    usual = {"kind": "approval", "at": time.time(), "agent": "aider", "project": f"p{number}"}
    return Item(f"{number:08}", **{"session": f"s{number}"} | usual | fields)


def message(count, *open_waits, described=None, at=None, source="source"):
    """A report as a machine would write it."""
    news = Report(source, count, at or time.time(), [each.id for each in open_waits])
    return wire.write_report(news, open_waits if described is None else described)


def publish(pairing, content):
    assert server.publish(pairing, "up", content, {}) is server.RELAYED
