"""Every decision on sending: whether, when and in how much detail, each with its reason."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import PurePath
from typing import Literal, NamedTuple

from agent_notify.core.notices import CATEGORIES, Delivery, Notice, Outcome, Snooze
from agent_notify.core.presence import Presence
from agent_notify.core.settings import Settings

STALE_AFTER = 120.0
LOOK_AGAIN = 2.0
CONTINUATION = 5.0  # A finish stays on this machine this long, in case the agent goes on.
APPROVAL_CLEARS = 1.5  # The banner for a request that was just approved goes within this time.
LONGEST_LOCAL_PAUSE = 5.0
LONGEST_REMOTE_PAUSE = 15.0  # For a blocked wait, which is tried for as long as it is open.
AFTER_A_REFUSAL = 60.0
# These rejections do not say when to try again, but may pass while a wait is still open.
PASSING = ("unset_variable", "throttled", "tls_failed", "not_authorised")
MOST_ATTEMPTS = 6
LONGEST_RETRY_AFTER = 600.0
SEND_RETRIES_FOR = 4.0  # The caller of `send` is waiting for the receipt.
QUEUED_AGAIN = "queued_again"
SNOOZED_KINDS = ("finished", "info", "progress")


class ChannelRules(NamedTuple):
    """How one channel is to be used."""

    kinds: tuple[str, ...]
    detail: str
    is_remote: bool = False  # It reaches the user away from this machine.
    after: float = 0.0  # How long a wait stays on this machine while the user is here.
    remind_after: float | None = None
    answer: str = "off"  # One of `offers.LEVELS`.
    room: int = 500  # How many characters of a request it certainly shows.


@dataclass
class Facts:
    now: float
    rules: ChannelRules | None  # None if the channel is no longer in the settings.
    is_granted: bool = True
    settings: Settings = field(default_factory=Settings)
    snoozes: Sequence[Snooze] = ()
    minute: int = 0  # Since local midnight.
    has_unnamed_request: bool = False
    crowding: float = 1.0  # With many deliveries pending, each is looked at this much less often.
    outcome: Outcome | None = None  # Of the attempt that was just made.
    # These are slow to find out, so each is None until a decision asks for its probe.
    can_tell_locally: bool | None = None  # There is a desktop, or an attached terminal.
    presence: Presence | None = None
    in_front: bool | None = None


class Decision(NamedTuple):
    """After "defer" or "drop" the delivery rests. After the others, ask again with new facts."""

    action: Literal["probe", "withdraw", "send", "defer", "drop"]
    reason: str = ""  # For a probe, the names of the facts that are needed.
    until: float | None = None  # For "defer".
    target: float | None = None  # For "defer": a new time at which it ought to go out.
    detail: str = ""  # For "send".
    stays: bool = False  # For "send": the banner must not time out.


def decide(notice: Notice, delivery: Delivery, facts: Facts) -> Decision:
    """The next step for one notice on one channel."""
    if delivery.status == "sending":
        # It may have gone out, so it is never sent again. It may still have to be withdrawn.
        if notice.closed and delivery.handle:
            return Decision("defer", "worker_lost", until=facts.now)
        return Decision("drop", "worker_lost")
    if is_called_off(notice, delivery):
        return Decision("withdraw" if delivery.handle else "drop", notice.closed)
    if not facts.rules:
        return Decision("drop", "not_configured")
    if facts.outcome:
        pause = _pause_after(facts.outcome, notice, delivery, facts.rules, facts)
        if pause is None:
            return Decision("drop")
        is_reminder = facts.outcome.status == "submitted"
        until = facts.now + pause
        return Decision("defer", until=until, target=until if is_reminder else None)
    if not facts.is_granted:
        return Decision("drop", "no_consent")
    return (
        _hold_briefly(notice, delivery, facts)
        or _keep_quiet(notice, delivery, facts.rules, facts)
        or _sit_out_a_quiet_time(notice, delivery, facts.rules, facts)
        or _let_the_desktop_go_first(delivery, facts.rules, facts)
        or _spare_the_pane_in_front(notice, facts.rules, facts)
        or _send(notice, delivery, facts.rules, facts)
    )


def target(notice: Notice, rules: ChannelRules, due: float) -> float:
    """When a notice whose hold ends at `due` ought to go out, if the user is at this machine."""
    if not (rules.is_remote and notice.is_wait):
        return due
    continuation = CONTINUATION if notice.kind == "finished" else 0
    return max(due, notice.at + max(continuation, rules.after))


def is_called_off(notice: Notice, delivery: Delivery) -> bool:
    # Two waits give two banners, however soon the second replaces the first.
    is_untold_banner = delivery.channel == "desktop" and delivery.status == "queued"
    return bool(notice.closed) and not (notice.closed == "replaced" and is_untold_banner)


def rate_limit(category: str, has_session: bool) -> tuple[tuple[str, ...], int]:
    """The categories that share a minute's allowance with `category`, and that allowance."""
    if not has_session:
        return CATEGORIES, 120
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


def _hold_briefly(notice: Notice, delivery: Delivery, facts: Facts) -> Decision | None:
    earliest = min(notice.at + CONTINUATION, delivery.target)
    if notice.kind == "finished" and facts.now < earliest:
        return Decision("defer", until=earliest)
    # The user may have just approved this very `notify` call. That banner goes before this comes.
    is_fresh = 0 <= facts.now - notice.at < APPROVAL_CLEARS
    if not notice.is_wait and facts.has_unnamed_request and is_fresh:
        return Decision("defer", until=facts.now + 0.15)
    return None


