"""Waits that depend on the agent's real process."""

BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}


def test_a_killed_agents_wait_is_cleared(home, replay, say):
    agent = home.spawn("sleep", "600")
    say("PermissionRequest", 1, pid=agent.pid, **BASH)
    assert len(replay.board.on_screen) == 1
    agent.kill()
    agent.wait()
    replay.wait(1)
    assert replay.board.on_screen == {}
