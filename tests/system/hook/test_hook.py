"""The hook can do an agent no harm, whatever it is given."""

import json
import signal
import subprocess
import sys

import pytest

from agent_notify import agents
from tests.rig import hooks
from tests.rig.hooks import is_silent, log
from tests.rig.waiting import DEADLINE, eventually

FINISHED = {"agent": "aider", "session": "a1", "kind": "finished"}
STOP = {"hook_event_name": "Stop", "session_id": "s", "prompt_id": "p", "cwd": "/work/shop"}
ANOTHER_PROGRAM = "An event from claude was dropped: another program ran Claude Code's hooks."
HEAVY = {"typer", "rich", "asyncio", "filelock", "sqlite3", "desktop_notifier", "platformdirs"}
HEAVY |= {"dataclasses", "typing", "pathlib", "subprocess", "psutil", "threading", "re"}


@pytest.fixture(autouse=True)
def no_hold(home):
    home.settings("[hold]\nblocked = 0\nfinished = 0\n")


def explanations(home, count=1):
    """The log's lines, once it has that many. Silence alone would also be a hook that crashed."""
    eventually(lambda: len(log(home)) >= count, explain=lambda: log(home))
    return [entry["explanation"] for entry in log(home)]


@pytest.mark.parametrize("args", [["--no-such-flag"], ["--state"], ["--parent", "x"]])
def test_an_odd_argument_loses_no_event(home, desktop, args):
    assert is_silent(home.run("hook", "claude", *args, input=json.dumps(STOP)))
    assert desktop.wait_for(1)[0].title == "✅ Claude Code finished"


def test_what_is_no_event_or_means_nothing_starts_nothing(home):
    harmless = {"hook_event_name": "Notification", "notification_type": "auth_success"}
    for args, stdin in (
        (["--help", "claude"], ""),
        (["claude"], ""),
        (["claude"], json.dumps(harmless)),
    ):
        assert is_silent(home.run("hook", *args, input=stdin))
    assert not home.state.exists()
    home.hook("claude", STOP)
    assert home.state.exists()


@pytest.mark.parametrize("fault", ["agents.named", "stdin.read", "origin.capture"])
def test_a_fault_in_the_hook_is_silent_and_leaves_a_line_in_the_log(home, fault):
    script = f"""
from agent_notify import __main__, agents
from agent_notify.hook import stdin
from agent_notify.spool import origin
def fail(*args):
    raise KeyError("secret")
{fault} = fail
__main__.main()
"""
    assert is_silent(
        home.call(sys.executable, "-c", script, "hook", "claude", input=json.dumps(STOP))
    )
    assert explanations(home) == [
        "An event from claude may be lost: the hook failed with KeyError."
    ]


@pytest.mark.parametrize(
    ("fields", "env"),
    [
        ({"timestamp": "2026-11-03T08:15:00.000Z"}, {"CLAUDE_CODE_SESSION_ID": "another"}),
        ({"hook_event_name": "stop", "cursor_version": "3.18.25"}, {}),
        ({}, {"COPILOT_PROJECT_DIR": "/work/shop"}),
    ],
    ids=["vs-code", "cursor", "copilot"],
)
def test_another_program_that_runs_claude_codes_hooks_leaves_one_line(home, desktop, fields, env):
    for _ in range(2):
        assert is_silent(home.hook("claude", STOP | fields, env=env))
    # Claude Code itself may run inside one of them, or come to send such a field.
    home.hook("claude", STOP | {"timestamp": 1}, env=env | {"CLAUDE_CODE_SESSION_ID": "s"})
    assert len(desktop.wait_for(1)) == 1
    *dropped, told = explanations(home, 2)
    assert (told, set(dropped)) == ("", {ANOTHER_PROGRAM})


def test_the_bare_program_given_a_payload_blocks_nothing(home):
    home.run("setup")
    assert is_silent(home.run(input="\ufeff" + json.dumps(STOP)))
    assert "without the `hook` command" in explanations(home)[0]
    asked = home.run()
    assert asked.returncode == 2 and "Usage:" in asked.stdout + asked.stderr


