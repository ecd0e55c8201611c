"""The ntfy channel, on the real server."""

import asyncio
import re
import uuid

import pytest

from tests.rig.ntfy import Ntfy
from tests.unit.channels.remote.test_ntfy import phone


@pytest.fixture(scope="module")
def ntfy(session_home):
    return Ntfy(session_home)


@pytest.fixture
def topic():
    return f"SECRET-{uuid.uuid4().hex}"


@pytest.fixture
def subscriber(ntfy, topic):
    return ntfy.subscribe(topic)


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


def test_a_private_server_takes_a_password_or_a_token(deliver, home):
    ntfy = Ntfy(home, private=True)
    ntfy.admin("user", "add", "--role=admin", "me", NTFY_PASSWORD="SECRET@:/")
    token = re.search(r"tk_\w+", ntfy.admin("token", "add", "me"))[0]
    logins = ["", "me:SECRET@", "me:SECRET%40%3A%2F@", f"{token}@", f":{token}@"]
    reasons = [deliver(phone(f"{login}{ntfy.host}/topic")).reason for login in logins]
    assert reasons == ["unauthorized"] * 2 + ["accepted"] * 3
