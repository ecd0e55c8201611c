"""What the six later agents need beyond their recordings, and Cursor, which has none."""

import json
import os

import pytest

from agent_notify import agents
from agent_notify.agents import hook_lines
from agent_notify.agents.base import Foreign
from agent_notify.agents.edits import Install
from agent_notify.core.events import Event
from agent_notify.store import grants
from agent_notify.system import processes
from tests.rig import eventually
from tests.rig.hooks import is_silent

HOOK_FILES = {
    "gemini": ".gemini/extensions/agent-notify/hooks/hooks.json",
    "copilot": ".copilot/hooks/agent-notify.json",
    "qwen": ".qwen/settings.json",
    "cursor": ".cursor/hooks.json",
}
CURSOR = {"conversation_id": "c", "cursor_version": "3.18.25", "workspace_roots": ["/work/shop"]}


def cursor(name, **fields):
    return CURSOR | {"hook_event_name": name, "generation_id": "g1"} | fields


def commands(value):
    if isinstance(value, dict) and "command" in value:
        return [value["command"]]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [command for part in parts for command in commands(part)]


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


def test_cursors_hook_takes_a_here_document_and_is_off_its_permission_hooks(home, desktop):
    assert home.run("setup", "--agent", "cursor").returncode == 0
    written = json.loads((home.path / HOOK_FILES["cursor"]).read_bytes())
    assert written["version"] == 1 and "//" not in json.dumps(written)
    assert {*written["hooks"]} == {"sessionStart", "beforeSubmitPrompt", "stop", "sessionEnd"}
    [stop] = written["hooks"]["stop"]
    payload = json.dumps(cursor("stop", status="completed"))
    assert is_silent(home.call("bash", "-c", f"{stop['command']} <<'EOF'\n{payload}\nEOF"))
    assert desktop.wait_for(1)[0].title == "✅ Cursor finished"
    assert "has never been run" in home.run("doctor").stdout


@pytest.mark.parametrize("name", HOOK_FILES)
def test_every_line_is_silent_once_the_program_is_gone(home, name):
    assert home.run("setup", "--agent", name).returncode == 0
    lines = commands(json.loads((home.path / HOOK_FILES[name]).read_bytes()))
    home.executable.unlink()
    (home.state / "listening").touch()
    assert len(lines) == len(agents.named(name).install.EVENTS)
    assert all(is_silent(home.call("bash", "-c", line, input="{}")) for line in lines)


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


def test_a_neutral_event_under_one_of_these_names_keeps_its_channels_and_settings(home, desktop):
    home.settings('[agents.gemini.desktop]\ndetail = "none"\n')
    home.run("setup", "--agent", "codex", "--desktop", "--webhook")
    for command in ("setup", "remove"):
        home.run(command, "--agent", "gemini")
        assert grants.of(home.state, "gemini", installed=False) == {"desktop", "webhook"}
    home.hook("", {"agent": "gemini", "kind": "approval", "cwd": str(home.project)})
    assert desktop.wait_for(1)[0].body == ""
    home.hook("", {"agent": "gemini", "kind": "working", "cwd": str(home.project)})
    eventually(lambda: not desktop.showing)


def test_a_newly_found_agent_gets_the_choice_that_the_others_have_but_no_inbox(home):
    home.write(".codex/config.toml", "")
    home.run("setup", "--webhook", "--inbox")
    home.write(".qwen/settings.json", "")
    home.run("setup")
    assert grants.of(home.state, "qwen", installed=True) == {"webhook", "mcp"}


def test_qwens_comments_stay_and_a_broken_file_stops_no_other_agent(home):
    original = '// Mine\n{\n  "ui": {} // Last\n}\n'
    settings = home.write(".qwen/settings.json", original)
    broken = home.write(".cursor/hooks.json", "{")
    done = home.run("setup", "--mcp")
    assert (done.returncode, broken.read_text()) == (1, "{")
    assert '"ui": {}, // Last\n' in settings.read_text()
    install = Install("qwen", "", "", frozenset())
    assert hook_lines.installed_command(settings, install)
    home.run("remove")
    assert settings.read_text() == original


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("gemini", '{"hooksConfig": {"enabled": false}} // Off'),
        ("gemini", '{"hooksConfig": {"disabled": ["agent-notify"]}}'),
        ("copilot", '{"disableAllHooks": true}'),
        ("qwen", '{/* Off */ "disableAllHooks": true}'),
    ],
)
def test_setup_fails_where_hooks_are_switched_off(home, name, text):
    home.write(f".{name}/settings.json", text)
    done = home.run("setup", "--agent", name)
    assert done.returncode == 1 and "switched off" in done.stderr


@pytest.mark.parametrize(("release", "code"), [("0.79.0", 1), ("0.82.0", 0)])
def test_setup_names_the_release_that_an_old_pi_needs(home, release, code):
    home.stand_in("pi", f"echo {release}")
    done = home.run("setup")
    assert done.returncode == code and "Upgrade it to 0.84.4" in done.stdout


def test_geminis_session_keeps_its_id_when_the_model_changes(home):
    transcript = home.write("session-2026-11111111.jsonl", '{"sessionId":"11111111-a"}\n')
    payload = {"hook_event_name": "AfterAgent", "transcript_path": str(transcript)}
    event = agents.named("gemini").reduce(payload | {"session_id": "22222222-b"})
    assert event["session"] == "11111111-a"
