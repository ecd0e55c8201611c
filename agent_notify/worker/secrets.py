"""Each session's proxies and ${NAME} variables. They are kept in memory, and never stored."""

from agent_notify.core.notices import Notice
from agent_notify.spool import origin
from agent_notify.store.history import History
from agent_notify.system import processes

MOST_KEPT = 5000


class Secrets:
    def __init__(self, history: History) -> None:
        self._history = history
        self._by_owner: dict[str, dict[str, str]] = {}
        self.latest: dict[str, str] = {}  # The last value that any record had for each name.

    def note(self, owner: str, values: dict[str, str]) -> None:
        """`owner` is a session's key, or the token of a notice that has no session."""
        self.latest |= values
        self._by_owner.pop(owner, None)
        self._by_owner[owner] = values
        if len(self._by_owner) > MOST_KEPT:
            del self._by_owner[next(iter(self._by_owner))]

    def of(self, notice: Notice) -> dict[str, str]:
        """A worker that has taken over asks the agent's process, and failing that, borrows."""
        for owner in (notice.token, notice.session_key):
            if owner and owner in self._by_owner:
                return self._by_owner[owner]
        session = self._history.session(notice.session_key)
        if session and (env := processes.environment_of(session)):
            return origin.secrets(str(self._history.state), env)
        return {name: self.latest[name] for name in notice.variable_names if name in self.latest}
