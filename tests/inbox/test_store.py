import os
import random
import subprocess
import sys
import time

import pytest

from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.inbox import directory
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_full_inbox_refuses_the_sender_and_drops_nothing(inbox, store):
    inbox.db.execute("PRAGMA synchronous = OFF")
    letters = [store("codex:a", str(n)) for n in range(1000)]
    with pytest.raises(UserError, match="full"):
        store("codex:a")
    assert inbox.add(letters[5]._replace(id="retry")) == letters[5]
    store("codex:b")
    assert inbox.read("codex:a") == letters
    inbox.acknowledge([letters[0].id])
    store("codex:a")


def test_only_acknowledged_messages_expire(inbox, store):
    kept, done = store("codex:a"), store("codex:gone")
    inbox.acknowledge([done.id])
    for id in ("a", "gone"):
        inbox.note_session(Session("codex", id, time.time()))
    store("codex:b", at=time.time() + 31 * 86_400)
    assert inbox.read("codex:a") == [kept]
    assert [session.id for session in directory.everyone(inbox)] == ["a"]
    with pytest.raises(UserError, match="No message"):
        inbox.get(done.id)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_mail_is_private_and_its_text_is_in_the_database_alone(home, store):
    store("codex:../../escape", sender="claude:c")
    files = [path for path in home.state.rglob("*") if path.is_file()]
    assert all(path.stat().st_mode & 0o077 == 0 for path in home.state.rglob("*"))
    holding = {path.name for path in files if b"confidential" in path.read_bytes()}
    assert holding and holding <= {"inbox.db", "inbox.db-wal"}
