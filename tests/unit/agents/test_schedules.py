"""A schedule's ticks are no waits while more are to come, on the agents beside Claude Code."""

import itertools
import json

import pytest

EVERY = {"id": 1, "recurring": True}
CRONS = [{"id": "c1", "schedule": "*/5 * * * *", "prompt": "look", "recurring": True}]


@pytest.fixture
def qwen(replay):
    times = itertools.count()

    def qwen(name, **fields):
        payload = {"hook_event_name": name, "session_id": "s", "timestamp": str(next(times))}
        replay.hook("qwen", payload | fields)
        replay.wait(5)

    return qwen


@pytest.fixture
def copilot(home, replay):
    """One turn, after which the transcript has these records of schedules."""

    def copilot(prompt, *records):
        lines = [json.dumps({"type": f"session.schedule_{n}", "data": data}) for n, data in records]
        home.write(".copilot/session-state/s/events.jsonl", "\n".join(lines))
        for name in ("userPromptSubmitted", "agentStop"):
            payload = {"hook_event_name": name, "sessionId": "s", "timestamp": replay.now}
            replay.hook("copilot", payload | {"prompt": prompt})
            replay.wait(5)

    return copilot


def test_qwen_tells_the_prompted_turn_a_failure_and_the_last_tick(replay, qwen):
    qwen("UserPromptSubmit", prompt="watch the build")
    for _ in range(3):
        qwen("Stop", crons=CRONS)
        qwen("Notification", notification_type="idle_prompt")
    assert replay.kinds == ["finished"] and replay.board.on_screen
    qwen("UserPromptSubmit", prompt="and the tests")
    qwen("Stop", crons=CRONS)
    qwen("Stop", crons=CRONS)
    qwen("StopFailure", error="server_error")
    qwen("Stop", crons=[])
    assert replay.kinds == ["finished", "finished", "failed", "finished"]


@pytest.mark.parametrize(
    ("later", "is_told"),
    [
        ([], False),
        ([("cancelled", {"id": 1})], True),
        ([("cancelled", {"id": 2})], False),
        ([("created", EVERY | {"recurring": False})], True),
        ([("created", EVERY | {"selfPaced": True})], True),
        ([("rearmed", {"id": 1, "nextRunAt": 2e12})], False),
        ([("rearmed", {"id": 1, "nextRunAt": 1e12})], True),
    ],
)
def test_copilot_tells_a_tick_only_if_it_may_be_the_last(replay, copilot, later, is_told):
    copilot("start the build", ("created", EVERY))
    copilot("[Scheduled prompt #1]\nlook", ("created", EVERY), *later)
    assert (len(replay.kinds), len(replay.board.on_screen)) == (1 + is_told, 1)


def test_the_setting_tells_every_tick(home, replay, qwen, copilot):
    home.settings("quiet.self_driven = false")
    for _ in range(2):
        qwen("Stop", crons=CRONS)
        copilot("[Scheduled prompt #1]\nlook", ("created", EVERY))
    assert len(replay.kinds) == 4
