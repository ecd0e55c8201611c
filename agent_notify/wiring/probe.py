"""Proves the way from an agent to the worker, by running its installed hook with a probe."""

import json
import os
import subprocess
import time
from pathlib import Path

from agent_notify import spool
from agent_notify.agents import NAMES
from agent_notify.agents.edits import Install
from agent_notify.model import Check
from agent_notify.wiring import wiring_of

PATIENCE = 30.0
HANDOVER = 4.0  # One worker takes the place of another within this time.
REINSTALL = "Run the installer again, or `agent-notify setup` if the program has moved."


def run(install: Install) -> Check:
    """Nothing is shown, and nothing is left in the history."""
    name = NAMES[install.agent]
    command = wiring_of(install.agent).installed_command(install)
    if not command:
        fix = f"Run `agent-notify setup --agent {install.agent}`."
        return Check(name, "command", "broken", "Our hook is not in its settings.", fix)
    tag = os.urandom(6).hex()
    if failure := _failure_of(command, json.dumps({spool.PROBE: tag}) + "\n"):
        return Check(name, "command", "broken", f"Our hook does not run: {failure}.", REINSTALL)
    if fault := _await_reply(install, tag):
        return Check(name, "command", "broken", *fault)
    return Check(name, "command", "ok", f"{install.command} runs, and the worker hears it.")


def _failure_of(command: list[str], stdin: str = "") -> str:
    try:
        result = subprocess.run(
            command, input=stdin.encode(), capture_output=True, timeout=PATIENCE
        )
    except OSError as error:
        return str(error.strerror)
    except subprocess.TimeoutExpired:
        return "it hangs"
    return f"it exits {result.returncode}" if result.returncode else ""


def _await_reply(install: Install, tag: str) -> tuple[str, str] | None:
    """What went wrong and its fix. This starts no worker, since the hook has to."""
    queue = spool.Spool(install.state)
    records, log = Path(queue.records), Path(queue.folder, "worker.log")
    began = last_hope = time.monotonic()
    was_spooled = False
    while (now := time.monotonic()) - last_hope < HANDOVER and now - began < PATIENCE:
        for reply in records.glob(spool.reply_to(f"*-{tag}.json")):
            return _fault_in(reply, install)
        if any(records.glob(f"*-{tag}.json")):
            was_spooled = True
            # On Windows a worker listens only once it has loaded, which can take long.
            if queue.knock() or os.path.exists(queue.starting):
                last_hope = now
        time.sleep(0.02)
    for record in records.glob(f"*-{tag}.json"):
        spool.take(str(record))
    if was_spooled:
        return "Our hook runs, but no worker answers it.", f"Its faults are in {log}. {REINSTALL}"
    # A hook line hides every failure from the agent, so the program is asked directly.
    if failure := _failure_of([install.command, "--version"]):
        return f"{install.command} does not run: {failure}.", REINSTALL
    fix = f"Check that {install.state} can be written, then run `agent-notify setup`."
    return "An event from our hook does not reach the worker.", fix


def _fault_in(reply: Path, install: Install) -> tuple[str, str] | None:
    answer = json.loads(reply.read_bytes())
    spool.take(str(reply))
    if "error" in answer:
        return "The worker cannot take events.", answer["error"]
    if not answer["granted"]:
        fix = f"Run `agent-notify setup --agent {install.agent}`."
        return "The worker has no consent to alert for it.", fix
    return None
