"""The command line. Every command is listed here."""

import io
import sqlite3
import sys
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from agent_notify import __version__, agents, paths
from agent_notify.cli.output import complain, say
from agent_notify.errors import UserError
from agent_notify.spool.records import Spool
from agent_notify.system import faults

SECTIONS = {
    "Every day": ("status", "focus", "pick", "peek", "answer", "dismiss", "snooze", "rename"),
    "Setting up and checking": ("setup", "doctor", "log", "config", "remove"),
    "Other machines and phones": ("relay", "device"),
    "For scripts and agents": ("run", "wrap", "send", "inbox", "hook", "mcp"),
}
# Each command is the function of its name in one of these modules, and each group its `app`.
GROUPS = ("config", "relay", "device", "inbox")
MODULES = {
    **{
        name: name
        for name in ("status", "peek", "answer", "snooze", "log", "doctor", "send", *GROUPS)
    },
    **dict.fromkeys(("focus", "pick", "dismiss", "rename", "click"), "queue"),
    **dict.fromkeys(("setup", "remove"), "setup"),
    **dict.fromkeys(("run", "wrap"), "run"),
    **dict.fromkeys(("hook", "mcp", "listen"), "app"),
}
MEANT = {
    "approve": "answer approve",
    "deny": "answer deny",
    "install": "setup",
    "uninstall": "remove",
    "list": "status",
    "test": "doctor --send",
}
NAME_WIDTH = max(len(name) for names in SECTIONS.values() for name in names)


class InSections(TyperGroup):
    """Lists the commands in `--help` by what they are for, the everyday ones first."""

    # The types are Click's, which newer releases of Typer keep private.
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(NAME_WIDTH), self._summary(name)) for name in names]
                )

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Typer's own guess for `approve` would be `remove`."""
        if args and args[0] in MEANT and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}. Use `agent-notify {MEANT[args[0]]}`.")
        return super().resolve_command(ctx, args)

    def _summary(self, name: str) -> str:
        return self.commands[name].get_short_help_str(limit=200)


AGENTS = ", ".join(agents.NAMES)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"agent-notify {__version__}")
        raise typer.Exit


def options(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """One alert each time your coding agent is really waiting for you.

    Example: agent-notify setup --desktop
    """
    # These commands start a worker themselves, or must not.
    if context.invoked_subcommand not in ("send", "run", "setup", "remove", "doctor"):
        _revive_workers()


def _revive_workers() -> None:
    """A worker that was killed leaves alerts due, and no event may come to start another."""
    state = Path(paths.state_dir())
    if (state / "desks").is_dir():
        from agent_notify.relay import pairings
        from agent_notify.store.history import History
        from agent_notify.worker import logins

        # A command that needs the history says itself what is wrong with it.
        with suppress(UserError, OSError, sqlite3.Error), closing((history := History(state)).db):
            logins.revive(history, pairings.listening_logins(state))


# `__main__` runs these three without Typer. They are here for their help.
def hook(agent: Annotated[str, typer.Argument(help=f"One of {AGENTS}.")] = "") -> None:
    """What agents run: one JSON event on stdin.

    Always exits 0. Without AGENT it takes the neutral event, whose kind is approval, question,
    plan, finished, failed, working or ended.

    Example: echo '{"agent": "aider", "kind": "finished"}' | agent-notify hook
    """


def mcp() -> None:
    """The MCP server, on stdin and stdout.

    Agents start it themselves, once it is registered with them.

    Example: agent-notify setup --mcp
    """


def listen(folder: Annotated[str, typer.Argument(help="The state folder.")]) -> None:
    """Keep this desktop listening to its paired machines.

    `relay invite` has the system run this at each login. It ends when no machine is paired.

    Example: agent-notify listen ~/.local/state/agent-notify
    """


def build(wanted: str = "") -> typer.Typer:
    """With the name of a command, only that one is loaded: the others would double its time."""
    app = typer.Typer(
        name="agent-notify",
        cls=InSections,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    app.callback()(options)
    for name in [wanted] if wanted in MODULES else MODULES:
        module = import_module(f"agent_notify.cli.{MODULES[name]}")
        if name in GROUPS:
            app.add_typer(module.app, name=name)
        else:
            # Whatever follows a program's name is the program's, with or without `--` before it.
            settings = {"allow_interspersed_args": name not in ("run", "wrap")}
            is_hidden = not any(name in names for names in SECTIONS.values())
            app.command(name, context_settings=settings, hidden=is_hidden)(getattr(module, name))
    return app


def _with_phone_value(args: list[str]) -> list[str]:
    """Typer has no option whose value is optional, so a bare `--phone` is given an empty one."""
    if args[:1] != ["setup"]:
        return args
    following = [*args[1:], "-"]
    pairs = zip(args, following, strict=True)
    return [f"{arg}=" if arg == "--phone" and then.startswith("-") else arg for arg, then in pairs]


def _mend_zsh_script() -> None:
    """zsh runs the file at a shell's first Tab, and Typer's only defines the function then."""
    from typer._completion_shared import COMPLETION_SCRIPT_ZSH, _completion_scripts

    call = "if (( $+compstate )); then %(complete_func)s; fi"
    _completion_scripts["zsh"] = f"{COMPLETION_SCRIPT_ZSH}{call}"


def run() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    faults.write_to(Spool(paths.state_dir()).folder)
    if sys.argv[1:2] in (["--install-completion"], ["--show-completion"]):
        _mend_zsh_script()
    try:
        # On Windows, Typer would expand *, ~ and %NAME% in the user's text.
        args = _with_phone_value(sys.argv[1:])
        build("".join(args[:1]))(args, prog_name="agent-notify", windows_expand_args=False)
    except UserError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename or 'A file'} cannot be used: {error.strerror}.")
    except sqlite3.Error as error:
        complain(f"The database cannot be used: {error}. Run `agent-notify doctor`.")
    return 1
