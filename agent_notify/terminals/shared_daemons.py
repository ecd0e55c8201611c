"""Finds the terminal of a session that runs in a daemon, which has its first client's variables."""

import os
from dataclasses import replace
from typing import NamedTuple

from psutil import Process

from agent_notify import agents
from agent_notify.agents.parts import Daemon
from agent_notify.core.terminal import Terminal
from agent_notify.system import processes
from agent_notify.terminals import ttys


class SharedDaemon(NamedTuple):
    process: Process
    part: Daemon


def among(ancestors: list[int]) -> SharedDaemon | None:
    for process in processes.existing(ancestors):
        agent = agents.with_program(processes.name(process))
        if agent and agent.daemon and agent.daemon.is_daemon(processes.arguments(process)):
            return SharedDaemon(process, agent.daemon)
    return None


def terminal(daemon: SharedDaemon, cwd: str, previous: Terminal | None) -> Terminal:
    """The terminal of the one client working in `cwd`, if there is exactly one."""
    if previous and previous.shared:
        # A turn outlives its client, and another client in that folder is then not its own.
        attached = any(client.pid == previous.pids[0] for client in ttys.living(previous))
        return previous if attached else Terminal(shared=True)
    everyone = daemon.part.clients(daemon.process)
    clients = [client for client in everyone if _works_in(client, daemon.part, cwd)]
    launchers = {processes.ask(client.ppid, 0) for client in clients}
    clients = [client for client in clients if client.pid not in launchers]
    if len(clients) != 1 or not processes.tty(clients[0]):
        return Terminal(shared=True)
    return replace(ttys.terminal_of(clients[0]), shared=True)


def _works_in(client: Process, part: Daemon, cwd: str) -> bool:
    folder = processes.ask(client.cwd, "")
    words = [word for argument in processes.arguments(client) for word in _split_option(argument)]
    named = filter(os.path.isdir, (os.path.join(folder, name) for name in part.folders_in(words)))
    return bool(cwd and folder) and os.path.realpath(next(named, folder)) == os.path.realpath(cwd)


def _split_option(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--") else [argument]
