"""Ten thousand events, here and on a paired machine, while all that can fail around them does."""

import contextlib
import random
import time

import psutil

from agent_notify import agents
from agent_notify.spool.records import Spool
from tests.rig.gateway import FAIL, SWALLOW, Gateway
from tests.rig.hangs import hang
from tests.rig.home import Home
from tests.rig.ntfy import Ntfy
from tests.rig.trouble import full_disk
from tests.rig.waiting import eventually

ROUNDS = 100
EVENTS_A_ROUND = 100
SESSIONS = 30
KINDS = ["approval", "question", "plan", "finished", "working"]
# A kill in the middle of a send leaves one banner in doubt, until its daemon restarts. So the last
# kill comes before the last restart. From then on, one worker's memory can be followed too.
CALM_FROM = 50


class Soak(contextlib.ExitStack):
    def __init__(self, home, desktop):
        super().__init__()
        self.home = home
        self.desktop = desktop
        self.chance = random.Random(14)
        self.count = 0
        self.holder = None
        self.blocked = {}  # By session, the id of its open wait, which is also its project.
        self.daemon_starts = [0]  # How many banners had been shown when each daemon started.
        self.memory = []  # That of the last worker, after each of its rounds.
        ntfy = Ntfy(home)
        self.phone = ntfy.subscribe("mine")
        self.gateway = self.enter_context(Gateway(ntfy.host))
        phone = f'url = "ntfy://{self.gateway.host}/mine"\nafter = 0\ndetail = "project"'
        home.settings(f'hold.blocked = 0.05\n[webhook.phone]\n{phone}\nkinds = ["plan"]')
        home.run("setup", "--desktop", "--webhook")
        self.box = self.enter_context(contextlib.closing(Home()))
        code = home.run("relay", "invite", "box", "--server", self.gateway.url).stdout
        assert self.box.run("relay", "join", input=code).returncode == 0
        self.spool = Spool(home.state)

    def run(self):
        early = ["kill"] * 6 + ["bus", "daemon", "dead connections"]
        anytime = ["errors", "outage", "disk", "folder"] * 3
        # The rounds that have a fault are chosen at random, but every fault has its rounds.
        faults = [
            *self._spread([*early, *anytime], CALM_FROM - 1),
            "daemon",
            *self._spread(["lost answer", *anytime], ROUNDS - CALM_FROM),
        ]
        for number, fault in enumerate(faults):
            self._put(self._event(f"left{number}", ["approval", "plan"]))  # Nobody answers this.
            for _ in range(EVENTS_A_ROUND - 2):
                self._put(self._event(f"s{self.chance.randrange(SESSIONS)}", KINDS))
            self.box.hook("", self._event(f"b{self.chance.randrange(10)}", KINDS[:3]))
            eventually(lambda: self.spool.wake_or_start() or not self.spool.pending())
            time.sleep(self.chance.uniform(0, 0.1))
            self._cause(fault)
            if number >= CALM_FROM:
                self.memory.append(eventually(self._resident_bytes))

    def _spread(self, faults, rounds):
        return self.chance.sample([*faults, *[None] * (rounds - len(faults))], rounds)

    def _event(self, session, kinds):
        payload = {"agent": "aider", "session": session, "kind": "working"}
        if not self.blocked.pop(session, None):
            self.count += 1
            kind = self.chance.choice(kinds)
            folder = self.home.path / (
                f"hung/h{self.count}" if session == "s0" else f"w{self.count}"
            )
            payload |= {"kind": kind, "cwd": str(folder), "request_id": folder.name}
            if kind not in ("finished", "working"):
                self.blocked[session] = folder.name
        return payload

    def _put(self, payload):
        fields = agents.named("").reduce(payload) | {"at": time.time()}
        self.spool.put({"event": fields, "origin": {}, "installed": False})

    def _cause(self, fault):
        if fault == "kill":
            self.home.kill_workers()
        elif fault in ("bus", "daemon"):
            self._restart(fault)
        elif fault == "dead connections":
            self.gateway.fall_silent()
        elif fault == "errors":
            self.gateway.script += [FAIL] * 10
        elif fault == "lost answer":
            self.gateway.script.append(SWALLOW)
        elif fault == "outage":
            self.gateway.go_down()
            time.sleep(0.3)
            self.gateway.go_up()
        elif fault == "disk":
            with full_disk(self.home):
                time.sleep(0.3)
        elif fault == "folder" and self.holder:
            self.holder.kill()
            self.holder.wait()
            self.holder = None
        elif fault == "folder":
            self.holder = hang(self.home, "hung/.git/HEAD")

    def _restart(self, what):
        if what == "bus":
            self.desktop.stop_bus()
            self.desktop.close()
            self.desktop.start_bus()
        else:
            self.desktop.stop_daemon()
        self.daemon_starts.append(len(self.desktop.shown))
        self.desktop.start_daemon()

    def _resident_bytes(self):
        with contextlib.suppress(psutil.Error, ValueError):
            return max(worker.memory_info().rss for worker in self.home.workers())
