"""Two real terminals on an agent's shared daemon, which has the first one's variables."""

import json
import time

import pytest

from tests.rig import eventually
from tests.rig.banners import TITLES, wire
from tests.rig.codex import Codex
from tests.rig.opencode import OpenCode
from tests.rig.stage import X11, Tmux


@pytest.mark.parametrize("name", ["codex", "opencode"])
def test_the_second_terminal_is_not_taken_for_the_first(home, model, desktop, name):
    x11, tmux = X11(home, desktop.display), Tmux(home)
    home.env |= x11.env
    agent = Codex(home, model) if name == "codex" else OpenCode(home, model, 2)
    shop, blog = home.project, home.project / "blog"
    blog.mkdir()
    wire(agent, desktop)

    first = agent.open(daemon=True)
    x11.open("first", *tmux.command, "attach", "-t", first.pane)
    home.project = blog
    second = agent.open(daemon=True)
    x11.open("second", *tmux.command, "attach", "-t", second.pane)
    x11.activate("first")
    x11.xdotool("key", "shift")

    second.submit(model.script(agent.shell("touch file")))
    [banner] = desktop.wait_for(1)
    assert banner.title == TITLES["approval"].format(agent.label)
    assert home.running("--managed-daemon") or home.running("--service")

    # The first is found too: its own approval is quiet while it is in front.
    x11.xdotool("key", "shift")
    first.submit(model.script(agent.shell(f"touch {shop}/file")))
    eventually(lambda: '"focused"' in home.run("log", "--json").stdout)
    assert desktop.shown == [banner]

    desktop.click()
    eventually(lambda: x11.active() == "second")


def test_two_codex_sessions_in_one_folder_are_told_apart_and_a_quit_one_is_offline(
    home, codex, model, desktop
):
    def where():
        return [row["where"] for row in json.loads(home.run("status", "--json").stdout)]

    wire(codex, desktop, "--inbox")
    first = codex.open(daemon=True)
    time.sleep(10)  # A person does not open two within the same few seconds.
    second = codex.open(daemon=True)
    for count, terminal in enumerate((first, second), 1):
        terminal.submit(model.script())
        desktop.wait_for(count)
    assert [each.split()[-1] for each in where()] == [first.pane, second.pane]

    for terminal in (first, second):
        terminal.submit("/quit")
    eventually(lambda: where() == [])
    agents = json.loads(home.run("inbox", "agents", "--json").stdout)
    assert {row["state"] for row in agents} == {"offline"}
    assert "is offline" in home.run("inbox", "send", agents[0]["session"], "Hello").stderr
