import json

import pytest

from agent_notify.store.history import BAD_ROWS

BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}


def test_fields_from_a_later_release_are_ignored(replay, say):
    say("PermissionRequest", 1, **BASH)
    for table, path in (("sessions", "$.new"), ("sessions", "$.wait.new"), ("notices", "$.new")):
        replay.history.db.execute(f"UPDATE {table} SET data = json_set(data, '{path}', 1)")
    replay.restart()
    say("PostToolUse", 1, **BASH)
    assert (replay.kinds, replay.board.on_screen) == (["approval"], {})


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
