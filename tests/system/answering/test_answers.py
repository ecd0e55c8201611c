"""The installed hook waits as it does below Claude Code, and the real worker brings its answer."""

import json
import re
import signal
import subprocess
import sys

import pytest

from agent_notify.spool.records import Spool
from tests.rig import eventually, hooks, need
from tests.rig.asking import Asking, decision, labels
from tests.rig.ntfy import Ntfy
from tests.rig.stored import wait_for_receipts
from tests.rig.terminal import Terminal

WITH_THE_REQUEST = '[desktop]\ndetail = "request"\n'
PRIVATE = "private-words"


@pytest.fixture
def ask(home, desktop):
    return Asking(home, "--answer")


def explanations(home):
    return "\n".join(each["explanation"] for each in hooks.log(home))


def in_a_small_terminal(home, *argv):
    terminal = Terminal(home, "sh", "-c", 'read _; "$@"; echo "exit $?"; read _', "sh", *argv)
    terminal.tmux("resize-window", "-t", terminal.pane, "-x", "80", "-y", "24")
    terminal.press("Enter")
    return terminal


def files_with(home, text):
    files = [path for path in home.state.rglob("*") if path.is_file()]
    return [path for path in files if text.encode() in path.read_bytes()]


def test_without_consent_no_hook_waits(home, desktop):
    hooks.install(home, "claude", "--desktop", "--answer")
    hook = Asking(home, "--no-answer")(command="ls")
    assert labels(desktop.wait_for(1)[0]) == [] and decision(hook) is None


def test_each_entry_of_dunsts_menu_names_its_session(home, desktop, ask):
    first = ask(command="ls", session="a")
    desktop.wait_for(1)
    second = ask(command="pwd", session="b")
    entries = [banner.actions[3] for banner in desktop.wait_for(2)]
    assert entries == ["Deny · shop · main", "Deny · shop · main #2"]
    desktop.press("Deny · shop · main #2")
    assert decision(second)["behavior"] == "deny" and first.poll() is None


def test_a_locked_screen_shows_no_request_and_takes_no_press(home, desktop):
    home.settings(WITH_THE_REQUEST)
    lock = home.root / "locked"
    home.stand_in("loginctl", f"test -e {lock} && echo LockedHint=yes")
    seat = {"DISPLAY": desktop.display, "XDG_SESSION_ID": "7"}
    hook = Asking(home, "--answer")(command=f"echo {PRIVATE}", env=seat)
    assert labels(desktop.wait_for(1)[0]) == ["Approve", "Deny"]
    lock.touch()
    hidden = desktop.wait_for(2)[1]
    assert desktop.showing == [hidden] and PRIVATE not in hidden.body and labels(hidden) == ["Deny"]
    desktop.press("Deny")
    assert "did nothing" in desktop.wait_for(3)[2].body and hook.poll() is None
    assert "The screen was locked" in explanations(home)
    lock.unlink()
    assert desktop.wait_for(4)[3].body == f"Bash: echo {PRIVATE}\nshop · main"
    desktop.press("Approve")
    assert decision(hook) == {"behavior": "allow"}


def test_a_killed_worker_is_replaced_and_so_are_its_buttons(home, desktop):
    ntfy = Ntfy(home)
    phone = ntfy.subscribe("mine")
    home.settings(f'[webhook.phone]\nurl = "ntfy://{ntfy.host}/mine"\nafter = 0\nanswer = "deny"')
    hook = Asking(home, "--answer", "--webhook")(command="ls")
    assert labels(desktop.wait_for(1)[0]) == ["Deny"] and phone.wait_for(1)[0]["actions"]
    eventually(lambda: home.running("standby"))
    wait_for_receipts(home, 2)
    home.kill_workers()
    again = desktop.wait_for(2)[1]
    assert desktop.showing == [again] and labels(again) == [] and "no longer work" in again.body
    pushed = phone.wait_for(2)[1]
    assert len(phone.showing) == 1
    assert "no longer work" in pushed["message"] and "actions" not in pushed
    assert "went with their worker" in explanations(home) and decision(hook) is None
    eventually(lambda: not home.running("standby"))


