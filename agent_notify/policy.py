"""Whether a notice may go out on a channel now, and if not, the reason. Nothing is read here."""

from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import PurePath

from agent_notify.config.schema import Quiet
from agent_notify.model import BLOCKED, KINDS, Notice, Presence, Snooze

STALE_AFTER = 120.0
AWAY_AFTER = 60.0
CONTINUATION = 5.0  # A finish stays on this machine at least this long.
SNOOZED_KINDS = ("finished", "info", "progress")


def objection(
    notice: Notice, kinds: tuple[str, ...], quiet: Quiet, snoozes: Iterable[Snooze], minute: int
) -> str:
    """What the user asked for that holds `notice` back. `minute` counts from local midnight."""
    if notice.kind in KINDS and notice.kind not in kinds:
        return "kind_off"
    if any(_covers(snooze, notice) for snooze in snoozes):
        return "snoozed"
    if quiet.hours and _is_within(minute, *quiet.hours):
        return "quiet_hours"
    if notice.in_quiet_folder:
        return "quiet_folder"
    if quiet.headless and notice.headless and notice.kind not in BLOCKED:
        return "quiet_headless"
    if notice.kind == "finished" and notice.length is not None:
        return "short_turn" if notice.length < quiet.shorter_than else ""
    return ""


def is_stale(notice: Notice, overdue: float) -> bool:
    return notice.kind not in BLOCKED and overdue > STALE_AFTER


def is_away(presence: Presence) -> bool:
    return bool(presence.locked) or (presence.idle or 0) >= AWAY_AFTER


def remote_delays(kind: str, after: float) -> tuple[float, float]:
    """How long a wait stays on this machine: with the user away, and with the user present."""
    soonest = CONTINUATION if kind == "finished" else 0.0
    return soonest, max(soonest, after)


def rate_limit(category: str, has_session: bool) -> tuple[tuple[str, ...], int]:
    """The categories that share a minute's allowance with `category`, and that allowance."""
    if not has_session:
        return ("info", "progress", "attention"), 120
    return (("attention",), 12) if category == "attention" else (("info", "progress"), 6)


def is_quiet_folder(cwd: str, globs: Iterable[str]) -> bool:
    """A glob may fit the folder or one above it, by its path or by its name."""
    folders = [PurePath(cwd), *PurePath(cwd).parents] if cwd else []
    return any(
        fnmatch(name, str(PurePath(glob)))
        for glob in globs
        for folder in folders
        for name in (str(folder), folder.name)
    )


def _covers(snooze: Snooze, notice: Notice) -> bool:
    fits = snooze.everything or notice.kind in SNOOZED_KINDS
    return fits and snooze.scope in ("", notice.scope)


def _is_within(minute: int, start: int, end: int) -> bool:
    return start <= minute < end if start <= end else minute >= start or minute < end
