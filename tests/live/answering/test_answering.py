"""Answers from the command line, a dunst button and ntfy, with the agent's dialog on screen."""

import html
import json
import time
import urllib.request

import pytest

from agent_notify.system import processes
from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.hooks import log
from tests.rig.kilo import Kilo
from tests.rig.ntfy import Ntfy, allowing_a_locked_cache
from tests.rig.opencode import OpenCode
from tests.rig.steps import Stall
from tests.rig.terminal import Terminal

DIALOGS = {
    "claude": "Do you want to proceed?",
    "codex": "Would you like to run",
    "opencode": "Allow once",
    "kilo": "Allow once",
}
LABELS = {"approve": "Approve", "deny": "Deny", "2": "2. Blue"}


@pytest.fixture(params=["claude", "codex", "opencode-v1", "opencode-v2", "kilo"])
def agent(request, home, model):
    name, _, version = request.param.partition("-v")
    if name == "kilo":
        return Kilo(home, model)
    return OpenCode(home, model, int(version)) if version else request.getfixturevalue(name)


class Places:
    """The three places that a person can answer from."""

    def __init__(self, agent, desktop):
        self.home, self.desktop, ntfy = agent.home, desktop, Ntfy(agent.home)
        self.subscriber = ntfy.subscribe("mine")
        phone = f'url = "ntfy://{ntfy.host}/mine"\nafter = 0\nanswer = "approve"'
        kinds = 'detail = "request"\nkinds = ["approval", "question"]'
        self.home.settings(f"[desktop]\n{kinds}\n[webhook.phone]\n{phone}\n{kinds}")
        wire(agent, desktop, "--webhook", "--answer")
        self.count = 0

    def next_request(self):
        """Waits for it to reach the banner and the phone, and returns the phone's buttons."""
        self.count += 1
        self.banner = self.desktop.wait_for(self.count)[self.count - 1]
        eventually(lambda: len(self.pushed()) >= self.count)
        self.buttons = {each["label"]: each for each in self.pushed()[self.count - 1]["actions"]}
        return self.buttons

    def pushed(self):
        return [each for each in self.subscriber.events if "actions" in each]

    def command_line(self, choice):
        shown = json.loads(self.home.run("answer", "shop", "--json").stdout)
        assert (
            html.unescape(self.banner.body).startswith(shown["text"]) and choice in shown["choices"]
        )
        done = self.home.run("answer", "shop", choice, "--request", shown["request"])
        assert done.stdout == "The agent has taken the answer.\n", done.stderr

    def banner_button(self, choice):
        eventually(lambda: self.desktop.showing == [self.banner])
        self.desktop.press(LABELS[choice])

    def phone(self, choice):
        tap(self.buttons[LABELS[choice]])


def tap(button):
    assert "headers" not in button
    with allowing_a_locked_cache():  # The press reaches those who listen all the same.
        urllib.request.urlopen(button["url"], button["body"].encode()).close()


def answers(home):
    return [(each["title"], each["reason"]) for each in log(home) if each["kind"] == "answer"]


def waiting_hooks(home):
    return [each for each in home.processes() if "--answer" in processes.arguments(each)]


