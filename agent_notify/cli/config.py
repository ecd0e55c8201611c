"""`config`: read and change the settings."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent_notify import paths
from agent_notify.cli import completion
from agent_notify.cli.output import JsonFlag, complain, print_json, say
from agent_notify.core.settings import SHARED, Scope
from agent_notify.errors import UserError

if TYPE_CHECKING:
    from agent_notify.cli.overrides import Stranger

app = typer.Typer(no_args_is_help=True)
KeyArgument = Annotated[
    str,
    typer.Argument(
        help="Such as desktop.detail.", show_default=False, autocompletion=completion.keys
    ),
]


@app.callback()
def config() -> None:
    """Read and change the settings.

    Example: agent-notify config set desktop.detail title
    """


@app.command("path")
def print_path(as_json: JsonFlag = False) -> None:
    """Print where the settings file is, or would be.

    Example: agent-notify config path
    """
    if as_json:
        print_json({"path": paths.settings_file()})
    else:
        say(paths.settings_file())


@app.command()
def show(as_json: JsonFlag = False) -> None:
    """Print every setting in force. Secrets are masked.

    Example: agent-notify config show --json
    """
    from agent_notify.config import load, source, view

    path = Path(paths.settings_file())
    # This is read first, so that a change in between makes the revision stale, not the settings.
    revision = source.revision(source.read(path))
    found = load(path)
    if as_json:
        report = {"settings": view.everything(found), "problems": found.problems}
        print_json({"path": str(path), "revision": revision, **report})
    else:
        _print_table((), view.everything(found))
        misspelt = [each.note for each in _strangers(found.scopes) if each.hint]
        _warn([*found.problems, *misspelt])


@app.command()
def get(key: KeyArgument, as_json: JsonFlag = False) -> None:
    """Print one setting, or one table of them. Secrets are masked.

    Example: agent-notify config get desktop.kinds
    """
    from agent_notify.config import keys, load, view

    found = load(Path(paths.settings_file()))
    _warn(found.problems)
    value = view.lookup(found, keys.parse(key))
    if as_json:
        print_json(value)
    elif isinstance(value, dict):
        _print_table(keys.parse(key), value)
    else:
        say(value if isinstance(value, str) else _toml(value))


@app.command("set", context_settings={"ignore_unknown_options": True})
def set_value(
    key: KeyArgument,
    value: Annotated[
        str,
        typer.Argument(
            help="Text, a number or a list.", show_default=False, autocompletion=completion.values
        ),
    ],
    expect_revision: Annotated[
        str | None, typer.Option(help="Refuse unless `show --json` would still give this revision.")
    ] = None,
) -> None:
    """Change one setting, keeping the file's comments.

    Example: agent-notify config set desktop.kinds approval,question
    """
    from agent_notify.config import edit, keys, load, view

    path = Path(paths.settings_file())
    parts = keys.parse(key)
    edit.set_value(path, parts, value, expect_revision)
    found = load(path)
    say(f"{keys.spell(parts)} = {_toml(view.lookup(found, parts))}")
    _warn(found.problems)
    scope, setting = keys.split_scope(parts)
    for stranger in _strangers([scope] if scope != SHARED else []):
        say(stranger.note)
    if setting[0] in ("webhook", "command"):
        say_what_is_missing(keys.spell(setting[:2]), scope)
    elif setting[0] == "push":
        say_what_is_missing("push", scope)
    elif setting[:2] == ("desktop", "sound"):
        from agent_notify.channels.desktop import sound

        for check in sound.checks(found.settings(scope).desktop):
            if check.fix:
                say(f"{check.detail} {check.fix}")


@app.command()
def unset(key: KeyArgument) -> None:
    """Put one setting, or one table of them, back to its default.

    Example: agent-notify config unset webhook.phone
    """
    from agent_notify.config import edit, keys

    parts = keys.parse(key)
    if edit.unset(Path(paths.settings_file()), parts):
        say(f"Removed {keys.spell(parts)}.")
        return
    if not keys.is_table(parts):
        keys.reader(parts)  # Raises for a typo, with the nearest key.
    say(f"{keys.spell(parts)} was not set.")


@app.command("edit")
def open_editor() -> None:
    """Open the settings in $VISUAL or $EDITOR, then check them.

    Example: EDITOR=nano agent-notify config edit
    """
    import shlex
    import subprocess

    from agent_notify.config import edit, load

    path = Path(paths.settings_file())
    edit.create(path)
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    try:
        if os.name == "nt":
            code = subprocess.call(f'{editor or "notepad"} "{path}"', shell=True)
        else:
            code = subprocess.call([*shlex.split(editor or "vi"), str(path)])
    except (OSError, ValueError):
        raise UserError(f"The editor did not start. Set EDITOR, or open {path} yourself.") from None
    edit.create(path)  # An editor may save by replacing the file with one that others can read.
    problems = load(path).problems
    if code:
        problems.append(f"The editor exited with {code}.")
    _warn(problems)
    raise typer.Exit(1 if problems else 0)


def say_what_is_missing(destination: str, scope: Scope = SHARED) -> None:
    from agent_notify.channels.remote_checks import remote_checks
    from agent_notify.config import of_state
    from agent_notify.store import manifest

    state = Path(paths.state_dir())
    settings = of_state(state).settings(scope)
    for check in remote_checks(settings, state, manifest.grant_of(state, scope.agent, False)):
        if check.subject == destination and check.fix:
            say(f"{check.subject}: {check.detail} {check.fix}")


def _strangers(overridden: list[Scope]) -> "list[Stranger]":
    from agent_notify.cli import overrides

    return overrides.strangers(overridden, completion.seen_scopes()) if overridden else []


def _print_table(above: tuple[str, ...], table: dict[str, Any]) -> None:
    from agent_notify.config import keys

    for key, value in keys.leaves(table, above):
        say(f"{keys.spell(key)} = {_toml(value)}")


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _warn(problems: list[str]) -> None:
    for problem in problems:
        complain(problem)
