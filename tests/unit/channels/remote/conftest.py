import asyncio
import logging
import socket

import pytest

from agent_notify import config
from agent_notify.channels import remote
from agent_notify.core.notices import Alert
from tests.rig.stand_ins import Service, send

APPROVAL = Alert("🔐 Codex needs approval", "shop · main", "approval", "ab" * 16, "codex", "s", "r")


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    resolve, others = socket.getaddrinfo, []

    def guarded(host, *args, **options):
        if host != "127.0.0.1":
            others.append(host)
            raise socket.gaierror(socket.EAI_NONAME, "Tests stay on loopback")
        return resolve(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert others == []


@pytest.fixture
def service():
    with Service() as service:
        yield service


@pytest.fixture
def destination(home):
    def only_one(toml):
        found = config.load(home.settings(toml))
        assert found.problems == []
        (one,) = remote.configured(found.settings(), home.state)
        return one

    return only_one


@pytest.fixture
def deliver(destination, caplog, capfd):
    """Sends an approval. Whatever the route or the result, nothing may repeat a SECRET."""
    caplog.set_level(logging.DEBUG)

    def to(toml, **changes):
        target = destination(toml)
        outcome = asyncio.run(send(target, APPROVAL._replace(**changes)))
        assert "SECRET" not in f"{target.destination} {outcome} {caplog.text} {capfd.readouterr()}"
        assert outcome.explanation or outcome.status == "submitted"
        return outcome

    return to
