"""Finding the session that a person or an agent means."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

from agent_notify.errors import UserError


class NotFound(UserError):
    pass


class Named(Protocol):
    @property
    def agent(self) -> str: ...
    @property
    def id(self) -> str: ...
    @property
    def project(self) -> str: ...


S = TypeVar("S", bound=Named)


def one(sessions: Iterable[S], name: str) -> S:
    """`name` is an id, a unique prefix of one, or a project or agent name that fits one session."""
    known = list(sessions)
    found = [session for session in known if name == session.id] or [
        session
        for session in known
        if name.casefold() in (session.agent.casefold(), session.project.casefold())
        or session.id.startswith(name)
    ]
    if not name or not found:
        raise NotFound(f"No session is called {name!r}. `agent-notify status` lists them.")
    if len(found) > 1:
        listed = "".join(f"\n  {each.id}  {each.agent}  {each.project}" for each in found)
        raise UserError(f"{name!r} fits {len(found)} sessions. Name one by its id:{listed}")
    return found[0]
