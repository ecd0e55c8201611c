"""`doctor --report`: what a bug report needs.

A check's text may name a path, a project, a machine or a topic. So nothing is passed on unless it
is listed here as being our own words, or the system's.
"""

import os
import platform
import sqlite3
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from agent_notify import __version__, agents, config
from agent_notify.agents.programs import program, release_of, spelled
from agent_notify.core.checks import Check
from agent_notify.errors import UserError
from agent_notify.spool.records import Spool
from agent_notify.store import manifest
from agent_notify.store.history import History
from agent_notify.system import faults
from agent_notify.text import label

LATEST_NOTICES = 100
LATEST_FAULTS = 10
_WITH_THEIR_VALUES = ("TERM", "TERM_PROGRAM", "__CFBundleIdentifier", "XDG_CURRENT_DESKTOP")
_BY_NAME_ALONE = (
    "DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "TMUX", "ZELLIJ", "STY",
    "SSH_CONNECTION", "WT_SESSION", "WSL_DISTRO_NAME", "HTTPS_PROXY",
)  # fmt: skip
_SUBJECTS = ("setup", "worker", "settings", "desktop", "push", "relay", "wrap", "trial")
_OF_THE_RELAY = (
    "pairings", "server", "clock", "quota", "token", "listening", "consent", "last report",
    "last alert", "desktop", "phone",
)  # fmt: skip
# The text of these checks is fixed, or is the name and release of a program of the system's.
_WITH_TEXT = {
    "desktop": ("backend", "daemon", "permission", "do not disturb"),
    "trial": ("banner", "click", "withdrawal"),
}


def lines(state: Path, settings_file: Path, checks: list[Check]) -> Iterator[str]:
    library = metadata.version("desktop-notifier")
    yield f"agent-notify {__version__}, desktop-notifier {library}"
    yield f"Python {platform.python_version()} on {_system()}"
    values = [
        f"{name}={label(os.environ[name], 40)}" for name in _WITH_THEIR_VALUES if name in os.environ
    ]
    yield "Variables: " + ", ".join(
        values + [name for name in _BY_NAME_ALONE if name in os.environ]
    )
    settings = config.load(settings_file).settings()
    desktop = settings.desktop
    yield (
        f"Settings: detail {desktop.detail}, terminal {desktop.terminal}, when_focused"
        f" {desktop.when_focused}, sound {bool(desktop.sound)}, quiet hours"
        f" {bool(settings.quiet.hours)}, webhooks {len(settings.webhook)}, commands"
        f" {len(settings.command)}"
    )
    yield from _section("Agents", list(_agents(state)))
    yield from _section("Checks", list(dict.fromkeys(map(_check, checks))))
    yield from _section(f"The last {LATEST_NOTICES} notifications", _receipts(state))
    yield from _section("The worker's last faults", _faults(state))


def _system() -> str:
    if sys.platform == "darwin":  # `platform` would fork, which can crash once the network is used.
        return f"macOS {platform.mac_ver()[0]} {platform.machine()}"
    return platform.platform()


def _section(title: str, rows: list[str]) -> Iterator[str]:
    yield f"\n{title}:" if rows else f"\n{title}: none"
    yield from (f"  {row}" for row in rows)


def _agents(state: Path) -> Iterator[str]:
    for agent in map(agents.named, agents.NAMES):
        if grant := manifest.grant_of(state, agent.name, installed=True):
            path = program(agent.program)
            release = spelled(release_of(path, r"(\d+)\.(\d+)\.(\d+)")) if path else ""
            yield f"{agent.label} {release or '(release unknown)'}: {', '.join(sorted(grant))}"


def _check(check: Check) -> str:
    is_known = check.subject in (*_SUBJECTS, *map(agents.label, agents.NAMES))
    subject = check.subject if is_known else "destination"
    name = "machine" if subject == "relay" and check.name not in _OF_THE_RELAY else check.name
    detail = f": {check.detail}" if name in _WITH_TEXT.get(subject, ()) else ""
    return f"{check.status:<7}{subject}, {name}{detail}"


def _receipts(state: Path) -> list[str]:
    counts: Counter[str] = Counter()
    # A check says what is wrong with the history.
    with suppress(UserError, OSError, sqlite3.Error):
        history = History(state)
        for notice in history.latest_notices(LATEST_NOTICES):
            for each in history.deliveries(notice.token):
                channel = each.channel.partition(".")[0]
                counts[f"{notice.kind} on {channel}: {each.status} {each.reason}".strip()] += 1
    return [f"{count:>3} {what}" for what, count in counts.most_common()]


def _faults(state: Path) -> list[str]:
    """That file has only the type of each fault, and its place in our code."""
    with suppress(OSError):
        text = Path(Spool(state).folder, faults.FILE).read_text("utf-8", errors="replace")
        return text.splitlines()[-LATEST_FAULTS:]
    return []
