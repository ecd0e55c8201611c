"""Finds the terminal of a session that runs in a daemon, which has its first client's variables."""

from __future__ import annotations

import os
import time
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from psutil import Process

from agent_notify import agents
from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals import ttys

if TYPE_CHECKING:
    from agent_notify.agents.parts import Daemon

# A client begins a session as it starts. It has this long, where an older one may have begun it.
BEGINS_WITHIN = 10.0
# The first client also starts the daemon, which takes over ten seconds on a busy machine.
FIRST_BEGINS_WITHIN = 60.0


class SharedDaemon(NamedTuple):
    process: Process
    part: Daemon


def among(ancestors: list[int]) -> SharedDaemon | None:
    for process in processes.existing(ancestors):
        agent = agents.with_program(processes.name(process))
        if agent and agent.daemon and agent.daemon.is_daemon(processes.arguments(process)):
            return SharedDaemon(process, agent.daemon)
    return None


def terminal(
    daemon: SharedDaemon, cwd: str, previous: Terminal, at_prompt: bool, session: str
) -> Terminal:
    """The terminal of the session's own client, if that can be told from the others."""
    if previous.shared and not at_prompt:
        return previous  # A turn outlives its client, and another one is then not its own.
    everyone = daemon.part.clients(daemon.process)
    clients = [client for client in everyone if _works_in(client, daemon.part, cwd)]
    launchers = {processes.ask(client.ppid, 0) for client in clients}
    clients = [client for client in clients if client.pid not in launchers]
    if len(clients) > 1 and at_prompt:
        clients = _that_took_the_prompt(clients, previous, daemon.part.began_at(session))
    if len(clients) != 1 or not processes.tty(clients[0]):
        return Terminal(shared=True, advice=daemon.part.ADVICE)
    return replace(ttys.terminal_of(clients[0]), shared=True)


def _that_took_the_prompt(
    clients: list[Process], previous: Terminal, began_at: float | None
) -> list[Process]:
    """The clients that the prompt may have come from. A queued prompt comes with no typing."""
    typed_in = [client for client in clients if ttys.has_fresh_input(processes.tty(client))]
    likely = typed_in or clients
    if known := [client for client in clients if [client.pid] == previous.pids[:1]]:
        # Typing in another client alone may have nothing to do with this session.
        return known if known[0] in likely else []
    if len(likely) == 1 or previous.pids or began_at is None:
        return likely
    return _that_began_the_session(likely, began_at)


def _that_began_the_session(clients: list[Process], began_at: float) -> list[Process]:
    # A client's lead is how long before the session it started.
    leads = {each: processes.age(each.pid) - (time.time() - began_at) for each in clients}
    earlier = sorted((each for each in leads if leads[each] > 0), key=leads.__getitem__)
    if len(earlier) < 2:
        return [client for client in earlier if leads[client] <= FIRST_BEGINS_WITHIN]
    is_clear = leads[earlier[0]] <= min(BEGINS_WITHIN, leads[earlier[1]] / 2)
    return earlier[:1] if is_clear else []


def _works_in(client: Process, part: Daemon, cwd: str) -> bool:
    folder = processes.ask(client.cwd, "")
    words = [word for argument in processes.arguments(client) for word in _split_option(argument)]
    named = filter(os.path.isdir, (os.path.join(folder, name) for name in part.folders_in(words)))
    return bool(cwd and folder) and os.path.realpath(next(named, folder)) == os.path.realpath(cwd)


def _split_option(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--") else [argument]
