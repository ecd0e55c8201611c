"""Gathers `doctor`'s checks, in the order that an event travels."""

import errno
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent_notify import agents, config
from agent_notify.agents import unwired
from agent_notify.channels import desktop
from agent_notify.channels.desktop.banners import Banners
from agent_notify.channels.desktop.channel import DesktopChannel
from agent_notify.channels.remote_checks import remote_checks
from agent_notify.cli import listing, overrides
from agent_notify.cli.send import in_words
from agent_notify.core import wording
from agent_notify.core.checks import Check
from agent_notify.core.settings import SHARED, Scope
from agent_notify.errors import UserError
from agent_notify.install import checks as install_checks
from agent_notify.install import location
from agent_notify.relay import checks as relay_checks
from agent_notify.spool import client, origin
from agent_notify.spool.records import TROUBLE, Spool
from agent_notify.store import manifest
from agent_notify.store.history import BAD_ROWS, DAY, History
from agent_notify.system import faults, presence, processes
from agent_notify.terminals import editors

NEEDED_ROOM = 64 * 1024
_TROUBLES = {
    "killed": (
        "a worker was found to have been killed. Another took up what was due.",
        "If that recurs, look for what ends it: a lack of memory, or the end of a login.",
    ),
    "doorbell": (
        "something else was found in the place of its pipe, and was moved aside.",
        "Leave the folder `desks` out of backups and synchronising.",
    ),
    "folder": ("one of its folders could not be entered, and its mode was put right.", ""),
    "rollback": (
        "it read events from a newer release, which is no longer installed.",
        "Run `agent-notify setup` with the release that you mean to keep.",
    ),
}


def run(state: Path, settings_file: Path, send: bool) -> list[Check]:
    loaded = config.load(settings_file)
    banners = Banners(desktop.connect(state, lambda reaction: None))
    checks = [
        *install_checks.run(state),
        *_history(state, loaded),
        *_worker(state),
        *_settings(loaded, settings_file),
        *DesktopChannel(loaded.settings().desktop, banners).checks(),
        _do_not_disturb(),
        *editors.checks(),
        *_to_wrap(),
        *_destinations(state, loaded),
        *relay_checks.run(state),
        *(_test(state) if send else ()),
    ]
    subjects = [check.subject for check in checks]
    return sorted(checks, key=lambda check: subjects.index(check.subject))


def _history(state: Path, loaded: config.Config) -> Iterator[Check]:
    now = time.time()
    try:
        history = History(state)
    except (UserError, OSError, sqlite3.Error) as error:
        yield Check("worker", "history", "broken", str(error), f"Check {state} and its disk.")
        return
    for agent in agents.NAMES:
        name = agents.label(agent)
        if last := history.last_event(agent):
            yield Check(name, "last event", "ok", f"{wording.duration(now - last)} ago")
        elif manifest.grant_of(state, agent, installed=True):
            detail = "No event has come from it yet. One should with its next session."
            yield Check(name, "last event", "note", detail, is_a_tip=True)
    for aside in sorted(state.glob("*.db.corrupt-*[0-9a-f]")):
        yield Check("worker", "history", "note", f"A damaged database was set aside as {aside}.")
    if (bad_rows := state / BAD_ROWS).exists():
        yield Check(
            "worker",
            "history",
            "note",
            f"Rows that could not be read are in {bad_rows}.",
            "Alerts go on. Delete that file.",
        )
    for problem in history.recent_problems(now - DAY)[:3]:
        yield Check("worker", "log", "note", problem, "`agent-notify log` says when.")
    if hours := listing.quiet_hours_line(state):
        yield Check("settings", "quiet hours", "note", hours, "To end them, change quiet.hours.")
    for snooze in history.snoozes(now):
        left = listing.snooze_line(history, snooze)
        yield Check("settings", "snooze", "note", left, "Run `agent-notify snooze off`.")
    for each in overrides.strangers(loaded.scopes, history.scopes()):
        yield Check("settings", "names", "note", *each, is_a_tip=not each.hint)


