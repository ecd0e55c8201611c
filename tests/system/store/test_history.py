"""What the real commands make of a damaged history."""

import json

import pytest

from agent_notify.store.history import BAD_ROWS


@pytest.mark.parametrize("data", ["{", "[]", '{"wait": 7}', None])
def test_a_bad_row_is_set_aside_and_doctor_names_it(home, replay, say, data):
    for session in ("bad", "good"):
        say("UserPromptSubmit", session=session)
    replay.history.db.execute("UPDATE sessions SET data = ? WHERE key = 'claude:bad'", (data,))
    replay.restart()
    for session in ("bad", "good"):
        say("Stop", 2, session=session)
    assert [alert.session for alert in replay.board.shown] == ["bad", "good"]
    assert json.loads((home.state / BAD_ROWS).read_text()) == {"table": "sessions", "data": data}
    assert BAD_ROWS in home.run("doctor").stdout
