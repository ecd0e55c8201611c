"""A new user's first day on the simulated Mac, with the real Claude Code."""

import json
import shlex

import pytest

from tests.rig import CACHE, REPO, eventually, need
from tests.rig.banners import Banners
from tests.rig.macos.apps import App
from tests.rig.macos.commands import succeed
from tests.rig.macos.desktop import OURS
from tests.rig.stage import Tmux
from tests.rig.steps import UNTIL_GO

WHEELS = CACHE / "wheels"


@pytest.fixture
def tools(home, mac):
    """Homebrew, and a uv that installs from local wheels into a Python of this Mac's."""
    if not WHEELS.exists():
        pytest.skip("there are no wheels to install from: scripts/wheelhouse gets them")
    home.executable.unlink()
    home.executable = home.path / ".local/bin/agent-notify"
    offline = f"no-index = true\noffline = true\nfind-links = [{json.dumps(str(WHEELS))}]\n"
    home.write(".config/uv/uv.toml", offline)
    home.adopt(home.root)
    site = "$HOME/.local/share/uv/tools/agent-notify/lib/python*/site-packages"
    adopt = f'[ "$2" != install ] || cp {home.root}/macos.pth {site}'
    home.stand_in("uv", f'{need("uv")} "$@" || exit\n{adopt}')

    mac.brew()
    wrapper = mac.brewed.readlink()
    mac.brewed.unlink()
    home.stand_in("brew", f'[ "$*" = "install terminal-notifier" ] && ln -s {wrapper} {mac.brewed}')


def test_from_install_to_remove(home, mac, tools, claude, model):
    settings = home.write(".claude/settings.json", '{"theme": "dark"}\n')
    app = App(mac)
    tab = app.new_tab()
    tab.type(f'sh {shlex.quote(str(REPO))}/installers/install.sh --desktop; echo "ended $?"')
    tab.wait_for(b'Run "brew install terminal-notifier" now?')
    tab.type("")
    tab.wait_for(b"ended 0")
    assert [(banner.app, banner.body) for banner in mac.wait_for(1)] == [(OURS, "This is a test.")]
    mac.change(banners=[])

    # The session is in a tmux window that is not shown, in a tab and an app that are not in front.
    banners, terminal, tmux = Banners(claude, mac), claude.open(), Tmux(home)
    tmux("new-window")
    tab.type(shlex.join(map(str, [*tmux.command, "attach"])))
    eventually(tmux.shown)
    app.new_tab()
    app.leave()
    terminal.submit(model.script(claude.shell(UNTIL_GO)))
    banners.expect("approval")
    assert mac.click() == 0
    assert app.shows(tab) and tmux.shown() == [terminal.pane]

    terminal.confirm(claude.APPROVAL)
    eventually((home.project / "started").exists)
    app.leave()
    (home.project / "go").touch()
    banners.expect("finished")
    app.look_at(tab)
    banners.expect_withdrawal()
    assert "Nothing is broken." in succeed(home, "doctor")

    succeed(home, "remove")
    assert settings.read_text() == '{"theme": "dark"}\n'
    assert mac["registered"] == [] and not list(home.state.glob("*.app"))
    assert mac["prompts"] == [f"notifications {OURS}", f"automation {OURS} {app.id}"]
