"""A blocked wait is derived from the requests that are open, and evidence outranks a guess."""

import pytest

from agent_notify.channels import webhook
from agent_notify.core.notices import Outcome
from agent_notify.store import manifest
from tests.rig.replay import PID, write_status

BASH = {"tool_name": "Bash", "tool_input": {"command": "make"}}
EDIT = {"tool_name": "Edit", "tool_input": {"file_path": "cart.py"}}
QUESTION = {"tool_name": "AskUserQuestion", "tool_input": {"questions": [{"question": "Which?"}]}}
PROMPTED = {"notification_type": "permission_prompt"}


def showing(replay):
    return [(message.kind, message.body) for message in replay.board.on_screen.values()]


@pytest.fixture
def phone(home, monkeypatch):
    """The messages that a granted webhook is sent."""
    sent = []

    def send(destination, alert):
        sent.append(alert)
        return Outcome("submitted", "accepted")

    monkeypatch.setattr(webhook, "send", send)
    manifest.save(home.state, manifest.Manifest({"claude": ["desktop", "webhook"]}, {}))
    return sent


def test_a_request_after_a_dismissal_has_its_own_kind_hold_and_turn(home, replay, say, phone):
    home.settings('[webhook.phone]\nurl = "https://example.com/hook"\nafter = 30')
    say("PermissionRequest", 1, **BASH)
    replay.pipeline.tracker.mark_seen("claude:s", replay.history.session("claude:s").wait.id)
    replay.wait(60)
    say("PermissionRequest", 0.2, **QUESTION)
    assert showing(replay) == []
    replay.wait(29)
    assert (showing(replay), phone) == ([("question", "shop")], [])
    replay.wait(2)
    assert [alert.kind for alert in phone] == ["question"]


@pytest.mark.parametrize("restart", [False, True])
def test_the_banner_follows_the_request_that_is_still_open(home, replay, say, restart):
    home.settings('[desktop]\ndetail = "full"')
    say("PermissionRequest", 1, **BASH)
    say("PermissionRequest", 1, **QUESTION)
    assert showing(replay) == [("approval", "shop\nBash")]
    if restart:
        replay.restart()
    say("PostToolUse", 1, **BASH)
    # The text of a request is in no file, so it goes with the worker.
    assert showing(replay) == [("question", "shop" if restart else "shop\nWhich?")]
    first, second = replay.board.shown
    assert first.request_id != second.request_id == replay.history.session("claude:s").wait.id
    say("PostToolUse", 1, **QUESTION)
    assert (replay.kinds, showing(replay)) == (["approval", "question"], [])


def test_answering_the_later_request_changes_nothing(replay, say):
    say("PermissionRequest", 1, **BASH)
    say("PermissionRequest", 1, **QUESTION)
    say("PostToolUse", 1, **QUESTION)
    assert (replay.kinds, showing(replay)) == (["approval"], [("approval", "shop")])


@pytest.mark.parametrize(
    ("detail", "bodies"), [("project", ["shop"]), ("full", ["shop\nBash", "shop\nEdit"])]
)
def test_a_banner_that_would_read_the_same_stays(home, replay, say, detail, bodies):
    home.settings(f'[desktop]\ndetail = "{detail}"')
    say("PermissionRequest", 1, **BASH)
    say("PermissionRequest", 1, **EDIT)
    say("PostToolUse", 1, **BASH)
    assert [message.body for message in replay.board.shown] == bodies
    assert showing(replay) == [("approval", bodies[-1])]


def test_requests_that_are_answered_together_flash_no_second_banner(replay, say):
    say("PermissionRequest", 1, **BASH)
    say("PermissionRequest", 1, **QUESTION)
    say("PostToolUse", 0.1, **BASH)
    say("PostToolUse", 1, **QUESTION)
    assert (replay.kinds, showing(replay)) == (["approval"], [])


@pytest.mark.parametrize("gap", [0.01, 5])
def test_a_channel_that_takes_only_questions_is_told_of_one_behind_an_approval(
    home, replay, say, gap
):
    home.settings('[desktop]\nkinds = ["question"]')
    say("PermissionRequest", gap, **BASH)
    say("PermissionRequest", 1, **QUESTION)
    assert showing(replay) == [("question", "shop")]
    say("PostToolUse", 1, **BASH)
    assert (replay.kinds, showing(replay)) == (["question"], [("question", "shop")])
    say("PermissionRequest", 1, **EDIT)
    say("PostToolUse", 1, **QUESTION)
    assert (replay.kinds, showing(replay)) == (["question"], [])


