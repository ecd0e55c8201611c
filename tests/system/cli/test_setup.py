import json
import subprocess

import pytest

from agent_notify.store import manifest
from tests.rig.hooks import NEWEST_CLAUDE
from tests.rig.terminal import Terminal


def files(home):
    """Less the worker's, which setup's probe starts."""
    found = {p.relative_to(home.path).as_posix() for p in home.path.rglob("*") if p.is_file()}
    return {name for name in found if "/desks/" not in name and "/history.db" not in name}


def test_with_no_agent_it_says_so_and_succeeds(home):
    done = home.run("setup", "--webhook")
    assert done.returncode == 0
    assert "No agent found" in done.stdout and "config set webhook" in done.stdout
    assert manifest.grant_of(home.state, "", False) == {"desktop", "webhook"}


def test_it_prints_what_changed_and_what_is_left_and_exits_1_for_a_refusal(home):
    broken, hooks = home.write(".claude/settings.json", "[]"), home.path / ".codex/hooks.json"
    hooks.parent.mkdir()
    done = home.run("setup")
    assert done.returncode == 1
    assert done.stdout.splitlines()[:3] == [
        "Codex will alert you on the desktop.",
        "Claude Code cannot alert you yet.",
        "  created ~/.codex/hooks.json",
    ]
    assert "To do: Codex skips our hooks" in done.stdout
    assert f"{broken} has the wrong" in done.stderr
    assert "would delete ~/.codex/hooks.json" in home.run("remove", "--dry-run").stdout
    report = json.loads(home.run("remove", "--agent", "codex", "--json").stdout)
    assert [each["files"] for each in report["agents"]] == [{str(hooks): "deleted"}]


@pytest.mark.parametrize("flags", [["--agent", "aider"], ["--inbox", "--no-mcp"]])
def test_bad_usage_changes_nothing(home, flags):
    assert home.run("setup", *flags).returncode == 2
    assert not files(home)


@pytest.mark.parametrize(
    ("variable", "plugins"), [("OPENCODE_CONFIG_DIR", "o"), ("XDG_CONFIG_HOME", "o/opencode")]
)
def test_variables_are_honoured_and_remove_does_without_them(home, variable, plugins):
    names = {"CLAUDE_CONFIG_DIR": "c", "CODEX_HOME": "x", "XDG_STATE_HOME": "s", variable: "o"}
    env = {name: home.path / folder for name, folder in names.items()}
    agents = ["--agent=claude", "--agent=codex", "--agent=opencode"]
    assert json.loads(home.run("setup", "--mcp", "--json", *agents, env=env).stdout)["agents"]
    state = {"s/agent-notify/install.json", "s/agent-notify/setup.lock"}
    state |= {"s/agent-notify/host", "s/agent-notify/network", "s/agent-notify/settings-path"}
    state.add(".local/state/agent-notify.links/agent-notify")
    assert files(home) - state == {
        *["c/settings.json", "c/.claude.json", "x/hooks.json", "x/config.toml"],
        *[f"{folder}/skills/agent-notify/SKILL.md" for folder in ("c", "x", plugins)],
        f"{plugins}/plugins/agent-notify.js",
    }
    home.run("setup", "--agent=codex")
    assert home.run("remove").returncode == 0
    assert {name.rpartition("/")[2] for name in files(home)} <= {
        name.rpartition("/")[2] for name in state
    }
    assert list(home.state.parent.iterdir()) == [home.state]
    for folder in (home.path / "s/agent-notify", home.state):
        assert manifest.grant_of(folder, "codex", True) == set()


def test_setups_at_the_same_time_lose_nothing(home):
    agents = ["claude", "codex", "opencode", "codex"]
    command = [home.executable, "setup", "--push", "--agent"]
    running = [home.spawn(*command, agent, stdout=subprocess.DEVNULL) for agent in agents]
    assert [each.wait() for each in running] == [0] * 4
    assert all(manifest.grant_of(home.state, agent, True) == {"push"} for agent in agents)
    assert len(json.loads((home.path / ".codex/hooks.json").read_text())["hooks"]["Stop"]) == 1


def test_only_in_a_terminal_does_it_end_with_a_banner_and_a_question(home, desktop):
    assert "appear" not in home.run("setup").stdout
    terminal = Terminal(home, "sh", "-c", "agent-notify setup; sleep 600")
    terminal.wait_for("Did it appear?")
    assert [banner.body for banner in desktop.shown] == ["This is a test."]
    terminal.press("n", "Enter")
    terminal.wait_for("Nothing is broken.")


def test_next_steps_come_only_the_first_time_and_tips_wait_for_all(home, desktop):
    home.stand_in("claude", NEWEST_CLAUDE)
    first = home.run("setup").stdout
    assert all(words in first for words in ("agent-notify pick", "setup --phone", "desktop.sound"))
    assert home.run("setup").stdout == "Claude Code will alert you on the desktop.\n"
    healthy = home.run("doctor").stdout.splitlines()
    assert [line.split()[0] for line in healthy if line] == ["ok", "ok", "Nothing"]
    assert "If you get two" in home.run("doctor", "--all").stdout
    phone = home.run("setup", "--phone", "http://127.0.0.1:9/topic").stdout
    assert phone.startswith("Claude Code will alert you on the desktop and on your phone.")


def test_a_removed_agent_stays_out_until_it_is_named(home):
    for folder in (".codex", ".qwen"):
        (home.path / folder).mkdir()

    def wired(*flags):
        reports = json.loads(home.run("setup", "--json", *flags).stdout)["agents"]
        return [each["agent"] for each in reports]

    assert wired() == ["codex", "qwen"]
    home.run("remove", "--agent", "qwen")
    assert wired() == ["codex"]
    assert "Qwen Code stays out" in home.run("setup").stdout
    home.run("remove")
    assert wired() == ["codex"]
    assert wired("--agent", "qwen") == ["qwen"]
    assert wired() == ["codex", "qwen"]
