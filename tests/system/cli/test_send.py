"""`send` tells the truth about what became of a notification."""

import json
import subprocess
import sys

import pytest

from agent_notify.spool import client


def send(home, *args, **options):
    done = home.run("send", *args, "--json", **options)
    return done.returncode, json.loads(done.stdout)


def test_text_is_shown_literally_with_no_setup(home, desktop):
    code, receipt = send(home, "Vec<T> [red]", "a & b\nline two\x1b", "--request-id", "r1")
    assert (code, receipt["status"], receipt["request_id"]) == (0, "submitted", "r1")
    assert (receipt["replayed"], receipt["retry_safe"]) == (False, False)
    assert [each["channel"] for each in receipt["channels"]] == ["desktop"]
    assert [(b.title, b.body) for b in desktop.shown] == [("Vec<T> [red]", "a &amp; b\nline two")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_on_stdin(home, desktop, encoding):
    fields = '{"title": "Fertig ✓", "body": null, "category": "attention"}\r\n'
    assert send(home, input=fields.encode(encoding))[0] == 0
    assert desktop.shown[0].title == "Fertig ✓"


def test_an_id_replays_or_conflicts(home, desktop):
    first = send(home, "Built", "--request-id", "r")[1]
    assert send(home, "Built", "--request-id", "r") == (0, first | {"replayed": True})
    code, conflict = send(home, "Broken", "--request-id", "r")
    assert (code, conflict["status"], conflict["reason"]) == (1, "rejected", "id_conflict")
    assert len(desktop.shown) == 1


def test_a_rejected_id_may_be_used_again(home, desktop):
    desktop.stop_daemon()
    code, receipt = send(home, "Built", "--request-id", "r")
    assert (code, receipt["reason"], receipt["retry_safe"]) == (1, "no_daemon", True)
    desktop.start_daemon()
    code, receipt = send(home, "Built again", "--request-id", "r")
    assert (code, receipt["replayed"], len(desktop.shown)) == (0, False, 1)


@pytest.mark.parametrize(
    ("args", "stdin", "cause"),
    [
        (["é" * 129], "", "longer than 256 bytes"),
        (["t", "x" * 4097], "", "longer than 4096 bytes"),
        (["t", "--category", "loud"], "", "info, progress, attention"),
        (["\x07 "], "", "title is required"),
        ([], "", "Give a TITLE"),
        ([], '{"title": "t",}', "line 1"),
        ([], '{"title": 3}', "must be a string"),
        ([], '{"title": "t", "bdy": ""}', "no field 'bdy'"),
        pytest.param([], " " * 70_000, "64 KiB", id="huge"),
    ],
)
def test_bad_usage_names_its_cause(home, args, stdin, cause):
    code, receipt = send(home, *args, input=stdin)
    assert (code, receipt["status"]) == (2, "rejected")
    assert cause in receipt["explanation"]


def test_required_navigation_is_not_downgraded(home, desktop):
    code, receipt = send(home, "Look", "--navigation", "required")
    assert (code, receipt["reason"], desktop.shown) == (1, "navigation_unavailable", [])
    assert send(home, "Look")[1]["navigation"] == "unavailable"


def test_a_state_folder_that_cannot_be_written_is_a_rejection(home):
    code, receipt = send(home, "Built", env={"XDG_STATE_HOME": "/dev/null/state"})
    assert (code, receipt["reason"]) == (1, "worker_unavailable")
    assert "/dev/null/state" in receipt["explanation"]


def test_rates_and_ids_are_per_session(home, desktop):
    def notify(session, number, category="info"):
        fields = {"title": "Step", "category": category, "request_id": f"{category}{number}"}
        return client.send(str(home.state), fields, {"agent": "codex", "session": session})

    assert [notify("a", n)["reason"] for n in range(7)] == ["accepted"] * 6 + ["rate_limited"]
    assert notify("a", 0, "progress")["status"] == "suppressed"
    reasons = [notify("a", n, "attention")["reason"] for n in range(13)]
    assert reasons == ["accepted"] * 12 + ["rate_limited"]
    assert (notify("b", 0)["replayed"], len(desktop.wait_for(19))) == (False, 19)


def test_one_id_from_fifty_processes(home, desktop):
    script = "import sys, json; from agent_notify.spool.client import send; sys.stdin.read(); "
    script += "print(json.dumps(send(sys.argv[1], {'title': 'Once', 'request_id': 'r'})))"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    senders = [home.spawn(sys.executable, "-c", script, home.state, **pipes) for _ in range(50)]
    for sender in senders:
        sender.stdin.close()
    receipts = [json.load(sender.stdout) for sender in senders]
    assert {(each["status"], each["reason"]) for each in receipts} == {("submitted", "accepted")}
    assert sum(not receipt["replayed"] for receipt in receipts) == len(desktop.shown) == 1
