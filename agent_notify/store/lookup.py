"""Finding the session that a person or an agent means."""

import os
from collections.abc import Callable, Iterable

from agent_notify import agents
from agent_notify.core.session import Session
from agent_notify.errors import UserError


class Unclear(UserError):
    """The name does not fit exactly one session."""

    def __init__(self, problem: str, candidates: list[Session]) -> None:
        lines = (f"\n  {each.id}  {each.agent}  {each.name}" for each in candidates)
        super().__init__(problem + "".join(lines))
        self.problem, self.candidates = problem, candidates


class NotFound(Unclear):
    pass


def one(sessions: Iterable[Session], name: str) -> Session:
    """`name` is any of a session's words, or the start of one, in any letter case."""
    known, wanted = list(sessions), name.strip().casefold()
    folder = os.path.basename(os.path.abspath(name)).casefold() if os.path.isdir(name) else None
    # The first test that any session passes decides, so that a closer fit beats a looser one.
    tests: list[Callable[[Session], bool]] = [
        lambda each: each.id == name,
        lambda each: each.given_name.casefold() == wanted,
        lambda each: wanted in _folded(each.agent, each.project) or each.id.startswith(name),
        lambda each: wanted in _words(each),
        lambda each: any(word.startswith(wanted) for word in _words(each)),
        lambda each: folder in _folded(*each.folders),
    ]
    for test in tests if wanted else ():
        found = list(filter(test, known))
        if len(found) == 1:
            return found[0]
        if found:
            raise Unclear(f"{name[:80]!r} fits {len(found)} sessions. Name one of them:", found)
    raise NotFound(f"No session is called {name[:80]!r}.", [])


def _words(session: Session) -> list[str]:
    agent = (session.agent, agents.label(session.agent))
    place = (session.project, session.branch, *session.folders)
    return _folded(session.id, session.name, *agent, *place)


def _folded(*words: str) -> list[str]:
    return [word.casefold() for word in words]
