"""Gathers `doctor`'s checks, in the order that an event travels."""

import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from agent_notify import agents, config
from agent_notify.channels import desktop
from agent_notify.channels.checks import remote_checks
from agent_notify.channels.desktop.banners import Banners
from agent_notify.channels.desktop.channel import DesktopChannel
from agent_notify.channels.relay import checks as relay_checks
from agent_notify.cli.send import in_words
from agent_notify.core import wording
from agent_notify.core.checks import Check
from agent_notify.errors import UserError
from agent_notify.install import autostart
from agent_notify.install import checks as install_checks
from agent_notify.spool import client, origin
from agent_notify.spool.records import TROUBLE, Spool
from agent_notify.store import grants, pairings
from agent_notify.store.history import BAD_ROWS, DAY, History
from agent_notify.system import presence, processes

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
        *_history(state),
        *_worker(state),
        *_settings(loaded, settings_file),
        *DesktopChannel(loaded.for_agent("").desktop, banners).checks(),
        _do_not_disturb(),
        *_destinations(state, loaded),
        *_relay(state),
        *(_test(state) if send else ()),
    ]
    subjects = [check.subject for check in checks]
    return sorted(checks, key=lambda check: subjects.index(check.subject))


def _history(state: Path) -> Iterator[Check]:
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
        elif grants.of(state, agent, installed=True):
            yield Check(name, "last event", "note", "none yet; start a new session to see one")
    for aside in sorted(state.glob("*.db.corrupt-*[0-9a-f]")):
        yield Check("worker", "history", "note", f"a damaged database was set aside as {aside}")
    if (bad_rows := state / BAD_ROWS).exists():
        yield Check(
            "worker",
            "history",
            "note",
            f"rows that were unreadable are in {bad_rows}",
            "Alerts go on. Delete that file.",
        )
    for problem in history.recent_problems(now - DAY)[:3]:
        yield Check("worker", "log", "note", problem, "`agent-notify log` says when.")
    for snooze in history.snoozes(now):
        left = f"on for another {wording.duration(snooze.until - now)}"
        yield Check("settings", "snooze", "note", left, "agent-notify snooze off")


def _worker(state: Path) -> Iterator[Check]:
    """The worker itself is asked, since it sends with each session's variables, not with ours."""
    spool = Spool(state)
    log = Path(spool.folder, "worker.log")
    try:
        reply = client.ask(str(state), "checks", None, {})
        yield Check("worker", "answers", "ok", "yes")
        yield from (Check(*fields) for fields in reply["checks"])
    except client.NoReply as error:
        yield Check("worker", "answers", "broken", str(error), _fix_for_silence(spool, log))
    for name, (detail, fix) in _TROUBLES.items():
        if age := _age_within_a_day(Path(spool.folder, f"{TROUBLE}{name}")):
            yield Check("worker", name, "note", f"{age} ago, {detail}", fix)
    if age := _age_within_a_day(log):
        last = log.read_text("utf-8", errors="replace").strip().rpartition("\n")[2]
        fix = f"If alerts are missing, install again, and report the lines of {log}."
        yield Check("worker", "fault", "note", f"{age} ago: {last[:200]}", fix)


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
        yield Check("settings", "file", "broken", problem, "agent-notify config edit")
    if not loaded.problems:
        yield Check("settings", "file", "ok", str(path) if path.exists() else "none, so defaults")


def _do_not_disturb() -> Check:
    is_on = presence.probe(origin.variables()).do_not_disturb
    if is_on:
        fix = "Switch it off, or let agent-notify through it, to see banners."
        return Check("desktop", "do not disturb", "note", "on", fix)
    return Check("desktop", "do not disturb", "ok", "cannot tell" if is_on is None else "off")


def _destinations(state: Path, loaded: config.Config) -> Iterator[Check]:
    """Check the channels of `send`, and then whatever is different for one agent."""

    def check(agent: str) -> list[Check]:
        return remote_checks(loaded.for_agent(agent), state, grants.of(state, agent, False))

    shared = check("")
    yield from shared
    wired = [agent for agent in agents.NAMES if grants.of(state, agent, installed=True)]
    for agent in dict.fromkeys([*wired, *loaded.agents]):
        for own in check(agent):
            if own not in shared:
                yield own._replace(subject=f"{own.subject} for {agents.label(agent)}")


def _relay(state: Path) -> Iterator[Check]:
    try:
        paired = pairings.load(state)
        if paired.desktop:
            yield from relay_checks.of_a_machine(state, paired.desktop)
    except UserError as error:
        yield Check(relay_checks.SUBJECT, "pairings", "broken", str(error))
        return
    if not paired.machines:
        return
    yield from relay_checks.of_a_desktop(state, paired)
    fix = f"Have your desktop run `agent-notify listen {state}` at login."
    if not Spool(state, paired.listener).wake():
        yield Check(relay_checks.SUBJECT, "listening", "broken", "No worker listens.", fix)
    elif not autostart.is_there():
        yield Check(relay_checks.SUBJECT, "listening", "note", "Only until you log out.", fix)
    else:
        yield Check(relay_checks.SUBJECT, "listening", "ok", "Now, and from each login.")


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
