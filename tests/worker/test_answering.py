"""Answers through the real pipeline, with a list in place of each waiting hook."""

import random
from dataclasses import dataclass, field

import pytest

from agent_notify.core.events import Event
from agent_notify.core.offers import Offer, visible
from agent_notify.store import manifest
from agent_notify.worker.answering import routes
from tests.rig.hooks import install


@dataclass
class Hook:
    offer: Offer
    choices: list = field(default_factory=list)
    is_closed: bool = False

    def is_open(self):
        return not self.is_closed

    async def send(self, choice):
        self.choices.append(choice)
        return "answered"

    def close(self):
        self.is_closed = True


class Agent:
    def __init__(self, home, replay, monkeypatch):
        self.replay, self.hooks = replay, []
        self.answerables = replay.pipeline.answerables
        manifest.save(home.state, manifest.Manifest({"claude": ["desktop", "answer"]}))
        home.settings('[desktop]\ndetail = "request"')

        async def find(session, key, asker):
            return self.hooks[int(asker)]

        monkeypatch.setattr(routes, "find", find)

    def ask(self, text, key="k", **more):
        self.hooks.append(hook := Hook(Offer(text, **more)))
        kind = "question" if hook.offer.options else "approval"
        event = Event("request_opened", self.replay.now, "claude", "s", kind=kind, key=key)
        event.asker = str(len(self.hooks) - 1)

        async def take():
            self.replay.event(event)
            self.answerables.note(self.replay.pipeline.tracker.sessions["claude:s"], event)

        self.replay.loop.run_until_complete(take())
        return hook

    def close(self, key="k"):
        self.replay.event(Event("request_closed", self.replay.now, "claude", "s", key=key))

    def press(self, button, channel="desktop"):
        outcome = self.replay.loop.run_until_complete(self.answerables.press(button.token, channel))
        return outcome and outcome.reason

    def banner(self):
        self.replay.wait(1)
        return self.replay.board.shown[-1]


@pytest.fixture
def agent(home, replay, monkeypatch):
    return Agent(home, replay, monkeypatch)


def labels(alert):
    return [button.label for button in alert.buttons]


@pytest.mark.parametrize("seed", range(8))
def test_however_answers_race_requests_only_what_was_shown_is_approved(agent, replay, seed):
    chance, approved = random.Random(seed), []
    for number in range(120):
        key, action = (
            chance.choice("abc"),
            chance.choice(["ask", "close", "close", "press", "press"]),
        )
        if action == "ask":  # Requests that look alike to the agent's hooks share a key.
            agent.ask(f"command-{number}.", key)
        elif action == "close":
            agent.close(key)
        elif alerts := [each for each in replay.board.shown if each.buttons][-3:]:
            button = chance.choice((alert := chance.choice(alerts)).buttons)
            if (agent.press(button), button.label) == ("answered", "Approve"):
                approved.append(alert.body.split("\n")[0])
        replay.wait(chance.choice([0, 0.01, 0.5, 1]))
    taken = [hook.offer.text for hook in agent.hooks if "approve" in hook.choices]
    assert approved and sorted(taken) == sorted(approved)
    assert all(len(hook.choices) <= 1 for hook in agent.hooks)


def test_a_repeated_opposite_or_misplaced_press_does_nothing(agent, replay):
    hook = agent.ask("ls")
    approve, deny = agent.banner().buttons
    assert agent.press(approve, channel="webhook.phone") is None
    assert [agent.press(each) for each in (deny, approve, approve)] == [
        "answered",
        "too_late",
        None,
    ]
    assert hook.choices == ["deny"] and replay.reasons[-2:] == ["answered", "too_late"]


def test_the_next_request_gets_a_banner_of_its_own(agent, replay):
    first = agent.ask("first", "a")
    stale = agent.banner()
    agent.ask("second", "b")
    assert agent.banner() is stale
    agent.close("a")
    assert agent.banner().body == "second" and first.is_closed
    assert agent.press(stale.buttons[0]) == "too_late"
    assert len(replay.board.on_screen) == 1


@pytest.mark.parametrize(
    ("text", "more", "expected"),
    [
        ("ls", {}, ["Approve", "Deny"]),
        ("x" * 161, {}, ["Deny"]),
        ("a\n" * 6, {}, ["Deny"]),
        ("\u202e" * 30, {}, ["Deny"]),
        ("ls", {"is_whole": False}, ["Deny"]),
        ("Which?", {"options": ["Red", "Blue"]}, ["Red", "Blue"]),
        ("Which?", {"options": list("abcd")}, []),
    ],
)
def test_approve_is_offered_only_where_the_whole_request_is_shown(agent, text, more, expected):
    agent.ask(text, **more)
    assert labels(agent.banner()) == expected


def test_with_several_open_there_are_no_buttons(agent):
    agent.ask("first", "a"), agent.ask("second", "b")
    assert (agent.banner().buttons, agent.banner().body) == ((), "")


def test_taking_consent_back_lets_every_hook_go(home, agent):
    hook = agent.ask("ls")
    approve, _ = agent.banner().buttons
    manifest.save(home.state, manifest.Manifest({"claude": ["desktop"]}))
    agent.replay.wait(1)
    assert hook.is_closed and agent.press(approve) == "too_late"


def test_no_command_can_look_like_another():
    chance, seen = random.Random(18), {}
    pieces = [
        "a",
        "а",
        " ",
        "\xa0",
        "\n",
        "⏎",
        "\r",
        "\x1b",
        "\u200b",
        "\u202e",
        "\u3164",
        "א",
        "設",
    ]
    pieces += ["‹U+202E›", "e\u0301", "é"]
    for _ in range(3000):
        command = "".join(chance.choices(pieces, k=3))
        shown = visible(command)
        assert seen.setdefault(shown, command) == command
        assert all(each.isascii() or each in "⏎‹›設é" for each in shown)
        assert shown.replace("⏎\n", "").isprintable()


def test_without_consent_no_hook_waits(home):
    hooks = install(home, "claude", "--answer")
    assert "--answer" in hooks.lines["PermissionRequest"]
    hooks = install(home, "claude", "--no-answer")
    assert "--answer" not in str(hooks.lines)


def test_config_set_says_when_anyone_may_press(home):
    home.run("config", "set", "webhook.phone.url", "ntfy://127.0.0.1:9/mine")
    said = home.run("config", "set", "webhook.phone.answer", "approve").stdout
    assert "press its buttons" in said and "setup --answer" in said
