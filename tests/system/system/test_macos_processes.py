"""Sessions on the simulated Mac, whose processes differ from Linux's."""

import json

import pytest

from tests.rig import eventually, hooks
from tests.rig.asking import Asking, decision
from tests.rig.macos.commands import deny, event, succeed

CURSOR = {"hook_event_name": "beforeSubmitPrompt", "conversation_id": "c", "cursor_version": "2"}


def sessions(home):
    return json.loads(succeed(home, "status", "--json"))


def of_claude(name, session):
    return {"hook_event_name": name, "session_id": session, "cwd": f"/work/{session}"}


@pytest.mark.parametrize(("agent", "first"), [("cursor", CURSOR), ("", event("working", "a"))])
def test_a_session_with_no_process_is_nobodys_ancestor(home, mac, desktop, agent, first):
    succeed(home, "setup", "--agent", "cursor")
    ask = Asking(home, "--answer")
    home.hook(agent, first)
    eventually(lambda: sessions(home))

    for name in ("UserPromptSubmit", "Stop"):
        ask.installed.fire(of_claude(name, "blog"))
    assert mac.wait_for(1)[0].title == "✅ Claude Code finished"
    hook = ask(command="make")
    mac.wait_for(2)
    deny(home)
    assert decision(hook)["behavior"] == "deny"


def test_a_session_outlives_a_correction_of_the_clock(home, mac, desktop):
    installed = hooks.install(home, "claude")
    agents = {name: home.spawn("sleep", "600") for name in ("shop", "blog")}
    for name, agent in agents.items():
        installed.fire(of_claude("PermissionRequest", name), env={"CLAUDE_PID": agent.pid})
    mac.wait_for(2)
    home.system.put("clock-correction", "7")
    agents["blog"].kill()
    eventually(lambda: len(mac.showing) < 2 and len(sessions(home)) < 2)
    assert [banner.body for banner in mac.showing] == ["shop"]
    assert [row["name"] for row in sessions(home)] == ["shop"]
