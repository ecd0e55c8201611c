from collections import Counter
from contextlib import closing

import pytest

from agent_notify.store.history import History
from tests.channels.remote.stand_ins import Service
from tests.rig import eventually
from tests.rig.soak import Soak

pytestmark = pytest.mark.slow


def test_after_random_faults_every_open_wait_is_told_and_none_twice(home, desktop):
    with Service() as service:
        (soak := Soak(home, desktop, service)).run()
        with closing((history := History(home.state)).db):

            def open_waits():
                waits = [history.session(f"aider:{name}").wait for name in soak.blocked]
                return all(wait.token for wait in waits) and waits

            eventually(lambda: open_waits() and not history.count_unfinished(soak.spool.login))
            waits = {wait.id: (wait, *history.deliveries(wait.token)) for wait in open_waits()}

    # Each request has a project of its own, except in the folder that hangs.
    requests = [banner for banner in desktop.shown if not banner.title.endswith("finished")]
    banners = Counter(banner.body for banner in requests if banner.body.startswith("w"))
    pushes = Counter(each.json["request_id"] for each in service.requests if each.status == 200)
    assert (banners - Counter(set(banners)), pushes - Counter(set(pushes))) == ({}, {})
    assert waits.keys() == set(soak.blocked.values()) and len(waits) > 100
    waits.pop(soak.blocked.get("s0"), None)
    untold = [banner for name, (_, banner, _) in waits.items() if name not in banners]
    plans = {name: push for name, (wait, _, push) in waits.items() if wait.kind == "plan"}
    untold += [plans[name] for name in plans.keys() - pushes.keys()]
    # A fault in the instant between a claim and its send leaves that one in doubt, and says so.
    assert {each.status for each in untold} <= {"unknown"}
    assert len(untold) <= soak.interruptions < len(waits) / 4
