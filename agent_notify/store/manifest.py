"""The install manifest: what the user granted, and what setup added to each agent's files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent_notify import agents, paths
from agent_notify.errors import UserError
from agent_notify.store import stored_json
from agent_notify.store.versioned import VersionedFile

CHANNELS = frozenset({"desktop", "webhook", "push"})
GRANTS = CHANNELS | {"mcp", "inbox", "answer"}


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
    left_out: list[str] = field(default_factory=list)  # `remove --agent` named these.


def _manifest(data: dict[str, Any]) -> Manifest:
    grants = {agent: [*grant] for agent, grant in data["grants"].items()}
    added = {agent: _agent(each) for agent, each in data["added"].items()}
    # Earlier releases kept no list, and left a removed agent's grant empty beside the others.
    removed = [agent for agent in grants if agent and not grants[agent] and any(grants.values())]
    return Manifest(grants, added, [*data.get("left_out", removed)])


def _agent(data: dict[str, Any]) -> AgentEntry:
    entries = {path: _file(entry) for path, entry in data["files"].items()}
    return stored_json.build(AgentEntry, data | {"files": entries})


def _file(data: dict[str, Any]) -> FileEntry:
    if "editor" in data:  # Version 1 knew one section in each file.
        data = data | {"sections": [data["editor"]], "empty_containers": data["hollows"]}
    return stored_json.build(FileEntry, data)


_FILE = VersionedFile(
    paths.MANIFEST,
    "setup.lock",
    version=2,
    empty=Manifest,
    build=_manifest,
    if_damaged="Run `agent-notify setup` to write it anew.",
    patience=60,
)
load = _FILE.load
save = _FILE.save
locked = _FILE.locked


def grant_of(state: Path, agent: str, installed: bool) -> frozenset[str]:
    """`installed` means that the caller is a command that setup wrote."""
    try:
        grants = load(state).grants
    except UserError:
        return frozenset({"desktop"})
    if not installed and agent not in agents.FIRST_NAMES:
        return GRANTS & {"desktop"}.union(*grants.values())
    if agent and agent in grants:
        return GRANTS.intersection(grants[agent])
    if installed:
        return frozenset()
    return CHANNELS & {"desktop", *grants.get("", ())}  # Its hooks were wired by hand.
