"""`policy.decide`, as a table. A notice is 10 seconds old unless its row says otherwise."""

from dataclasses import fields

import pytest

from agent_notify.core.events import KINDS
from agent_notify.core.notices import NEVER, Delivery, Notice, Outcome, Snooze
from agent_notify.core.policy import ChannelRules, Decision, Facts, decide
from agent_notify.core.presence import Presence
from agent_notify.core.settings import Desktop, Quiet, Settings

DESKTOP = ChannelRules(KINDS, "project")
PHONE = {"rules": ChannelRules(KINDS, "none", is_remote=True, after=30), "channel": "phone"}
EARLY = PHONE | {"target": 30}
HERE, AWAY, LOCKED = Presence(idle=1), Presence(idle=600), Presence(locked=True)
SENT = Outcome("submitted", "accepted", handle="h")
DOWN = Outcome("rejected", "unreachable", retry_after=0)
NO_ANSWER = Outcome("unknown", "no_answer")
SHOWN = {"status": "submitted", "handle": "h"}
JUST_SENT = SHOWN | {"outcome": SENT}
AT_REST = SHOWN | {"target": NEVER}
IN_DOUBT = PHONE | {"status": "unknown", "handle": "t"}
ANSWERED = SHOWN | {"closed": "answered", "closed_at": 10}
SEND = Decision("send", detail="project")
SEND_AWAY = Decision("send", detail="none")


def quiet(**values):
    return {"settings": Settings(quiet=Quiet(**values))}


def drop(reason=""):
    return Decision("drop", reason)


def defer(until, reason=""):
    return Decision("defer", reason, until)


