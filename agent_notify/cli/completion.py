"""What Tab offers. Every command loads this, so each function imports what it needs.

A shell inserts a word as it is given, so none is offered that would need quotes.
"""

import re
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from agent_notify import agents, paths
from agent_notify.errors import UserError

if TYPE_CHECKING:
    from agent_notify.core.session import Session
    from agent_notify.core.settings import Scope
    from agent_notify.relay.pairings import Pairings
    from agent_notify.store.history import History

MOST_SESSIONS = 100


def one_of(*words: str) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        return _offer(words, incomplete)

    return complete


agent_names = one_of(*agents.NAMES)


def sessions(incomplete: str) -> list[str]:
    """Each session gets one word: the plainest that names it alone."""
    from agent_notify.worker.sessions import live, named, plain_id

    known: list[Session] = live(history) if (history := _history()) else []

    def names_it(word: str, session: "Session") -> bool:
        with suppress(UserError):
            return named(known, word) is session
        return False

    found: list[str] = []
    for each in known[:MOST_SESSIONS]:
        words = (each.given_name, each.project, each.branch, each.id[:8], plain_id(each))
        found += [word for word in _offer(words, incomplete) if names_it(word, each)][:1]
    return found


def sessions_or_choices(incomplete: str) -> list[str]:
    return [*sessions(incomplete), *_offer(("approve", "deny"), incomplete)]


def machines(incomplete: str) -> list[str]:
    return _offer((each.name for each in _pairings().machines), incomplete)


def hosts(incomplete: str) -> list[str]:
    return _offer(_pairings().hosts.values(), incomplete)


def keys(incomplete: str) -> list[str]:
    """Until one agent or project is singled out, each is offered with a single setting."""
    from agent_notify import config
    from agent_notify.cli import overrides
    from agent_notify.config import keys

    given = config.load(Path(paths.settings_file())).given
    own = [keys.split_scope(key)[1] for key in given]
    filled = [
        keys.fill(pattern, setting)
        for pattern in keys.PATTERNS
        for setting in [("webhook", "phone"), *own]
        if "NAME" not in pattern or pattern[0] == setting[0]
    ]
    settings = [each for each in filled if "NAME" not in each]
    words = [".".join(each) for each in settings if each != ("enabled",)]
    overridable = [".".join(each) for each in settings if each[0] not in keys.SHARED_ONLY]
    seen = [*seen_scopes(), *(keys.split_scope(key)[0] for key in given)]
    for table, known in overrides.known_names(seen).items():
        starts = [f"{table}.{name}." for name in known]
        starts = [each for each in starts if each.startswith(incomplete[: len(each)])]
        for start in starts:
            words += [start + each for each in (overridable if len(starts) == 1 else ["enabled"])]
    return _offer(words, incomplete)


def values(ctx: typer.Context, incomplete: str) -> list[str]:
    from agent_notify.config import keys, values
    from agent_notify.core.events import KINDS

    try:
        read = keys.reader(keys.parse(ctx.params.get("key") or ""))
    except UserError:
        return []
    if isinstance(read, values.OneOf):
        return _offer(read.choices, incomplete)
    if read in (values.kinds, values.kinds_and_categories):
        earlier = incomplete.split(",")[:-1]
        return _offer(
            (",".join([*earlier, each]) for each in KINDS if each not in earlier), incomplete
        )
    if read in (values.hours, values.duration_or_off, values.proxy):
        return _offer(["off"], incomplete)
    return _offer(("true", "false") if read in (values.flag, values.sound) else (), incomplete)


def seen_scopes() -> "set[Scope]":
    return history.scopes() if (history := _history()) else set()


def _offer(words: Iterable[str], incomplete: str) -> list[str]:
    plain = (word for word in words if re.fullmatch(r"\w[\w.,+/@-]*", word))
    return [word for word in dict.fromkeys(plain) if word.startswith(incomplete)]


def _history() -> "History | None":
    """Pressing Tab creates nothing, and prints no error."""
    from agent_notify.store.history import FILE, History

    state = Path(paths.state_dir())
    with suppress(UserError, OSError, sqlite3.Error):
        return History(state) if (state / FILE).exists() else None
    return None


def _pairings() -> "Pairings":
    from agent_notify.relay import pairings

    with suppress(UserError):
        return pairings.load(Path(paths.state_dir()))
    return pairings.Pairings()