def test_a_banner_that_was_closed_by_hand_stays_closed(home, desktop, ask):
    ask(command="ls")
    wait_for_receipts(home, 1)
    home.call(need("dunstctl"), "close")
    eventually(lambda: not home.running("standby"))
    ask(command="pwd", session="other")
    desktop.wait_for(2)
    eventually(lambda: home.running("standby"))
    home.kill_workers()
    assert "#2" in desktop.wait_for(3)[2].body
    assert explanations(home).count("went with their worker") == 1


def test_a_server_that_refuses_the_answers_is_named_in_log_and_doctor(home, desktop):
    ntfy = Ntfy(home, private=True)
    ntfy.admin("user", "add", "me", NTFY_PASSWORD="pw")
    ntfy.admin("access", "me", "mine", "rw")
    url = f"ntfy://me:pw@{ntfy.host}/mine"
    home.settings(f'[webhook.phone]\nurl = "{url}"\nafter = 0\nanswer = "deny"')
    Asking(home, "--answer", "--webhook")(command="ls")
    eventually(lambda: "does not let this user read the answers" in explanations(home))

    def buttons():
        checks = json.loads(home.run("doctor", "--json").stdout)["checks"]
        return [each["detail"] for each in checks if each["name"] == "buttons"]

    assert buttons() == ["The server does not let this user read the answers."]
    ntfy.admin("access", "me", "mine-answers", "read")
    eventually(lambda: buttons() == ["The server refuses a press."])
    ntfy.admin("access", "everyone", "mine-answers", "write")
    eventually(lambda: buttons() == [])


@pytest.mark.parametrize(
    ("setting", "harm"),
    [(["answer", "approve"], "press its buttons"), (["detail", "request"], "read your agents'")],
)
def test_config_set_says_what_a_stranger_could_do(home, setting, harm):
    ntfy = Ntfy(home)
    home.run("config", "set", "webhook.phone.url", f"ntfy://{ntfy.host}/mine")
    assert harm in home.run("config", "set", f"webhook.phone.{setting[0]}", setting[1]).stdout
    assert ntfy.cached("mine-answers") == []


def test_presses_that_the_server_repeats_are_not_answered_again(home, desktop):
    ntfy = Ntfy(home, settings=f"cache-file: {home.root}/cache.db\n")
    phone = ntfy.subscribe("mine")
    home.settings(f'[webhook.phone]\nurl = "ntfy://{ntfy.host}/mine"\nafter = 0\nanswer = "deny"')
    ask = Asking(home, "--answer", "--webhook")

    def deny_by_phone(session):
        hook = ask(command="ls", session=session)
        [pushed] = eventually(lambda: [each for each in phone.events if "actions" in each])
        ntfy.publish("mine-answers", pushed["actions"][0]["body"])
        assert decision(hook)["behavior"] == "deny"
        ask.installed.fire({"hook_event_name": "SessionEnd", "session_id": session})

    deny_by_phone("a")
    for number in range(70):
        ntfy.publish("mine-answers", f"noise {number}")
    eventually(lambda: not desktop.showing)
    ntfy.stop()
    ntfy.start()
    phone = ntfy.subscribe("mine")
    deny_by_phone("b")
    assert "too_late" not in [each["reason"] for each in hooks.log(home)]


def test_in_a_terminal_it_always_shows_and_asks(home, desktop, ask):
    hook = ask(command="touch X #" + " " * 2376 + "Bash: git status")
    desktop.wait_for(1)
    request = json.loads(home.run("answer", "shop", "--json").stdout)["request"]
    terminal = in_a_small_terminal(
        home, "agent-notify", "answer", "shop", "approve", "--request", request
    )
    terminal.wait_for("Answer with approve?")
    assert "Bash: touch X #‹2376 spaces›Bash: git status" in terminal.screen and hook.poll() is None
    terminal.press("y", "Enter")
    assert decision(hook) == {"behavior": "allow"}