def test_unusable_events_are_dropped_and_the_log_says_why(home):
    events = {
        "not valid JSON": ("claude", '{"secret": '),
        "not a JSON object": ("claude", '["secret"]'),
        "nested too deeply": ("codex", "[" * 200_000),
        "no event that setup": ("claude", '{"hook_event_name": "secret"}'),
        "that setup subscribes to": ("codex", '{"hook_event_name": ["secret"], "cwd": 7}'),
        "agent must be one of": ("aider", "{}"),
        '"kind" must be one of': ("", '{"kind": "secret"}'),
    }
    for agent, payload in events.values():
        assert is_silent(home.hook(agent, payload))
    eventually(lambda: len(log(home)) == len(events))
    for entry, cause in zip(log(home), events, strict=True):
        assert cause in entry["explanation"]
    assert "secret" not in home.run("log").stdout


def test_an_endless_event_is_refused_under_a_memory_cap(home):
    script = 'ulimit -d 200000; tr "\\0" " " </dev/zero 2>&- | "$0" hook claude'
    assert is_silent(home.call("sh", "-c", script, home.executable))
    assert "larger than 64 MiB" in eventually(lambda: log(home))[0]["explanation"]


def test_a_huge_answer_and_transcript_give_one_short_banner(home, desktop):
    home.settings('[desktop]\ndetail = "full"\n[hold]\nfinished = 0')
    transcript = home.path / "transcript.jsonl"
    with transcript.open("wb") as file:
        file.truncate(500 * 1024 * 1024)
    huge = {"last_assistant_message": "x" * 5_000_000, "transcript_path": str(transcript)}
    assert is_silent(home.hook("claude", STOP | huge))
    assert [(b.title, b.body) for b in desktop.wait_for(1)] == [("✅ Claude Code finished", "shop")]


@pytest.mark.parametrize("state", ["/dev/null/state", "/proc/agent-notify"])
def test_a_state_folder_that_cannot_be_written(home, state):
    assert is_silent(home.hook("claude", STOP, env={"XDG_STATE_HOME": state}))
    assert is_silent(home.hook("claude", STOP)) and explanations(home)


def test_a_full_disk(home):
    script = 'ulimit -f 0; exec "$0" hook claude'
    assert is_silent(home.call("sh", "-c", script, home.executable, input=json.dumps(STOP)))
    assert list(home.state.glob("desks/*/spool/*")) == []
    home.hook("", {"kind": "working"})
    assert "the disk was full" in explanations(home)[0]


def start(home, *args):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return home.spawn(home.executable, "hook", *args, bufsize=0, **pipes)


def test_an_event_is_acted_on_though_stdin_stays_open(home, desktop):
    with start(home) as hook:
        hook.stdin.write(json.dumps(FINISHED, indent=2).encode())
        assert hook.wait(DEADLINE) == 0
    assert desktop.wait_for(1)[0].title == "✅ aider finished"


def test_a_caller_that_is_slow_is_not_kept_waiting_and_loses_no_event(home, desktop):
    with start(home, "claude") as hook:
        assert (hook.wait(DEADLINE), hook.stdout.read(), hook.stderr.read()) == (0, b"", b"")
        hook.stdin.write(json.dumps(STOP).encode())
    assert desktop.wait_for(1)[0].title == "✅ Claude Code finished"


def test_half_an_event_is_given_up_on_and_the_log_says_so(home):
    with start(home, "claude") as hook:
        hook.stdin.write(b'{"secret": ')
        assert hook.wait(DEADLINE) == 0
    assert "did not arrive whole in time" in explanations(home)[0]


def test_sigterm_does_not_lose_the_event(home, desktop):
    def ignores_sigterm():
        with open(f"/proc/{hook.pid}/status") as status:
            mask = next(line.split()[1] for line in status if line.startswith("SigIgn"))
        return int(mask, 16) >> (signal.SIGTERM - 1) & 1

    with start(home, "claude") as hook:
        eventually(ignores_sigterm)
        hook.terminate()
        assert hook.communicate(json.dumps(STOP).encode()) == (b"", b"")
    assert len(desktop.wait_for(1)) == 1


