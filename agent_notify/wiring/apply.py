"""Brings one agent's files to what its edits describe. Setup and remove differ only in the edits.

The record learns of a file before the file changes and forgets it afterwards, so either command
can finish what the other left when it was killed.
"""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from agent_notify.agents.edits import Edit
from agent_notify.errors import UserError
from agent_notify.store.record import Added
from agent_notify.wiring import change, wiring_of
from agent_notify.wiring.editors import hooks


@dataclass
class Report:
    agent: str
    granted: list[str]
    files: dict[str, str] = field(default_factory=dict)  # What happened to each.
    todo: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def apply(edits: list[Edit], added: Added, save: Callable[[], None] | None, report: Report) -> None:
    """Make the edits and keep `added` up to date. With no `save`, only report."""
    for edit in edits:
        try:
            _apply_one(edit, added, save, report)
        except UserError as error:
            report.errors.append(str(error))
    if save:
        _clear_folders(added)
        save()


def _apply_one(edit: Edit, added: Added, save: Callable[[], None] | None, report: Report) -> None:
    name = str(edit.path)
    for _ in range(10):
        if not (planned := _plan(edit, added)):
            return
        if planned.action != "unchanged":
            change.require_writable(edit)
        if not save or _make(planned, added, save):
            break
    else:
        raise UserError(f"{name} keeps changing. Close the program that writes it.")
    if edit.content is None:
        added.files.pop(name, None)
    if edit.content is not None or planned.action != "unchanged":
        report.files[name] = planned.action
    if edit.editor == "hooks":
        wiring = wiring_of(report.agent)
        if wiring.HOOKS_MOVED and hooks.moved_others(*_texts(planned)):
            report.todo.append(wiring.HOOKS_MOVED)
        if wiring.HOOKS_CHANGED and hooks.changed_ours(*_texts(planned)):
            report.todo.append(wiring.HOOKS_CHANGED)


def _plan(edit: Edit, added: Added) -> change.Change | None:
    trace = added.files.get(str(edit.path))
    try:
        return change.plan(edit, trace)
    except UserError:
        if edit.content is None and trace is None:
            return None  # We neither need this file nor ever touched it.
        raise


def _make(planned: change.Change, added: Added, save: Callable[[], None]) -> bool:
    """False if someone else wrote the file meanwhile, as Claude Code does all day."""
    path = planned.edit.path
    change.clear_draft(path)
    if planned.edit.content is not None:
        added.files[str(path)] = planned.trace
        added.folders.extend({*map(str, change.missing_folders(path))} - {*added.folders})
        save()
    if planned.action == "unchanged":
        return True
    if change.read(path) != planned.before:
        return False
    change.make(planned)
    return True


def _clear_folders(added: Added) -> None:
    for folder in sorted(added.folders, reverse=True):
        if not any(Path(name).is_relative_to(folder) for name in added.files):
            with contextlib.suppress(OSError):
                Path(folder).rmdir()
            added.folders.remove(folder)


def _texts(planned: change.Change) -> list[str]:
    return [(data or b"").decode("utf-8-sig") for data in (planned.before, planned.after)]
