"""The install manifest: what the user granted, and what setup added to each agent's files."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from agent_notify import files, paths
from agent_notify.store import stored_json, versioned

VERSION = 2


@dataclass
class FileEntry:
    """Our sections of one file, and what it was like before setup where it cannot tell itself."""

    sections: list[str] = field(default_factory=list)
    was_empty: bool = False  # It was there with no bytes in it, so it must not be deleted.
    empty_containers: list[list[str | int]] = field(default_factory=list)  # By their JSON keys.
    with_bom: str = ""  # If setup had to take off a BOM, the digest of the bytes with it.


@dataclass
class AgentEntry:
    command: str  # The program that the agent was told to run.
    files: dict[str, FileEntry] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)  # Those that setup created.


@dataclass
class Manifest:
    # A removed agent has an empty grant. The name "" holds that of a setup which found no agent.
    grants: dict[str, list[str]] = field(default_factory=dict)
    added: dict[str, AgentEntry] = field(default_factory=dict)


def load(state: Path) -> Manifest:
    fix = "Run `agent-notify setup` to write it anew."
    return versioned.load(state / paths.MANIFEST, VERSION, _manifest, fix) or Manifest()


def save(state: Path, manifest: Manifest) -> None:
    text = json.dumps({"version": VERSION, **asdict(manifest)}, indent=2)
    files.make_private_folder(state)
    files.write_atomically(state / paths.MANIFEST, f"{text}\n".encode())


def _manifest(data: dict[str, Any]) -> Manifest:
    grants = {agent: [*grant] for agent, grant in data["grants"].items()}
    return Manifest(grants, {agent: _agent(each) for agent, each in data["added"].items()})


def _agent(data: dict[str, Any]) -> AgentEntry:
    entries = {path: _file(entry) for path, entry in data["files"].items()}
    return stored_json.build(AgentEntry, data | {"files": entries})


def _file(data: dict[str, Any]) -> FileEntry:
    if "editor" in data:  # Version 1 knew one section in each file.
        data = data | {"sections": [data["editor"]], "empty_containers": data["hollows"]}
    return stored_json.build(FileEntry, data)
