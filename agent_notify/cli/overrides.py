"""Overrides may have any name, so one that is misspelt would otherwise do nothing in silence."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

from agent_notify import agents
from agent_notify.config import keys
from agent_notify.core.settings import Scope


class Stranger(NamedTuple):
    """An override whose name fits nothing known."""

    problem: str
    hint: str  # It is "" unless a known name is close.

    @property
    def note(self) -> str:
        return f"{self.problem} {self.hint or 'It applies as soon as one does.'}"


def known_names(seen: Iterable[Scope]) -> dict[str, list[str]]:
    """What can follow `agents.` and `projects.`, given the sessions that there have been."""
    scopes = list(seen)
    relayed = [f"{each.host}: {each.project}" for each in scopes if each.host and each.project]
    return {
        "agents": sorted({*agents.NAMES, *(each.agent.lower() for each in scopes)} - {""}),
        "projects": sorted({*relayed, *(each.project for each in scopes)} - {""}),
    }


def strangers(overridden: Iterable[Scope], seen: Iterable[Scope]) -> list[Stranger]:
    known = known_names(seen)
    found = []
    for scope in overridden:
        table, name = ("agents", scope.agent) if scope.agent else ("projects", scope.project)
        names = {keys.folded(each): each for each in known[table]}
        if name not in names:
            starts = [each for each in names if name.startswith((f"{each}-", f"{each} "))]
            close = get_close_matches(name, names, 1, 0.75) or (starts if scope.agent else [])
            hint = f"Did you mean {keys.spell((table, names[close[0]]))}?" if close else ""
            key = keys.spell((table, name))
            found.append(Stranger(f"{key} fits no {table[:-1]} that has been seen here.", hint))
    return found