def _keep_quiet(
    notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts
) -> Decision | None:
    quiet = facts.settings.quiet
    is_short = notice.length is not None and notice.length < quiet.shorter_than
    applies = {
        "kind_off": notice.is_wait and notice.kind not in rules.kinds,
        "quiet_folder": notice.in_quiet_folder,
        "quiet_headless": quiet.headless and notice.headless and not notice.is_blocked,
        "short_turn": notice.kind == "finished" and is_short,
        "stale": not notice.is_blocked and facts.now - delivery.target > STALE_AFTER,
    }
    return next((Decision("drop", reason) for reason in applies if applies[reason]), None)


def _sit_out_a_quiet_time(
    notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts
) -> Decision | None:
    """A blocked wait is told when a snooze or the quiet hours end. Anything else is dropped."""
    ends = {"snoozed": [snooze.until for snooze in facts.snoozes if _covers(snooze, notice)]}
    hours = facts.settings.quiet.hours
    if hours and _is_within(facts.minute, *hours):
        # It looks again each quarter of an hour, since daylight saving may move the end.
        minutes_left = min((hours[1] - facts.minute) % (24 * 60) or 15, 15)
        ends["quiet_hours"] = [facts.now - facts.now % 60 + minutes_left * 60]
    for reason, times in ends.items():
        if times and notice.is_blocked:
            return Decision("defer", reason, until=min(times))
        if times:
            return Decision("drop", reason)
    if rules.is_remote and delivery.reason in ("snoozed", "quiet_hours"):
        # The banner has only just appeared, so it has its turn first.
        return Decision("defer", QUEUED_AGAIN, until=facts.now, target=facts.now + rules.after)
    return None


def _let_the_desktop_go_first(
    delivery: Delivery, rules: ChannelRules, facts: Facts
) -> Decision | None:
    """A remote channel waits for its turn, unless the user is away or cannot be told here."""
    if not rules.is_remote or delivery.target <= facts.now:
        return None
    if facts.can_tell_locally is None:
        return Decision("probe", "can_tell_locally")
    if not facts.can_tell_locally:
        return None
    if facts.presence is None:
        return Decision("probe", "presence")
    if facts.presence.is_away:
        return None
    return Decision("defer", until=min(delivery.target, facts.now + LOOK_AGAIN * facts.crowding))


def _spare_the_pane_in_front(notice: Notice, rules: ChannelRules, facts: Facts) -> Decision | None:
    if not notice.is_wait or facts.settings.desktop.when_focused:
        return None
    if facts.in_front is None:
        needs_both = facts.presence is None and _times_out(notice, rules)
        return Decision("probe", "in_front presence" if needs_both else "in_front")
    if not facts.in_front:
        return None
    if facts.presence is None:
        return Decision("probe", "presence")
    if facts.presence.is_away:
        return None
    if rules.is_remote or notice.is_blocked:  # It is still told if the user leaves.
        return Decision("defer", "focused", facts.now + LOOK_AGAIN * facts.crowding)
    return Decision("drop", "focused")


def _send(notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts) -> Decision:
    if delivery.handle:
        return Decision("withdraw", "reminder")  # A reminder takes the first banner's place.
    # A request on the phone is meant for when the user has locked the screen and left.
    is_for_away = rules.is_remote and rules.detail == "request" and notice.is_blocked
    is_private = rules.detail in ("title", "full", "request") and not is_for_away
    times_out = _times_out(notice, rules)
    if not (is_private or times_out):
        return Decision("send", detail=rules.detail)
    if facts.presence is None:
        return Decision("probe", "presence")
    detail = "project" if is_private and facts.presence.locked else rules.detail
    return Decision("send", detail=detail, stays=times_out and facts.presence.may_have_left)


def _times_out(notice: Notice, rules: ChannelRules) -> bool:
    return notice.is_wait and not notice.is_blocked and not rules.is_remote


def _pause_after(
    outcome: Outcome, notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts
) -> float | None:
    """The seconds until a reminder or another try, or None if there is to be neither."""
    if outcome.status == "submitted" and notice.is_blocked and rules.remind_after:
        return max(rules.remind_after, 0.5)
    if outcome.retry_after is None:
        return AFTER_A_REFUSAL if notice.is_blocked and outcome.reason in PASSING else None
    age = facts.now - notice.at
    if not rules.is_remote:
        backed_off = min(max(age / 60, 0.5), LONGEST_LOCAL_PAUSE)
        return max(outcome.retry_after, backed_off) * facts.crowding if notice.is_wait else None
    doubled = 2.0 ** min(delivery.attempts - 1, MOST_ATTEMPTS)
    if notice.is_blocked:
        return max(outcome.retry_after, min(doubled, LONGEST_REMOTE_PAUSE) * facts.crowding)
    pause = max(outcome.retry_after, doubled if notice.is_wait else doubled / 2)
    longest = LONGEST_RETRY_AFTER if notice.is_wait else SEND_RETRIES_FOR - age
    return pause if pause <= longest and delivery.attempts < MOST_ATTEMPTS else None


def _covers(snooze: Snooze, notice: Notice) -> bool:
    fits = snooze.everything or notice.kind in SNOOZED_KINDS
    return fits and snooze.scope in ("", notice.session_key)


def _is_within(minute: int, start: int, end: int) -> bool:
    return start <= minute < end if start <= end else minute >= start or minute < end