def test_telling_one_channel_again_repeats_nothing_on_another(home, replay, say, phone):
    home.settings('[webhook.phone]\nurl = "http://127.0.0.1"\nafter = 0\nkinds = ["question"]')
    say("PermissionRequest", 5, **BASH)
    say("PermissionRequest", 5, **QUESTION)
    assert (replay.kinds, [message.kind for message in phone]) == (["approval"], ["question"])
    assert showing(replay) == [("approval", "shop")]
    say("PostToolUse", 5, **BASH)
    assert (showing(replay), len(phone)) == ([("question", "shop")], 1)
    say("PostToolUse", 5, **QUESTION)
    assert showing(replay) == []


@pytest.fixture
def unattended(home, monkeypatch):
    home.settings("[quiet]\nheadless = true")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")


def test_a_headless_session_whose_status_stays_waiting_is_told(replay, say, unattended):
    write_status(replay, sessionId="s", status="busy")
    say("PermissionRequest", 3, pid=PID, **QUESTION)
    assert replay.history.session("claude:s").wait is None
    write_status(replay, sessionId="s", status="waiting")
    replay.wait(2)
    assert showing(replay) == [("question", "shop")]


def test_a_headless_session_with_no_status_file_is_told_by_its_reminder(replay, say, unattended):
    say("PermissionRequest", 6, **QUESTION)
    assert replay.kinds == []
    say("Notification", 1, **PROMPTED)
    assert showing(replay) == [("question", "shop")]


def test_a_request_that_a_program_answers_is_no_wait_and_covers_no_finish(
    home, replay, say, unattended
):
    home.settings("")
    write_status(replay, sessionId="s", status="waiting")
    say("PermissionRequest", 0.7, pid=PID, agent_id="child", **BASH)
    write_status(replay, sessionId="s", status="idle")
    say("Stop", 2, pid=PID)
    say("SessionEnd", pid=PID)
    assert (replay.kinds, replay.reasons) == (["finished"], ["shown", "headless"])


def test_a_request_whose_call_is_heard_of_very_late(replay, say):
    say("PreToolUse", agent="codex", tool_use_id="u1", **BASH)
    say("PostToolUse", agent="codex", tool_use_id="u1", **BASH)
    say("PermissionRequest", 5, agent="codex", **BASH)
    say("PreToolUse", 1, agent="codex", tool_use_id="u2", **BASH)
    assert replay.kinds == ["approval"]


@pytest.mark.parametrize(("answered_after", "kinds"), [(1, []), (30, ["approval"])])
def test_an_opencode_request_that_stays_open_is_not_a_runs(replay, answered_after, kinds):
    for event, then in (("approval", answered_after), ("answered", 10)):
        replay.hook("opencode", {"event": event, "session": "s", "id": "r", "headless": True})
        replay.wait(then)
    assert (replay.kinds, showing(replay)) == (kinds, [])


def test_a_call_with_the_same_input_as_one_that_was_answered_is_still_told(replay, say):
    for call in ("a", "b"):
        say("PreToolUse", agent="codex", tool_use_id=call, **BASH)
        say("PermissionRequest", agent="codex", **BASH)
    for _ in range(2):  # Its process and its hook both tell of the first call's approval.
        say("PostToolUse", 1, agent="codex", tool_use_id="a", **BASH)
        assert showing(replay) == [("approval", "shop")]
    say("PostToolUse", 1, agent="codex", tool_use_id="b", **BASH)
    assert showing(replay) == []


def test_a_hook_that_is_installed_twice_makes_no_second_request(replay, say):
    say("PreToolUse", agent="codex", tool_use_id="a", **BASH)
    for _ in range(2):
        say("PermissionRequest", 1, agent="codex", **BASH)
    say("PostToolUse", 1, agent="codex", tool_use_id="a", **BASH)
    assert replay.kinds == ["approval"] and showing(replay) == []


def test_a_command_in_another_folder_leaves_the_session_its_name(replay, say):
    say("UserPromptSubmit", agent="codex")
    say("PermissionRequest", 1, agent="codex", cwd="/etc", **BASH)
    assert showing(replay) == [("approval", "shop")]


def test_a_session_that_waits_for_enter_after_its_quota_is_back_has_a_question(replay, say):
    write_status(replay, sessionId="s", status="idle")
    say("PermissionRequest", pid=PID, **BASH)
    say("StopFailure", 2, pid=PID, error="rate_limit")
    say("Notification", 5, pid=PID, notification_type="quota_auto_resume_stale")
    assert showing(replay) == [("question", "shop")]
    say("UserPromptSubmit", 1, pid=PID, turn="p2")
    assert showing(replay) == []
