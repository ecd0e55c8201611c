"""Gathers `doctor`'s checks, in the order that an event travels."""

import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from agent_notify import agents, client, config, origin, wording
from agent_notify.channels import desktop, remote
from agent_notify.errors import UserError
from agent_notify.focus import presence
from agent_notify.model import Check
from agent_notify.spool import Spool
from agent_notify.store import record
from agent_notify.store.history import History
from agent_notify.wiring import checks as wiring


def run(state: Path, settings_file: Path, send: bool) -> list[Check]:
    loaded = config.load(settings_file)
    checks = [
        *wiring.run(state),
        *_history(state),
        _worker(state),
        *_settings(loaded, settings_file),
        *desktop.checks(state),
        _do_not_disturb(),
        *_destinations(state, loaded),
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
    for agent, name in agents.NAMES.items():
        if last := history.last_event(agent):
            yield Check(name, "last event", "ok", f"{wording.duration(now - last)} ago")
        elif record.consent(state, agent, installed=True):
            yield Check(name, "last event", "note", "none yet; start a new session to see one")
    for aside in sorted(state.glob("*.db.corrupt-*[0-9a-f]")):
        yield Check("worker", "history", "note", f"a damaged database was set aside as {aside}")
    for snooze in history.snoozes(now):
        left = f"on for another {wording.duration(snooze.until - now)}"
        yield Check("settings", "snooze", "note", left, "agent-notify snooze off")


def _worker(state: Path) -> Check:
    if error := client.status(str(state), None).get("error"):
        log = Path(Spool(state).folder, "worker.log")
        return Check("worker", "answers", "broken", error, f"Check {state}; faults are in {log}.")
    return Check("worker", "answers", "ok", "yes")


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
    """Those of `send`, and then whatever is different for one agent."""

    def check(agent: str) -> list[Check]:
        return remote.checks(loaded.for_agent(agent), state, record.consent(state, agent, False))

    shared = check("")
    yield from shared
    wired = [agent for agent in agents.NAMES if record.consent(state, agent, installed=True)]
    for agent in dict.fromkeys([*wired, *loaded.agents]):
        for own in check(agent):
            if own not in shared:
                yield own._replace(subject=f"{own.subject} for {agents.display_name(agent)}")


def _test(state: Path) -> Iterator[Check]:
    fields = {"title": "agent-notify test", "body": "Sent by doctor.", "category": "attention"}
    receipt = client.send(str(state), fields)
    for each in receipt["channels"] or [receipt | {"channel": "worker"}]:
        detail = f"{each['status']} ({each['reason']})"
        if each["status"] == "submitted":
            yield Check(each["channel"], "test", "ok", detail)
        elif each["status"] == "suppressed":
            yield Check(each["channel"], "test", "note", detail, each["explanation"])
        else:
            yield Check(each["channel"], "test", "broken", detail, each["explanation"])
