"""Puts our desktop entry where GNOME and KDE look for it, and takes it out again."""

import sys
from pathlib import Path

from agent_notify.agents.edits import Edit
from agent_notify.channels.desktop.linux import entry
from agent_notify.install.apply import Report, Save, apply
from agent_notify.store.manifest import AgentEntry, Manifest

OWNER = "desktop"  # The manifest and the reports have this in place of an agent's name.


def update(manifest: Manifest, save: Save | None, is_granted: bool) -> list[Report]:
    """Return a report if there is news. Banners work without the entry, so no fault is an error."""
    is_wanted = is_granted and sys.platform == "linux" and entry.is_of_use()
    if is_granted and not is_wanted:
        return []
    added = manifest.added.get(OWNER, AgentEntry(""))
    contents: dict[Path, str | None] = dict.fromkeys(map(Path, added.files))
    contents[entry.path()] = entry.text() if is_wanted else None
    if is_wanted:
        manifest.added[OWNER] = added
    report = Report(OWNER, [])
    apply([Edit("whole_file", *each) for each in contents.items()], added, save, report)
    report.todo = report.errors
    report.errors = []
    return [report] if report.files or report.todo else []
