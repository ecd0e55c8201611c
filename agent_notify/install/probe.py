"""Proves the way from an agent to the worker, by running its installed hook with a probe."""

import json
import os
import time
from pathlib import Path

from agent_notify import agents, files
from agent_notify.agents import hook_lines, plugin_files
from agent_notify.agents.base import Agent
from agent_notify.agents.edits import Install
from agent_notify.core.checks import Check
from agent_notify.spool.records import PROBE, Spool, reply_to
from agent_notify.system import faults, programs

PATIENCE = 30.0
HANDOVER = 4.0  # One worker takes the place of another within this time.
REINSTALL = "Run the installer again, or `agent-notify setup` if the program has moved."


def run(install: Install) -> Check:
    """Nothing is shown, and nothing is left in the history."""
    agent = agents.named(install.agent)
    name = agent.label
    hooks = agent.install.edits(install)[0]
    reader = plugin_files if hooks.section == "whole_file" else hook_lines
    command = reader.installed_command(hooks.path, install)
    if not command:
        return Check(
            name, "command", "broken", "Our hook is not in its settings.", setup_again(agent)
        )
    tag = os.urandom(6).hex()
    if failure := _failure_of(command, json.dumps({PROBE: tag}) + "\n"):
        return Check(name, "command", "broken", f"Our hook does not run: {failure}.", REINSTALL)
    if fault := _await_reply(install, tag):
        return Check(name, "command", "broken", *fault)
    return Check(name, "command", "ok", f"{install.command} runs, and the worker hears it.")


def setup_again(agent: Agent) -> str:
    return f"Run `agent-notify setup --agent {agent.name}`."


def _failure_of(command: list[str], stdin: str = "") -> str:
    try:
        code, _ = programs.run(*command, stdin=stdin.encode(), within=PATIENCE)
    except TimeoutError:
        return "it hangs"
    except OSError as error:
        return str(error.strerror)
    return f"it exits {code}" if code else ""


def _await_reply(install: Install, tag: str) -> tuple[str, str] | None:
    """What went wrong and its fix. This starts no worker, since the hook has to."""
    spool = Spool(install.state)
    records = Path(spool.records)
    log = Path(spool.folder, faults.FILE)
    began = last_sign_of_life = time.monotonic()
    was_spooled = False
    while (now := time.monotonic()) - last_sign_of_life < HANDOVER and now - began < PATIENCE:
        for reply in records.glob(reply_to(f"*-{tag}.json")):
            return _fault_in(reply, install)
        if any(records.glob(f"*-{tag}.json")):
            was_spooled = True
            # On Windows a worker listens only once it has loaded, which can take long.
            if spool.wake() or os.path.exists(spool.starting):
                last_sign_of_life = now
        time.sleep(0.02)
    for record in records.glob(f"*-{tag}.json"):
        files.delete(str(record))
    if was_spooled:
        return "Our hook runs, but no worker answers it.", f"Its faults are in {log}. {REINSTALL}"
    # A hook line hides every failure from the agent, so the program is asked directly.
    if failure := _failure_of([install.command, "--version"]):
        return f"{install.command} does not run: {failure}.", REINSTALL
    fix = f"Check that {install.state} can be written, then run `agent-notify setup`."
    return "An event from our hook does not reach the worker.", fix


def _fault_in(reply: Path, install: Install) -> tuple[str, str] | None:
    answer = json.loads(reply.read_bytes())
    files.delete(str(reply))
    if "error" in answer:
        return "The worker cannot take events.", answer["error"]
    if not answer["granted"]:
        return "It is not set up to alert.", setup_again(agents.named(install.agent))
    return None
