"""The rules for waits, on sequences that no recording holds."""

import json
import os
import random
import time

import pytest

from agent_notify.core.events import BLOCKED
from agent_notify.core.notices import Outcome, Snooze
from agent_notify.core.presence import Presence

BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}
OTHER = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
PROMPTED = {"notification_type": "permission_prompt"}


def test_the_wording(home, replay, say):
    say("UserPromptSubmit", 252, cwd=str(home.project))
    say("Stop", 2, cwd=str(home.project))
    say("StopFailure", 2, turn="p2", error="billing_error", cwd=str(home.project))
    assert [(m.title, m.body) for m in replay.board.shown] == [
        ("✅ Claude Code finished", "shop · main · 4m 12s"),
        ("❌ Claude Code failed", "shop · main · usage limit"),
    ]


@pytest.mark.parametrize(
    ("detail", "body"),
    [("none", ""), ("project", "shop"), ("title", "shop\nTax"), ("full", "shop\nTax\nWhich rate?")],
)
def test_each_detail_shows_and_stores_only_its_own(home, replay, say, monkeypatch, detail, body):
    monkeypatch.setattr("agent_notify.system.presence.probe", lambda env, **_: Presence())
    home.settings(f'[desktop]\ndetail = "{detail}"')
    say("UserPromptSubmit", session_title="Tax")
    question = {"questions": [{"question": "Which rate?"}]}
    say("PermissionRequest", 1, tool_name="AskUserQuestion", tool_input=question)
    assert replay.board.shown[0].body == body
    stored = "".join(replay.history.db.iterdump())
    assert ("Tax" in stored, "Which rate" in stored) == ("Tax" in body, False)


def test_titles_are_left_out_while_the_screen_is_locked(home, replay, say, monkeypatch):
    monkeypatch.setattr(
        "agent_notify.system.presence.probe", lambda env, **_: Presence(locked=True)
    )
    home.settings('[desktop]\ndetail = "full"')
    say("PermissionRequest", 1, session_title="Tax", **BASH)
    assert replay.board.shown[0].body == "shop"


def test_ten_sessions_that_finish_together_are_all_told(replay, say):
    for number in range(10):
        say("Stop", 0.05, session=f"s{number}")
    replay.wait(1)
    assert len(replay.board.on_screen) == 10


def test_a_real_approval_just_after_an_automatic_one(replay, say):
    say("PermissionRequest", 0.05, **OTHER)
    say("PostToolUse", 0.2, **OTHER)
    say("PermissionRequest", 1, **BASH)
    assert replay.kinds == ["approval"] and replay.reasons == ["answered", "shown"]


@pytest.mark.parametrize("names", ["P", "N", "PN", "NP"])
def test_a_request_and_its_notification_give_one_banner_in_any_mix(replay, say, names):
    for name in names:
        say({"P": "PermissionRequest", "N": "Notification"}[name], 6, **BASH, **PROMPTED)
    assert len(replay.board.on_screen) == 1
    say("PostToolUse", **BASH)
    assert (replay.kinds, replay.board.on_screen) == (["approval"], {})


def test_a_notification_that_trails_the_answer_is_no_new_wait(replay, say):
    say("PermissionRequest", 6, **BASH)
    say("PostToolUse", **BASH)
    say("Notification", 5, **PROMPTED)
    assert replay.kinds == ["approval"]


def test_repeated_failures_are_told_once_for_each_prompt(replay, say):
    for number in range(7):
        say("StopFailure", 5, turn=f"p{number}")
    say("UserPromptSubmit", turn="again")
    say("StopFailure", 5, turn="again")
    assert replay.kinds == ["failed", "failed"]


def test_a_request_that_its_answer_overtook(replay, say):
    say("PostToolUse", **BASH)
    say("PermissionRequest", 5, ago=0.1, **BASH)
    say("PreToolUse", tool_use_id="u", **OTHER)
    say("PostToolUse", tool_use_id="u", **OTHER)
    say("PermissionRequest", 5, **OTHER)
    assert replay.kinds == []


def test_a_repeated_command_whose_request_overtook_its_call(replay, say):
    say("PreToolUse", agent="codex", tool_use_id="u1", **BASH)
    say("PostToolUse", agent="codex", tool_use_id="u1", **BASH)
    say("PermissionRequest", agent="codex", **BASH)
    say("PreToolUse", 1, agent="codex", tool_use_id="u2", **BASH)
    assert replay.kinds == ["approval"]


@pytest.mark.parametrize("is_read_first", [False, True])
def test_a_batch_whose_hook_starts_after_the_next_requests_leaves_it_open(
    replay, say, is_read_first
):
    say("PermissionRequest", 1, **BASH)
    if is_read_first:
        say("PostToolBatch", tool_calls=[BASH])
        say("PermissionRequest", 1, ago=0.1, **OTHER)
    else:
        say("PermissionRequest", **OTHER)
        say("PostToolBatch", 1, tool_calls=[BASH])
    assert len(replay.board.on_screen) == 1
    say("PostToolBatch", tool_calls=[OTHER])
    assert not replay.board.on_screen


