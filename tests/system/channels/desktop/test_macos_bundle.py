"""A signed Python's own banners. The simulated Mac has no Cocoa, so a stand-in takes its place."""

import asyncio
import logging
from types import SimpleNamespace

import pytest
from desktop_notifier import main
from desktop_notifier.backends.dummy import DummyNotificationCenter

from agent_notify.channels import desktop
from agent_notify.channels.desktop.macos import app, bundle

TOKEN = "0123456789abcdef" * 2


@pytest.fixture(autouse=True)
def python(monkeypatch):
    on_macos = SimpleNamespace(platform="darwin", _framework="")
    monkeypatch.setattr(desktop, "sys", on_macos)
    monkeypatch.setattr(app, "FOLDERS", ())
    return on_macos


@pytest.fixture
def cocoa(python, monkeypatch):
    """The library's own front, over a centre that behaves as its macOS backend does."""

    class Centre(DummyNotificationCenter):
        allowed, refuses, signed = True, False, True
        banners = {}  # noqa: RUF012

        async def request_authorisation(self):
            return await asyncio.Future() if self.allowed is None else self.allowed

        async def _send(self, notification):
            if self.refuses:
                logging.getLogger("desktop_notifier.backends.macos").warning("Error")
            else:
                self.banners[notification.identifier] = notification.title

        async def _clear(self, identifier):
            del self.banners[identifier]

    python._framework = "Python"
    monkeypatch.setattr(main, "get_backend_class", lambda: Centre)
    monkeypatch.setattr(bundle, "signed", lambda: Centre.signed)
    return Centre


def test_a_signed_bundle_posts_and_withdraws(cocoa, new_sender):
    handle = new_sender().send("Hello", token=TOKEN).handle
    assert cocoa.banners == {TOKEN: "Hello"}
    new_sender().withdraw(handle)
    assert cocoa.banners == {}


def test_an_unsigned_bundle_is_passed_over(cocoa, recorder, new_sender):
    cocoa.signed, calls = False, recorder("osascript")
    new_sender().send()
    assert (cocoa.banners, len(calls())) == ({}, 1)


def test_a_refusal_that_the_library_only_logs_is_a_rejection(cocoa, new_sender):
    cocoa.refuses = True
    assert new_sender().send()[:2] == ("rejected", "refused")


@pytest.mark.parametrize(("allowed", "retry_after"), [(False, None), (None, 2.0)])
def test_a_bundle_needs_permission(cocoa, new_sender, monkeypatch, allowed, retry_after):
    monkeypatch.setattr("agent_notify.channels.desktop.library.READY_WITHIN", 0.1)
    cocoa.allowed = allowed
    outcome = new_sender().send()
    assert (outcome.reason, outcome.retry_after) == ("not_authorised", retry_after)
    assert cocoa.banners == {}
