"""Codex and OpenCode run sessions in a shared daemon, which has its first terminal's variables."""

import os
from dataclasses import replace
from itertools import pairwise

from psutil import Process

from agent_notify.focus import processes
from agent_notify.focus.terminal import Terminal

# Arguments of a process that is not a client of the daemon.
_CODEX_APART = {"app-server", "exec", "e", "mcp-server", "queue", "--no-daemon", "-c", "--config"}
_OPENCODE_APART = {"serve", "web", "acp", "--standalone"}


def among(ancestors: list[int]) -> Process | None:
    return next(filter(_is_daemon, processes.existing(ancestors)), None)


def terminal(daemon: Process, cwd: str, previous: Terminal | None) -> Terminal:
    """The terminal of the one client working in `cwd`, if there is exactly one."""
    if previous and previous.shared:
        # A turn outlives its client, and another client in that folder is then not its own.
        attached = any(client.pid == previous.pids[0] for client in processes.living(previous))
        return previous if attached else Terminal(shared=True)
    clients = [client for client in _clients(daemon) if _works_in(client, cwd)]
    launchers = {processes.ask(client.ppid, 0) for client in clients}
    clients = [client for client in clients if client.pid not in launchers]
    if len(clients) != 1 or not processes.tty(clients[0]):
        return Terminal(shared=True)
    return replace(processes.terminal_of(clients[0]), shared=True)


def _is_daemon(process: Process) -> bool:
    name = processes.name(process)
    if name.startswith("codex"):
        return bool({"--managed-daemon", "--listen"} & set(_arguments(process)))
    if name.startswith("opencode"):
        arguments = _arguments(process)
        return bool({"serve", "web"} & set(arguments)) and "--stdio" not in arguments
    return False


def _clients(daemon: Process) -> list[Process]:
    if processes.name(daemon).startswith("codex"):
        found = [p for p in processes.named("codex") if processes.name(p) in ("codex", "codex.exe")]
        return [p for p in found if not _CODEX_APART & set(_arguments(p))]
    found = [p for p in processes.named("opencode") if not _OPENCODE_APART & set(_arguments(p))]
    if "--service" in _arguments(daemon):
        # V1 has the same name, and never joins V2's service.
        return [p for p in found if processes.ask(p.exe, "") == daemon.exe()]
    return [p for p in found if {"attach", "--attach"} & set(_arguments(p))]


def _works_in(client: Process, cwd: str) -> bool:
    folder = processes.ask(client.cwd, "")
    arguments = [part for argument in _arguments(client) for part in _split_option(argument)]
    named = [value for flag, value in pairwise(arguments) if flag in ("-C", "--cd", "--dir")]
    if processes.name(client).startswith("opencode") and "run" not in arguments:
        # `opencode FOLDER`
        named += [word for before, word in pairwise(["", *arguments]) if not before.startswith("-")]
    folders = filter(os.path.isdir, (os.path.join(folder, name) for name in named))
    return bool(cwd and folder) and os.path.realpath(next(folders, folder)) == os.path.realpath(cwd)


def _split_option(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--") else [argument]


def _arguments(process: Process) -> list[str]:
    command: list[str] = processes.ask(process.cmdline, [])
    return command[1:]
