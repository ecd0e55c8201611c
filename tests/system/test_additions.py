"""A new agent is one folder and one row. A new channel is one module and one line."""

import json
import shutil
import sys

import pytest

from tests.rig import eventually
from tests.rig.copies import Copy

TOY_ROW = 'Agent("toy", "Toy", events=toy.events, install=toy.install),'
TOY_AGENT = {
    "__init__.py": "",
    "events.py": """
def reduce(payload):
    meanings = {"Ask": {"type": "request_opened", "kind": "approval"}, "Go": {"type": "prompted"}}
    return meanings[payload["event"]] | {"session": "s"}
""",
    "install.py": """
from pathlib import Path

from agent_notify.agents import hook_lines
from agent_notify.agents.edits import Edit


def folder():
    return Path.home() / ".toy"


def edits(install):
    handlers = [{"type": "command", "command": hook_lines.line(install)}]
    hooks = dict.fromkeys(["Ask", "Go", "Stop"], handlers) if install.grant else None
    server = install.server if "mcp" in install.grant else None
    path = folder() / "settings.json"
    return [Edit("hooks", path, hooks), Edit("json_server", path, server)]


def checks(install, thorough):
    return []
""",
}
TOY_CHANNEL = """
from pathlib import Path

from agent_notify.core.notices import WITHDRAWN, Outcome


def check(destination):
    return "a file"


def send(destination, alert):
    path = Path(destination.url.removeprefix("toy://"))
    path.write_text(alert.title)
    return Outcome("submitted", "accepted", handle=str(path))


def withdraw(destination, handle):
    Path(handle).unlink()
    return WITHDRAWN
"""


@pytest.mark.parametrize("before", ["{}", "", '{\n\t"mcpServers": {},\n\t"theme": 1\n}\n', None])
@pytest.mark.parametrize(
    "steps", [["--mcp"], ["--no-mcp", "--mcp"], ["--mcp", "--no-mcp"]], ids=str
)
def test_a_toy_agent_is_wired_alerts_and_is_removed_exactly(home, desktop, before, steps):
    copy = Copy(home)
    for name, text in TOY_AGENT.items():
        copy.add(f"agents/toy/{name}", text)
    folder = 'toy = UnloadedFolder("toy")'
    copy.change_line("agents/table.py", "AGENTS = (", f"{folder}\nAGENTS = ({TOY_ROW}")
    path = home.write(".toy/settings.json", before or "")
    if before is None:
        path.unlink()

    for flag in steps:
        done = home.run("setup", flag)
        assert done.returncode == 0 and "Toy will alert you" in done.stdout, done.stderr
    settings = json.loads(path.read_bytes())
    assert ("agent-notify" in settings.get("mcpServers", {})) == (steps[-1] == "--mcp")
    for event, titles in (("Ask", ["🔐 Toy needs approval"]), ("Go", [])):
        line = settings["hooks"][event][0]["hooks"][0]["command"]
        home.call("sh", "-c", line, input=json.dumps({"event": event}))
        eventually(lambda: [banner.title for banner in desktop.showing] == titles)  # noqa: B023
    assert home.run("doctor").returncode == 0

    assert home.run("remove").returncode == 0
    assert (path.read_text() if path.exists() else None) == before


def test_a_misspelt_or_wrongly_typed_part_fails_mypy(home):
    copy = Copy(home)
    copy.change_line("agents/table.py", "evidence=qwen.evidence", "evidence=qwen.evidense")
    copy.change_line("agents/table.py", "evidence=pi.evidence", "evidence=pi.install")
    shutil.move(copy.package, home.path)
    mypy = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--no-site-packages"]
    errors = home.call(*mypy, "agent_notify/agents/table.py").stdout
    assert 'no attribute "evidense"' in errors
    assert 'Argument "evidence" to "Agent" has incompatible type' in errors
    assert "Found 2 errors" in errors


def test_a_toy_channel_is_checked_sent_to_and_withdrawn_from(home):
    copy, page = Copy(home), home.root / "page"
    copy.add("channels/toy.py", TOY_CHANNEL)
    line = '"toy": __import__("agent_notify.channels.toy", fromlist=["send"]),'
    copy.change_line("channels/remote.py", '"ntfy": ntfy,', f'"ntfy": ntfy, {line}')
    home.run("config", "set", "webhook.page.url", f"toy://{page}")
    home.run("setup", "--webhook")
    checks = json.loads(home.run("doctor", "--json").stdout)["checks"]
    assert "a file" in [check["detail"] for check in checks]

    home.hook("", {"agent": "aider", "session": "a", "kind": "plan"})
    eventually(lambda: page.exists() and page.read_text() == "📋 aider has a plan to review")
    home.hook("", {"agent": "aider", "session": "a", "kind": "working"})
    eventually(lambda: not page.exists())
