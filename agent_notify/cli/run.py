"""`run` and `wrap`. `__main__` starts them without Typer, unless it is to give help or an error."""

from typing import Annotated

import typer

Name = Annotated[str, typer.Option(help="What to call it, in place of the program's name.")]


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", show_default=False)],
    name: Name = "",
) -> None:
    """Run a command untouched, and be told when it finishes or fails.

    Its streams, signals and exit code are its own. Only the program's name is ever shown.

    Example: agent-notify run --name tests -- make test
    """
    from agent_notify.wrap import main

    main.run(command, name)


def wrap(
    command: Annotated[list[str], typer.Argument(metavar="-- AGENT...", show_default=False)],
    name: Name = "",
) -> None:
    """Run an agent that setup cannot wire, and be told when it waits.

    In a terminal the agent must report its state by OSC 7501. Under an editor it must speak ACP.

    Example: agent-notify wrap -- vibe
    """
    from agent_notify.wrap import main

    main.wrap(command, name)