def _worker(state: Path) -> Iterator[Check]:
    """The worker itself is asked, since it sends with each session's variables, not with ours."""
    spool = Spool(state)
    log = Path(spool.folder, faults.FILE)
    if cause := _why_unwritable(state):
        fix = "Make room on its disk. Until then, alerts may be lost."
        yield Check("worker", "disk", "broken", f"{state} cannot be written: {cause}.", fix)
        return
    try:
        reply = client.ask(str(state), "checks", None, {})
        yield Check("worker", "answers", "ok", "yes")
        yield from (Check(*fields) for fields in reply["checks"])
    except client.NoReply as error:
        yield Check("worker", "answers", "broken", str(error), _fix_for_silence(spool, log))
    for name, (detail, fix) in _TROUBLES.items():
        if age := _age_within_a_day(Path(spool.folder, f"{TROUBLE}{name}")):
            yield Check("worker", name, "note", f"{age} ago, {detail}", fix, is_a_tip=not fix)
    if age := _age_within_a_day(log):
        last = log.read_text("utf-8", errors="replace").strip().rpartition("\n")[2]
        fix = f"If alerts are missing, install again, and report the lines of {log}."
        yield Check("worker", "fault", "note", f"It had a fault {age} ago: {last[:200]}", fix)


def _why_unwritable(state: Path) -> str:
    """The cause, if it is a lack of room. A quota does not show in the disk's free space."""
    try:
        with tempfile.TemporaryFile(dir=state) as trial:
            trial.write(bytes(NEEDED_ROOM))
            trial.flush()
    except OSError as error:
        return str(error.strerror) if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
    return ""


def _fix_for_silence(spool: Spool, log: Path) -> str:
    if spool.wake():
        for process in processes.everyone():
            if processes.arguments(process)[-3:] == ["worker", spool.state, spool.login]:
                return f"It is stopped or hangs. End process {process.pid}, and another takes over."
    return f"Check that {spool.state} can be written. The worker's faults are in {log}."


def _age_within_a_day(path: Path) -> str:
    age = time.time() - path.stat().st_mtime if path.exists() else DAY
    return wording.duration(age) if age < DAY else ""


def _settings(loaded: config.Config, path: Path) -> Iterator[Check]:
    for problem in loaded.problems:
        yield Check("settings", "file", "broken", problem, "Run `agent-notify config edit`.")
    if not loaded.problems:
        yield Check("settings", "file", "ok", str(path) if path.exists() else "none, so defaults")


def _do_not_disturb() -> Check:
    is_on = presence.probe(origin.variables()).do_not_disturb
    if is_on:
        fix = "Switch it off, or let agent-notify through it, to see banners."
        return Check("desktop", "do not disturb", "note", "Do Not Disturb is on.", fix)
    return Check("desktop", "do not disturb", "ok", "cannot tell" if is_on is None else "off")


def _to_wrap() -> Iterator[Check]:
    with suppress(UserError):  # A copy that runs from a cache has no lasting path to give.
        for line in unwired.advice(location.command()):
            yield Check("wrap", "agents", "note", line, is_a_tip=True)


def _destinations(state: Path, loaded: config.Config) -> Iterator[Check]:
    """Check the channels of `send`, and then whatever is different for one agent or project."""

    def check(scope: Scope) -> list[Check]:
        grant = manifest.grant_of(state, scope.agent, False)
        return remote_checks(loaded.settings(scope), state, grant)

    shared = check(SHARED)
    yield from shared
    wired = [agent for agent in agents.NAMES if manifest.grant_of(state, agent, installed=True)]
    for scope in dict.fromkeys([*map(Scope, wired), *loaded.scopes]):
        whose = scope.project or agents.label(scope.agent)
        for own in check(scope):
            if own not in shared:
                yield own._replace(subject=f"{own.subject} for {whose}")


def _test(state: Path) -> Iterator[Check]:
    fields = {"title": "agent-notify test", "body": "Sent by doctor.", "category": "attention"}
    receipt = client.send(str(state), fields)
    for each in receipt["channels"] or [receipt | {"channel": "worker"}]:
        detail = in_words(each)
        if each["status"] == "submitted" and not each["explanation"]:
            yield Check(each["channel"], "test", "ok", detail)
        elif each["status"] in ("submitted", "suppressed"):
            yield Check(each["channel"], "test", "note", detail, each["explanation"])
        else:
            yield Check(each["channel"], "test", "broken", detail, each["explanation"])
