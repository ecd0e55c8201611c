"""Each recording of Gemini CLI, Copilot CLI, Qwen Code, Pi and Kilo gives its banners."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest

from agent_notify import agents
from agent_notify.system import processes
from tests.rig.recordings import FOLDER, check, load, rows, through_host

AGENTS = Path(agents.__file__).parent
# These end with their dialog open.
LEFT_OPEN = ("kilo/plan", "pi/terminal-closed")


def records(name):
    """The lines of the transcript that decide a recording, if there are any."""
    name = name.replace("/", "/transcripts/")
    return load(name) if (FOLDER / f"{name}.jsonl").exists() else []


@pytest.mark.parametrize("repeats", [1, 2], ids=["once", "twice"])
@pytest.mark.parametrize("name", rows("gemini", "copilot", "qwen"))
def test_hooks(home, replay, monkeypatch, name, repeats):
    agent, transcript, began = agents.named(name.split("/")[0]), home.write("lines", ""), replay.now
    process = home.spawn("sleep", "600")
    monkeypatch.setattr(processes, "name", lambda process: agent.name)
    monkeypatch.setattr(processes, "arguments", lambda process: ["-p"] * ("headless" in name))
    for line in sorted([*records(name), *load(name)], key=lambda line: line["at"]):
        replay.wait(began + line["at"] - replay.now)
        if "record" in line:
            now = datetime.fromtimestamp(replay.now, UTC).isoformat()
            with transcript.open("a") as file:
                print(json.dumps(line["record"] | {"timestamp": now}), file=file)
        elif line["event"] in agent.install.EVENTS:
            payload = line["payload"] | {"hook_event_name": line["event"]}
            for _ in range(repeats):
                replay.hook(agent.name, payload, [process.pid], transcript=str(transcript))
    if "headless" in name:
        process.kill()
        process.wait()
    replay.wait(60)
    check(replay, name)


@pytest.mark.parametrize("name", rows("pi"))
def test_pi_through_the_extension(home, replay, name):
    lines = through_host(home, "extension_host.mjs", AGENTS / "pi/extension.js", name)
    outer, began = lines[0]["payload"]["recordedPid"], replay.now
    for line in lines:
        replay.wait(began + line["at"] - replay.now)
        pids = [os.getpid(), os.getppid()][line["payload"]["recordedPid"] == outer :]
        replay.hook("pi", line["payload"], pids, pid=pids[0])
    replay.wait(60)
    check(replay, name, may_still_ask=name in LEFT_OPEN)


@pytest.mark.parametrize("name", rows("kilo"))
def test_kilo_through_the_plugin(home, replay, name):
    began = replay.now
    for line in through_host(home, "plugin_host.mjs", AGENTS / "opencode/plugin.js", name, "kilo"):
        replay.wait(began + line["at"] - replay.now)
        replay.hook("kilo", line["payload"])
    replay.wait(60)
    check(replay, name, may_still_ask=name in LEFT_OPEN)
