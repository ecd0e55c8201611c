"""The inbox, shared by real processes that are killed."""

import random
import subprocess
import sys
import time

from agent_notify.inbox import store as storage

# Each goes on from its last confirmed message, so a kill makes it retry the one in doubt.
SENDER = """
import sys, time, pathlib
from agent_notify.inbox import exchange, store
from agent_notify.core.session import Session
state, name, log = pathlib.Path(sys.argv[1]), sys.argv[2], pathlib.Path(sys.argv[3])
inbox, reader = store.Inbox(state), Session("aider", "reader")
with log.open("ab", buffering=0) as confirmed:
    for n in range(len(log.read_text().split()), 125):
        sent = exchange.send(inbox, [reader], f"aider:{name}", "reader", str(n), request_id=str(n))
        confirmed.write(f"{sent['id']}\\n".encode())
        time.sleep(0.01)
"""
READER = """
import sys, time, pathlib
from agent_notify.inbox import store
inbox = store.Inbox(pathlib.Path(sys.argv[1]))
with open(sys.argv[3], "ab", buffering=0) as handled:
    while True:
        for message in inbox.read("aider:reader", 2000)[:1]:
            handled.write(f"{message.id}\\n".encode())
            inbox.acknowledge([message.id])
        time.sleep(0.02)
"""


def test_no_confirmed_message_is_lost_doubled_or_reordered_by_kills(home):
    senders, readers = [f"s{n}" for n in range(8)], ["r0", "r1"]
    logs = {name: home.write(name, "") for name in senders + readers}

    def start(name):
        script = SENDER if name in senders else READER
        argv = [sys.executable, "-c", script, home.state, name, logs[name]]
        return home.spawn(*argv, stderr=subprocess.PIPE), logs[name].stat().st_size

    running, rng, killed = {name: start(name) for name in logs}, random.Random(7), []
    while any(running[name][0].poll() is None for name in senders):
        time.sleep(rng.uniform(0, 0.1))
        process, size = running[name := rng.choice(list(running))]
        if process.poll() is None and logs[name].stat().st_size > size:  # It is at work.
            process.kill()
            assert process.communicate()[1] == b""
            running[name] = start(name)
            killed.append(name)
    for name in readers:
        running[name][0].kill()
    assert [process.communicate()[1] for process, _ in running.values()] == [b""] * 10
    assert {name[0] for name in killed} == {"s", "r"}

    inbox = storage.Inbox(home.state)
    handled = {id for name in readers for id in logs[name].read_text().split()}
    offered = inbox.read("aider:reader")
    for name in senders:
        stored = inbox.latest_from(f"aider:{name}", 1000)
        assert [message.id for message in stored] == logs[name].read_text().split()
        assert [message.text for message in stored] == [str(n) for n in range(125)]
        assert {message.id for message in stored if message.acknowledged_at} <= handled
        pending = [message.id for message in stored if not message.acknowledged_at]
        assert [message.id for message in offered if message.sender == f"aider:{name}"] == pending
    assert 0 < len(offered) < 1000
    assert inbox.db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
