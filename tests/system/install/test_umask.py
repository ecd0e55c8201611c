"""Whatever the umask, nobody else may write to what we make."""

import pytest

from agent_notify.agents import NAMES
from agent_notify.relay import autostart
from tests.rig.hooks import NEWEST_CLAUDE


def test_under_an_open_umask_only_the_user_can_write(home, desktop):
    home.stand_in("claude", NEWEST_CLAUDE)
    every_agent = " ".join(f"--agent {name}" for name in NAMES)
    script = f"""
        umask 000
        agent-notify run true
        agent-notify setup --inbox {every_agent}
        agent-notify config set hold.blocked 1
        agent-notify device add 'ExponentPushToken[abc]'
        agent-notify relay invite box --server http://127.0.0.1:9
    """
    done = home.call("sh", "-ec", script, env={"XDG_CURRENT_DESKTOP": "GNOME"})
    assert done.returncode == 0, done.stdout + done.stderr
    made = {path.name for path in home.path.rglob("*")}
    assert {"autostart", "applications", "config.toml", "plugins", "history.db"} <= made
    assert home.writable_by_others() == []


@pytest.mark.parametrize("umask", ["0000", "0177"])
def test_a_command_that_is_run_keeps_the_users_umask(home, desktop, umask):
    assert (
        home.call("sh", "-c", f"umask {umask}; agent-notify run sh -c umask").stdout == f"{umask}\n"
    )


def test_an_autostart_entry_that_was_left_open_is_closed(home):
    entry = home.write(".config/autostart/agent-notify-relay.desktop", "")
    entry.chmod(0o666)
    assert autostart.add("/bin/agent-notify", home.state) == str(entry)
    assert entry not in home.writable_by_others()
