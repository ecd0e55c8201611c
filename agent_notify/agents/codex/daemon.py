"""Codex's shared daemon, and the terminals that are its clients."""

from itertools import pairwise

from psutil import Process

from agent_notify.system import processes

# A process with one of these arguments is no client of the daemon.
_APART = {"app-server", "exec", "e", "mcp-server", "queue", "--no-daemon", "-c", "--config"}


def is_daemon(arguments: list[str]) -> bool:
    return "--managed-daemon" in arguments or "--listen" in arguments


def clients(daemon: Process) -> list[Process]:
    return [
        process
        for process in processes.named("codex")
        if processes.name(process) in ("codex", "codex.exe")
        and _APART.isdisjoint(processes.arguments(process))
    ]


def folders_in(arguments: list[str]) -> list[str]:
    return [value for flag, value in pairwise(arguments) if flag in ("-C", "--cd")]
