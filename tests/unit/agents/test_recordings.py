"""Each recording of Claude Code and Codex gives its banners, through the worker."""

import json
import os
import re

import pytest

from agent_notify.agents.claude import install as claude
from agent_notify.agents.codex import install as codex
from tests.rig.recordings import check, load, rows
from tests.rig.replay import PID, write_status

ROWS = rows("claude", "codex", "opencode")


def is_heard(agent, payload):
    """Whether setup subscribes to the event."""
    events = {"claude": claude.EVENTS, "codex": codex.EVENTS}.get(agent)
    return not events or payload["hook_event_name"] in events


def play(replay, agent, lines, repeats=1, before=lambda payload: {}):
    began = replay.now
    for line in lines:
        replay.wait(began + line["at"] - replay.now)
        if "status_file" in line:
            write_status(replay, **line["status_file"])
            continue
        changes = before(line["payload"]) or {}
        if not is_heard(agent, line["payload"]):
            continue
        for _ in range(repeats):
            replay.hook(agent, line["payload"], **changes)
            replay.wait(0)
    replay.wait(60)


@pytest.mark.parametrize("repeats", [1, 2], ids=["once", "twice"])
@pytest.mark.parametrize(
    "name", [n for n, row in ROWS.items() if not row["also needs"] and "opencode" not in n]
)
def test_payloads_alone(replay, monkeypatch, name, repeats):
    if "headless" in name:
        monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    play(replay, name.split("/")[0], load(name), repeats)
    check(replay, name)


def test_claude_run_by_claude(replay):
    lines = load("claude/nested")
    inner = lines[5]["payload"]["session_id"]

    def process_tree(payload):
        pids = [os.getpid(), os.getppid()][payload["session_id"] != inner :]
        return {"pid": pids[0], "ancestors": pids}

    play(replay, "claude", lines, before=process_tree)
    check(replay, "claude/nested")
    assert "nested" in replay.reasons


def test_claude_stop_that_another_hook_blocks(home, replay):
    def status_file(payload):
        status = "idle" if payload.get("stop_hook_active") else "busy"
        content = {"sessionId": payload["session_id"], "status": status}
        home.write(".claude/sessions/7.json", json.dumps(content))
        assert not replay.kinds or payload["hook_event_name"] == "SessionEnd"
        return {"pid": 7}

    play(replay, "claude", load("claude/stop-blocked"), before=status_file)
    check(replay, "claude/stop-blocked")


@pytest.mark.parametrize("repeats", [1, 2], ids=["once", "twice"])
@pytest.mark.parametrize("name", [n for n in ROWS if any("status_file" in at for at in load(n))])
def test_claude_with_its_status_file(replay, monkeypatch, name, repeats):
    def environment(payload):
        is_teammate = "agent_type" in payload and "agent_id" not in payload
        is_unattended = is_teammate or name in ("claude/background-session", "claude/sdk-host")
        monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0" if is_unattended else "1")
        return {"pid": PID + is_teammate}

    lines = load(name)
    stops = [
        line["at"] for line in lines if line.get("payload", {}).get("hook_event_name") == "Stop"
    ]
    began = replay.now
    play(replay, "claude", lines, repeats, before=environment)
    assert replay.kinds == ROWS[name]["banners"].split()
    if "team" in name:  # At the lead's last Stop, and at once.
        delivery = replay.history.deliveries(replay.board.shown[-1].token)[0]
        assert delivery.target - began == pytest.approx(stops[-1] + 1, abs=0.01)
    assert len(replay.board.on_screen) == 1


def failure(info):
    return {"type": "task_complete", "error": {"codex_error_info": info}}


UNAUTHORISED = failure({"http_connection_failed": {"http_status_code": 401}})
# What each recording's transcript held beside the usual: in the turn's context, and at its end.
TRANSCRIPTS = {
    "auto-review": ({"approvals_reviewer": "auto_review"}, None, ""),
    "exec-error-401": ({}, UNAUTHORISED, "authentication"),
    "exec-error-429": ({}, failure("usage_limit_exceeded"), "usage limit"),
    "goal-continuation": ({}, None, ""),
    "plan-proposed": ({"collaboration_mode": {"mode": "plan"}}, None, ""),
    "question-default-mode-rejected": ({}, None, ""),
    "tui-error-401": ({}, UNAUTHORISED, "authentication"),
    "tui-error-429": ({}, failure("usage_limit_exceeded"), "usage limit"),
    "tui-error-500": ({}, failure("internal_server_error"), "server error"),
}


@pytest.mark.parametrize(
    "name", [n for n, row in ROWS.items() if row["also needs"] == "transcript"]
)
def test_codex_with_its_transcript(home, replay, name):
    context, error, cause = TRANSCRIPTS[name.removeprefix("codex/")]
    lines, path = load(name), home.write("rollout.jsonl", "")
    turns = [*dict.fromkeys(t for line in lines if (t := line["payload"].get("turn_id")))]
    last = [line["payload"] for line in lines if line["payload"].get("turn_id")][-1]

    def write(kind, payload):
        with path.open("a") as file:
            print(json.dumps({"type": kind, "payload": payload}), file=file)

    def begin(turn):
        write("event_msg", {"type": "task_started", "turn_id": turn})
        write("turn_context", {"turn_id": turn, "approvals_reviewer": "user"} | context)

    def transcript(payload):
        event, turn = payload["hook_event_name"], payload.get("turn_id")
        if event == "UserPromptSubmit" and turn != turns[0]:
            begin(turn)
        if event == "Stop" and "plan" in name and turn == turns[0]:
            write(
                "event_msg", {"type": "item_completed", "turn_id": turn, "item": {"type": "Plan"}}
            )
        if event == "Stop":
            write("event_msg", {"type": "task_complete", "turn_id": turn})
        if event == "Stop" and "goal" in name and turn != turns[-1]:
            begin(turns[turns.index(turn) + 1])
        if error and payload is last:
            assert not replay.kinds, "told while Codex was still retrying"
            write("event_msg", error | {"turn_id": turn})
        return {"transcript": str(path)}

    write("session_meta", {"originator": "codex_exec" if "exec" in name else "codex-tui"})
    begin(turns[0])
    play(replay, "codex", lines, before=transcript)
    check(replay, name)
    assert replay.board.shown[-1].body.endswith(cause)


@pytest.mark.parametrize("name", [name for name in ROWS if re.match(r"codex/\w+-error", name)])
def test_codex_failure_is_told_once_without_a_transcript(replay, name):
    play(replay, "codex", load(name))
    check(replay, name)
