"""What the six later agents need beyond their recordings, and Cursor, which has none."""

import os

import pytest

from agent_notify import agents
from agent_notify.agents.base import Foreign
from agent_notify.agents.cursor import events as cursor_events
from agent_notify.core.events import Event
from agent_notify.system import processes

CURSOR = {"conversation_id": "c", "cursor_version": "3.18.25", "workspace_roots": ["/work/shop"]}


def cursor(name, **fields):
    return CURSOR | {"hook_event_name": name, "generation_id": "g1"} | fields


@pytest.mark.parametrize(
    ("root", "folder"),
    [("/c:/Users/me/shop", r"C:\Users\me\shop"), ("/D:", "D:\\"), ("/c:d/shop", "/c:d/shop")],
)
def test_cursors_root_on_windows_becomes_a_path(root, folder):
    assert cursor_events.reduce(cursor("stop", workspace_roots=[root]))["cwd"] == folder


@pytest.mark.parametrize(
    ("statuses", "kinds"),
    [
        (["completed"], ["finished"]),
        (["completed", "completed"], ["finished"]),
        (["error"], ["failed"]),
        (["error", "aborted"], []),
        (["aborted", "error"], []),
    ],
)
def test_cursor_tells_a_failure_from_an_interrupt(replay, statuses, kinds):
    replay.hook("cursor", cursor("beforeSubmitPrompt"))
    for status in statuses:
        replay.wait(0.1)
        replay.hook("cursor", cursor("stop", status=status, loop_count=0))
    replay.wait(10)
    assert replay.kinds == kinds
    replay.hook("cursor", cursor("beforeSubmitPrompt", generation_id="g2"))
    replay.wait(1)
    assert not replay.board.on_screen


@pytest.mark.parametrize(("flags", "kinds"), [(["-p"], ["finished"]), ([], [])])
def test_only_a_headless_cursor_finishes_with_its_session(replay, monkeypatch, flags, kinds):
    monkeypatch.setattr(processes, "name", lambda process: "node")
    monkeypatch.setattr(processes, "arguments", lambda _: ["/a/cursor-agent/1/index.js", *flags])
    for payload in (cursor("sessionStart"), cursor("sessionEnd", reason="completed")):
        replay.hook("cursor", payload, [os.getpid()])
        replay.wait(5)
    assert replay.kinds == kinds


@pytest.mark.parametrize(
    ("name", "payload"),
    [
        ("copilot", {"hook_event_name": "agentStop", "session_id": "s", "timestamp": "2026-12-25"}),
        ("gemini", {"hook_event_name": "SessionStart", "session_id": "s", "permission_mode": "a"}),
        ("cursor", {"hook_event_name": "stop", "session_id": "s"}),
        ("claude", cursor("stop")),
    ],
)
def test_a_program_that_runs_another_agents_hooks_is_not_taken_for_it(name, payload):
    with pytest.raises(Foreign):
        agents.named(name).reduce(payload)


@pytest.mark.parametrize("inner", agents.NAMES)
@pytest.mark.parametrize("outer", agents.NAMES)
def test_one_agent_run_by_another_is_quiet(replay, outer, inner):
    below, above = os.getpid(), os.getppid()
    replay.event(Event("prompted", replay.now, outer, "outer", pid=above), [above])
    finish = Event("turn_ended", replay.now, inner, "inner", kind="finished", pid=below)
    replay.event(finish, [below, above])
    replay.wait(5)
    assert replay.reasons == ["nested"]


@pytest.mark.parametrize(("attended", "kinds"), [("0", []), ("1", ["finished"])])
def test_a_headless_run_in_the_shell_of_cursors_editor_is_quiet(say, replay, attended, kinds):
    os.environ |= {"CURSOR_AGENT": "1", "CLAUDE_CODE_SESSION_ATTENDED": attended}
    say("Stop", then=5)
    assert replay.kinds == kinds


@pytest.mark.parametrize(
    ("name", "process", "arguments", "expected"),
    [
        ("pi", "pipewire", [], None),
        ("pi", "pi", ["-c"], ["-c"]),
        ("gemini", "node", ["--no-warnings", "/lib/gemini-cli/bundle/a.js", "-p"], ["-p"]),
        ("qwen", "node", ["--eval", "run('/lib/qwen-code/a.js')"], None),
        ("qwen", "node", ["/work/server.js", "/lib/qwen"], None),
        ("cursor", "cursor", ["--type=utility"], None),
    ],
)
def test_an_agents_process_is_known_by_its_name_or_its_script(name, process, arguments, expected):
    assert agents.named(name).arguments_if_own(process, arguments) == expected


def test_geminis_session_keeps_its_id_when_the_model_changes(home):
    transcript = home.write("session-2026-11111111.jsonl", '{"sessionId":"11111111-a"}\n')
    payload = {"hook_event_name": "AfterAgent", "transcript_path": str(transcript)}
    event = agents.named("gemini").reduce(payload | {"session_id": "22222222-b"})
    assert event["session"] == "11111111-a"
