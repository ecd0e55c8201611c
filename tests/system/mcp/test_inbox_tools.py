import json

import pytest

from tests.rig.mcp import Server, grant


@pytest.fixture
def pair(home):
    """Two sessions that are known from a tool call alone."""
    grant(home, "mcp", "inbox")
    servers = Server(home, "ann-1"), Server(home, "bob-1")
    for server in servers:
        server.call("list_agents")
    return servers


def test_a_message_is_offered_until_acknowledged_and_its_sender_sees_each_state(pair):
    ann, bob = pair
    text = "Rebase <b>first</b>\n設計 \x00 \x1b[31m"
    sent = ann.call("send_message", to="bob", text=text)
    assert (sent["to"], sent["state"], sent["replayed"]) == ("bob-1", "stored", False)
    assert bob.call("list_agents")["inbox"] == "1 message pending"
    assert ann.call("list_agents")["agents"] == [
        {"session": "bob-1", "agent": "codex", "project": "shop", "state": "idle", "pending": 1}
    ]
    for _ in range(2):
        read = bob.call("read_messages")
        [message] = read["messages"]
        assert (message["id"], message["from"], message["text"]) == (sent["id"], "ann-1", text)
        assert "not from the user" in read["note"]
        assert ann.call("read_messages")["sent"][0]["state"] == "read"
    for _ in range(2):
        assert bob.call("ack_messages", ids=[sent["id"]])["inbox"] == "0 messages pending"
    assert bob.call("read_messages")["messages"] == []
    assert ann.call("read_messages")["sent"][0]["state"] == "acknowledged"


def test_a_long_poll_returns_the_reply(pair):
    ann, bob = pair
    question = ann.call("send_message", to="codex", text="Ready?")["id"]
    ann.start(2, "read_messages", wait_seconds=1e9)
    bob.call("send_message", to="ann-1", text="Yes", reply_to=question)
    [reply] = ann.read()["result"]["structuredContent"]["messages"]
    assert (reply["text"], reply["reply_to"]) == ("Yes", question)


def test_a_retry_is_stored_once_even_if_the_name_has_become_ambiguous(home, pair):
    ann, bob = pair
    first = ann.call("send_message", to="bob", text="Once", request_id="r")
    Server(home, "bob-2").call("list_agents")
    again = ann.call("send_message", to="bob", text="Once", request_id="r")
    assert again == first | {"replayed": True}
    for changed in ({"to": "bob", "text": "Twice"}, {"to": "bob-2", "text": "Once"}):
        assert "already used" in ann.call("send_message", request_id="r", **changed)["error"]
    error = ann.call("send_message", to="bob", text="Once")["error"]
    assert "bob-1" in error and "bob-2" in error
    assert len(bob.call("read_messages")["messages"]) == 1


def test_only_the_recipient_reads_and_acknowledges(home, pair):
    ann, bob = pair
    id = ann.call("send_message", to="bob", text="Private")["id"]
    assert ann.call("read_messages", _session="bob-1")["messages"] == []
    assert id in ann.call("ack_messages", ids=[id])["error"]
    assert "which session" in Server(home).call("read_messages")["error"]
    assert "other" in bob.call("ack_messages", ids=[id, "other"])["error"]
    assert json.loads(home.run("inbox", "show", id, "--json").stdout)["state"] == "stored"


def test_bad_arguments_name_their_cause_and_store_nothing(pair):
    ann, bob = pair
    for tool, arguments, cause in [
        ("send_message", {"to": "carol", "text": "Hi"}, "No recipient is called 'carol'"),
        ("send_message", {"to": "", "text": "Hi"}, "No recipient"),
        ("send_message", {"to": "\ud83d", "text": "Hi"}, "No recipient"),
        ("send_message", {"to": "bob"}, "text is required"),
        ("send_message", {"to": "bob", "text": " \n"}, "empty"),
        ("send_message", {"to": "bob", "text": 5}, "a string"),
        ("send_message", {"to": "bob", "text": "é" * 32769}, "64 KiB"),
        ("send_message", {"to": "bob", "text": "Hi", "request_id": "r" * 257}, "256 bytes"),
        ("send_message", {"to": "bob", "text": "Hi", "reply_to": "\ud83d"}, "reply was not"),
        ("send_message", {"to": "bob", "text": "Hi", "sender": "me"}, "no field 'sender'"),
        ("read_messages", {"wait_seconds": True}, "a number"),
        ("ack_messages", {"ids": "abc"}, "an array"),
        ("ack_messages", {"ids": [1]}, "only strings"),
    ]:
        assert cause in ann.call(tool, **arguments)["error"]
    assert bob.call("read_messages")["messages"] == []


def test_large_mail_comes_a_page_at_a_time(pair):
    ann, bob = pair
    texts = ["\x01" * 65536, "a" * 9000, "b", "c" * 9000]
    for text in texts:
        ann.call("send_message", to="bob", text=text)
    for page in (texts[:1], texts[1:3], texts[3:]):
        messages = bob.call("read_messages")["messages"]
        assert [message["text"] for message in messages] == page
        bob.call("ack_messages", ids=[message["id"] for message in messages])
