"""Requests that depend on the agent's real process."""

import json

BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}


def test_a_codex_thread_that_exec_began_asks_once_a_person_has_resumed_it(home, replay):
    header = {"type": "session_meta", "payload": {"originator": "codex_exec"}}
    transcript = str(home.write("rollout.jsonl", json.dumps(header) + "\n"))
    request = {"hook_event_name": "PermissionRequest", "transcript_path": transcript, **BASH}
    home.stand_in("codex", "while sleep 1; do :; done")
    daemon = home.spawn("codex", "app-server")
    replay.hook("codex", request | {"session_id": "unknown"})
    replay.hook("codex", request | {"session_id": "resumed"}, ancestors=[daemon.pid])
    replay.wait(2)
    assert [message.session for message in replay.board.shown] == ["resumed"]