def test_each_choice_works_from_each_place(agent, home, model, desktop):
    places = Places(agent, desktop)
    terminal = agent.open(daemon=True) if agent.name in ("codex", "opencode") else agent.open()
    if agent.name == "codex":
        # It asks questions in plan mode only, and forgets a mode that is chosen as it starts.
        terminal.submit(model.script())
        eventually(lambda: '"finished"' in home.run("status", "--json").stdout)
        terminal.press("BTab")
        terminal.wait_for("Plan mode")
    for place in (places.command_line, places.banner_button, places.phone):
        name = place.__name__
        commands = [agent.shell(f"touch {word}-{name}") for word in ("yes", "no")]
        terminal.submit(prompt := model.script(*commands, agent.question()))
        for choice, shown in zip(LABELS, (f"yes-{name}", f"no-{name}", "Cool"), strict=True):
            before = len(answers(home))
            places.next_request()
            terminal.wait_for(shown)
            place(choice)
            eventually(lambda before=before: len(answers(home)) > before)
        eventually(lambda prompt=prompt: len(model.asked(prompt)) == 4)
        earlier, last = (each.text.count("Blue") for each in model.asked(prompt)[2:])
        assert last > earlier + 1  # It is in the question, and then in the answer.
        eventually(lambda: '"finished"' in home.run("status", "--json").stdout)
    made = sorted(path.name for path in home.project.glob("*-*"))
    assert made == ["yes-banner_button", "yes-command_line", "yes-phone"]
    assert {reason for _, reason in answers(home)} == {"answered"}

    # The terminal answers first, and a tap that comes late must not touch the same request again.
    again = agent.shell("echo secret-text >>twice")
    terminal.submit(model.script(again, again, Stall()))
    stale = places.next_request()
    terminal.wait_for(DIALOGS[agent.name])
    eventually(lambda: terminal.press("Enter") or _appears(home.project / "twice"))
    places.next_request()
    tap(stale["Approve"])
    eventually(lambda: answers(home)[-1] == ("An answer from webhook.phone", "too_late"))
    assert (home.project / "twice").read_text() == "secret-text\n"
    places.command_line("deny")
    eventually(lambda: not waiting_hooks(home) and not desktop.showing)
    ours = [path for path in home.state.rglob("*") if path.is_file()]
    assert not [path for path in ours if b"secret-text" in path.read_bytes()]


def _appears(path):
    return any(time.sleep(0.1) or path.exists() for _ in range(50))


def test_claude_code_is_never_held_up(claude, home, model, desktop):
    banners = wire(claude, desktop, "--answer")
    assert claude.run(model.script(claude.shell("touch headless"))).returncode == 0
    banners.expect("finished")
    desktop.home.call("dunstctl", "close-all")

    terminal = claude.open()
    terminal.submit(model.script(claude.subagent(model.script(claude.shell("touch child")))))
    assert banners.expect("approval").actions == ["default", "Go to terminal"]
    assert "A subagent asks this" in home.run("answer", "shop").stderr
    terminal.confirm(DIALOGS["claude"])
    banners.expect("finished")

    # With the default detail the command is not shown, so there is no Approve.
    terminal.submit(model.script(claude.shell("touch late")))
    assert banners.expect("approval").actions[3::2] == ["Deny · shop · main"]
    assert waiting_hooks(home)
    home.kill_workers()
    eventually(lambda: not waiting_hooks(home))
    terminal.confirm(DIALOGS["claude"])
    eventually((home.project / "late").exists)


def test_a_person_answers_in_pick_and_an_agent_cannot(claude, home, model, desktop):
    wire(claude, desktop, "--answer")
    terminal = claude.open()
    terminal.submit(model.script(claude.shell("touch picked")))
    desktop.wait_for(1)
    home.hook("", {"agent": "aider", "session": "a", "kind": "finished", "cwd": str(home.project)})
    desktop.wait_for(2)
    assert "touch picked" in home.run("answer", "shop").stdout  # Only one of the two is blocked.
    another = home.stand_in("codex", "agent-notify answer shop")
    assert "Only a person may answer" in home.call(another).stderr
    assert home.run("answer", "shop", "approve").returncode == 2
    picker = Terminal(home, "agent-notify", "pick")
    picker.wait_for("approval")
    picker.press("a")
    picker.wait_for("Bash: touch picked")
    picker.wait_for("y to approve")
    assert "waiting" not in picker.screen  # The list does not show through.
    picker.press("y")
    eventually((home.project / "picked").exists)


def test_one_setup_command_leads_from_nothing_to_an_approval_by_phone(home, claude, model):
    ntfy = Ntfy(home)
    phone = ntfy.subscribe("mine")
    done = home.run("setup", "--phone", f"http://{ntfy.host}/mine", "--buttons", "approve")
    assert done.returncode == 0, done.stderr
    assert "Warning: Anyone who can read the topic" in done.stdout

    claude.open().submit(model.script(claude.shell("touch approved")))
    push = phone.wait_for(1)[0]
    assert "touch approved" in push["message"]
    tap(next(each for each in push["actions"] if each["label"] == "Approve"))
    eventually((home.project / "approved").exists)
