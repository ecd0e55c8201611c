"""Tidying up must not lose what only an agent's exit shows."""

import json

import pytest

from agent_notify.worker.upkeep import FIRST_PRUNE_AFTER


@pytest.mark.parametrize("exits_after", [0.2, FIRST_PRUNE_AFTER - 0.1])
def test_a_failure_is_told_although_its_process_exits_just_before_the_first_sweep(
    home, replay, say, exits_after
):
    entries = [{"cli_version": "0.142.5"}, {"type": "task_complete", "turn_id": "p1"}]
    lines = "".join(json.dumps({"payload": entry}) + "\n" for entry in entries)
    transcript = home.write("rollout.jsonl", lines)
    codex = home.spawn("sleep", "600")
    prompt = {"agent": "codex", "pid": codex.pid, "transcript_path": str(transcript)}
    say("SessionStart", then=0, **prompt)
    say("UserPromptSubmit", then=exits_after, **prompt)
    assert replay.kinds == []
    codex.kill()
    codex.wait()
    replay.wait(5)
    assert replay.kinds == ["failed"]
