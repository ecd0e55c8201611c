"""Ten thousand events, while the worker is killed and the bus, a destination and a folder fail."""

import random
import time
from collections import Counter
from contextlib import closing, suppress

import psutil
import pytest

from agent_notify import agents
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from tests.channels.remote.stand_ins import Service
from tests.rig import eventually
from tests.rig.hangs import hang
from tests.worker.test_faults import kill_workers

pytestmark = pytest.mark.slow

ROUNDS, EVENTS_A_ROUND, SESSIONS = 100, 100, 30
CALM_FROM = 50  # From this round on no worker is killed, so that one's memory can be followed.


class Soak:
    def __init__(self, home):
        self.home, self.spool, self.chance = home, Spool(home.state), random.Random(14)
        self.blocked = {}  # By session, the project that names its open wait on every channel.
        self.waits = 0

    def send_an_event(self):
        session = f"s{self.chance.randrange(SESSIONS)}"
        payload = {"agent": "aider", "session": session, "kind": "working"}
        if not self.blocked.pop(session, None):
            self.waits += 1
            kind = self.chance.choice(["approval", "question", "plan", "finished", "working"])
            folder = self.home.path / ("hung" if session == "s0" else "") / f"w{self.waits}"
            payload |= {"kind": kind, "cwd": str(folder), "request_id": folder.name}
            if kind not in ("finished", "working"):
                self.blocked[session] = folder.name
        fields = agents.named("").reduce(payload) | {"at": time.time()}
        self.spool.put({"event": fields, "origin": {}, "installed": False})

    def run_a_round(self):
        for _ in range(EVENTS_A_ROUND):
            self.send_an_event()
        eventually(lambda: self.spool.wake_or_start() or not self.spool.pending())
        time.sleep(self.chance.uniform(0, 0.1))

    def memory(self):
        with suppress(psutil.Error, ValueError):
            return max(worker.memory_info().rss for worker in self.home.workers())


def test_every_open_wait_is_told_and_none_twice(home, desktop):
    with Service() as service:
        settings = f'url = "{service.url}"\nafter = 0\ndetail = "project"\nkinds = ["plan"]'
        home.settings(f"hold.blocked = 0.05\n[webhook.phone]\n{settings}")
        home.run("setup", "--desktop", "--webhook")
        soak, memory, holder = Soak(home), [], None
        for number in range(ROUNDS):
            soak.run_a_round()
            fault = soak.chance.choice(["kill", "bus", "destination", "folder", *[None] * 4])
            if fault == "kill" and number < CALM_FROM:
                kill_workers(home)
            elif fault == "bus":
                desktop.restart_bus()
            elif fault == "destination":
                service.script += [(503, b"")] * 10
            elif fault == "folder" and holder:
                holder.kill()
                holder.wait()
                holder = None
            elif fault == "folder":
                holder = hang(home, "hung/.git/HEAD")
            if number in (CALM_FROM + 15, ROUNDS - 1):
                memory.append(eventually(soak.memory))
        service.script.clear()

        with closing((history := History(home.state)).db):

            def open_waits():
                waits = [history.session(f"aider:{name}").wait for name in soak.blocked]
                return all(wait.token for wait in waits) and waits

            eventually(lambda: open_waits() and not history.count_unfinished(soak.spool.login))
            outcomes = {wait.id: history.deliveries(wait.token) for wait in open_waits()}
            plans = {wait.id for wait in open_waits() if wait.kind == "plan"}

    assert outcomes.keys() == set(soak.blocked.values()) and len(outcomes) > 5
    for name, (banner, phone) in outcomes.items():
        assert (banner.status, phone.status == "submitted") == ("submitted", name in plans)
    taken = Counter(each.json["request_id"] for each in service.requests if each.status == 200)
    assert plans <= taken.keys() and set(taken.values()) == {1}
    # Each wait has a project of its own, except in the folder that hangs.
    banners = Counter(banner.body for banner in desktop.shown if banner.body.startswith("w"))
    assert len(banners) > 200 and set(banners.values()) == {1}
    assert {name for session, name in soak.blocked.items() if session != "s0"} <= banners.keys()
