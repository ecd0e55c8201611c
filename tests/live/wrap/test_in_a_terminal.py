"""Real agents under `wrap`, in tmux."""

import random
import re

import pytest

from tests.rig import eventually
from tests.rig.agent import on_agents
from tests.rig.banners import Banners, wire
from tests.rig.hooks import states, status
from tests.rig.model import PRIVATE
from tests.rig.steps import Fail, Stall
from tests.rig.vibe import Vibe

# What `status` may say while the agent itself reports each state.
AGREES = {
    "blocked": (["approval"], ["question"]),
    "done": (["finished"],),
    "error": (["failed"],),
    "working": (["working"],),
    "idle": (["idle"],),
}


def test_each_wait_of_vibe_is_told_once_and_withdrawn(home, model, desktop):
    banners = Banners(vibe := Vibe(home, model), desktop)
    assert "alias vibe='agent-notify wrap -- vibe'" in home.run("setup").stdout
    terminal = vibe.open()

    terminal.submit(model.script(vibe.shell("touch file"), rest := Stall()))
    banners.expect("approval")
    assert [row["where"].split()[-1] for row in status(home)] == [terminal.pane]
    terminal.confirm(vibe.APPROVAL)
    rest.wait()
    banners.expect_withdrawal()
    rest.release()
    banners.expect("finished")
    banners.expect_no_change()

    terminal.submit(model.script(Fail(400)))
    banners.expect("failed")
    banners.expect_no_change()
    kept = [path for path in home.state.rglob("*") if path.is_file()]
    assert not [path for path in kept if PRIVATE.encode() in path.read_bytes()]


@on_agents("claude", "codex", "pi")
@pytest.mark.parametrize("told_by", ["hooks", "hooks and wrap"])
def test_status_agrees_with_the_agents_own_reports(agent, home, model, desktop, told_by):
    """`wrap` gets the agent to report. With no state folder, it tells nothing itself."""
    banners = wire(agent, desktop)
    output = home.write("output", "")
    muted = [f"XDG_STATE_HOME={output}"] * (told_by == "hooks")
    wrap = ["agent-notify", "wrap", f"--name={agent.name}", "--", "env", "-u", "XDG_STATE_HOME"]
    agent.before = ["env", "-u", "TMUX", "-u", "TMUX_PANE", *muted, *wrap]
    terminal = agent.open(**{"daemon": True} if agent.name == "codex" else {})
    terminal.tmux("pipe-pane", "-t", terminal.pane, f"cat >>{output}")

    def reported():
        bodies = re.findall(rb"\x1b\]7501;([^\x07\x1b]*)", output.read_bytes())
        own = [body.decode() for body in bodies if not re.search(rb"(^|:)id=", body)]
        return re.findall(r"state=(\w+)", " ".join(own))[-1:]

    def rest_at(state):
        eventually(
            lambda: reported() == [state] and states(home) in AGREES[state],
            explain=lambda: f"{reported()} {status(home)}\n{terminal.screen}",
        )
        banners.expect_no_change()
        assert states(home) in AGREES[state]

    def approve():
        terminal.submit(model.script(agent.shell("touch file"), rest := Stall()))
        banners.expect("approval")
        rest_at("blocked")
        terminal.confirm(agent.APPROVAL)
        rest.wait()
        banners.expect_withdrawal()
        rest_at("working")
        rest.release()
        banners.expect("finished")
        rest_at("done")

    def finish():
        terminal.submit(model.script())
        banners.expect("finished")
        rest_at("done")

    def fail():
        terminal.submit(model.script(*agent.FAILURE))
        banners.expect("failed")
        rest_at("error")

    def interrupt():
        terminal.submit(model.script(work := Stall()))
        work.wait()
        eventually(lambda: not desktop.kept)  # The prompt takes down the last turn's banner.
        rest_at("working")
        terminal.press("Escape")
        rest_at("idle")
        terminal.press("C-u")

    turns = [approve, finish, fail, interrupt]
    chance = random.Random(f"{agent.name} {told_by}")
    for turn in chance.sample(turns, len(turns)) + chance.choices(turns, k=2):
        turn()
