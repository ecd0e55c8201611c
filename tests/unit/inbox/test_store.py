import os
import time

import pytest

from agent_notify.core.session import Session
from agent_notify.errors import UserError
from agent_notify.inbox import directory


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
