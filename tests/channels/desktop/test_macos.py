"""Contract tests: stand-ins take the place of terminal-notifier, osascript and Cocoa."""

import asyncio
import logging
import shlex
import sys
from types import SimpleNamespace

import pytest
from desktop_notifier import main
from desktop_notifier.backends.dummy import DummyNotificationCenter

from agent_notify.channels import desktop
from agent_notify.channels.desktop.banners import Banners
from agent_notify.channels.desktop.channel import DesktopChannel
from agent_notify.channels.desktop.macos import app, bundle, osascript, terminal_notifier
from agent_notify.core.notices import Alert
from agent_notify.core.settings import Settings
from tests.rig import eventually
from tests.rig.desktop import checks
from tests.terminals.stage import Pty, terminal_in

TOKEN = "0123456789abcdef" * 2
HOSTILE = ["-help", "[red]", '"quoted', "\\n", "(a, b)", 'x" & (do shell script "id") & "']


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


def options(call):
    """As terminal-notifier reads them: a value must not look like a flag or a property list."""
    flags, values = call["args"][::2], call["args"][1::2]
    assert not any(value.startswith(tuple("-[({<\"'")) for value in values)
    return {flag: value.removeprefix("\\") for flag, value in zip(flags, values, strict=True)}


@pytest.mark.parametrize("text", HOSTILE)
def test_terminal_notifier_gets_text_as_text(recorder, new_sender, text):
    calls = recorder("terminal-notifier")
    assert new_sender().send(text, text, token=TOKEN, clickable=False).status == "submitted"
    expected = {"-title": text, "-message": text, "-group": f"agent-notify-{TOKEN}"}
    assert [options(call) for call in calls()] == [expected]


def test_terminal_notifier_never_gets_an_empty_message(recorder, new_sender):
    calls = recorder("terminal-notifier")
    new_sender().send(body="")
    assert options(calls()[0])["-message"] == " "


def test_a_click_runs_us_with_the_token_alone(home, recorder, new_sender):
    calls, state = recorder("terminal-notifier"), home.path / "O'Brien José $x"
    sender = new_sender(state)
    sender.send(token=TOKEN)
    click = [sys.executable, "-P", "-m", "agent_notify", "click", "--state", str(state), TOKEN]
    assert shlex.split(options(calls()[0])["-execute"]) == click
    assert sender.run(sender.backend.can_click())
    assert not sender.sees(sender.backend.showing)


def test_a_later_worker_removes_its_group(recorder, new_sender):
    calls = recorder("terminal-notifier")
    new_sender().withdraw(new_sender().send().handle)
    posted, removed = map(options, calls())
    assert removed == {"-remove": posted["-group"]}


@pytest.mark.parametrize(
    ("code", "reason"), [(1, "refused"), (3, "not_authorised"), (4, "no_answer"), (5, "refused")]
)
def test_its_exit_code_is_the_last_word(recorder, new_sender, code, reason):
    recorder("terminal-notifier", f"sys.exit({code})")
    fallback = recorder("osascript")
    assert new_sender().send()[:2] == ("unknown" if code == 4 else "rejected", reason)
    assert fallback() == []


def test_it_is_left_to_wait_on_the_permission_prompt(home, recorder, new_sender, monkeypatch):
    monkeypatch.setattr(terminal_notifier, "SHOW_WITHIN", 0.1)
    calls, sender = recorder("terminal-notifier", "signal.pause()"), new_sender()
    outcome = sender.send(token=TOKEN)
    assert (outcome.status, outcome.handle) == ("unknown", f"terminal-notifier {TOKEN}")
    eventually(lambda: sender.sees(calls))
    assert sender.backend.showing()
    assert len(home.processes()) == 1
    sender.run(sender.backend.close())
    eventually(lambda: not home.processes())


