"""What the user does while an alert is on its way counts as soon as it has arrived."""

import pytest

from agent_notify.core.events import Event
from agent_notify.core.notices import Snooze


@pytest.fixture
def ask_and_meanwhile(replay):
    def ask(action):
        async def show(alert, clickable):
            del replay.board.show
            action()
            return await replay.board.show(alert, clickable)

        replay.board.show = show
        replay.event(Event("request_opened", replay.now, "aider", "s", kind="approval", key="k"))
        replay.wait(5)

    return ask


def test_a_snooze_takes_the_banner_down_until_it_ends(replay, ask_and_meanwhile):
    ask_and_meanwhile(lambda: replay.history.snooze(Snooze("", replay.now + 60, True)))
    assert (replay.kinds, replay.board.on_screen) == (["approval"], {})
    replay.wait(60)
    assert replay.kinds == ["approval"] * 2 and len(replay.board.on_screen) == 1


def test_an_answer_takes_the_banner_down_for_good(replay, ask_and_meanwhile):
    ask_and_meanwhile(
        lambda: replay.event(Event("request_closed", replay.now, "aider", "s", key="k"))
    )
    replay.wait(60)
    assert (replay.kinds, replay.board.on_screen) == (["approval"], {})