@pytest.mark.parametrize(
    ("bus", "reason"), [(None, "no_desktop"), ("unix:path=/nowhere/bus", "no_bus")]
)
def test_without_a_bus_the_pipes_close_and_the_receipt_says_why(home, bus, reason):
    assert is_silent(home.hook("", FINISHED, env={"DBUS_SESSION_BUS_ADDRESS": bus}))
    eventually(lambda: [(e["status"], e["reason"]) for e in log(home)] == [("rejected", reason)])


def test_a_project_with_its_own_json_and_socket_modules(home, desktop):
    for module in ("json", "socket", "asyncio"):
        home.write(f"shop/{module}.py", "raise SystemExit(2)")
    assert is_silent(home.hook("claude", STOP, cwd=home.path / "shop"))
    assert len(desktop.wait_for(1)) == 1


def test_a_project_deleted_under_the_session(home, desktop):
    script = 'mkdir gone; cd gone; rmdir ../gone; exec "$0" hook claude'
    assert is_silent(home.call("sh", "-c", script, home.executable, input=json.dumps(STOP)))
    assert desktop.wait_for(1)[0].body == "shop"


@pytest.mark.parametrize("env", [{"PYTHONIOENCODING": "cp932"}, {"LC_ALL": "C", "LANG": None}])
def test_names_survive_any_locale_a_bom_a_lone_surrogate_and_a_nul(home, desktop, env):
    event = '\ufeff{"kind": "failed", "session": "\\ud83d", "cwd": "/x/設計\\ud83d\\u0000🚀"}'
    assert is_silent(home.hook("", event, env=env))
    assert desktop.wait_for(1)[0].body == "設計🚀"
    assert home.run("status", env=env).returncode == home.run("log", env=env).returncode == 0


def test_text_stays_text_in_banners_status_and_log(home, desktop):
    names = ["it's $(touch x)", "a<b & c", "--help", "[red]", "@everyone", "e\x1b]0;f\x07g"]
    for number, name in enumerate(names):
        home.hook("", {"kind": "question", "session": f"s{number}", "cwd": f"/work/{name}"})
    literal = [*names[:-1], "e]0;fg"]
    bodies = {banner.body for banner in desktop.wait_for(len(names))}
    assert bodies == {name.replace("&", "&amp;").replace("<", "&lt;") for name in literal}
    for command in ("status", "log"):
        output = home.run(command).stdout
        assert all(name in output for name in literal) and "\x1b" not in output
    assert list(home.root.rglob("x")) == []


@pytest.mark.parametrize("agent", ["claude", "codex", "opencode"])
def test_the_hook_loads_nothing_heavy(home, agent):
    home.write(home.state / "install.json", "{}")
    spy = """
import os, sys
before = set(sys.modules)
from agent_notify.__main__ import main
leave = os._exit
os._exit = lambda code: (print(*set(sys.modules) - before, flush=True), leave(code))
main()
"""
    event = json.dumps(STOP | {"event": "finished"})
    done = home.call(sys.executable, "-c", spy, "hook", agent, "--state", home.state, input=event)
    loaded = set(done.stdout.split())
    assert {agents.named(agent).events.__name__, "agent_notify.spool"} <= loaded
    assert not loaded & {f"agent_notify.agents.{name}" for name in agents.NAMES if name != agent}
    assert not HEAVY & loaded
    assert not any(name.startswith("agent_notify.inbox") for name in loaded)


def test_a_purged_installation_stays_gone(home):
    assert is_silent(home.run("hook", "claude", "--state", home.state, input=json.dumps(STOP)))
    assert not home.state.exists()
    home.write(home.state / "install.json", '{"version": 1, "grants": {}, "added": {}}')
    home.run("hook", "claude", "--state", home.state, input=json.dumps(STOP))
    assert explanations(home) == ["An event from Claude Code was dropped: it is not set up."]


def test_a_tool_call_starts_the_hook_only_while_a_request_is_open(home, desktop):
    installed = hooks.install(home, "claude")

    def fire(name):
        return installed.fire(STOP | {"hook_event_name": name, "tool_name": "Bash"})

    assert is_silent(fire("PostToolUse"))
    fire("PermissionRequest")
    desktop.wait_for(1)
    fire("PostToolUse")
    eventually(lambda: not desktop.showing and not (home.state / "listening").exists())
    home.stand_in("agent-notify", "echo started")
    assert (fire("PostToolUse").stdout, fire("Stop").stdout) == ("", "started\n")
