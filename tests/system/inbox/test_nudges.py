import json
import sys

import pytest

from agent_notify.agents.codex import install as codex
from agent_notify.agents.edits import Install
from agent_notify.inbox import flags
from tests.rig.mcp import grant

ONE = "agent-notify: 1 message pending. Call the read_messages tool."


@pytest.fixture
def hook(home, inbox):
    def hook(agent, event, *args, **fields):
        payload = json.dumps({"hook_event_name": event, "session_id": "s", **fields})
        # No worker may start, or it would raise flags of its own.
        home.write(home.state / "desks/00000000/starting", "")
        return home.run("hook", agent, "--state", home.state, "--inbox", *args, input=payload)

    return hook


def context(done):
    assert (done.returncode, done.stderr) == (0, "")
    return (
        json.loads(done.stdout)["hookSpecificOutput"].get("additionalContext")
        if done.stdout
        else None
    )


@pytest.mark.parametrize(
    ("agent", "mid_turn"), [("claude", "PostToolBatch"), ("codex", "PostToolUse")]
)
def test_mail_is_named_once_in_mid_turn_and_at_every_prompt(hook, inbox, store, agent, mid_turn):
    assert hook(agent, "UserPromptSubmit").stdout == hook(agent, mid_turn).stdout == ""
    message = store(f"{agent}:s")
    assert hook(agent, "Stop").stdout == hook(agent, mid_turn, agent_id="child").stdout == ""
    assert hook(agent, mid_turn, session_id="other").stdout == ""
    assert [context(hook(agent, mid_turn)) for _ in range(2)] == [ONE, None]
    inbox.read(f"{agent}:s")
    assert [context(hook(agent, event)) for event in ("SessionStart", "UserPromptSubmit")] == [
        ONE
    ] * 2
    inbox.acknowledge([message.id])
    assert hook(agent, "UserPromptSubmit").stdout == ""


def test_only_the_wake_up_handler_exits_2_and_only_with_mail(hook, inbox, store):
    [watched] = json.loads(hook("claude", "CwdChanged").stdout)["hookSpecificOutput"]["watchPaths"]
    assert hook("claude", "FileChanged", "--wake", file_path=watched).returncode == 0
    store("claude:s")
    inbox.refresh("claude:s", flags.WAKE)
    assert hook("claude", "FileChanged", file_path=watched).returncode == 0
    assert hook("claude", "FileChanged", "--wake", file_path="/shop/.env").returncode == 0
    assert hook("claude", "Stop", "--wake", file_path=watched).returncode == 0
    woken = hook("claude", "FileChanged", "--wake", file_path=watched)
    assert (woken.returncode, woken.stdout, woken.stderr) == (2, "", ONE)
    assert hook("claude", "FileChanged", "--wake", file_path=watched).returncode == 0


@pytest.mark.parametrize(
    ("agent", "wake_up"), [("codex", ONE), ("claude", "<task-notification>\nA shell ended.")]
)
def test_a_wake_up_is_not_taken_for_the_users_prompt(hook, inbox, store, agent, wake_up):
    store(f"{agent}:s")
    hook(agent, "UserPromptSubmit", prompt=wake_up)
    assert inbox.flags(f"{agent}:s").prompted_at() == 0
    hook(agent, "UserPromptSubmit", prompt="Go on")
    assert inbox.flags(f"{agent}:s").prompted_at() > 0


def test_a_command_that_outlives_consent_says_nothing(home, hook, store):
    store("codex:s")
    grant(home, "mcp")
    assert context(hook("codex", "UserPromptSubmit")) is None


def test_without_messages_the_hook_loads_only_a_few_small_modules_more(home, inbox):
    def imports(*flags):
        hook = ["-m", "agent_notify", "hook", "codex", "--state", home.state, *flags]
        payload = json.dumps({"hook_event_name": "PostToolUse", "session_id": "s"})
        done = home.call(sys.executable, "-X", "importtime", *hook, input=payload)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    ours = ("inbox", "inbox.flags", "inbox.nudges", "agents.inbox_replies")
    without = imports()  # This first run also loads what starts the worker.
    assert imports("--inbox") - without == {f"agent_notify.{name}" for name in ours}


def test_the_inbox_voids_codexs_trust_in_no_hook_that_it_does_not_need():
    def hooks(*grant):
        return codex.edits(Install("codex", "agent-notify", "state", frozenset(grant)))[0].content

    without, within = hooks("mcp"), hooks("mcp", "inbox")
    changed = [event for event in within if within[event] != without[event]]
    assert changed == ["SessionStart", "UserPromptSubmit", "PostToolUse"]
