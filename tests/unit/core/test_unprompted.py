"""Turns that background work, a schedule or a teammate begins, and threads that nobody sees."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.rig.replay import PID, write_status

TICK = "check the queue"
SCHEDULED = {"session_crons": [{"id": "c", "prompt": TICK}]}
IDLE = {"notification_type": "idle_prompt"}


def running(*types):
    return {"background_tasks": [{"id": "t", "type": each, "status": "running"} for each in types]}


def result(summary):
    return f"<task-notification>\n<status>completed</status>\n<summary>{summary}</summary>"


@pytest.fixture
def turn(say):
    count = iter(range(1000))

    def turn(prompt, ending="Stop", **fields):
        name = f"turn{next(count)}"
        say("UserPromptSubmit", 3, turn=name, prompt=prompt)
        say(ending, 5, turn=name, **fields)

    return turn


def test_ticks_leave_the_prompted_finish_showing_until_the_last(replay, turn):
    turn(TICK, **SCHEDULED)  # The user typed it, since nothing was scheduled before.
    [first] = replay.board.shown
    for _ in range(3):
        turn(TICK, **SCHEDULED)
        replay.restart()
    assert list(replay.board.on_screen.values()) == replay.board.shown == [first]
    turn(TICK)
    assert (replay.kinds, len(replay.board.on_screen)) == (["finished"] * 2, 1)


def test_the_setting_tells_every_tick(home, replay, turn):
    home.settings("[quiet]\nself_driven = false")
    for prompt in ("start", TICK, "<task-notification>"):
        turn(prompt, **SCHEDULED)
    assert (replay.kinds, len(replay.board.on_screen)) == (["finished"] * 3, 1)


@pytest.mark.parametrize(
    ("listed", "fired"),
    [
        ("x" * 1000 + "… [+400 chars]", "x" * 1400),
        ("<<autonomous-loop>>", "# Autonomous loop check"),
    ],
    ids=["cut", "placeholder"],
)
def test_a_tick_is_known_though_the_list_of_schedules_words_it_otherwise(
    replay, turn, listed, fired
):
    for prompt in ("start", fired):
        turn(prompt, session_crons=[{"prompt": listed}])
    assert replay.reasons == ["shown", "self_driven"]


def test_a_prompt_a_failure_and_a_request_are_told_while_a_schedule_runs(replay, say, turn):
    turn("start", **SCHEDULED)
    turn("something else", **SCHEDULED)
    turn(TICK, "StopFailure")
    turn(TICK, "StopFailure")
    turn(TICK, "PermissionRequest")
    assert replay.kinds == ["finished", "finished", "failed", "failed", "approval"]


def test_a_prompt_typed_during_a_tick_is_told(replay, say, turn):
    turn("start", **SCHEDULED)
    say("UserPromptSubmit", 1, prompt=TICK)
    say("UserPromptSubmit", 1, prompt="and this")
    say("Stop", 2, **SCHEDULED)
    assert replay.kinds == ["finished"] * 2


def test_a_tick_that_comes_within_the_hold_loses_no_finish(replay, say):
    write_status(replay, sessionId="s", status="busy")
    say("Stop", 0.2, pid=PID, **running("monitor"))
    say("UserPromptSubmit", 3, pid=PID, turn="p2", prompt="<task-notification>")
    say("PostToolUse", 1, pid=PID, turn="p2")
    assert [message.kind for message in replay.board.on_screen.values()] == ["finished"]


def test_work_that_the_user_asked_for_is_told_though_a_schedule_runs(replay, turn):
    turn("start", **SCHEDULED, **running("subagent", "shell"))
    turn(TICK, **SCHEDULED, **running("subagent", "shell"))
    assert replay.kinds == []
    turn(result('Agent "Look" finished'), **SCHEDULED, **running("shell"))
    turn(result("Background command completed"), **SCHEDULED)
    assert replay.kinds == ["finished"] * 2


def test_a_ticks_own_subagent_and_one_of_two_monitors_end_quietly(replay, turn):
    turn("start", **SCHEDULED)
    turn(TICK, **SCHEDULED, **running("subagent"))
    turn(result('Agent "Look" finished'), **SCHEDULED)
    turn(result('Monitor "Build" stream ended'), **running("monitor"))
    assert (replay.kinds, len(replay.board.on_screen)) == (["finished"], 1)


def test_a_workflow_holds_its_finish_however_long_it_runs(replay, say):
    write_status(replay, sessionId="s", status="busy")
    say("Stop", 60, pid=PID, **running("workflow"))
    say("Notification", 3600, pid=PID, **IDLE)
    assert (replay.kinds, replay.history.session("claude:s").state) == ([], "working")


@pytest.mark.parametrize(("task", "status"), [("subagent", "idle"), ("unheard_of", "busy")])
def test_the_agents_word_that_it_waits_outranks_a_sign_of_work(replay, say, task, status):
    write_status(replay, sessionId="s", status=status)
    say("Stop", 60, pid=PID, **running(task))
    assert replay.kinds == []
    say("Notification", 2, pid=PID, **IDLE)
    assert replay.kinds == ["finished"]


def test_a_failure_is_told_while_background_work_keeps_the_status_busy(replay, say):
    write_status(replay, sessionId="s", status="busy")
    say("StopFailure", 2, pid=PID)
    assert replay.kinds == ["failed"]


def teammate_idles(say, name):
    say("TeammateIdle", 9, session=name, turn="", teammate_name=name, team_name="session-s")


def test_a_lead_waits_for_each_of_its_teammates_in_panes(replay, say):
    write_status(replay, sessionId="s", status="busy")
    for name in ("one", "two"):
        say("Stop", 900, pid=PID, **running("teammate", "teammate"))
        teammate_idles(say, name)
    assert replay.kinds == []
    say("Stop", 1.1, pid=PID, **running("teammate", "teammate"))
    assert replay.kinds == ["finished"]
    teammate_idles(say, "one")  # The user gave it more to do, so the lead reports again.
    assert replay.board.on_screen == {}
    say("Stop", 1.1, pid=PID, **running("teammate", "teammate"))
    assert replay.kinds == ["finished"] * 2


def test_a_teammate_wakes_a_lead_whose_turn_the_user_interrupted(replay, say):
    say("UserPromptSubmit")
    say("Interrupt", 5)
    teammate_idles(say, "one")
    say("PermissionRequest", 2)
    say("Stop", 2, **running("teammate"))
    assert replay.kinds == ["approval", "finished"]


def test_a_lead_that_nothing_wakes_is_finished_once_its_status_stays_idle(replay, say):
    write_status(replay, sessionId="s", status="busy")
    say("Stop", 900, pid=PID, **running("teammate"))
    assert replay.kinds == []
    write_status(replay, sessionId="s", status="idle")
    replay.wait(10)
    assert replay.kinds == ["finished"]


@pytest.mark.parametrize(("tool", "kind"), [("Bash", "approval"), ("AskUserQuestion", "question")])
def test_a_teammates_request_outlasts_its_leads_turn(replay, say, tool, kind):
    asks = {"notification_type": "worker_permission_prompt"}
    say("Notification", 1, message=f"one needs permission for {tool}", **asks)
    say("Stop", 5, **running("teammate"))
    assert [message.kind for message in replay.board.on_screen.values()] == [kind]
    teammate_idles(say, "one")
    assert (replay.kinds, replay.board.on_screen) == ([kind], {})


@pytest.mark.parametrize(
    ("originator", "source", "transcript", "reason"),
    [
        ("Codex Desktop", "startup", None, "hidden_thread"),
        ("Codex Desktop", "fork", None, "shown"),
        ("Codex Desktop", "startup", "/rollout.jsonl", "shown"),
        ("", "startup", None, "shown"),
    ],
)
def test_only_the_apps_own_codex_threads_are_quiet(
    replay, say, monkeypatch, originator, source, transcript, reason
):
    monkeypatch.setenv("CODEX_INTERNAL_ORIGINATOR_OVERRIDE", originator)
    say("SessionStart", agent="codex", source=source, transcript_path=transcript)
    say("Stop", 2, agent="codex", transcript_path=transcript)
    assert replay.reasons == [reason]


def test_a_goal_that_starts_no_next_turn_is_finished_after_all(home, replay, say):
    ended = {"payload": {"type": "task_complete", "turn_id": "p1"}}
    transcript = home.write(".codex/sessions/2026/12/25/rollout.jsonl", json.dumps(ended) + "\n")
    with closing(sqlite3.connect(home.path / ".codex/goals_1.sqlite")) as goals:
        goals.execute("CREATE TABLE thread_goals AS SELECT 's' AS thread_id, 'active' AS status")
    say("Stop", 15, agent="codex", transcript_path=str(transcript))
    assert replay.reasons == ["goal_active"]
    replay.wait(10)
    assert replay.kinds == ["finished"]