def test_late_events_end_no_later_wait(replay, say):
    say("PermissionRequest", **BASH)
    say("PostToolBatch", 1, ago=0.5)
    assert len(replay.board.on_screen) == 1
    say("Stop")
    say("PostToolUse", **BASH)
    say("UserPromptSubmit", 2)
    assert [message.kind for message in replay.board.on_screen.values()] == ["finished"]


def test_the_stop_of_an_earlier_or_interrupted_turn(replay, say):
    say("UserPromptSubmit")
    say("UserPromptSubmit", turn="p2")
    say("Stop", 2)
    say("Interrupt", turn="p2")
    say("PermissionRequest", 2, turn="p2", **BASH)
    assert replay.kinds == [] and replay.reasons == ["out_of_order"] * 2


def test_a_subagents_request_outlasts_its_parents_turn(replay, say):
    say("PermissionRequest", 1, agent_id="a", **BASH)
    say("Stop", 2)
    say("UserPromptSubmit", turn="p2", prompt="<task-notification>")
    say("StopFailure", 2, agent_id="b")
    assert (
        [message.kind for message in replay.board.on_screen.values()]
        == replay.kinds
        == ["approval"]
    )


def test_codex_asks_again_after_a_long_command_that_never_reported(replay, say):
    say("PermissionRequest", 14, agent="codex", **BASH)
    say("PermissionRequest", 1, agent="codex", **OTHER)
    assert (replay.kinds, len(replay.board.on_screen)) == (["approval", "approval"], 1)


@pytest.mark.parametrize(("reason", "left"), [("prompt_input_exit", 0), ("other", 1)])
def test_only_a_known_quit_withdraws_a_finish(replay, say, reason, left):
    say("Stop", 2)
    say("SessionEnd", reason=reason)
    assert len(replay.board.on_screen) == left


def test_claudes_status_file_shows_the_moment_of_approval(home, replay, say):
    def status(value):
        path = home.write(
            ".claude/sessions/7.json", json.dumps({"sessionId": "s", "status": value})
        )
        os.utime(path, (replay.now, replay.now))

    status("busy")
    say("PermissionRequest", 30, pid=7, **OTHER)  # Another hook allowed a long command.
    say("PostToolUse", pid=7, **OTHER)
    status("waiting")
    say("PermissionRequest", 1, pid=7, **BASH)
    assert len(replay.board.on_screen) == 1
    status("busy")
    replay.wait(1)
    assert (replay.kinds, replay.board.on_screen) == (["approval"], {})


def test_after_a_days_silence_only_a_living_process_keeps_a_session(replay, say):
    say("PermissionRequest", session="living", pid=os.getpid(), **BASH)
    say("PermissionRequest", 1, session="unknown", **BASH)
    replay.now += 2 * 86_400
    replay.wait(3)
    assert [message.session for message in replay.board.on_screen.values()] == ["living"]
    assert [session.id for session in replay.history.unended_sessions()] == ["living"]


def test_neutral_ids_are_duplicates_for_seven_days_and_across_workers(replay):
    def finish(request_id, then):
        replay.hook("", {"session": "a", "kind": "finished", "request_id": request_id})
        replay.wait(then)

    finish("one", 0.1)
    finish("two", 6 * 86_400)
    replay.restart()
    finish("one", 2 * 86_400)
    finish("one", 2)
    assert [message.request_id for message in replay.board.shown] == ["one", "two", "one"]
    assert len(replay.board.on_screen) == 1


def test_after_sleep_a_finish_is_stale_and_a_request_is_not(replay, say):
    say("Stop", session="a")
    say("PermissionRequest", session="b", **BASH)
    replay.now += 3600
    replay.wait(1)
    assert replay.kinds == ["approval"] and "stale" in replay.reasons


def test_a_clock_that_steps_back_delays_and_voids_nothing(replay, say):
    say("UserPromptSubmit")
    say("PermissionRequest", **BASH)
    replay.now -= 3600
    replay.wait(1)
    say("PostToolUse", **BASH)
    assert (replay.kinds, replay.board.on_screen) == (["approval"], {})
    say("Stop", 2)
    assert replay.kinds == ["approval", "finished"]


def test_a_wait_outlasts_an_absent_daemon(replay, say):
    replay.board.refusal = Outcome("rejected", "no_daemon", retry_after=30)
    say("Stop", session="a")
    say("PermissionRequest", 200, session="b", **BASH)
    replay.board.refusal = None
    replay.wait(31)
    assert replay.kinds == ["approval"] and "stale" in replay.reasons


