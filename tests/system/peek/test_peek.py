"""`peek`, its preview in `pick`, and `detail = "message"`."""

import json
import time

import pytest

from agent_notify.peek import calls
from tests.rig import eventually, hooks
from tests.rig.asking import Asking, decision
from tests.rig.stage import Tmux
from tests.rig.terminal import Terminal

HOSTILE = "\x1b]0;owned\x07\x1b[2J[red]<b>Push?</b>\u2067"
TRANSCRIPT = ".claude/projects/shop/s.jsonl"


def said(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


def finish(home, *lines, **options):
    installed = hooks.install(home, "claude")
    home.write(TRANSCRIPT, "".join(f"{json.dumps(line)}\n" for line in lines))
    stop = {"hook_event_name": "Stop", "session_id": "s", "cwd": str(home.project)}
    installed.fire(stop, env={"CLAUDE_PID": home.spawn("sleep", "600").pid} | options)


def test_an_agents_text_stays_text(home, desktop):
    finish(home, said(HOSTILE))
    assert desktop.wait_for(1)[0].body == "shop · main"
    printed = home.run("peek").stdout
    assert printed == "Claude Code · shop · main: finished\n\n]0;owned[2J[red]<b>Push?</b>\n"
    pick = Terminal(home, "agent-notify", "pick")
    pick.wait_for("[red]<b>Push?</b>")
    assert "owned" not in pick.tmux("display", "-p", "#{pane_title}")
    pick.press("p")
    eventually(lambda: "Push?" not in pick.screen)


def test_the_preview_can_start_hidden(home, desktop):
    home.settings("pick.preview = false")
    finish(home, said("Push?"))
    pick = Terminal(home, "agent-notify", "pick")
    pick.wait_for("1 of 1 waiting")
    assert "──" not in pick.screen
    pick.press("p")
    pick.wait_for("Push?")


def test_a_message_of_an_earlier_turn_is_not_shown(home, desktop):
    finish(home, said("Old news"), {"type": "user", "message": {"content": "Next"}})
    desktop.wait_for(1)
    done = home.run("peek")
    assert (done.returncode, done.stdout) == (1, "") and "no record" in done.stderr


def test_a_huge_transcript_costs_a_bounded_read(home, desktop):
    finish(home)
    with (home.path / TRANSCRIPT).open("a") as transcript:
        transcript.truncate(50 * 2**30)  # It is sparse.
        print("\n" + json.dumps(said("x" * 2_000_000)), file=transcript)
    desktop.wait_for(1)
    assert len(json.loads(home.run("peek", "--json").stdout)["text"]) == calls.LONGEST + 1


@pytest.mark.parametrize(
    ("locked", "body"), [("no", "shop · main\nShall I push?"), ("yes", "shop · main")]
)
def test_a_banner_has_the_message_unless_the_screen_is_locked(home, desktop, locked, body):
    home.settings('desktop.detail = "message"')
    home.stand_in("loginctl", f"echo LockedHint={locked}")
    finish(home, said("Shall I\npush?"), DISPLAY=desktop.display, XDG_SESSION_ID="1")
    assert desktop.wait_for(1)[0].body == body
    assert b"Shall I" not in b"".join(each.read_bytes() for each in home.state.glob("history.db*"))


def test_a_command_is_read_from_its_pane_and_that_is_never_on_a_banner(home, desktop):
    home.settings('desktop.detail = "message"')
    tmux = Tmux(home)
    command = "agent-notify run -- sh -c 'echo $((6 * 7)) tests failed; exit 1'"
    tmux("send-keys", "-t", tmux.pane("new-session"), command, "Enter")
    assert "42" not in desktop.wait_for(1)[0].body
    found = json.loads(home.run("peek", "--json").stdout)
    assert (found["kind"], found["source"]) == ("failed", "pane")
    assert "\n42 tests failed" in found["text"]


def test_y_approves_only_a_request_that_the_preview_shows_whole(home, desktop):
    ask = Asking(home, "--answer")
    short = ask(command="git push --force")
    desktop.wait_for(1)
    assert "Bash: git push --force" in home.run("answer").stdout
    pick = Terminal(home, "agent-notify", "pick")
    pick.tmux("resize-window", "-t", pick.pane, "-x", "80", "-y", "24")
    pick.wait_for("y approves")
    time.sleep(1)
    pick.press("y")
    assert decision(short)["behavior"] == "allow"

    long = ask(command="\n".join(f"echo {number}" for number in range(60)))
    pick.wait_for("more lines")
    assert "y approves" not in pick.screen
    time.sleep(1)
    pick.press("y")
    pick.wait_for("Read to the end")
    pick.press("y", "Escape")
    pick.wait_for("more lines")
    time.sleep(1)
    pick.press("n")
    assert decision(long)["behavior"] == "deny"
