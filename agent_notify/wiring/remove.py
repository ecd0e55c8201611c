"""Revokes consent, then takes out what setup added."""

import contextlib
import shutil
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout

from agent_notify import paths
from agent_notify.agents import NAMES
from agent_notify.agents.edits import Edit, Install
from agent_notify.channels import desktop
from agent_notify.errors import UserError
from agent_notify.spool import Spool
from agent_notify.store.record import Added, Record
from agent_notify.wiring import ledger, links, location, wiring_of
from agent_notify.wiring.apply import Report, apply


def run(
    state: Path, named: list[str], purge: bool, dry_run: bool
) -> tuple[list[Report], list[str]]:
    """A report for each agent that was wired, and the paths that were purged."""
    states = location.states(state)
    reports = [report for each in states for report in _remove(each, named, purge, dry_run)]
    finished = not any(report.errors for report in reports)
    return reports, _purge(states, dry_run) if purge and finished else []


def _remove(state: Path, named: list[str], purge: bool, dry_run: bool) -> list[Report]:
    agents = named or list(NAMES)
    with ledger.held(state, dry_run) as (record, save):
        others = [agent for agent in NAMES if agent not in agents and record.grants.get(agent)]
        if purge and others:
            raise UserError(
                f"--purge deletes settings and history that {NAMES[others[0]]} still uses. "
                "Leave out either --purge or --agent."
            )
        revoked = _revoke(record, named or [*agents, ""])
        if save:
            save()
        reports = [Report(agent, []) for agent in agents]
        for report in reports:
            if save:
                links.remove(report.agent)
            added = record.added.get(report.agent, Added("", {}, []))
            apply(_edits(report.agent, added), added, save, report)
        if save and not others:
            desktop.unregister()
            if not any(added.files for added in record.added.values()):
                location.take_down_signpost(state)
    return [each for each in reports if each.agent in revoked or each.files or each.errors]


def _revoke(record: Record, agents: list[str]) -> list[str]:
    revoked = [agent for agent in agents if record.grants.get(agent)]
    record.grants.update({agent: [] for agent in revoked})
    return revoked


def _edits(agent: str, added: Added) -> list[Edit]:
    """For the files on record, and for those in the usual places in case the record was lost."""
    usual = wiring_of(agent).edits(Install(agent, "", "", frozenset()))
    known = [Edit(cast(Any, trace.editor), Path(name)) for name, trace in added.files.items()]
    return list(dict.fromkeys(known + usual))


def _purge(states: list[Path], dry_run: bool) -> list[str]:
    settings = Path(paths.settings_file())
    present = [str(path) for path in (settings, *states) if path.exists()]
    if dry_run:
        return present
    try:
        for path in [settings, *settings.parent.glob(f".{settings.name}.*")]:  # With its lock.
            path.unlink(missing_ok=True)
        for state in states:
            _send_workers_away(state)
            shutil.rmtree(state.resolve())
    except OSError as error:
        raise UserError(f"{error.filename} cannot be deleted: {error.strerror}.") from None
    # The folder may hold the user's own sounds.
    with contextlib.suppress(OSError):
        settings.parent.rmdir()
    return present


def _send_workers_away(state: Path) -> None:
    """Windows cannot delete what a worker has open. One leaves when its spool is gone."""
    for lock in state.glob("desks/*/worker.lock"):
        queue = Spool(state, lock.parent.name)
        shutil.rmtree(queue.records, ignore_errors=True)
        queue.knock()
        with contextlib.suppress(Timeout), FileLock(lock, timeout=5):
            pass