@pytest.mark.parametrize(
    ("version", "report", "code", "status"),
    [
        ("3.1.0", "  alert style         banners", 0, "ok"),
        ("3.1.0", "  alert style         none", 0, "broken"),
        ("3.1.0", "  authorization       denied", 3, "broken"),
        ("3.1.0", "  authorization       not requested yet", 3, "broken"),
        ("3.1.0", "", 4, "note"),
        ("2.0.0", "", 0, "note"),
    ],
)
def test_doctor_reads_its_diagnosis(home, version, report, code, status):
    answers = f'[ "$1" = -version ] && echo terminal-notifier {version}. && exit'
    home.stand_in("terminal-notifier", f"{answers}\necho '{report}'; exit {code}")
    backend, permission = checks(home.state)
    assert (backend.detail, permission.status) == ("terminal-notifier", status)
    assert bool(permission.fix) == (status != "ok")


def test_osascript_gets_text_as_arguments_of_one_script(recorder, new_sender):
    calls, sender = recorder("osascript"), new_sender()
    assert {sender.send(text, "b").status for text in HOSTILE} == {"submitted"}
    assert [call["args"][2:] for call in calls()] == [["--", text, "b"] for text in HOSTILE]
    assert len({tuple(call["args"][:2]) for call in calls()}) == 1
    assert not sender.run(sender.backend.can_click())


def test_osascript_follows_a_terminal_notifier_that_cannot_start(home, recorder, new_sender):
    home.stand_in("terminal-notifier", "").write_bytes(b"\xcf\xfa\xed\xfe")
    calls = recorder("osascript")
    assert (new_sender().send().status, len(calls())) == ("submitted", 1)


def test_a_failing_or_hung_osascript_is_no_success(recorder, new_sender, monkeypatch):
    recorder("osascript", "sys.exit(1)")
    assert new_sender().send().status == "rejected"
    recorder("osascript", "signal.pause()")
    monkeypatch.setattr(osascript, "SHOW_WITHIN", 0.2)
    assert new_sender().send().status == "unknown"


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
    monkeypatch.setattr(bundle, "READY_WITHIN", 0.1)
    cocoa.allowed = allowed
    outcome = new_sender().send()
    assert (outcome.reason, outcome.retry_after) == ("not_authorised", retry_after)
    assert cocoa.banners == {}


def test_setup_offers_terminal_notifier_only_where_it_is_missing(home, recorder):
    assert "brew install terminal-notifier" in " ".join(desktop.register(home.state, dry_run=False))
    recorder("terminal-notifier")
    assert "brew" not in " ".join(desktop.register(home.state, dry_run=True))


def send_from(home, pty, sender):
    channel = DesktopChannel(Settings().desktop, Banners(sender.backend))
    alert = Alert("Done", "shop", "finished", TOKEN)
    return sender.run(channel.send(alert, terminal_in(pty.pid), lambda handle: True))


@pytest.mark.parametrize(
    ("program", "reason"), [("iTerm.app", "terminal"), ("Apple_Terminal", "accepted")]
)
def test_a_terminals_own_banner_comes_before_osascript(home, recorder, new_sender, program, reason):
    calls, pty = recorder("osascript"), Pty(home, "cat", TERM_PROGRAM=program)
    assert send_from(home, pty, new_sender()).reason == reason
    assert (bool(pty.output), bool(calls())) == (reason == "terminal", reason == "accepted")


def test_terminal_notifier_comes_before_the_terminal(home, recorder, new_sender):
    recorder("osascript")
    calls, pty = recorder("terminal-notifier"), Pty(home, "cat", TERM_PROGRAM="iTerm.app")
    assert send_from(home, pty, new_sender()).reason == "accepted"
    assert (pty.output, len(calls())) == (b"", 1)


def test_a_fallback_does_not_hide_a_refusal(home, recorder, new_sender):
    recorder("terminal-notifier", "sys.exit(3)")
    outcome = send_from(home, Pty(home, "cat"), new_sender())
    assert outcome.reason == "terminal_bell"
    assert outcome.explanation.startswith("macOS does not let terminal-notifier show banners.")
