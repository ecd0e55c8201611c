"""What the tests of macOS run again and again."""

import json
import shlex


def succeed(home, *args, **options):
    """What `agent-notify` printed, on one line."""
    done = home.run(*args, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return " ".join(done.stdout.split())


def receipt(home, *words):
    return json.loads(home.run("send", "--json", "--", *words).stdout)


def desktop_checks(home):
    checks = json.loads(home.run("doctor", "--json").stdout)["checks"]
    return {each["name"]: each for each in checks if each["subject"] == "desktop"}


def event(kind, session="shop"):
    return {"agent": "aider", "session": session, "kind": kind, "cwd": f"/work/{session}"}


def hook_line(kind, session="shop"):
    """A command line that gives the hook one event."""
    return f"echo {shlex.quote(json.dumps(event(kind, session)))} | agent-notify hook"


def deny(home, session="shop"):
    request = json.loads(succeed(home, "answer", session, "--json"))["request"]
    succeed(home, "answer", session, "deny", "--request", request)
