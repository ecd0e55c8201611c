"""The servers of OpenCode and Kilo, and the terminals that are their clients."""

from itertools import pairwise

from psutil import Process

from agent_notify.system import processes

ADVICE = "A session that is not attached to a server (`opencode --standalone`) avoids that."
# A process with one of these arguments is no client of a server.
_APART = {"serve", "web", "acp", "--standalone"}


def is_daemon(arguments: list[str]) -> bool:
    return ("serve" in arguments or "web" in arguments) and "--stdio" not in arguments


def clients(daemon: Process) -> list[Process]:
    program = "kilo" if processes.name(daemon).startswith("kilo") else "opencode"
    everyone = {process: processes.arguments(process) for process in processes.named(program)}
    found = [process for process, arguments in everyone.items() if _APART.isdisjoint(arguments)]
    if "--service" in processes.arguments(daemon):
        # V1 has the same name, and never joins V2's service.
        return [process for process in found if processes.ask(process.exe, "") == daemon.exe()]
    return [process for process in found if {"attach", "--attach"} & set(everyone[process])]


def began_at(session: str) -> float | None:
    return None  # A session begins with its first prompt.


def folders_in(arguments: list[str]) -> list[str]:
    named = [value for flag, value in pairwise(arguments) if flag == "--dir"]
    if "run" not in arguments:  # `opencode FOLDER` names one without a flag.
        named += [word for before, word in pairwise(["", *arguments]) if not before.startswith("-")]
    return named
