"""Every decision on sending: whether, when and in how much detail, each with its reason."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import PurePath
from typing import Literal, NamedTuple

from agent_notify.core.clock import is_due
from agent_notify.core.notices import (
    CATEGORIES,
    DETAILS,
    NEVER,
    SHOWING_REQUESTS,
    Delivery,
    Notice,
    Outcome,
    Showing,
    Snooze,
)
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
PASSING = ("unset_variable", "unreadable_file", "throttled", "tls_failed", "not_authorised")
MOST_ATTEMPTS = 6
LONGEST_RETRY_AFTER = 600.0
SEND_RETRIES_FOR = 4.0  # The caller of `send` is waiting for the receipt.
WITHDRAWN_WITHIN = 86_400.0  # A withdrawal that has not landed by then is given up.
OF_QUIET_EXCEPT = ("quiet_hours", "quiet_folder")  # A request that opens later may overrule these.
QUEUED_AGAIN = "queued_again"


class ChannelRules(NamedTuple):
    """How one channel is to be used."""

    kinds: tuple[str, ...]
    detail: str
    is_remote: bool = False  # It reaches the user away from this machine.
    after: float = 0.0  # How long a wait stays on this machine while the user is here.
    remind_after: float | None = None
    answer: str = "off"  # One of `offers.LEVELS`.
    is_a_phone: bool = False  # Of a desktop and its machine, only one sends to these.
    is_a_command: bool = False  # It runs a program of the user's, on this machine.
    room: int = 500  # How many characters of a request it certainly shows.

    @property
    def is_the_desktop(self) -> bool:
        return not (self.is_remote or self.is_a_command)


@dataclass
class Facts:
    now: float
    rules: ChannelRules | None  # None if the channel is no longer in the settings.
    is_granted: bool = True
    settings: Settings = field(default_factory=Settings)
    snoozes: Sequence[Snooze] = ()
    minute: int = 0  # Since local midnight.
    has_unnamed_request: bool = False
    is_relayed: bool = False  # This machine reports to a desktop.
    crowding: float = 1.0  # With many deliveries pending, each is looked at this much less often.
    outcome: Outcome | None = None  # Of the attempt that was just made.
    withdrawal: Outcome | None = None  # Of the withdrawal that was just tried.
    # These are slow to find out, so each is None until a decision asks for its probe.
    can_tell_locally: bool | None = None  # There is a desktop, or an attached terminal.
    presence: Presence | None = None
    in_front: bool | None = None
    showing: Showing | None = None


class Decision(NamedTuple):
    """After "defer" or "drop" the delivery rests. After the others, ask again with new facts."""

    action: Literal["probe", "withdraw", "send", "defer", "drop"]
    reason: str = ""  # For a probe, the names of the facts that are needed.
    until: float | None = None  # For "defer".
    target: float | None = None  # For "defer": a new time at which it ought to go out.
    detail: str = ""  # For "send".
    stays: bool = False  # For "send": the banner must not time out.


def decide(notice: Notice, delivery: Delivery, facts: Facts) -> Decision:
    """The next step for one notice on one channel.

    It compares what should be showing there with what is known to be.
    """
    if delivery.status == "sending":
        return _recover_from_a_lost_worker(notice, delivery, facts)
    if is_called_off(notice, delivery):
        return _take_down(notice, delivery, facts)
    if not facts.rules:
        return Decision("drop", "not_configured")
    if facts.outcome:
        # The user may have dismissed or snoozed the wait while its alert was on the way.
        return (
            _take_down_for_a_dismissal(notice, delivery, facts.rules, facts)
            or _take_down_for_a_snooze(notice, delivery, facts.rules, facts)
            or _rest_after(facts.outcome, notice, delivery, facts.rules, facts)
        )
    if not facts.is_granted:
        return Decision("drop", "no_consent")
    return (
        _take_down_for_a_dismissal(notice, delivery, facts.rules, facts)
        or _follow_the_desktop(notice, delivery, facts.rules, facts)
        or _take_down_for_a_snooze(notice, delivery, facts.rules, facts)
        or _leave_what_is_showing(notice, delivery, facts.rules, facts)
        or _hold_briefly(notice, delivery, facts)
        or _keep_quiet(notice, delivery, facts.rules, facts)
        or _sit_out_a_quiet_time(notice, delivery, facts.rules, facts)
        or _let_the_desktop_go_first(delivery, facts.rules, facts)
        or _spare_the_pane_in_front(notice, facts.rules, facts)
        or _send(notice, delivery, facts.rules, facts)
    )


def target(notice: Notice, rules: ChannelRules, due: float) -> float:
    """When a notice whose hold ends at `due` ought to go out, if the user is at this machine."""
    if rules.is_the_desktop or not notice.is_wait:
        return due
    continuation = CONTINUATION if notice.kind == "finished" and rules.is_remote else 0
    heard_at = due if notice.missed else notice.at
    return max(due, heard_at + max(continuation, rules.after))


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


def _recover_from_a_lost_worker(notice: Notice, delivery: Delivery, facts: Facts) -> Decision:
    """It may have gone out, so it is sent again only if that cannot leave two."""
    if delivery.handle and (notice.closed or _is_safe_to_repeat(notice, delivery, facts)):
        return Decision("defer", "worker_lost", until=facts.now)
    if delivery.handle and notice.is_blocked and facts.rules and facts.rules.is_the_desktop:
        # It is not due again, but its daemon may have restarted since, and that needs a look.
        return Decision("defer", "worker_lost", until=facts.now, target=NEVER)
    return Decision("drop", "worker_lost")


def _take_down(notice: Notice, delivery: Delivery, facts: Facts) -> Decision:
    """The wait is over. An alert keeps its handle until it is known to be down."""
    if not delivery.handle:
        return Decision("drop", notice.closed)
    if not facts.withdrawal:
        return Decision("withdraw", notice.closed)
    tried_for = facts.now - notice.closed_at
    if tried_for >= WITHDRAWN_WITHIN:
        return Decision("drop", notice.closed)
    return Decision("defer", until=facts.now + _pause_in_trouble(facts.withdrawal, tried_for))


def _take_down_for_a_dismissal(
    notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts
) -> Decision | None:
    """On a paired machine: the user has dismissed the wait on their desktop."""
    if rules.is_the_desktop or notice.muted_until < NEVER / 2:
        return None
    if not delivery.handle:
        return Decision("drop", "dismissed")
    if not facts.withdrawal:
        return Decision("withdraw", "dismissed")
    return Decision("defer", until=facts.now + _pause_in_trouble(facts.withdrawal, 60))


def _follow_the_desktop(
    notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts
) -> Decision | None:
    """On a paired machine: a snooze on the desktop holds back what has not gone out yet."""
    if rules.is_the_desktop:
        return None
    if delivery.target >= NEVER / 2:
        return Decision("drop", "dismissed")
    if notice.muted_until <= facts.now:
        return None
    return (
        Decision("defer", "snoozed", notice.muted_until)
        if notice.is_blocked
        else Decision("drop", "snoozed")
    )


def _take_down_for_a_snooze(
    notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts
) -> Decision | None:
    """A request's banner comes back when the snooze ends, unless the user had closed it."""
    ends = _snoozed_until(notice, facts)
    if not (rules.is_the_desktop and ends and notice.is_wait):
        return None
    if facts.withdrawal and delivery.handle:
        return Decision("defer", until=facts.now + LONGEST_LOCAL_PAUSE)
    if facts.withdrawal:
        return (
            Decision("defer", until=min(ends), target=facts.now)
            if notice.is_blocked
            else Decision("drop")
        )
    if delivery.handle and delivery.handle != notice.closed_by_hand:
        return Decision("withdraw", "snoozed")
    return None


