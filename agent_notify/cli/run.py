"""`run`."""

import os
import time
from contextlib import suppress
from typing import Annotated

import typer

from agent_notify import agents, files, paths
from agent_notify.cli.output import complain
from agent_notify.spool import origin
from agent_notify.spool.records import Spool
from agent_notify.text import label

# Whatever follows the program's name is the program's, with or without `--` before it.
SETTINGS = {"allow_interspersed_args": False}


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", show_default=False)],
) -> None:
    """Run a command untouched, and be told when it finishes or fails.

    Its streams, signals and exit code are its own. Only the program's name is ever shown.

    Example: agent-notify run -- make test
    """
    from agent_notify.system.child import Child, end_as

    try:
        child = Child(command)
    except FileNotFoundError:
        complain(f"{command[0]}: command not found")
        raise typer.Exit(127) from None
    except OSError as error:
        complain(f"{command[0]}: {error.strerror}")
        raise typer.Exit(126) from None
    files.keep_own_access()
    session = {"agent": _agent_for(command[0]), "session": os.urandom(6).hex(), "one_shot": True}
    with suppress(OSError):
        session["cwd"] = os.getcwd()
    _report(session | {"type": "prompted", "pid": os.getpid()})
    ending = child.wait()
    if ending.was_stopped:
        _report(session | {"type": "session_ended", "quit": True})
    else:
        kind = "failed" if ending.code else "finished"
        cause = f"exit {ending.code}" if ending.code > 0 else f"signal {-ending.code}"
        end = {"type": "turn_ended", "kind": kind, "cause": cause if ending.code else ""}
        if not _report(session | end):
            with suppress(OSError):
                complain("The alert could not be sent. Run `agent-notify doctor`.")
    end_as(ending)


def _agent_for(program: str) -> str:
    """The session is named for the program, but must not be taken for a wired agent's."""
    name = label(os.path.basename(program), 64)
    return f"{name} (run)" if name in agents.NAMES else name


def _report(event: dict[str, object]) -> bool:
    """No fault here may reach the command, or change its exit code."""
    try:
        spool = Spool(paths.state_dir())
        record = {"event": event | {"at": time.time()}, "origin": origin.capture(spool.state)}
        spool.put({**record, "installed": False})
        spool.wake_or_start()
    except Exception:
        return False
    return True
