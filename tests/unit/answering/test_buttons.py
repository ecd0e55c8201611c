"""Answers through the real pipeline, with a list in place of each waiting hook."""

import random
from dataclasses import dataclass, field

import pytest

from agent_notify.answering import open_requests, routes
from agent_notify.core.events import Event
from agent_notify.core.notices import Outcome
from agent_notify.core.offers import Offer, Option
from agent_notify.store import manifest


@dataclass
class Hook:
    offer: Offer
    result: str = "answered"
    choices: list = field(default_factory=list)
    is_closed: bool = False
    reference = call = ""

    def is_open(self):
        return not self.is_closed

    async def send(self, choice, reason):
        self.choices.append(choice)
        return self.result

    def close(self):
        self.is_closed = True


class Agent:
    def __init__(self, home, replay, monkeypatch):
        self.replay, self.hooks = replay, []
        manifest.save(home.state, manifest.Manifest({"claude": ["desktop", "answer"]}))
        home.settings('[desktop]\ndetail = "request"')

        async def find(session, key, kind, asker):
            return [self.hooks[int(asker)]]

        monkeypatch.setattr(routes, "find", find)

    def ask(self, command="", key="k", session="s", offer=None):
        self.hooks.append(hook := Hook(offer or Offer("sh", command)))
        kind = "question" if hook.offer.is_question else "approval"
        event = Event("request_opened", self.replay.now, "claude", session, kind=kind, key=key)
        event.asker = str(len(self.hooks) - 1)
        pipeline = self.replay.pipeline

        async def take():
            self.replay.event(event)
            pipeline.requests.note(pipeline.tracker.sessions[f"claude:{session}"], event)

        self.replay.loop.run_until_complete(take())
        return hook

    def close(self, key="k"):
        self.replay.event(Event("request_closed", self.replay.now, "claude", "s", key=key))

    def press(self, button, channel="desktop"):
        pressing = self.replay.pipeline.buttons.press(button.token, channel)
        pressed = self.replay.loop.run_until_complete(pressing)
        return pressed and pressed[0].reason

    def banner(self, after=1):
        self.replay.wait(after)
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
    taken = [f"sh: {hook.offer.subject}" for hook in agent.hooks if "approve" in hook.choices]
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
    assert agent.banner().body == "sh: second" and first.is_closed
    assert agent.press(stale.buttons[0]) == "too_late"
    assert len(replay.board.on_screen) == 1


def test_options_that_start_alike_get_buttons_that_differ(agent):
    options = [Option("Keep the old table and then " + end) for end in ("stop", "drop it")]
    agent.ask(offer=Offer(is_question=True, question="Which?", options=[*options, Option("")]))
    assert [each[:7] for each in labels(agent.banner())] == ["1. Keep", "2. Keep", "3."]


def test_with_several_open_there_are_no_buttons(agent):
    agent.ask("first", "a"), agent.ask("second", "b")
    assert (agent.banner().buttons, agent.banner().body) == ((), "")


def test_taking_consent_back_lets_every_hook_go(home, agent):
    hook = agent.ask("ls")
    approve, _ = agent.banner().buttons
    manifest.save(home.state, manifest.Manifest({"claude": ["desktop"]}))
    agent.replay.wait(1)
    assert hook.is_closed and agent.press(approve) == "failed" and hook.choices == []


@pytest.mark.parametrize(
    ("result", "note"),
    [("failed", "did nothing"), ("too_late", "did nothing"), ("sent", "not confirmed")],
)
def test_an_alert_comes_again_if_its_press_ends_nothing(agent, replay, result, note):
    agent.ask("ls").result = result
    assert agent.press(agent.banner().buttons[0]) == result
    again = agent.banner(after=60)
    assert note in again.body and again.buttons == ()
    assert len(replay.board.shown) == 2 and list(replay.board.on_screen.values()) == [again]
    assert result in replay.reasons


def test_a_press_that_only_just_lost_to_the_terminal_brings_nothing_back(agent, replay):
    agent.ask("ls").result = "too_late"
    agent.press(agent.banner().buttons[0])
    replay.wait(0.5)
    agent.close()
    agent.ask("pwd", key="next")
    assert agent.banner(after=60).body == "sh: pwd" and len(replay.board.shown) == 2


def test_a_denial_that_would_take_a_later_request_along_is_refused(agent):
    hook = agent.ask(offer=Offer("sh", "ls", denies_all=True))
    _, deny = agent.banner().buttons
    agent.ask("pwd", key="next")
    assert agent.press(deny) == "not_offered" and hook.choices == []
    assert "did nothing" in agent.banner(after=5).body


def test_a_later_worker_replaces_dead_buttons_once(agent, replay):
    agent.ask("ls")
    assert agent.banner().buttons
    for _ in range(2):
        replay.restart()
        again = agent.banner(after=60)
    assert "no longer work" in again.body and again.buttons == ()
    assert len(replay.board.shown) == 2 and len(replay.board.on_screen) == 1
    assert "went with their worker" in replay.history.recent_problems(0)[0]


def test_a_retry_by_a_later_worker_is_the_one_alert_that_replaces_dead_buttons(agent, replay):
    async def fail(alert, clickable):
        return Outcome("rejected", "no_daemon", retry_after=1)

    replay.board.show = fail
    agent.ask("ls")
    replay.wait(1)
    del replay.board.show
    replay.restart()
    replay.wait(60)
    [again] = replay.board.shown
    assert "no longer work" in again.body and again.buttons == ()
    [problem] = replay.history.recent_problems(0)
    assert "went with their worker" in problem


def test_a_link_that_moved_since_it_was_shown_is_shown_again(home, agent):
    link = home.project / "link"
    link.symlink_to("/etc/hostname")
    hook = agent.ask(offer=Offer("Read", path="link", session_folder=str(home.project)))
    approve, _ = agent.banner().buttons
    link.unlink()
    link.symlink_to("/etc/passwd")
    assert agent.press(approve) == "failed" and hook.choices == []
    again = agent.banner(after=5)
    assert "leads to /etc/passwd" in again.body and agent.press(again.buttons[0]) == "answered"


def test_hours_of_retries_make_no_more_tokens_and_no_longer_row(agent, replay):
    tried = []

    async def refuse(alert, clickable):
        tried.append(alert.buttons)
        return Outcome("rejected", "no_daemon", retry_after=60)

    replay.board.show = refuse
    agent.ask("ls")
    replay.wait(900)
    assert len(tried) > 10 and len(set(tried)) == 1 and len(tried[0]) == 2
    assert replay.history.latest_notices(1)[0].offered == ["desktop"]


def test_past_the_limit_requests_are_told_without_buttons(agent, replay):
    for number in range(open_requests.MOST_OPEN + 5):
        agent.ask("ls", session=f"s{number}")
    replay.wait(1)
    counts = [len(alert.buttons) for alert in replay.board.shown]
    assert (counts.count(2), counts.count(0)) == (open_requests.MOST_OPEN, 5)
    assert replay.history.recent_problems(0) == [open_requests.TOO_MANY]