def _leave_what_is_showing(
    notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts
) -> Decision | None:
    """A banner that is not due again is shown again only if it has gone by itself."""
    if rules.is_a_command and delivery.attempts:
        return Decision("drop")
    is_told = notice.is_wait and delivery.handle and rules.is_the_desktop
    if not is_told or delivery.target <= facts.now:
        return None
    if notice.is_blocked and delivery.handle != notice.closed_by_hand:
        if facts.showing is None:
            return Decision("probe", "showing")
        if facts.showing == "gone":
            return Decision("defer", until=facts.now, target=facts.now)
        if facts.showing == "no_answer":
            return Decision("defer", until=facts.now + LOOK_AGAIN * facts.crowding)
    if delivery.target >= NEVER / 2:  # A step of the clock moves every target a little.
        return Decision("drop")
    return Decision("defer", until=delivery.target)


def _hold_briefly(notice: Notice, delivery: Delivery, facts: Facts) -> Decision | None:
    earliest = min(notice.at + CONTINUATION, delivery.target)
    if notice.kind == "finished" and facts.now < earliest:
        return Decision("defer", until=earliest)
    # The user may have just approved this very `notify` call. That banner goes before this comes.
    is_fresh = not is_due(notice.at + APPROVAL_CLEARS, facts.now, APPROVAL_CLEARS)
    if not notice.is_wait and facts.has_unnamed_request and is_fresh:
        return Decision("defer", until=facts.now + 0.15)
    return None


def _keep_quiet(
    notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts
) -> Decision | None:
    quiet = facts.settings.quiet
    is_short = notice.length is not None and notice.length < quiet.shorter_than
    applies = {
        "disabled": not facts.settings.enabled,
        "kind_off": notice.is_wait and notice.kind not in rules.kinds,
        "pushed_by_machine": notice.is_pushed and rules.is_a_phone,
        "quiet_folder": notice.in_quiet_folder and not _is_let_through(notice, facts),
        "quiet_headless": quiet.headless and notice.headless and not notice.is_blocked,
        "short_turn": notice.kind == "finished" and is_short,
        "stale": not notice.is_blocked and facts.now - delivery.target > STALE_AFTER,
    }
    return next((Decision("drop", reason) for reason in applies if applies[reason]), None)


