"""A scripted server fails at a chosen moment, as the real ntfy does at a rare one."""

import asyncio
import json
import time

import pytest

from agent_notify.channels.ntfy import client, connection
from agent_notify.relay import code, server, subscription, wire
from tests.rig import eventually
from tests.rig.stand_ins import CACHE_LOCKED, Service

ACCEPTED = (200, {"id": "abc"})


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(client, "BUSY_PAUSES", (0, 0))
    monkeypatch.setattr(connection, "FIRST_PAUSE", 0.01)
    with Service() as service:
        yield service


@pytest.fixture
def box(service):
    return code.new_pairing("box", service.url, "", [])


def line(event, text=""):
    fields = {"id": text[-12:], "time": int(time.time()), "event": event, "message": text}
    return json.dumps(fields).encode() + b"\n"


def backlog(box, *counts):
    return b"".join(line("message", wire.seal(box, "up", {"count": each})) for each in counts)


def first_batch(box):
    async def listen():
        stream = subscription.Subscription([box], "up", {}, lambda: None)
        try:
            return eventually(lambda: stream.batches)[0]
        finally:
            stream.stop()

    return asyncio.run(listen())


def test_a_report_that_meets_a_locked_cache_is_sealed_and_sent_again(service, box):
    service.script = [CACHE_LOCKED, CACHE_LOCKED, ACCEPTED]
    assert server.publish(box, "up", {"count": 1}, {}) is server.RELAYED
    assert len({each.json["message"] for each in service.requests}) == 3


def test_a_server_that_goes_on_failing_is_given_up(service, box):
    service.script = [CACHE_LOCKED] * 3 + [ACCEPTED]
    assert server.publish(box, "up", {"count": 1}, {}).reason == "relay_failed"
    assert len(service.requests) == 3


def test_a_locked_cache_is_read_again_without_a_break_in_the_stream(service, box):
    service.script = [(200, line("open")), CACHE_LOCKED, (200, backlog(box, 1))]
    batch = first_batch(box)
    assert [each.content for each in batch.messages] == [{"count": 1}]
    assert not batch.is_after_a_break


def test_a_backlog_that_breaks_off_is_read_again_from_its_start(service, box):
    first, second = backlog(box, 1), backlog(box, 2)
    cut_short = (200, first, {"Content-Length": len(first + second)})
    service.script = [(200, line("open")), cut_short, (200, line("open")), (200, first + second)]
    assert [each.content["count"] for each in first_batch(box).messages] == [1, 2]
    assert service.requests[3].path.endswith("since=all")
