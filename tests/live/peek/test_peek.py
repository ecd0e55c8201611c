"""What each real agent waits for, read from its own record."""

import json

from tests.rig import eventually
from tests.rig.agent import EVERY_AGENT, on_agents
from tests.rig.banners import wire
from tests.rig.model import PRIVATE
from tests.rig.steps import Say


def peek(home, source):
    def read():
        found = json.loads(home.run("peek", "--json").stdout or "{}")
        return found if found.get("source") == source else None

    return eventually(read, explain=lambda: home.run("peek"))


@on_agents(*EVERY_AGENT)
def test_an_approval_and_a_finish_are_read_and_kept_nowhere(agent, home, model, desktop):
    banners = wire(agent, desktop)
    terminal = agent.open()
    command, question = f"touch {PRIVATE}", f"Shall I push the {PRIVATE} branch?"
    terminal.submit(model.script(agent.shell(command), Say(question)))
    banners.expect("approval")
    request = peek(home, "request")
    assert (request["agent"], request["kind"]) == (agent.name, "approval")
    assert request["text"].partition(": ")[2].removesuffix(" # sudo") == command

    terminal.confirm(agent.APPROVAL)
    banners.expect("finished")
    assert peek(home, "message")["text"] == question
    kept = [path for path in home.state.rglob("*") if path.is_file()]
    assert not [path for path in kept if PRIVATE.encode() in path.read_bytes()]


@on_agents("claude", "codex", "opencode-v1")
def test_a_subagents_request_is_read_and_a_banner_can_have_it(agent, home, model, desktop):
    wire(agent, desktop)
    home.run("config", "set", "desktop.detail", "message")
    terminal = agent.open()
    child = model.script(agent.shell("touch child"))
    waiting = [agent.wait_for_subagent()] if agent.name == "codex" else []
    terminal.submit(model.script(agent.subagent(child), *waiting))
    assert desktop.wait_for(1)[0].body.endswith(": touch child")
    assert peek(home, "request")["text"].endswith(": touch child")
