"""`run` and `wrap`, which start without Typer: that would delay the command and stay in memory."""

import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NoReturn, TypeVar

from agent_notify import agents
from agent_notify.text import clean, label
from agent_notify.wrap.ending import end_as
from agent_notify.wrap.reporter import Reporter

if sys.platform == "win32":
    from agent_notify.wrap.win32_child import start
else:
    from agent_notify.wrap.child import start

T = TypeVar("T")
_PROGRAMS = ("agent-notify", "agent_notify")
NO_STATE = (
    "{} has reported no state to `wrap`, so you are not told when it waits. It must send OSC 7501 "
    "in a terminal, or speak ACP on pipes."
)
ONLY_ACP = "On Windows, `wrap` reads only ACP, under an editor. In a terminal it tells you nothing."


def main(verb: str, args: list[str]) -> None:
    """This returns only if the arguments ask for help or are wrong, for Typer to say so."""
    name = ""
    if args[:1] == ["--name"] and len(args) > 1:
        name = args[1]
        args = args[2:]
    elif args and args[0].startswith("--name="):
        name = args[0].removeprefix("--name=")
        args = args[1:]
    command = args[1:] if args[:1] == ["--"] else args
    if command and (args[0] == "--" or not args[0].startswith("-")):
        (run if verb == "run" else wrap)(command, name)


def run(command: list[str], name: str) -> NoReturn:
    child = _started(command, partial(start, command, {}))
    name = _name(command, name)
    reporter = Reporter(
        agent=f"{name} (run)" if name in agents.NAMES else name,  # It is not that agent's session.
        session=os.urandom(6).hex(),
        one_shot=True,
        role="nested" if _is_below_another_run() else "",
    )
    reporter.begin()
    reporter.report({"type": "prompted", "pid": os.getpid()})
    ending = child.wait()
    if ending.was_stopped:
        reporter.report({"type": "session_ended", "quit": True})
    else:
        kind = "failed" if ending.code else "finished"
        reporter.report({"type": "turn_ended", "kind": kind, "cause": ending.cause})
    if not reporter.finish() and not ending.was_stopped:
        _complain("The alert could not be sent. Run `agent-notify doctor`.")
    end_as(ending)


def wrap(command: list[str], name: str) -> NoReturn:
    name = _name(command, name)
    is_on_pipes = _is_a_pipe(0) and not os.isatty(1)
    reporter = Reporter(
        agent=name,
        session=os.urandom(6).hex(),
        pid=os.getpid(),
        neutral=True,
        wrapped="acp" if is_on_pipes else "terminal",
    )
    warn = partial(reporter.report, {"type": "session_started", "warning": NO_STATE.format(name)})
    if is_on_pipes:
        from agent_notify.wrap import pipes

        ending = pipes.run(
            lambda ends: _started(command, partial(start, command, ends)), reporter, warn
        )
    elif sys.platform != "win32" and os.isatty(0) and os.isatty(1):
        from agent_notify.wrap.terminal import InATerminal

        agent = _started(command, partial(InATerminal, command, reporter, warn))
        reporter.begin()
        ending = agent.wait()
    else:
        if sys.platform == "win32":
            _complain(ONLY_ACP)
        child = _started(command, partial(start, command, {}))
        reporter.begin()
        ending = child.wait()
        warn()
    reporter.finish()
    end_as(ending)


def _started(command: list[str], start_it: Callable[[], T]) -> T:
    try:
        return start_it()
    except FileNotFoundError:
        _complain(f"{command[0]}: command not found")
        sys.exit(127)
    except OSError as error:
        _complain(f"{command[0]}: {error.strerror}")
        sys.exit(126)


def _name(command: list[str], given: str) -> str:
    """Only the program's name is ever shown, since its arguments may be private."""
    return label(given, 64) or label(os.path.basename(command[0]), 64) or "Agent"


def _is_a_pipe(stream: int) -> bool:
    with suppress(OSError):
        mode = os.fstat(stream).st_mode
        return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
    return False


def _is_below_another_run() -> bool:
    """That one tells of the whole. On Windows, our own launchers have our very arguments."""
    from agent_notify.system import processes

    parents = [
        parent for own in processes.existing([os.getpid()]) for parent in processes.parents(own)
    ]
    for parent in parents:
        words: list[str] = processes.ask(parent.cmdline, [])
        for index, word in enumerate(words[:6]):
            is_ours = os.path.basename(word).removesuffix(".exe") in _PROGRAMS
            if is_ours and words[index + 1 :][:1] == ["run"] and words[index + 1 :] != sys.argv[1:]:
                return True
    return False


def _complain(text: str) -> None:
    with suppress(OSError):
        print(f"agent-notify: {clean(text)}", file=sys.stderr, flush=True)
