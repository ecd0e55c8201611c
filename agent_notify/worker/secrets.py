"""Whose proxies and ${NAME} variables a request to a server takes. They are never stored."""

from collections.abc import Callable
from dataclasses import dataclass

from agent_notify.channels import network
from agent_notify.channels.destination import Unusable
from agent_notify.core.notices import Notice
from agent_notify.core.session import Session, remember
from agent_notify.core.settings import Network
from agent_notify.spool import origin
from agent_notify.store.history import History
from agent_notify.system import processes
from agent_notify.worker.log import Log

MOST_KEPT = 5000
MOST_ASKED = 20
# While its proxy is not known, nothing is to go round it. No client takes this address.
NO_WAY = {"ALL_PROXY": "unknown://"}


@dataclass
class Secrets:
    _history: History
    _settings: Callable[[], Network]
    _log: Log

    def __post_init__(self) -> None:
        self._by_owner: dict[str, dict[str, str]] = {}
        self._latest: dict[str, str] = {}  # This has the last value that any record gave each name.
        self._has_asked_processes = False

    def note(self, owner: str, values: dict[str, str]) -> None:
        """`owner` is a session's key, or the token of a notice that has no session."""
        self.note_names(values)
        self._by_owner.pop(owner, None)
        remember(self._by_owner, owner, values, MOST_KEPT)

    def note_names(self, values: dict[str, str]) -> None:
        self._latest |= values

    def of(self, notice: Notice) -> dict[str, str]:
        """A worker that has taken over asks the agent's process, and failing that, borrows."""
        if notice.host:
            return self.shared()
        for owner in (notice.token, notice.session_key):
            if owner in self._by_owner:
                return self._by_owner[owner]
        session = self._history.session(notice.session_key)
        if session and (own := self._of_its_process(session)) is not None:
            return own
        had_a_network = set(notice.variable_names) & set(origin.NETWORK_VARIABLES)
        names = self._names()
        borrowed = {name: names[name] for name in notice.variable_names if name in names}
        return network.in_place_of_own(borrowed, self.network() if had_a_network else {})

    def shared(self) -> dict[str, str]:
        """These are for what belongs to no session: [network], and the latest of each ${NAME}."""
        return network.in_place_of_own(self._names(), self.network())

    def network(self) -> dict[str, str]:
        try:
            return network.as_variables(self._settings(), self._names())
        except Unusable as error:
            self._log.problem_hourly(f"network.proxy cannot be used. {error.cause} {error.fix}")
            return NO_WAY

    def _names(self) -> dict[str, str]:
        """A new worker has had no record from the sessions that are open, so it asks them."""
        if not self._has_asked_processes:
            self._has_asked_processes = True
            for session in reversed(self._history.unended_sessions()[-MOST_ASKED:]):
                self._latest = (self._of_its_process(session) or {}) | self._latest
        return self._latest

    def _of_its_process(self, session: Session) -> dict[str, str] | None:
        env = processes.environment_of(session)
        return origin.secrets(str(self._history.state), env) if env else None
