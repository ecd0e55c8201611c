"""Where a paired machine's alert goes, and when a finish has been seen at its pane."""

import pytest

from agent_notify.core.presence import Presence, route
from agent_notify.core.seen import Look

HERE, IDLE, AWAY = Presence(idle=0.5), Presence(idle=30), Presence(idle=600)
LOCKED, UNKNOWN = Presence(locked=True), Presence()
ELSEWHERE = None


@pytest.mark.parametrize(
    ("is_over_ssh", "has_a_desktop", "presence", "expected"),
    [
        (False, True, HERE, "local"),
        (False, True, UNKNOWN, "local"),
        (False, True, AWAY, "both"),
        (False, True, LOCKED, "both"),
        (False, False, HERE, "relayed"),
        (True, True, HERE, "relayed"),
    ],
)
def test_the_route(is_over_ssh, has_a_desktop, presence, expected):
    assert route(is_over_ssh, has_a_desktop, presence) == expected


@pytest.mark.parametrize(
    ("looks", "is_seen"),
    [
        ([HERE, HERE], False),
        ([HERE, HERE, HERE], True),
        ([UNKNOWN, UNKNOWN, UNKNOWN], True),
        ([HERE, ELSEWHERE, HERE, HERE], False),
        ([HERE, LOCKED, HERE, HERE], False),
        ([IDLE, IDLE, IDLE], False),  # The user left it in front, and walked away.
        ([ELSEWHERE, IDLE, IDLE, IDLE], True),
        ([ELSEWHERE, AWAY, AWAY, AWAY], False),
    ],
)
def test_a_finish_is_seen_after_two_seconds_at_its_pane(looks, is_seen):
    """The looks are a second apart."""
    look = Look(since=100.0)
    for now, presence in enumerate(looks, 101):
        if presence is ELSEWHERE:
            look.note_elsewhere()
        else:
            look.note_in_front(presence, now)
    assert look.is_seen(now) == is_seen
