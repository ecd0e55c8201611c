BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}


def test_fields_from_a_later_release_are_ignored(replay, say):
    say("PermissionRequest", 1, **BASH)
    for table, path in (("sessions", "$.new"), ("sessions", "$.wait.new"), ("notices", "$.new")):
        replay.history.db.execute(f"UPDATE {table} SET data = json_set(data, '{path}', 1)")
    replay.restart()
    say("PostToolUse", 1, **BASH)
    assert (replay.kinds, replay.board.on_screen) == (["approval"], {})
