"""Nothing on disk grows for ever, and what is stored outlasts a change of format."""

import logging
import os
import sqlite3
from contextlib import closing

import pytest

from agent_notify.spool import records
from agent_notify.store import database, history
from agent_notify.system import faults
from agent_notify.worker import upkeep


def test_a_spool_that_nobody_reads_keeps_its_newest_records(home, monkeypatch):
    monkeypatch.setattr(records, "MOST_RECORDS", 10)
    queue = records.Spool(home.state)
    paths = [queue.put({}) for _ in range(30)]
    os.mkfifo(queue.doorbell)
    deaf = os.open(queue.doorbell, os.O_RDWR)
    assert all(queue.wake() for _ in range(2000))
    os.close(deaf)
    assert queue.pending() == paths[-10:] and os.path.exists(queue.lost)


def test_what_killed_processes_left_in_the_spool_is_swept(home):
    queue = records.Spool(home.state)
    record = queue.put({})
    records.write(records.reply_to(record), {})
    upkeep.sweep(queue, now=os.stat(record).st_mtime + 3600)
    assert os.listdir(queue.records) == [os.path.basename(record)]


def test_history_keeps_thirty_days_and_a_bounded_count(replay, monkeypatch):
    monkeypatch.setattr(history, "MOST_NOTICES", 3)
    for number in range(5):
        replay.hook("", {"session": f"s{number}", "kind": "finished", "request_id": "r"})
        replay.wait(2)
    replay.history.prune(replay.now + 29 * history.DAY)
    assert [notice.session for notice in replay.history.latest_notices(9)] == ["s2", "s3", "s4"]
    replay.history.prune(replay.now + 31 * history.DAY)
    assert not any(line.startswith("INSERT") for line in replay.history.db.iterdump())


def test_the_workers_log_is_bounded_and_quotes_no_error(tmp_path, monkeypatch):
    monkeypatch.setattr(faults, "MOST_BYTES", 1000)
    handler = faults.FaultLog(tmp_path / "worker.log")
    fault = (OSError, OSError("/secret/path"), None)
    for number in sorted([*range(200)] * 2):
        handler.emit(logging.LogRecord("root", logging.ERROR, "", 0, f"#{number}", None, fault))
    text = "".join(path.read_text() for path in tmp_path.iterdir())
    assert "OSError" in text and "secret" not in text and len(text) < 2200
    assert text.count("#199") == 1


def test_a_migration_keeps_the_rows_or_changes_nothing(tmp_path):
    path, first = tmp_path / "a.db", "CREATE TABLE t (a); INSERT INTO t VALUES (1)"
    second = "ALTER TABLE t ADD b DEFAULT 2"
    database.connect(path, [first]).close()
    with pytest.raises(sqlite3.OperationalError):
        database.connect(path, [first, f"{second}; nonsense"])
    with closing(database.connect(path, [first, second])) as db:
        assert db.execute("SELECT * FROM t").fetchall() == [(1, 2)]
