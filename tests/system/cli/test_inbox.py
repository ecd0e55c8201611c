import json
import subprocess

from tests.rig import eventually


def report(home, *args):
    done = home.run("inbox", *args, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def arrive(home, session, kind="working"):
    home.hook("", {"agent": "aider", "session": session, "kind": kind, "cwd": str(home.project)})
    state = {"working": "working", "ended": "offline"}[kind]
    eventually(
        lambda: (session, state) in [(a["session"], a["state"]) for a in report(home, "agents")]
    )


def test_a_message_goes_from_send_to_ack(home):
    arrive(home, "a1")
    argv = [home.executable, "inbox", "read", "shop", "--wait", "60", "--json"]
    reader = home.spawn(*argv, stdout=subprocess.PIPE)
    text = "[red]設計\x1b[2J\nsecond line"
    id = report(home, "send", "aider", text, "--request-id", "r")["id"]
    [message] = json.loads(reader.communicate(timeout=60)[0])
    assert message == {
        "id": id,
        "from": "command-line",
        "text": text,
        "sent_at": message["sent_at"],
    }
    again = report(home, "send", "aider", text, "--request-id", "r")
    assert (again["id"], again["state"], again["replayed"]) == (id, "read", True)
    assert home.run("inbox", "read", "a1").stdout.splitlines()[1:] == [
        "  [red]設計[2J",
        "  second line",
    ]
    assert home.run("inbox", "ack", id).returncode == 0
    assert (report(home, "read", "a1"), report(home, "show", id)["state"]) == ([], "acknowledged")


def test_an_offline_session_keeps_its_mail_and_makes_no_name_ambiguous(home):
    arrive(home, "old")
    arrive(home, "new")
    refused = home.run("inbox", "send", "shop", "Hello")
    assert (
        refused.returncode == 1
        and "old  aider" in refused.stderr
        and "new  aider" in refused.stderr
    )
    arrive(home, "old", "ended")
    assert report(home, "send", "shop", "Hello")["to"] == "new"
    assert report(home, "send", "old", "For later")["recipient_state"] == "offline"
    arrive(home, "old")
    assert [message["text"] for message in report(home, "read", "old")] == ["For later"]


def test_what_is_not_there_is_named(home):
    for args in (
        ["send", "nobody", "Hi"],
        ["read", "nobody"],
        ["ack", "nobody"],
        ["show", "nobody"],
    ):
        done = home.run("inbox", *args)
        assert (done.returncode, done.stdout) == (1, "")
        assert "'nobody'" in done.stderr and "Traceback" not in done.stderr
