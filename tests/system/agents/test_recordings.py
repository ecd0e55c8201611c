"""Each recording of OpenCode gives its banners, through the real plugin in Node."""

from pathlib import Path

import pytest

import agent_notify
from tests.rig.recordings import check, rows, through_host
from tests.unit.agents.test_recordings import play

ROWS = rows("claude", "codex", "opencode")
PLUGIN = Path(agent_notify.__file__).parent / "agents/opencode/plugin.js"


@pytest.mark.parametrize("name", [name for name in ROWS if "opencode" in name])
def test_opencode_through_the_plugin(home, replay, name):
    play(replay, "opencode", through_host(home, "plugin_host.mjs", PLUGIN, name))
    check(replay, name)
    assert not any("elsewhere" in message.body for message in replay.board.shown)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_plugin_that_loads_late_looks_sessions_up(home, replay, version):
    name = f"opencode/{version}-subagent-permission"
    play(replay, "opencode", through_host(home, "plugin_host.mjs", PLUGIN, name, "late"))
    check(replay, name)
    assert len({message.session for message in replay.board.shown}) == 1