def test_reminders_replace_the_banner_until_the_answer(home, replay, say):
    home.settings('[desktop]\nremind_after = "5m"')
    say("Stop", session="other")
    say("PermissionRequest", 11 * 60, **BASH)
    assert (replay.kinds.count("approval"), len(replay.board.on_screen)) == (3, 2)
    say("PostToolUse", 20 * 60, **BASH)
    assert len(replay.kinds) == 4


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ('[desktop]\nkinds = ["approval"]', "kind_off"),
        ('[agents.claude.desktop]\nkinds = ["failed"]', "kind_off"),
        ('[agents.codex.desktop]\nkinds = ["failed"]', "shown"),
        ('[quiet]\nhours = "22:00-08:30"', "quiet_hours"),
        ('[quiet]\nhours = "09:00-17:00"', "shown"),
        ('[quiet]\nshorter_than = "30s"', "short_turn"),
        ('[quiet]\nshorter_than = "5s"', "shown"),
        ('[quiet]\nfolders = ["/work/*"]', "quiet_folder"),
        ('[quiet]\nfolders = ["/work/"]', "quiet_folder"),
        ('[quiet]\nfolders = ["sh?p"]', "quiet_folder"),
        ('[quiet]\nfolders = ["/work/sho"]', "shown"),
        ("[quiet]\nheadless = true", "quiet_headless"),
        ("[quiet\nheadless = true", "shown"),
    ],
)
def test_settings_hold_a_finish_back_and_say_why(home, replay, say, monkeypatch, settings, reason):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    monkeypatch.setattr("time.localtime", time.gmtime)  # The replay starts at 08:00.
    home.settings(settings)
    say("UserPromptSubmit", 10)
    say("Stop", 2)
    assert replay.reasons[-1] == reason


@pytest.mark.parametrize(
    ("scope", "everything", "kinds"),
    [("", False, ["approval"]), ("", True, []), ("claude:x", True, ["approval", "finished"])],
)
def test_snooze(replay, say, scope, everything, kinds):
    replay.history.snooze(Snooze(scope, replay.now + 60, everything))
    say("PermissionRequest", 1, **BASH)
    say("Stop", 60)
    say("Stop", 2, turn="p2")
    assert replay.kinds == [*kinds, "finished"]


def random_turns(rng, session):
    """A true story, as (time, payload). Every private field holds the word "secret"."""
    at = 0
    for turn in range(rng.randint(1, 3)):
        names = [("UserPromptSubmit", {"prompt": "secret", "session_title": "secret"})]
        for call in range(rng.randint(0, 3)):
            tool = {"tool_name": rng.choice(["secret", "AskUserQuestion", "ExitPlanMode"])}
            tool["tool_input"] = {"questions": [{"question": f"secret {turn} {call}"}]}
            names += [("PermissionRequest", tool), ("PostToolUse", tool), ("PostToolBatch", {})]
        ending = rng.choice(["Stop", "StopFailure", "Interrupt"])
        names.append((ending, {"last_assistant_message": "secret", "error": "secret"}))
        for name, fields in names:
            at += rng.choice([0.02, 0.1, 0.6, 3, 8])
            ids = {"session_id": session, "prompt_id": f"p{turn}", "hook_event_name": name}
            yield at, ids | fields | {"cwd": "/secret/shop", "transcript_path": "/secret/t"}


@pytest.mark.parametrize("seed", range(40))
def test_any_order_and_any_repeats(replay, seed):
    """Each event arrives up to three times, up to 2 s late, and the worker is killed at random."""
    rng, began = random.Random(seed), replay.now
    stories = {}
    for session in "abc":
        story = list(random_turns(rng, session))
        stories[session] = story[: rng.randint(1, len(story))]
    arrivals = [
        (at + rng.choice([0, 0, 0.2, 2]) * rng.random(), at, payload)
        for story in stories.values()
        for at, payload in story
        for _ in range(rng.choice([1, 1, 2, 3]))
    ]
    for arrives, at, payload in sorted(arrivals, key=lambda each: each[0]):
        replay.wait(began + arrives - replay.now)
        replay.hook("claude", payload, at=began + at)
        if rng.random() < 0.05:
            replay.restart()
        sessions = [message.session for message in replay.board.on_screen.values()]
        assert len(sessions) == len(set(sessions))
    replay.wait(5)

    waits = ("PermissionRequest", "Stop", "StopFailure")
    for session, story in stories.items():
        told = [m for m in replay.board.shown if m.session == session]
        began_at = [replay.history.notice(message.token).at - began for message in told]
        assert len(began_at) == len(set(began_at)), "a wait was told twice"
        assert len(told) <= sum(payload["hook_event_name"] in waits for _, payload in story)
        showing = [m.kind for m in replay.board.on_screen.values() if m.session == session]
        last = story[-1][1]["hook_event_name"]
        assert len(showing) == (last in waits)
        assert all((kind in BLOCKED) == (last == "PermissionRequest") for kind in showing)
    assert "secret" not in "".join(replay.history.db.iterdump()) + repr(replay.board.shown)
