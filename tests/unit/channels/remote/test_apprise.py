import html
import re
import sys

import pytest

from tests.rig.stand_ins import DROP, Service

SLACK = 'webhook.chat.url = "slack://T000SECRET/B000SECRET/SECRETSECRETSECRETSECRET"'
DISCORD = f'webhook.chat.url = "discord://{"1" * 18}/{"SECRET" * 11}"'
TELEGRAM = 'webhook.chat.url = "tgram://123456789:SECRETSECRETSECRET/42"'
RUDE = "@everyone <!channel> <@U123> <@&45> **b** [a](http://b) Vec<String> & `c`"


@pytest.fixture(autouse=True)
def services_on_loopback(service, monkeypatch):
    for name, path in {
        "slack.NotifySlack.webhook_url": "/slack",
        "discord.NotifyDiscord.notify_url": "/discord",
        "telegram.NotifyTelegram.notify_url": "/bot",
    }.items():
        monkeypatch.setattr(f"apprise.plugins.{name}", service.url + path)


def visible(text):
    return text.replace("\u200b", "")


def test_slack_gets_no_markup_and_no_ping(deliver, service):
    assert deliver(SLACK, title=RUDE, body=RUDE).status == "submitted"
    (request,) = service.requests
    (shown,) = request.json["attachments"]
    assert request.json["mrkdwn"] is False
    for text in (shown["title"], shown["text"]):
        assert not re.search(r"<|@\w", text)
        assert visible(html.unescape(text)) == RUDE


def test_discord_gets_no_markup_and_no_ping(deliver, service):
    assert deliver(DISCORD, title=RUDE, body=f"# a\n{RUDE}").status == "submitted"
    (request,) = service.requests
    content = request.json["content"]
    assert not re.search(r"@[\w&]|(?<!\\)[*\[`<#]", content)
    assert visible(re.sub(r"\\(.)", r"\1", content)) == f"{RUDE}\r\n# a\n{RUDE}"


def test_telegram_gets_escaped_html(deliver, service):
    assert deliver(TELEGRAM, title=RUDE, body=RUDE).status == "submitted"
    (request,) = service.requests
    text = re.sub("</?b>", "", request.json["text"])
    assert request.json["parse_mode"] == "HTML" and not re.search(r"<|@\w", text)
    assert visible(html.unescape(text)).split("\r\n") == [RUDE, RUDE]


@pytest.mark.parametrize("settings", [SLACK, DISCORD, TELEGRAM], ids=range(3))
def test_a_title_alone_goes_out_with_no_link_to_anyone(deliver, service, settings):
    assert deliver(settings, body="").status == "submitted"
    (request,) = service.requests
    assert "Codex needs approval" in str(request.json) and b"http" not in request.body


@pytest.mark.parametrize("answer", [DROP, (500, b"SECRET"), (400, b"SECRET")])
def test_a_failure_is_unknown_whatever_the_url_asks(deliver, service, answer):
    service.script = [answer]
    outcome = deliver(f'webhook.a.url = "json://{service.host}/SECRET?retry=2&optional=yes"')
    assert (outcome.status, outcome.retry_after, len(service.requests)) == ("unknown", None, 1)


def test_a_redirect_is_not_followed(deliver, service):
    with Service() as elsewhere:
        service.script = [(307, b"", {"Location": elsewhere.url})]
        outcome = deliver(f'webhook.a.url = "json://{service.host}/SECRET?redirect=yes"')
    assert (outcome.status, elsewhere.requests) == ("unknown", [])


def test_an_unknown_scheme_is_rejected(deliver):
    assert deliver('webhook.a.url = "slak://SECRET"')[:2] == ("rejected", "bad_url")


def test_without_apprise_the_receipt_says_so(deliver, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert deliver(SLACK)[:2] == ("rejected", "apprise_missing")
