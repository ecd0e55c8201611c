import asyncio
import uuid

import pytest

from tests.rig.ntfy import Ntfy
from tests.rig.stand_ins import CACHE_LOCKED, DROP


@pytest.fixture(scope="module")
def ntfy(session_home):
    return Ntfy(session_home)


@pytest.fixture
def topic():
    return f"SECRET-{uuid.uuid4().hex}"


@pytest.fixture
def subscriber(ntfy, topic):
    return ntfy.subscribe(topic)


def phone(place):
    return f'[webhook.phone]\nurl = "ntfy://{place}"'


def test_a_wait_is_published_and_then_cleared(deliver, destination, ntfy, topic, subscriber):
    settings = phone(f"{ntfy.host}/{topic}/")
    outcome = deliver(settings)
    asyncio.run(destination(settings).withdraw(outcome.handle))
    shown, cleared = subscriber.wait_for(2)
    assert outcome.status == "submitted"
    assert (shown["title"], shown["message"]) == ("🔐 Codex needs approval", "shop · main")
    assert (cleared["event"], cleared["sequence_id"]) == ("message_clear", shown["sequence_id"])


@pytest.mark.parametrize(("kind", "priority"), [("plan", 4), ("finished", 3), ("progress", 2)])
def test_priority_follows_the_kind(deliver, ntfy, topic, subscriber, kind, priority):
    deliver(phone(f"{ntfy.host}/{topic}"), kind=kind)
    assert subscriber.wait_for(1)[0]["priority"] == priority


def test_with_no_body_the_title_is_the_message(deliver, ntfy, topic, subscriber):
    deliver(phone(f"{ntfy.host}/{topic}"), body="")
    (shown,) = subscriber.wait_for(1)
    assert (shown["title"], shown["message"]) == ("agent-notify", "🔐 Codex needs approval")


@pytest.mark.parametrize("text", ['**a** <b> "設計" @everyone C:\\new', "=?UTF-8?B?aGk=?="])
def test_text_arrives_as_written(deliver, ntfy, topic, subscriber, text):
    deliver(phone(f"{ntfy.host}/{topic}"), title=text, body=f"{text}\n{text}")
    (shown,) = subscriber.wait_for(1)
    assert (shown["title"], shown["message"]) == (text, f"{text}\n{text}")
    assert "content_type" not in shown


@pytest.mark.parametrize("body", ["x" * 4096, "🚀" * 1024, '"' * 4096], ids=range(3))
def test_the_longest_body_stays_a_message(deliver, ntfy, topic, subscriber, body):
    assert deliver(phone(f"{ntfy.host}/{topic}"), title='"' * 256, body=body).status == "submitted"
    (shown,) = subscriber.wait_for(1)
    assert shown["message"].startswith(body[:1000]) and shown["message"].endswith("…")


@pytest.mark.parametrize("path", ["", "/", "/SECRET.topic", "/SECRET" + "x" * 64])
def test_a_bad_topic_sends_nothing(deliver, service, path):
    assert deliver(phone(service.host + path)).reason == "bad_url"
    assert service.requests == []


def test_a_web_page_that_answers_200_is_not_a_delivery(deliver, service):
    service.script = [(200, b"<html>Sign in</html>")]
    assert deliver(phone(f"{service.host}/behind/proxy/topic")).status == "unknown"
    assert service.requests[0].path == "/behind/proxy/"


def test_what_may_have_arrived_can_be_cleared(deliver, destination, service):
    service.script = [DROP, DROP]
    outcome = deliver(phone(f"{service.host}/topic"))
    asyncio.run(destination(phone(f"{service.host}/topic")).withdraw(outcome.handle))
    assert service.requests[1].path == f"/topic/{'ab' * 16}/clear"


def test_a_locked_cache_repeats_a_clearing_and_never_an_alert(deliver, destination, service):
    service.script = [CACHE_LOCKED, CACHE_LOCKED, (200, {"id": "abc"})]
    outcome = deliver(phone(f"{service.host}/topic"))
    asyncio.run(destination(phone(f"{service.host}/topic")).withdraw(outcome.handle))
    clear = f"/topic/{outcome.handle}/clear"
    assert outcome.status == "unknown"
    assert [each.path for each in service.requests] == ["/", clear, clear]
