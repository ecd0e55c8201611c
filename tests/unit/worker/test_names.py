"""What a session is called, and which one a name means."""

import pytest

from agent_notify.core.session import Session
from agent_notify.worker import sessions


def names(replay):
    return {session.id: session.name for session in replay.history.unended_sessions()}


def test_twins_get_a_number_that_stays_theirs(replay, say):
    for session in "abc":
        say("UserPromptSubmit", session=session)
    say("UserPromptSubmit", session="other agent", agent="codex")
    say("SessionEnd", session="a")
    replay.restart()
    say("Stop", 2, session="c")
    say("UserPromptSubmit", session="d")
    assert names(replay) == {"b": "shop #2", "c": "shop #3", "d": "shop", "other agent": "shop"}
    assert replay.board.shown[0].body.startswith("shop #3")


def test_a_given_name_takes_the_place_of_all_that(replay, say):
    for session in "ab":
        say("UserPromptSubmit", session=session)
    rename = replay.pipeline.tracker.rename
    assert [rename("claude:b", "Cart"), rename("claude:a", "Cart")] == ["Cart", "Cart #2"]
    say("StopFailure", 2, session="b")
    assert (replay.board.shown[0].body, rename("claude:b", "")) == ("Cart", "shop")


SESSIONS = [
    Session("claude", "a1b2", project="shop", branch="main", folders=["web"]),
    Session("claude", "a1c3", project="shop", branch="main", number=2),
    Session("codex", "ff00", project="shopping", branch="fix/cart", given_name="Till"),
    Session("aider", "e5", project="blog", branch="shopping"),
]


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("a1b", "a1b2"),
        ("A1C", "a1c3"),
        ("WEB", "a1b2"),
        ("shop · main #2", "a1c3"),
        ("ti", "ff00"),
        ("fix/", "ff00"),
        ("shopping", "ff00"),
        ("Cod", "ff00"),
        ("shop", 2),
        ("Claude Code", 2),
        ("sho", 4),
        ("cart", 0),
        (" ", 0),
    ],
)
def test_a_name_means_the_one_session_that_it_fits(name, found):
    if isinstance(found, str):
        assert sessions.named(SESSIONS, name).id == found
    else:
        with pytest.raises(sessions.Unclear) as error:
            sessions.named(SESSIONS, name)
        assert len(error.value.candidates) == found
