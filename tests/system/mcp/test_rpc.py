import json
import random

from tests.rig.mcp import Server, grant


def request(**fields):
    return json.dumps({"jsonrpc": "2.0", "id": 7, "method": "ping"} | fields).encode()


BAD = [
    (b"{", None, -32700),
    (b'"\xff"', None, -32700),
    (b"[" * 200_000, None, -32700),
    (b"9" * 5000, None, -32700),
    (b"[]", None, -32600),
    (b"[" + request() + b"]", None, -32600),
    (b"null", None, -32600),
    (request(params={"padding": "x" * 3_000_000}), None, -32600),
    (request(id=None), None, -32600),
    (request(id=True), None, -32600),
    (request(id=[1]), None, -32600),
    (request(jsonrpc="1.0"), 7, -32600),
    (request(method=3), 7, -32600),
    (request(method="server/discover"), 7, -32601),
    (request(method="\ud83d", id="seven"), "seven", -32601),
    (request(params=[1]), 7, -32602),
    (request(method="initialize", params={"protocolVersion": 5}), 7, -32602),
    (request(method="tools/call"), 7, -32602),
    (request(method="tools/call", params={"name": ["notify"]}), 7, -32602),
    (request(method="tools/call", params={"name": "read_messages"}), 7, -32602),
    (request(method="tools/call", params={"name": "notify", "arguments": "hi"}), 7, -32602),
]


def test_each_bad_frame_gets_its_error_and_the_server_carries_on(home):
    server = Server(home)
    for frame, id, code in BAD:
        server.write(frame)
        reply = server.read()
        assert (reply["id"], reply["error"]["code"]) == (id, code), frame[:80]
        assert server.ask("ping") == {"jsonrpc": "2.0", "id": 1, "result": {}}


def test_notifications_replies_and_blank_lines_get_no_answer(home):
    server = Server(home)
    for params in ({"requestId": 99}, {"requestId": []}, [], None):
        server.write({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})
    server.write({"jsonrpc": "2.0", "method": "notifications/unheard-of"})
    server.write({"jsonrpc": "2.0", "id": 4, "result": {}})
    server.write(b" \r")
    server.write(b"\xef\xbb\xbf" + request() + b"\r")
    assert server.read() == {"jsonrpc": "2.0", "id": 7, "result": {}}


def test_mangled_frames_bring_only_protocol_to_stdout(home):
    rng, frames = random.Random(1), []
    for _ in range(500):
        frame = bytearray(request(method="initialize", params={"protocolVersion": "2025-06-18"}))
        frame[rng.randrange(len(frame))] = rng.randrange(256)
        frames.append(bytes(frame))
    done = home.run("mcp", input=b"\n".join([*frames, request(id="last")]))
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr, replies[-1]["id"]) == (0, "", "last")
    assert {reply["error"]["code"] for reply in replies if "error" in reply} == {
        -32700, -32600, -32601, -32602,
    }  # fmt: skip


def test_a_cancelled_call_is_never_answered_and_does_not_hold_up_others(home):
    grant(home, "mcp", "inbox")
    server = Server(home, "reader")
    server.start("poll", "read_messages", wait_seconds=25)
    server.start("poll", "read_messages")
    assert server.read()["error"]["code"] == -32600
    cancel = {"method": "notifications/cancelled", "params": {"requestId": "poll"}}
    server.write({"jsonrpc": "2.0", **cancel})
    assert server.ask("ping")["result"] == {}
    assert server.process.communicate(timeout=20)[0] == b""


def test_the_end_of_stdin_ends_a_long_poll(home):
    grant(home, "mcp", "inbox")
    server = Server(home, "reader")
    server.start("poll", "read_messages", wait_seconds=25)
    assert json.loads(server.process.communicate(timeout=20)[0])["id"] == "poll"
    assert server.process.returncode == 0
