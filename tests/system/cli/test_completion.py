"""Tab, in real shells."""

import pytest

from tests.rig import eventually
from tests.rig.barrier import settle
from tests.rig.programs import need
from tests.rig.relay import tell
from tests.rig.terminal import Terminal


@pytest.fixture
def complete(home):
    """Types a line and Tab, and waits for what it should become."""
    bash = Terminal(home, "bash", "--noprofile", "-i", env={"PS1": "$ "})
    bash.submit("agent-notify --install-completion && source ~/.bashrc; echo done $?")
    bash.wait_for("done 0")

    def complete(typed, expected, *listed):
        bash.press("C-u", "C-l")
        bash.press("-l", f"agent-notify {typed}")
        bash.press(*["Tab"] * (2 if listed else 1))

        def is_complete():
            lines = bash.screen.strip().splitlines()
            offered = " ".join(line for line in lines if "agent-notify" not in line).split()
            return lines and lines[-1].rstrip().endswith(expected) and offered == list(listed)

        eventually(is_complete, explain=lambda: bash.screen)

    return complete


def test_sessions_and_machines(home, relay, complete):
    relay.invite("buildbox")
    for project in ("shop", "blog", "s;touch ran"):
        tell(home, project, "approval")
    settle(home)
    complete("focus sh", "focus shop")
    complete("snooze 1h --session b", "--session blog")
    complete("answer shop ap", "answer shop approve")
    complete("peek s", "peek shop")  # The other's name would need quotes.
    complete("relay revoke ", "revoke buildbox")


def test_agents_settings_and_values(home, complete):
    home.settings('[command.light]\nrun = ["true"]\n[projects."my.app"]\nenabled = false\n')
    complete("setup --agent cod", "--agent codex")
    complete("setup --phone --buttons ap", "--buttons approve")
    complete("config set quiet.ex", "quiet.except")
    complete("config set command.light.ki", "command.light.kinds")
    complete("config set projects.my.app.desktop.k", "projects.my.app.desktop.kinds")
    complete("config set agents.codex.en", "agents.codex.enabled")
    complete("config set desktop.detail ti", "desktop.detail title")
    complete("config set desktop.kinds approval,qu", "approval,question")
    complete("config set pick.preview ", "pick.preview", "false", "true")


@pytest.mark.parametrize("name", ["zsh", "fish"])
def test_the_first_tab_in_a_new_shell_completes(home, name):
    tell(home, "shop", "approval")
    settle(home)
    # Typer takes the shell from the process that runs us, so that one must not exec us.
    installed = home.call(need(name), "-c", "agent-notify --install-completion; echo $status")
    assert installed.stdout.endswith("0\n"), installed
    shell = Terminal(home, name, "-i")
    shell.submit("printf 'is %s\\n' ready")
    shell.wait_for("is ready")
    shell.press("-l", "agent-notify focus sh")
    shell.press("Tab")
    shell.wait_for("agent-notify focus shop")