@pytest.mark.parametrize("command", ["answer shop approve", "pick"])
def test_a_long_request_is_approved_only_after_its_end_was_shown(home, desktop, ask, command):
    content = "".join(f"[b]row {number}[/b]\n" for number in range(1, 76))
    hook = ask("Write", file_path=f"{home.project}/notes.txt", content=content)
    desktop.wait_for(1)
    terminal = in_a_small_terminal(home, "agent-notify", *command.split())
    if command == "pick":
        terminal.wait_for("approval")
        terminal.press("a")
    terminal.wait_for("Lines 1 to 20 of 76.")
    assert "Write: notes.txt" in terminal.screen and "y to approve" not in terminal.screen
    seen = set()
    for lines in ("21 to 40", "41 to 60", "57 to 76"):
        seen |= set(re.findall(r"\+\[b]row (\d+)\[/b]⏎", terminal.screen))
        terminal.press("y", "Space")
        terminal.wait_for(f"Lines {lines} of 76.")
    terminal.wait_for("y to approve")
    seen |= set(re.findall(r"\+\[b]row (\d+)\[/b]⏎", terminal.screen))
    assert len(seen) == 75 and hook.poll() is None
    terminal.press("y")
    assert decision(hook) == {"behavior": "allow"}


def test_pick_takes_a_reason_for_a_denial(home, desktop, ask):
    hook = ask(command="rm -r build")
    desktop.wait_for(1)
    terminal = in_a_small_terminal(home, "agent-notify", "pick")
    terminal.wait_for("approval")
    terminal.press("a")
    terminal.wait_for("r to deny with a reason")
    terminal.press("r")
    terminal.wait_for("tell the agent")
    terminal.press("Not yet", "Enter")
    message = "The user denied this request. They say: Not yet"
    assert decision(hook) == {"behavior": "deny", "message": message}


def test_a_reason_is_refused_where_it_makes_no_sense(home):
    assert home.run("answer", "shop", "approve", "--reason", "Yes").returncode == 2
    assert "at most 2,000" in home.run("answer", "shop", "deny", "--reason", "x" * 2001).stderr


def test_a_request_past_the_limit_can_only_be_denied(home, desktop, ask):
    ask("Write", file_path="big", content="x" * 600_000)
    desktop.wait_for(1)
    shown = json.loads(home.run("answer", "shop", "--json").stdout)
    assert shown["choices"] == ["deny"] and "100,000 characters" in shown["gap"]


def test_no_file_has_the_text_after_a_command_is_killed(home, desktop, ask):
    home.settings(WITH_THE_REQUEST)
    options = [{"label": f"{PRIVATE} yes"}, {"label": "No"}]
    hook = ask("AskUserQuestion", questions=[{"question": f"{PRIVATE}?", "options": options}])
    assert PRIVATE in desktop.wait_for(1)[0].body
    [worker] = home.workers()
    worker.suspend()
    command = home.spawn(home.executable, "answer", "shop", stderr=subprocess.DEVNULL)
    spool = Spool(home.state)
    eventually(spool.pending)
    command.send_signal(signal.SIGINT)
    command.wait()
    worker.resume()
    eventually(lambda: list(home.state.rglob("*.reply")))
    assert files_with(home, PRIVATE) == []
    desktop.press("1.")
    assert decision(hook)["updatedInput"]["answers"] == {f"{PRIVATE}?": f"{PRIVATE} yes"}
    assert files_with(home, PRIVATE) == []


def test_an_agents_orphan_is_refused_and_a_user_named_pi_is_not(home, desktop, ask):
    ask(command="ls")
    desktop.wait_for(1)
    for name in ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "OPENCODE", "GEMINI_CLI"):
        assert f"{name} says" in home.run("answer", "shop", env={name: "1"}).stderr
    node = home.bin / "node"
    node.symlink_to(sys.executable)
    script = "import subprocess; subprocess.run(['agent-notify', 'answer', 'shop'])"
    editor = home.write("home/pi/.vscode-server/out/server-main.js", script)
    assert "Bash: ls" in home.call(node, editor).stdout
    agent = home.write("lib/pi-coding-agent/dist/cli.js", script)
    assert "Only a person may answer" in home.call(node, agent).stderr
