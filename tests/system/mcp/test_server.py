import asyncio
import json
import os
import sqlite3
import sys

import pytest

from tests.rig.mcp import Server, grant

MAIL_TOOLS = ["list_agents", "send_message", "read_messages", "ack_messages"]


@pytest.mark.parametrize("mode", ["legacy", "auto", "2026-07-28"])
def test_the_official_client_uses_every_tool(home, desktop, mode):
    from mcp import Client, StdioServerParameters

    grant(home, "mcp", "inbox")
    home.hook("", {"agent": "aider", "session": "a1", "kind": "working"})
    args = ["mcp", "--agent", "claude", "--state", str(home.state)]
    env = home.env | {"CLAUDE_CODE_SESSION_ID": "c1"}

    async def use():
        server = StdioServerParameters(command=str(home.executable), args=args, env=env)
        async with Client(server, mode=mode) as client:
            # A client that is given its version asks nothing about the server.
            assert mode == "2026-07-28" or "lock screen" in client.instructions
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["notify", "notification_status", *MAIL_TOOLS]
            reading = [tool.name for tool in tools if tool.annotations.read_only_hint]
            assert reading == ["notification_status", "list_agents"]
            calls = [
                ("notify", {"title": "Migrated 設計", "body": "Tests next"}),
                ("notify", {"title": ""}),
                ("notification_status", None),
                ("list_agents", {}),
                ("send_message", {"to": "aider", "text": "Hello"}),
                ("read_messages", {"wait_seconds": 0.1}),
                ("ack_messages", {"ids": ["nothing"]}),
            ]
            return [await client.call_tool(*call) for call in calls]

    results = asyncio.run(use())
    assert [result.is_error for result in results] == [0, 1, 0, 0, 0, 0, 1]
    for result in results:
        assert json.loads(result.content[0].text) == result.structured_content
        assert result.structured_content["inbox"] == "0 messages pending"
    assert results[0].structured_content["status"] == "submitted"
    assert [banner.title for banner in desktop.shown] == ["Migrated 設計"]


def test_initialize_agrees_on_a_version(home):
    server = Server(home)
    for asked, agreed in (("2025-06-18", "2025-06-18"), ("2031-01-01", "2025-11-25")):
        reply = server.ask("initialize", {"protocolVersion": asked})
        assert reply["result"]["protocolVersion"] == agreed


def test_a_request_in_an_unknown_version_is_told_the_known_ones(home):
    meta = {"io.modelcontextprotocol/protocolVersion": "2031-01-01"}
    error = Server(home).ask("tools/list", {"_meta": meta})["error"]
    assert (error["code"], error["data"]["supported"][-1]) == (-32022, "2026-07-28")


def test_initialize_loads_nothing_heavy(home):
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": ""}}

    def imports(*args):
        done = home.call(sys.executable, "-X", "importtime", *args, input=json.dumps(hello))
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    loaded = imports("-m", "agent_notify", "mcp") - imports("-c", "import runpy")
    assert "agent_notify.mcp.server" in loaded
    assert not loaded & {"typing", "dataclasses", "pathlib", "sqlite3", "threading", "platformdirs"}


def test_an_unknown_flag_is_refused_on_stderr(home):
    done = home.run("mcp", "--port", "80")
    assert (done.returncode, done.stdout) == (2, "")
    assert "--agent" in done.stderr


def test_inbox_tools_follow_consent_while_the_server_runs(home):
    server = Server(home)
    for grants, names in ((["mcp"], []), (["mcp", "inbox"], MAIL_TOOLS), ([], [])):
        grant(home, *grants)
        assert [tool["name"] for tool in server.ask("tools/list")["result"]["tools"]][2:] == names
    assert not (home.state / "inbox.db").exists()


def test_ids_and_rates_belong_to_the_session_that_the_agent_names(home, desktop):
    server = Server(home, "one")
    receipts = [server.call("notify", title="Step", request_id=str(n)) for n in range(7)]
    assert [receipt["status"] for receipt in receipts] == ["submitted"] * 6 + ["suppressed"]
    assert server.call("notify", title="Step", request_id="0")["replayed"]
    assert server.call("notify", title="Other", request_id="0")["reason"] == "id_conflict"
    # The model cannot name a session of its own choosing.
    assert server.call("notify", title="Step", _session="two")["status"] == "suppressed"
    other = server.call("notify", {"sessionId": "two"}, title="Other", request_id="0")
    assert (other["status"], other["replayed"]) == ("submitted", False)
    assert server.call("notify", {"sessionId": [5]}, title="Unknown")["status"] == "submitted"
    assert [banner.body for banner in desktop.shown[-2:]] == ["Codex · shop · main", ""]


def test_claude_codes_server_follows_its_process_through_clear(home, desktop):
    server = Server(home, agent="claude", env={"CLAUDE_CODE_SESSION_ID": "first"})
    status = server.call("notification_status")
    assert (status["session"], status["completion_hooks"]) == ("first", False)
    for event, session in ("SessionStart", "first"), ("SessionEnd", "first"), ("SessionStart", "2"):
        payload = {"hook_event_name": event, "session_id": session}
        home.hook("claude", payload, env={"CLAUDE_PID": os.getpid()})
    status = server.call("notification_status")
    assert (status["session"], status["completion_hooks"]) == ("2", True)
    assert (status["channels"], status["snooze"], desktop.shown) == (["desktop"], None, [])


def test_a_newer_inbox_hides_no_receipt_and_stops_no_alert(home, desktop):

    grant(home, "mcp", "inbox")
    newer = sqlite3.connect(home.state / "inbox.db")
    newer.execute("PRAGMA user_version = 99")
    newer.close()
    before = (home.state / "inbox.db").read_bytes()
    server = Server(home, "one")
    assert server.call("notify", title="Still here")["status"] == "submitted"
    assert "newer agent-notify" in server.call("read_messages")["error"]
    assert (home.state / "inbox.db").read_bytes() == before