TABLE = [
    ({}, SEND),
    # At most once.
    ({"status": "sending"}, drop("worker_lost")),
    ({"status": "sending", "handle": "h"}, Decision("defer", "worker_lost", 10, target=NEVER)),
    ({"status": "sending", "handle": "h", "kind": "finished"}, drop("worker_lost")),
    ({"status": "sending", "handle": "h", "closed": "answered"}, defer(10, "worker_lost")),
    # The wait is over.
    ({"closed": "answered"}, drop("answered")),
    (
        {"closed": "answered", "status": "submitted", "handle": "h"},
        Decision("withdraw", "answered"),
    ),
    ({"closed": "replaced"}, SEND),
    ({"closed": "replaced"} | PHONE, drop("replaced")),
    # The channel.
    ({"rules": None}, drop("not_configured")),
    ({"is_granted": False}, drop("no_consent")),
    ({"rules": DESKTOP._replace(kinds=("failed",))}, drop("kind_off")),
    ({"rules": DESKTOP._replace(kinds=()), "kind": "info"}, SEND),
    # What the user asked for.
    ({"snoozes": [Snooze("", 99, False)]}, SEND),
    ({"snoozes": [Snooze("", 99, False)], "kind": "finished"}, drop("snoozed")),
    ({"snoozes": [Snooze("toy:s", 99, True)]}, defer(99, "snoozed")),
    (PHONE | {"reason": "snoozed"}, Decision("defer", "queued_again", 10, target=40)),
    ({"snoozes": [Snooze("toy:other", 99, True)]}, SEND),
    (quiet(hours=(1320, 480)) | {"minute": 479}, defer(60, "quiet_hours")),
    (quiet(hours=(1320, 480)) | {"minute": 1400}, defer(900, "quiet_hours")),
    (quiet(hours=(1320, 480)) | {"minute": 479, "kind": "failed"}, drop("quiet_hours")),
    (quiet(hours=(1320, 480)) | {"minute": 480}, SEND),
    ({"in_quiet_folder": True}, drop("quiet_folder")),
    (quiet(headless=True) | {"headless": True, "kind": "failed"}, drop("quiet_headless")),
    (quiet(headless=True) | {"headless": True}, SEND),
    (quiet(shorter_than=30) | {"kind": "finished", "length": 29}, drop("short_turn")),
    (quiet(shorter_than=30) | {"kind": "finished", "presence": HERE}, SEND),
    # Lateness.
    ({"kind": "finished", "now": 121}, drop("stale")),
    ({"now": 86_400}, SEND),
    # The pane in front.
    ({"in_front": None}, Decision("probe", "in_front")),
    ({"in_front": None, "kind": "failed"}, Decision("probe", "in_front presence")),
    ({"in_front": None, "kind": "info"}, SEND),
    ({"in_front": None, "settings": Settings(desktop=Desktop(when_focused=True))}, SEND),
    ({"in_front": True}, Decision("probe", "presence")),
    ({"in_front": True, "presence": HERE}, defer(12, "focused")),
    ({"in_front": True, "presence": HERE, "kind": "finished"}, drop("focused")),
    ({"in_front": True, "presence": AWAY}, SEND),
    # A remote channel waits its turn.
    (EARLY, Decision("probe", "can_tell_locally")),
    (EARLY | {"can_tell_locally": False}, SEND_AWAY),
    (EARLY | {"can_tell_locally": True}, Decision("probe", "presence")),
    (EARLY | {"can_tell_locally": True, "presence": HERE}, defer(12)),
    (EARLY | {"can_tell_locally": True, "presence": Presence()}, defer(12)),
    (EARLY | {"can_tell_locally": True, "presence": LOCKED}, SEND_AWAY),
    (EARLY | {"can_tell_locally": False, "kind": "finished", "now": 1}, defer(5)),
    (EARLY | {"now": 30}, SEND_AWAY),
    # A `notify` call follows the banner that asked to approve it.
    ({"kind": "info", "has_unnamed_request": True, "now": 1}, defer(1.15)),
    ({"kind": "info", "has_unnamed_request": True, "now": 2}, SEND),
    # Detail.
    ({"rules": DESKTOP._replace(detail="full")}, Decision("probe", "presence")),
    ({"rules": DESKTOP._replace(detail="full"), "presence": HERE}, Decision("send", detail="full")),
    ({"rules": DESKTOP._replace(detail="full"), "presence": LOCKED}, SEND),
    # A finish that comes while nobody is there stays on screen.
    ({"kind": "finished"}, Decision("probe", "presence")),
    ({"kind": "finished", "presence": Presence()}, SEND),
    ({"kind": "finished", "presence": Presence(idle=20)}, SEND._replace(stays=True)),
    ({"kind": "failed", "presence": LOCKED}, SEND._replace(stays=True)),
    ({"kind": "failed", "presence": HERE, "missed": True}, SEND._replace(stays=True)),
    # Reminders.
    ({"outcome": SENT}, drop()),
    ({"outcome": SENT, "rules": DESKTOP._replace(remind_after=60)}, defer(70)._replace(target=70)),
    ({"outcome": SENT, "rules": DESKTOP._replace(remind_after=60), "kind": "failed"}, drop()),
    ({"status": "submitted", "handle": "h"}, Decision("withdraw", "sent_again")),
    (SHOWN | {"withdrawal": NO_ANSWER}, defer(15)),
    # An open request whose banner may have gone.
    (AT_REST, Decision("probe", "showing")),
    (AT_REST | {"showing": "there"}, drop()),
    (AT_REST | {"showing": "there", "target": 70}, defer(70)),
    (AT_REST | {"showing": "no_answer"}, defer(12)),
    (AT_REST | {"showing": "gone"}, defer(10)._replace(target=10)),
    (AT_REST | {"closed_by_hand": "h"}, drop()),
    (AT_REST | {"closed_by_hand": "an earlier one"}, Decision("probe", "showing")),
    # An open request that a phone may not have.
    (IN_DOUBT | {"outcome": NO_ANSWER}, defer(12.5)),
    (IN_DOUBT | {"outcome": NO_ANSWER, "now": 1000}, defer(1060)),
    (IN_DOUBT | {"outcome": NO_ANSWER, "kind": "failed"}, drop()),
    (IN_DOUBT | {"status": "sending"}, defer(10, "worker_lost")),
    (IN_DOUBT, SEND_AWAY),
    (IN_DOUBT | {"handle": "an earlier token"}, Decision("withdraw", "sent_again")),
    (SHOWN | {"outcome": NO_ANSWER}, drop()),
    # The user has acted while it was being sent.
    (PHONE | JUST_SENT | {"muted_until": NEVER}, Decision("withdraw", "dismissed")),
    (PHONE | JUST_SENT | {"muted_until": 99}, drop()),
    (JUST_SENT | {"muted_until": NEVER}, drop()),
    (JUST_SENT | {"snoozes": [Snooze("", 99, True)]}, Decision("withdraw", "snoozed")),
    (JUST_SENT | {"snoozes": [Snooze("", 99, False)]}, drop()),
    # A withdrawal that has not landed.
    (ANSWERED | {"withdrawal": DOWN}, defer(11)),
    (ANSWERED | {"withdrawal": DOWN, "now": 50}, defer(60)),
    (ANSWERED | {"withdrawal": DOWN._replace(retry_after=90)}, defer(100)),
    (ANSWERED | {"withdrawal": Outcome("rejected", "unauthorized")}, defer(70)),
    (ANSWERED | {"withdrawal": DOWN, "now": 36_010}, defer(36_610)),
    (ANSWERED | {"withdrawal": DOWN, "now": 86_410}, drop("answered")),
    # Retries.
    ({"outcome": DOWN}, defer(10.5)),
    ({"outcome": DOWN, "now": 3600}, defer(3605)),
    ({"outcome": DOWN, "kind": "info"}, drop()),
    (PHONE | {"outcome": Outcome("unknown", "timeout"), "attempts": 1}, drop()),
    (PHONE | {"outcome": DOWN, "attempts": 3}, defer(14)),
    (PHONE | {"outcome": DOWN._replace(retry_after=90), "attempts": 1}, defer(100)),
    (PHONE | {"outcome": DOWN, "attempts": 6, "kind": "failed"}, drop()),
    (PHONE | {"outcome": DOWN, "attempts": 9999}, defer(25)),
    (PHONE | {"outcome": DOWN, "attempts": 9999, "crowding": 2}, defer(40)),
    (PHONE | {"outcome": Outcome("rejected", "unset_variable")}, defer(70)),
    (PHONE | {"outcome": Outcome("rejected", "unauthorized")}, drop()),
    (PHONE | {"outcome": DOWN, "attempts": 1, "kind": "info", "now": 1}, defer(1.5)),
    (PHONE | {"outcome": DOWN, "attempts": 1, "kind": "info"}, drop()),
]


@pytest.mark.parametrize(("row", "decision"), TABLE)
def test_the_decision(row, decision):
    values = {"token": "t", "at": 0, "kind": "approval", "agent": "toy", "session": "s"}
    values |= {"channel": "desktop", "login": "", "target": 0, "due": 0}
    values |= {"now": 10, "rules": DESKTOP, "in_front": False} | row
    kinds = (Notice, Delivery, Facts)
    assert values.keys() <= {field.name for kind in kinds for field in fields(kind)}

    def make(kind):
        return kind(
            **{each.name: values[each.name] for each in fields(kind) if each.name in values}
        )

    assert decide(*map(make, kinds)) == decision
