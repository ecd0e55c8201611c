"""The real desktop-notifier, on the stand-in for WinRT, where Windows refuses our own toast."""

import asyncio
import json
import platform
import threading
from xml.etree import ElementTree

import pytest

from agent_notify.channels import desktop
from agent_notify.channels.desktop import Reaction, library
from agent_notify.channels.desktop.windows.fallback import Fallback
from agent_notify.core.notices import Alert
from agent_notify.core.offers import Button
from tests.rig import eventually
from tests.rig.waiting import DEADLINE

TOKEN, DENY = "0123456789abcdef" * 2, "b" * 32
MESSAGE = Alert("a<b & c 設計🚀", "</text>", "approval", TOKEN, buttons=(Button("Deny", DENY),))

pytestmark = pytest.mark.usefixtures("winrt")


@pytest.fixture(autouse=True)
def our_own_toast_fails(centre):
    centre.behave("refusing-urls")


async def show(backend):
    return await backend.ready() or await backend.show(MESSAGE, True)


def test_it_shows_the_toast_and_a_later_worker_withdraws_it(home, centre):
    outcome = asyncio.run(show(desktop.connect(home.state, print)))
    assert (outcome.status, outcome.handle) == ("submitted", f"desktop-notifier {TOKEN}")
    xml = ElementTree.fromstring(centre.shown[0]["xml"])
    assert [text.text for text in xml.iter("text")] == [MESSAGE.title, MESSAGE.body]
    assert xml.find("audio").get("silent") == "true"

    assert asyncio.run(desktop.connect(home.state, print).withdraw(outcome.handle))
    shown, removed = ([call[key] for key in ("app", "group", "tag")] for call in centre.calls)
    assert shown == removed == ["agent-notify", "desktop-notifier-group", TOKEN]


@pytest.mark.parametrize(
    ("deed", "reaction"),
    [
        ("click", Reaction(TOKEN, "clicked")),
        ("close", Reaction(TOKEN, "closed")),
        ("Deny", Reaction(DENY, "pressed")),
    ],
)
def test_what_the_user_does_reaches_the_workers_own_thread(home, centre, deed, reaction):
    async def react():
        heard = asyncio.Queue()
        backend = desktop.connect(
            home.state, lambda what: heard.put_nowait((what, threading.current_thread()))
        )
        await show(backend)
        assert backend.showing()
        centre.user_does(deed, TOKEN)
        assert await asyncio.wait_for(heard.get(), DEADLINE) == (reaction, threading.main_thread())
        assert not backend.showing()

    asyncio.run(react())


@pytest.mark.parametrize(
    ("states", "reason"),
    [
        (["off"], "not_authorised"),
        (["new", "off"], "not_authorised"),
        (["refusing"], "refused"),
        (["failing"], "refused"),
    ],
)
def test_a_refusal_is_not_reported_as_shown(centre, states, reason):
    centre.behave(*states)
    backend = Fallback(print)
    assert asyncio.run(show(backend))[:2] == ("rejected", reason)
    assert (centre.shown, backend.showing()) == ([], False)


def test_a_windows_with_no_toasts_is_no_desktop(monkeypatch):
    monkeypatch.setattr(platform, "version", lambda: "6.3.9600")
    assert asyncio.run(show(Fallback(print)))[:2] == ("rejected", "no_desktop")


def test_a_hung_windows_does_not_hang_the_worker(centre, monkeypatch):
    monkeypatch.setattr(library, "SHOW_WITHIN", 0.2)
    centre.behave("hung")
    outcome = asyncio.run(show(Fallback(print)))
    centre.stop_behaving("hung")
    assert (outcome.status, outcome.handle) == ("unknown", f"desktop-notifier {TOKEN}")
    eventually(lambda: centre.shown)


def test_a_real_worker_hears_that_a_finish_was_closed(home, centre, python):
    event = json.dumps({"agent": "aider", "session": "s", "kind": "finished"})
    home.call(python, "-m", "agent_notify", "hook", input=event)
    [toast] = eventually(lambda: centre.shown)
    assert toast["group"] == "desktop-notifier-group"
    eventually(lambda: "submitted" in home.run("log", "--json").stdout)
    assert home.workers()
    centre.user_does("close", toast["tag"])
    eventually(lambda: not home.workers())
