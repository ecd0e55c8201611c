import asyncio

import pytest

from tests.rig.stand_ins import CACHE_LOCKED, DROP


def phone(place):
    return f'[webhook.phone]\nurl = "ntfy://{place}"'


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
