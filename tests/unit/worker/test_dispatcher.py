"""What happens while an alert is on its way is not lost."""

from dataclasses import replace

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


@pytest.mark.parametrize(("has_restarted", "banners"), [(False, 1), (True, 2)])
def test_a_send_cut_off_by_a_kill_is_repeated_only_if_its_daemon_has_restarted(
    replay, has_restarted, banners
):
    async def is_gone(handle):
        return has_restarted and len(replay.board.shown) == 1

    replay.event(Event("request_opened", replay.now, "aider", "s", kind="approval", key="k"))
    replay.wait(60)
    replay.board.is_gone = is_gone
    [delivery] = replay.history.deliveries(replay.board.shown[0].token)
    # A long backlog can keep it until the worker's own looks at its banners are over.
    replay.history.save_delivery(replace(delivery, status="sending", due=replay.now))
    replay.wait(60)
    assert replay.kinds == ["approval"] * banners
