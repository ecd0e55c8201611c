"""`doctor --try` and `doctor --report`, as the first person on a new system would run them."""

import json

from tests.rig import eventually, hooks
from tests.rig.ntfy import Ntfy
from tests.rig.terminal import Terminal


def try_in_a_terminal(home):
    return Terminal(home, "sh", "-c", 'agent-notify doctor --try --report; echo "exit $?"; read _')


def test_each_link_is_proved_by_what_the_user_does_and_sees(home, desktop):
    ntfy = Ntfy(home)
    home.settings(f'[webhook.phone]\nurl = "ntfy://{ntfy.host}/mine"')
    hooks.install(home, "claude", "--desktop", "--webhook")
    terminal = try_in_a_terminal(home)
    assert desktop.wait_for(1)[0].title == "Click this banner"
    desktop.click()
    terminal.wait_for("Did the click bring this terminal to the front?")
    terminal.press("n", "Enter")
    second = desktop.wait_for(2)[1]
    terminal.wait_for("Is it gone")
    eventually(lambda: second.id in desktop.closed)
    terminal.press("Enter")
    terminal.wait_for("exit 1")
    lines = terminal.tmux("capture-pane", "-p", "-J", "-S", "-", "-t", terminal.pane)
    assert "ok     trial, banner" in lines and "ok     trial, withdrawal" in lines
    assert "broken trial, click: The click was heard. Selected the tmux pane" in lines
    assert ntfy.cached("mine") == []


def test_a_banner_that_was_refused_is_not_asked_about(home, desktop):
    desktop.stop_daemon()
    terminal = try_in_a_terminal(home)
    terminal.wait_for("exit 1")
    assert "broken trial, banner: It was not shown (no_daemon)." in terminal.screen
    assert "needs a terminal" in home.run("doctor", "--try").stderr


def test_a_report_holds_nothing_private(home, desktop):
    ntfy = Ntfy(home)
    home.settings(
        f'[webhook.hushed-name]\nurl = "ntfy://{ntfy.host}/hushed-topic"\nanswer = "deny"\n'
        'headers = { Authorization = "Bearer hushed-token" }\n'
        '[desktop]\nsound = "~/hushed.wav"\nhushed-key = 1\n'
        '[agents.hushed-agent.webhook.other]\nurl = "${HUSHED_VARIABLE}"\n'
    )
    installed = hooks.install(home, "claude", "--desktop", "--webhook")
    home.run("relay", "invite", "hushed-box", "--server", f"http://{ntfy.host}")
    project = home.path / "hushed-project"
    installed.fire({"hook_event_name": "PermissionRequest", "session_id": "s", "cwd": str(project)})
    home.run("send", "hushed title")
    desktop.wait_for(2)
    assert "hushed" in json.dumps(json.loads(home.run("doctor", "--json").stdout))
    report = home.run("doctor", "--report", env={"HTTPS_PROXY": "http://hushed.invalid"}).stdout
    assert "Claude Code 2.1.358: desktop, webhook" in report and "desktop, daemon: dunst" in report
    assert "approval on desktop: submitted accepted" in report and "relay, machine" in report
    for private in ("hushed", "HUSHED", str(home.root), "~", ntfy.host):
        assert private not in report
