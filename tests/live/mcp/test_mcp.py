"""Each real agent calls our tools after `setup --mcp`."""

import json

from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.steps import Stall

ALLOWED = ("--allowedTools", "mcp__agent-notify")


def notify(agent, title, **fields):
    return agent.mcp("agent-notify", "notify", {"title": title, **fields})


def sessions_in_log(home):
    """By title, the session that each notification was attributed to."""
    lines = json.loads(home.run("log", "--json").stdout)
    return {line["title"]: line["session"] for line in lines}


def open_sessions(home):
    return [row["session"] for row in json.loads(home.run("status", "--json").stdout)]


def test_notify_gives_one_banner_for_the_right_session_and_a_receipt(agent, home, model, desktop):
    wire(agent, desktop, "--mcp")
    terminal = agent.open(*ALLOWED * (agent.name == "claude"))
    call = notify(agent, "Migration done", body="Tests next", request_id="r-1", _session="forged")
    terminal.submit(model.script(call, rest := Stall()))
    rest.wait()
    [banner] = desktop.shown
    assert (banner.title, banner.body) == (
        "Migration done",
        f"Tests next\n{agent.label} · shop · main",
    )
    assert [sessions_in_log(home)["Migration done"]] == open_sessions(home)
    heard = model.requests[-1].text.replace("\\", "").replace('": ', '":')
    assert '"status":"submitted"' in heard, "The receipt"
    assert "never repeat or relabel" in heard, "The server's instructions"
    assert "agent-notify/SKILL.md" in heard or "Alert the user in the middle" in heard, "The skill"

    if agent.name == "opencode":  # The only one whose subagents have session ids of their own.
        rest.release()
        desktop.wait_for(2)
        child = model.script(notify(agent, "From below"))
        terminal.submit(model.script(agent.subagent(child), rest := Stall()))
        rest.wait()
        assert [sessions_in_log(home)["From below"]] == open_sessions(home)


def test_claude_codes_prompt_for_our_tool_and_clear(claude, home, model, desktop):
    banners = wire(claude, desktop, "--mcp")
    terminal = claude.open()
    first = eventually(lambda: open_sessions(home))
    terminal.submit("/clear")
    eventually(lambda: open_sessions(home) not in ([], first))

    # The prompt really blocks the agent. Its banner is gone before the tool's own appears.
    terminal.submit(model.script(notify(claude, "Blocked on a key"), rest := Stall()))
    terminal.wait_for("Do you want to proceed?")
    banners.expect("approval")
    terminal.press("Enter")
    desktop.wait_for(2)
    assert [banner.title for banner in desktop.showing] == ["Blocked on a key"]
    rest.wait()
    assert len(desktop.shown) == 2
    assert [sessions_in_log(home)["Blocked on a key"]] == open_sessions(home)
