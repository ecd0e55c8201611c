"""What the user consented to, and what setup added to each agent's files."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from agent_notify import paths
from agent_notify.errors import UserError
from agent_notify.files import private_dir, write_atomically

VERSION = 1
CHANNELS = frozenset({"desktop", "webhook", "push"})
GRANTS = CHANNELS | {"mcp", "inbox"}
# `agents.NAMES` is a layer above this one. A test holds the two together.
WIRABLE = ("claude", "codex", "opencode")


class Trace(NamedTuple):
    """What an agent's file was like before setup, as far as the file itself cannot tell."""

    editor: str
    was_empty: bool  # It was there with no bytes in it, so it must not be deleted.
    hollows: list[list[str | int]]  # The keys of its empty JSON containers.
    with_bom: str = ""  # If setup had to take off a BOM, the digest of the bytes with it.


class Added(NamedTuple):
    command: str  # The program that the agent was told to run.
    files: dict[str, Trace]
    folders: list[str]  # Those that setup created.


class Record(NamedTuple):
    # By agent. Empty once removed. The name "" holds the choice of a setup that found no agent.
    grants: dict[str, list[str]]
    added: dict[str, Added]


class Damaged(UserError):
    """The record is not one that any release wrote."""


def consent(state: Path, agent: str, installed: bool) -> frozenset[str]:
    """What `agent` may use. `installed` means that the caller is a command that setup wrote."""
    try:
        grants = load(state).grants
    except UserError:
        return frozenset({"desktop"})
    if agent and agent in grants:
        return GRANTS.intersection(grants[agent])
    if installed:
        return frozenset()
    if agent in WIRABLE:
        return CHANNELS & {"desktop", *grants.get("", ())}
    return GRANTS & {"desktop"}.union(*grants.values())


def load(state: Path) -> Record:
    path = state / paths.RECORD
    try:
        return _parse(path, json.loads(path.read_bytes()))
    except FileNotFoundError:
        return Record({}, {})
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check its owner.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Damaged(f"{path} is damaged. Run `agent-notify setup` to write it anew.") from None


def save(state: Path, record: Record) -> None:
    added = {agent: _plain(each) for agent, each in record.added.items()}
    text = json.dumps({"version": VERSION, "grants": record.grants, "added": added}, indent=2)
    write_atomically(private_dir(state) / paths.RECORD, f"{text}\n".encode())


def _parse(path: Path, data: Any) -> Record:
    if data["version"] > VERSION:
        raise UserError(f"{path} was written by a newer agent-notify. Upgrade this one.")
    grants = {agent: sorted(GRANTS & {*grant}) for agent, grant in data["grants"].items()}
    return Record(grants, {agent: _added(**each) for agent, each in data["added"].items()})


def _added(command: str, files: dict[str, Any], folders: list[str]) -> Added:
    return Added(command, {path: Trace(**trace) for path, trace in files.items()}, folders)


def _plain(added: Added) -> dict[str, Any]:
    files = {path: trace._asdict() for path, trace in added.files.items()}
    return added._asdict() | {"files": files}
