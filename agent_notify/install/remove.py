"""Revokes the grants, then takes out what setup added."""

import contextlib
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from agent_notify import agents, paths
from agent_notify.agents import NAMES
from agent_notify.agents.edits import Edit, Install
from agent_notify.channels import desktop
from agent_notify.errors import UserError
from agent_notify.install import desktop_entry, location
from agent_notify.install.apply import Report, apply, clear_folders, locked_manifest
from agent_notify.spool.records import Spool
from agent_notify.store.manifest import AgentEntry, Manifest


def run(
    state: Path, named: list[str], purge: bool, dry_run: bool, unpair: Callable[[Path], None]
) -> tuple[list[Report], list[str]]:
    """A report for each agent that was wired, and the paths that were purged.

    `unpair` is called for each state folder from which everything is removed.
    """
    states = location.states(state)
    reports = [report for each in states for report in _remove(each, named, purge, dry_run, unpair)]
    finished = not any(report.errors for report in reports)
    return reports, _purge(states, dry_run) if purge and finished else []


def _remove(
    state: Path, named: list[str], purge: bool, dry_run: bool, unpair: Callable[[Path], None]
) -> list[Report]:
    names = named or list(NAMES)
    with locked_manifest(state, dry_run) as (manifest, save):
        others = [agent for agent in NAMES if agent not in names and manifest.grants.get(agent)]
        if purge and others:
            raise UserError(
                f"--purge deletes settings and history that {agents.label(others[0])} still uses. "
                "Leave out either --purge or --agent."
            )
        revoked = _revoke(manifest, named or [*names, ""])
        manifest.left_out = sorted({*manifest.left_out, *named})
        if save:
            save()
        reports = [Report(agent, []) for agent in names]
        for report in reports:
            if save:
                location.remove_link(report.agent)
            added = manifest.added.get(report.agent, AgentEntry(""))
            apply(_edits(report.agent, added), added, save, report)
        if not others:
            reports += desktop_entry.update(manifest, save, is_granted=False)
        if save:
            for added in manifest.added.values():
                clear_folders(added)
            save()
        if save and not others:
            if purge or not named:  # Otherwise `send` and paired machines still show banners.
                desktop.unregister(state)
            if not named:
                unpair(state)
            if not any(added.files for added in manifest.added.values()):
                location.unlink_state(state)
    return [
        each for each in reports if each.agent in revoked or each.files or each.todo or each.errors
    ]


def _revoke(manifest: Manifest, names: list[str]) -> list[str]:
    revoked = [agent for agent in names if manifest.grants.get(agent)]
    manifest.grants.update({agent: [] for agent in revoked})
    return revoked


def _edits(agent: str, added: AgentEntry) -> list[Edit]:
    """Clear the sections in the manifest, and the usual ones in case the manifest was lost."""
    usual = agents.named(agent).install.edits(Install(agent, "", "", frozenset()))
    # An agent says the same of its hooks wherever its folder was at the time of setup.
    by_section = {edit.section: edit for edit in usual}
    known = [
        by_section.get(section, Edit(section, Path()))._replace(path=Path(path))
        for path, entry in added.files.items()
        for section in entry.sections
    ]
    return list(dict.fromkeys(known + usual))


def _purge(states: list[Path], dry_run: bool) -> list[str]:
    settings = Path(paths.settings_file())
    present = [str(path) for path in (settings, *states) if path.exists()]
    if dry_run:
        return present
    try:
        lock_and_draft = settings.parent.glob(f".{settings.name}.*")
        for path in [settings, *lock_and_draft]:
            path.unlink(missing_ok=True)
        for state in states:
            _stop_workers(state)
            shutil.rmtree(state.resolve())
    except OSError as error:
        raise UserError(f"{error.filename} cannot be deleted: {error.strerror}.") from None
    # The folder may hold the user's own sounds.
    with contextlib.suppress(OSError):
        settings.parent.rmdir()
    return present


def _stop_workers(state: Path) -> None:
    """Windows cannot delete what a worker has open. One leaves when its spool is gone."""
    for path in state.glob("desks/*/worker.lock"):
        spool = Spool(state, path.parent.name)
        shutil.rmtree(spool.records, ignore_errors=True)
        spool.wake()
        with contextlib.suppress(Timeout), FileLock(path, timeout=5):
            pass