def _sit_out_a_quiet_time(
    notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts
) -> Decision | None:
    """A blocked wait is told when a snooze or the quiet hours end. Anything else is dropped."""
    ends = {"snoozed": _snoozed_until(notice, facts)}
    hours = facts.settings.quiet.hours
    if hours and is_within(facts.minute, *hours) and not _is_let_through(notice, facts):
        # It looks again each quarter of an hour, since daylight saving may move the end.
        minutes_left = min((hours[1] - facts.minute) % (24 * 60) or 15, 15)
        ends["quiet_hours"] = [facts.now - facts.now % 60 + minutes_left * 60]
    for reason, times in ends.items():
        if times and notice.is_blocked:
            return Decision("defer", reason, until=min(times))
        if times:
            return Decision("drop", reason)
    if not rules.is_the_desktop and delivery.reason in ("snoozed", *OF_QUIET_EXCEPT):
        # The banner has only just appeared, so it has its turn first.
        return Decision("defer", QUEUED_AGAIN, until=facts.now, target=facts.now + rules.after)
    return None


def _let_the_desktop_go_first(
    delivery: Delivery, rules: ChannelRules, facts: Facts
) -> Decision | None:
    """Any other channel waits for its turn, unless the user is away or cannot be told here."""
    if rules.is_the_desktop or delivery.target <= facts.now:
        return None
    if facts.can_tell_locally is None:
        return Decision("probe", "can_tell_locally")
    if not facts.can_tell_locally:
        return None
    if facts.presence is None:
        return Decision("probe", "presence")
    # Someone who has left a relayed session's terminal may well be at the desktop.
    if facts.presence.locked or (facts.presence.is_away and not facts.is_relayed):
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
    if notice.is_blocked or not rules.is_the_desktop:  # It is still told if the user leaves.
        return Decision("defer", "focused", facts.now + LOOK_AGAIN * facts.crowding)
    return Decision("drop", "focused")


def _send(notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts) -> Decision:
    # A service that knows an alert by its token replaces it by itself.
    is_replaced = rules.is_remote and delivery.handle == notice.token
    if delivery.handle and not is_replaced:
        if not facts.withdrawal:
            return Decision("withdraw", "sent_again")
        return Decision("defer", until=facts.now + LONGEST_LOCAL_PAUSE)
    # A request on the phone is meant for when the user has locked the screen and left.
    is_for_away = rules.is_remote and rules.detail in SHOWING_REQUESTS and notice.is_blocked
    when_locked = "request" if is_for_away else "project"
    is_private = DETAILS.index(rules.detail) > DETAILS.index(when_locked)
    times_out = _times_out(notice, rules)
    if not (is_private or times_out):
        return Decision("send", detail=rules.detail)
    if facts.presence is None:
        return Decision("probe", "presence")
    detail = when_locked if is_private and facts.presence.locked else rules.detail
    was_away = facts.presence.may_have_left or notice.missed
    return Decision("send", detail=detail, stays=times_out and was_away)


def _times_out(notice: Notice, rules: ChannelRules) -> bool:
    return notice.is_wait and not notice.is_blocked and rules.is_the_desktop


def _rest_after(
    outcome: Outcome, notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts
) -> Decision:
    pause = _pause_after(outcome, notice, delivery, rules, facts)
    if pause is None:
        return Decision("drop")
    is_reminder = outcome.status == "submitted"
    until = facts.now + pause
    return Decision("defer", until=until, target=until if is_reminder else None)


def _pause_after(
    outcome: Outcome, notice: Notice, delivery: Delivery, rules: ChannelRules, facts: Facts
) -> float | None:
    """The seconds until a reminder or another try, or None if there is to be neither."""
    if outcome.status == "submitted" and notice.is_blocked and rules.remind_after:
        return max(rules.remind_after, 0.5)
    if outcome.status == "unknown" and _is_safe_to_repeat(notice, delivery, facts):
        return _pause_in_trouble(outcome, facts.now - delivery.target) * facts.crowding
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


def _is_safe_to_repeat(notice: Notice, delivery: Delivery, facts: Facts) -> bool:
    """Only a service that can withdraw an alert gives a handle, so none is left there twice."""
    is_remote = bool(facts.rules and facts.rules.is_remote)
    return notice.is_blocked and is_remote and bool(delivery.handle)


def _pause_in_trouble(outcome: Outcome, lasted: float) -> float:
    """Tries are close together while the trouble is new, and a day has a few hundred at most."""
    is_refusal = outcome.status == "rejected" and outcome.retry_after is None
    least = AFTER_A_REFUSAL if is_refusal else max(outcome.retry_after or 0, 1)
    return max(least, min(lasted / 4, 60), lasted / 60)


def _is_let_through(notice: Notice, facts: Facts) -> bool:
    kinds = (notice.kind, *(request["kind"] for request in notice.requests))
    return any(kind in facts.settings.quiet.except_ for kind in kinds)


def _snoozed_until(notice: Notice, facts: Facts) -> list[float]:
    return [each.until for each in facts.snoozes if each.covers(notice.session_key, notice.kind)]


def is_within(minute: int, start: int, end: int) -> bool:
    """The span may run past midnight."""
    has_begun = minute >= start
    has_ended = minute >= end
    return has_begun and not has_ended if start <= end else has_begun or not has_ended
