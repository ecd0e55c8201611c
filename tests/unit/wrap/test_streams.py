"""What `wrap` reads from a stream does not depend on where the stream is cut."""

import json
import random

import pytest

from agent_notify.wrap import acp
from agent_notify.wrap.status_escapes import Scanner, States

NOISE = [b"\x1b", b"\x1b]", b"\x1b]750", b"\x1b]7501;", b"\x1b]0;title\x07", b"\xff\xfe", b"\n"]


def report(body, end=b"\x1b\\"):
    return b"\x1b]7501;" + body.encode() + end


def cut(data, chance):
    places = sorted(chance.sample(range(len(data)), chance.randrange(len(data) // 3)))
    return [data[a:b] for a, b in zip([0, *places], [*places, len(data)], strict=True) if a < b]


def from_a_terminal(chunks):
    events, scanner = [], Scanner()
    states = States(events.append)
    for chunk in chunks:
        for body in scanner.bodies(chunk):
            states.take(body)
    return events


def words(events):
    told = (event.get("kind") or event["type"] for event in events)
    return " ".join(word for word in told if word not in ("session_started", "resumed"))


@pytest.mark.parametrize(
    ("bodies", "expected"),
    [
        (
            "state=working state=blocked:kind=permission state=working state=done",
            "prompted approval request_closed finished",
        ),
        ("state=working state=done:msg=YQ== state=done:msg=Yg== state=idle", "prompted finished"),
        (
            "state=working state=idle state=working state=error",
            "prompted interrupted prompted failed",
        ),
        (
            "state=blocked:kind=auth state=blocked:kind=auth state=clear",
            "question request_closed interrupted",
        ),
        ("state=working state=sleeping kind=permission state=DONE", "prompted"),
        (
            "state=working id=a:state=blocked:kind=permission id=a:state=done id=b:state=error",
            "prompted approval request_closed",
        ),
        ("state=idle id=a/b:state=blocked id=a:state=clear", "question request_closed"),
        ("id=one:state=working id=one/x:state=done id=one:state=done", "finished"),
        (f"state=working state=done:msg={'A' * 5000}", "prompted"),
    ],
)
def test_reports_become_events(bodies, expected):
    assert words(from_a_terminal(map(report, bodies.split()))) == expected


def test_a_report_that_is_meant_to_pass_through_tmux_is_read():
    doubled = report("state=error").replace(b"\x1b", b"\x1b\x1b")
    assert words(from_a_terminal([b"\x1bPtmux;" + doubled + b"\x1b\\"])) == "failed"


@pytest.mark.parametrize("seed", range(40))
def test_a_terminals_stream_gives_the_same_events_however_it_is_cut(seed):
    chance = random.Random(seed)
    states = ["working", "blocked:kind=permission", "done:msg=c2VjcmV0", "error", "idle", "clear"]
    states.append("error:msg=" + "A" * chance.choice([4060, 4070, 4071, 4072, 4080, 9000]))
    pieces = []
    for _ in range(30):
        pieces += chance.choices(NOISE, k=chance.randrange(3))
        pieces.append(report(f"state={chance.choice(states)}", chance.choice([b"\x07", b"\x1b\\"])))
    data = b"".join(pieces)
    whole = from_a_terminal([data])
    assert len(whole) > 5 and "c2VjcmV0" not in str(whole)
    assert from_a_terminal(cut(data, chance)) == whole


def call(id, method, **params):
    return {"id": id, "method": method, "params": {"sessionId": "s"} | params}


def state(name, **more):
    update = {"sessionUpdate": "state_update", "state": name} | more
    return "<", {"method": "session/update", "params": {"sessionId": "s", "update": update}}


PROMPT = ">", call(1, "session/prompt", prompt=[{"type": "text", "text": "secret"}])
ASK = "<", call(1, "session/request_permission", toolCall={"title": "secret"})
ANSWER = ">", {"id": 1, "result": {}}
END = "<", {"id": 1, "result": {"stopReason": "end_turn"}}
ERROR = "<", {"id": 1, "error": {"code": 429, "message": "secret"}}
STOP = ">", {"method": "session/cancel", "params": {"sessionId": "s"}}
CONVERSATIONS = {
    "prompted approval request_closed finished": [PROMPT, ASK, ANSWER, END],
    "prompted failed": [PROMPT, ERROR],
    "prompted approval request_closed interrupted": [PROMPT, ASK, STOP, ERROR],
    "prompted plan question request_closed": [
        PROMPT,
        ("<", call(5, "session/request_permission", toolCall={"kind": "switch_mode"})),
        ("<", {"id": "5", "method": "elicitation/create", "params": {}}),
        ("<", {"method": "$/cancel_request", "params": {"requestId": "5"}}),
    ],
    "prompted": [PROMPT, (">", call(2, "session/prompt")), END, ("<", [1, None, {"id": []}])],
    "prompted question approval request_closed request_closed finished": [
        PROMPT, ("<", {"id": 1, "result": {}}), state("requires_action"), ASK, ANSWER,
        state("running"), state("idle", stopReason="end_turn"), state("idle"),
    ],
}  # fmt: skip


def from_pipes(messages, split=lambda data: [data]):
    events = []
    conversation = acp.Conversation(events.append)
    sides = {
        ">": acp.Lines(conversation.from_the_editor, events.append),
        "<": acp.Lines(conversation.from_the_agent, events.append),
    }
    for side, message in messages:
        data = b"not \xff JSON\n" + json.dumps(message).encode() + b"\r\n"
        assert b"".join(map(sides[side].look, split(data))) == data
    return events


@pytest.mark.parametrize("expected", CONVERSATIONS)
def test_a_conversation_gives_the_same_events_however_it_is_cut(expected):
    whole = from_pipes(CONVERSATIONS[expected])
    assert words(whole) == expected and "secret" not in str(whole)
    chance = random.Random(expected)
    for _ in range(20):
        assert from_pipes(CONVERSATIONS[expected], lambda data: cut(data, chance)) == whole


def test_each_session_has_its_own_folder_and_turn():
    opened = [
        (">", {"id": 7, "method": "session/new", "params": {"cwd": "/work/blog"}}),
        ("<", {"id": 7, "result": {"sessionId": "t"}}),
        (">", call(8, "session/load", cwd="/work/shop")),
        ("<", {"id": 8, "result": None}),
        (">", call(9, "session/prompt", sessionId="t")),
    ]
    events = from_pipes([*opened, PROMPT, END])
    assert [(each["session"], each["cwd"], each["type"]) for each in events[2:]] == [
        ("t", "/work/blog", "prompted"),
        ("s", "/work/shop", "prompted"),
        ("s", "/work/shop", "turn_ended"),
    ]


def test_a_message_past_the_limit_passes_unread_and_is_noted(monkeypatch):
    monkeypatch.setattr(acp, "MOST_BYTES", 1000)
    long = "<", call(1, "session/request_permission", toolCall={"title": "x" * 2000})
    events = from_pipes([PROMPT, long, END])
    assert words(events) == "prompted finished"
    assert [each["warning"] for each in events if "warning" in each] == [acp.TOO_LONG]
