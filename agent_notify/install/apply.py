"""Brings one agent's files to what its edits describe. Setup and remove differ only in the edits.

The manifest learns of a file before the file changes and forgets it afterwards, so either command
can finish what the other left when it was killed.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent_notify.agents.edits import Edit
from agent_notify.errors import UserError
from agent_notify.install import change
from agent_notify.install.change import Change
from agent_notify.install.formats import hooks
from agent_notify.store import manifest, versioned
from agent_notify.store.manifest import AgentEntry, Manifest

Save = Callable[[], None]
MOST_TRIES = 10


@dataclass
class Report:
    agent: str
    granted: list[str]
    files: dict[str, str] = field(default_factory=dict)  # What happened to each.
    todo: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def apply(edits: list[Edit], added: AgentEntry, save: Save | None, report: Report) -> None:
    """Make the edits and keep `added` up to date. With no `save`, only report."""
    for path, own_edits in change.by_file(edits).items():
        try:
            if done := _apply_to_file(path, own_edits, added, save):
                _report(done, report)
        except UserError as error:
            report.errors.append(str(error))
    if save:
        clear_folders(added)
        save()


def _apply_to_file(
    path: Path, edits: list[Edit], added: AgentEntry, save: Save | None
) -> Change | None:
    for _ in range(MOST_TRIES):
        entry = added.files.get(str(path))
        try:
            planned = change.plan(path, edits, entry)
        except UserError:
            if entry is None and all(edit.content is None for edit in edits):
                return None  # We neither need this file nor ever touched it.
            raise
        if planned.action != "unchanged":
            change.require_writable(planned)
        if not save or _write(planned, added, save):
            added.files[str(path)] = planned.entry
            if not planned.entry.sections:
                del added.files[str(path)]
            return planned
    raise UserError(f"{path} keeps changing. Close the program that writes it.")


def _write(planned: Change, added: AgentEntry, save: Save) -> bool:
    """Return False if someone else wrote the file meanwhile."""
    path = planned.path
    change.clear_draft(path)
    if planned.entry.sections:
        earlier = added.files.get(str(path), planned.entry)
        sections = sorted({*earlier.sections, *planned.entry.sections})
        added.files[str(path)] = replace(planned.entry, sections=sections)
        missing = {str(folder) for folder in path.parents if not os.path.lexists(folder)}
        added.folders += missing - {*added.folders}
        save()
    return planned.action == "unchanged" or change.write(planned)


def _report(done: Change, report: Report) -> None:
    if done.entry.sections or done.action != "unchanged":
        report.files[str(done.path)] = done.action
    before, after = ((data or b"").decode("utf-8-sig") for data in (done.before, done.after))
    for edit in done.edits:
        if edit.if_others_move and hooks.moved_others(before, after):
            report.todo.append(edit.if_others_move)
        if edit.if_ours_change and hooks.changed_ours(before, after):
            report.todo.append(edit.if_ours_change)


def clear_folders(added: AgentEntry) -> None:
    """One that cannot go yet is remembered, since it may hold another agent's files."""
    for folder in sorted(added.folders, reverse=True):
        if not any(Path(name).is_relative_to(folder) for name in added.files):
            with contextlib.suppress(OSError):
                Path(folder).rmdir()
            if not os.path.lexists(folder):
                added.folders.remove(folder)


@contextlib.contextmanager
def locked_manifest(
    state: Path, dry_run: bool
) -> Iterator[tuple[Manifest, Callable[[], None] | None]]:
    """The manifest, and a function that saves it. A dry run has none, and creates nothing."""
    if dry_run:
        yield _load(state), None
        return
    with manifest.locked(state):
        current = _load(state)
        yield current, lambda: manifest.save(state, current)


def _load(state: Path) -> Manifest:
    try:
        return manifest.load(state)
    except versioned.Damaged:
        return Manifest()  # Our entries are recognised by their form, so little is lost.
