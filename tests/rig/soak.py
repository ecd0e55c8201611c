"""Ten thousand events, while the worker is killed and the bus, a destination and a folder fail."""

import random
import time
from contextlib import suppress

import psutil

from agent_notify import agents
from agent_notify.spool.records import Spool
from tests.rig.hangs import hang
from tests.rig.waiting import eventually

ROUNDS, EVENTS_A_ROUND, SESSIONS = 100, 100, 30
CALM_FROM = 50  # From this round on no worker is killed, so that one's memory can be followed.


class Soak:
    def __init__(self, home, desktop, service):
        self.home, self.desktop, self.service = home, desktop, service
        self.chance, self.count, self.holder = random.Random(14), 0, None
        self.blocked = {}  # By session, the id of its open wait, which is also its project.
        self.interruptions = 0  # Kills of the worker, and restarts of the bus.
        self.memory = []  # That of the last worker, after each of its rounds.
        settings = f'url = "{service.url}"\nafter = 0\ndetail = "project"\nkinds = ["plan"]'
        home.settings(f"hold.blocked = 0.05\n[webhook.phone]\n{settings}")
        home.run("setup", "--desktop", "--webhook")
        self.spool = Spool(home.state)

    def run(self):
        for number in range(ROUNDS):
            self._send(f"left{number}", ["approval", "plan"])  # Nobody ever answers this one.
            for _ in range(EVENTS_A_ROUND - 1):
                kinds = ["approval", "question", "plan", "finished", "working"]
                self._send(f"s{self.chance.randrange(SESSIONS)}", kinds)
            eventually(lambda: self.spool.wake_or_start() or not self.spool.pending())
            time.sleep(self.chance.uniform(0, 0.1))
            self._cause_a_fault(may_kill=number < CALM_FROM)
            if number >= CALM_FROM:
                self.memory.append(eventually(self._resident_bytes))
        self.service.script.clear()

    def _send(self, session, kinds):
        payload = {"agent": "aider", "session": session, "kind": "working"}
        if not self.blocked.pop(session, None):
            self.count += 1
            kind = self.chance.choice(kinds)
            folder = self.home.path / ("hung" if session == "s0" else "") / f"w{self.count}"
            payload |= {"kind": kind, "cwd": str(folder), "request_id": folder.name}
            if kind not in ("finished", "working"):
                self.blocked[session] = folder.name
        fields = agents.named("").reduce(payload) | {"at": time.time()}
        self.spool.put({"event": fields, "origin": {}, "installed": False})

    def _cause_a_fault(self, may_kill):
        fault = self.chance.choice(["kill", "bus", "destination", "folder", *[None] * 4])
        if fault == "kill" and may_kill:
            self.home.kill_workers()
            self.interruptions += 1
        elif fault == "bus":
            self.desktop.restart_bus()
            self.interruptions += 1
        elif fault == "destination":
            self.service.script += [(503, b"")] * 10
        elif fault == "folder" and self.holder:
            self.holder.kill()
            self.holder.wait()
            self.holder = None
        elif fault == "folder":
            self.holder = hang(self.home, "hung/.git/HEAD")

    def _resident_bytes(self):
        with suppress(psutil.Error, ValueError):
            return max(worker.memory_info().rss for worker in self.home.workers())
