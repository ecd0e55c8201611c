import asyncio
import email.utils
import time

import pytest

from agent_notify.channels import http, remote
from agent_notify.core.notices import Alert
from tests.rig.stand_ins import DROP, HANG, Service, free_port, send

FINISH = Alert("✅ Codex finished", "", "finished", "cd" * 16)


def hook(url, more=""):
    return f'[webhook.mine]\nurl = "{url}/SECRET"\n{more}'


def test_the_body_is_the_documented_json(deliver, service, monkeypatch):
    monkeypatch.setenv("KEY", "SECRET\n")
    more = 'detail = "project"\nheaders.Authorization = "Bearer ${KEY}"'
    assert deliver(hook(service.url, more)).status == "submitted"
    (request,) = service.requests
    assert (request.path, request.headers["Authorization"]) == ("/SECRET", "Bearer SECRET")
    assert request.headers["Content-Type"] == "application/json"
    assert request.json == {
        "version": 1,
        "id": "ab" * 16,
        "kind": "approval",
        "urgent": True,
        "title": "🔐 Codex needs approval",
        "body": "shop · main",
        "agent": "codex",
        "session": "s",
        "request_id": "r",
    }


def test_the_default_detail_leaves_the_ids_out(deliver, service):
    deliver(hook(service.url))
    assert (service.requests[0].json["session"], service.requests[0].json["request_id"]) == ("", "")


@pytest.mark.parametrize(
    ("answer", "status", "reason", "retry_after"),
    [
        ((204, b""), "submitted", "accepted", None),
        ((200, b"cut", {"Content-Length": 99}), "submitted", "accepted", None),
        ((401, b"SECRET"), "rejected", "unauthorized", None),
        ((404, b"SECRET"), "rejected", "refused", None),
        ((429, b""), "rejected", "throttled", None),
        ((429, b"", {"Retry-After": "7"}), "rejected", "throttled", 7),
        ((429, b"", {"Retry-After": "soon"}), "rejected", "throttled", None),
        ((503, b""), "rejected", "unavailable", 0),
        ((503, b"", {"Retry-After": "3"}), "rejected", "unavailable", 3),
        ((500, b"SECRET"), "unknown", "server_error", None),
        ((504, b""), "unknown", "server_error", None),
        (DROP, "unknown", "connection_lost", None),
    ],
)
def test_only_what_had_no_effect_may_be_retried(
    deliver, service, answer, status, reason, retry_after
):
    service.script = [answer]
    outcome = deliver(hook(service.url))
    assert (outcome.status, outcome.reason, outcome.retry_after) == (status, reason, retry_after)
    assert len(service.requests) == 1


def test_retry_after_may_be_a_date(deliver, service):
    date = email.utils.formatdate(time.time() + 3600, usegmt=True)
    service.script = [(429, b"", {"Retry-After": date})]
    assert 3000 < deliver(hook(service.url)).retry_after <= 3600


def test_no_connection_may_be_retried(deliver):
    outcome = deliver(hook(f"http://127.0.0.1:{free_port()}"))
    assert (outcome.status, outcome.reason, outcome.retry_after) == ("rejected", "unreachable", 0)


def test_https_to_a_plain_server_is_not_retried(deliver, service):
    outcome = deliver(hook(f"https://{service.host}"))
    assert (outcome.status, outcome.reason, outcome.retry_after) == ("rejected", "tls_failed", None)


@pytest.mark.parametrize(("module", "limit"), [(http, "ANSWER_SECONDS"), (remote, "DEADLINE")])
def test_silence_after_the_request_is_unknown(deliver, service, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 0.2)
    service.script = [HANG]
    outcome = deliver(hook(service.url))
    assert (outcome.status, outcome.reason, outcome.retry_after) == ("unknown", "timeout", None)
    service.wait_for(1)


@pytest.mark.parametrize(("code", "status"), [(307, "rejected"), (302, "unknown")])
def test_a_redirect_carries_nothing_elsewhere(deliver, service, code, status):
    with Service() as elsewhere:
        service.script = [(code, b"", {"Location": f"{elsewhere.url}/SECRET"})]
        outcome = deliver(hook(service.url, 'headers.X-Key = "SECRET"'))
    assert (outcome.status, outcome.reason, elsewhere.requests) == (status, "redirected", [])


@pytest.mark.parametrize(
    ("url", "more", "reason"),
    [
        ("{url}/${{UNSET}}", "", "unset_variable"),
        ("{url}", 'headers.X-Key = "${TWO_LINES}"', "bad_header"),
        ("{url}", 'headers.X-Key = "SECRET 設計"', "bad_header"),
        ("{url}", 'headers."X-Key: SECRET" = "a"', "bad_header"),
        ("{url}", 'headers.Content-Length = "1"', "bad_header"),
        ("http://127.0.0.1:SECRET", "", "bad_url"),
        ("http://[SECRET", "", "bad_url"),
        ("http://", "", "bad_url"),
    ],
)
def test_bad_settings_send_nothing(deliver, service, monkeypatch, url, more, reason):
    monkeypatch.setenv("TWO_LINES", "SECRET\r\nX-Other: 1")
    outcome = deliver(hook(url.format(url=service.url), more))
    assert (outcome.status, outcome.reason, service.requests) == ("rejected", reason, [])


def test_hung_destinations_hold_up_no_other(destination, service):
    async def race(dead, alive):
        hung = [asyncio.create_task(send(dead, FINISH)) for _ in range(10)]
        await asyncio.to_thread(service.wait_for, remote.AT_ONCE)
        outcome = await send(alive, FINISH)
        return outcome.status, [task for task in hung if task.done()]

    service.script = [HANG] * 10
    with Service() as other:
        dead, alive = destination(hook(service.url)), destination(hook(other.url))
        assert asyncio.run(race(dead, alive)) == ("submitted", [])
