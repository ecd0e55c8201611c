"""The user's settings. Nothing in the file can silence alerts by being wrong."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from agent_notify import paths
from agent_notify.config import keys, source, statements, values
from agent_notify.config.keys import Key
from agent_notify.core.settings import (
    SHARED,
    Command,
    Desktop,
    Hold,
    Network,
    Pick,
    Push,
    Quiet,
    Scope,
    Settings,
    Webhook,
)
from agent_notify.errors import UserError
from agent_notify.text import clean

_MAX_PROBLEMS = 20


@dataclass(frozen=True)
class Config:
    given: dict[Key, Any] = field(default_factory=dict, repr=False)  # The good values, as read.
    problems: list[str] = field(default_factory=list)

    @cached_property
    def scopes(self) -> list[Scope]:
        """Each agent and each project that has settings of its own."""
        return sorted({keys.split_scope(key)[0] for key in self.given} - {SHARED})

    def tables_for(self, scope: Scope) -> tuple[Scope, ...]:
        """The overrides that apply to it. A later one wins."""
        project = keys.folded(scope.project)
        on_its_machine = keys.folded(f"{scope.host}: {scope.project}") if scope.host else ""
        wanted = (Scope(scope.agent.lower()), Scope("", project), Scope("", on_its_machine))
        return tuple(each for each in wanted if each in self.scopes)

    def is_enabled(self, scope: Scope) -> bool:
        return not self.tables_for(scope) or self.settings(scope).enabled

    def settings(self, scope: Scope = SHARED) -> Settings:
        tables: dict[str, Any] = {}
        overrides = {}
        for wanted in (SHARED, *self.tables_for(scope)):
            for key, value in self.given.items():
                own, setting = keys.split_scope(key)
                if own == wanted:
                    _put(tables, setting, value)
                    if own != SHARED:
                        overrides[keys.spell(setting)] = keys.spell(key)
        quiet = tables.get("quiet", {})
        quiet["except_"] = quiet.pop("except", ())
        return Settings(
            enabled=tables.get("enabled", True),
            hold=Hold(**tables.get("hold", {})),
            desktop=Desktop(**tables.get("desktop", {})),
            quiet=Quiet(**quiet),
            webhook={name: Webhook(**table) for name, table in tables.get("webhook", {}).items()},
            command={name: Command(**table) for name, table in tables.get("command", {}).items()},
            push=Push(**tables.get("push", {})),
            network=Network(**tables.get("network", {})),
            pick=Pick(**tables.get("pick", {})),
            overrides=overrides,
        )


def load(path: Path) -> Config:
    """This never raises: what is wrong is in `problems`, and the defaults stand in for it."""
    try:
        return _from_bytes(path, source.read(path))
    except UserError as error:
        return Config(problems=[clean(f"{error} Every setting is at its default.")])


def of_state(state: Path) -> Config:
    """The settings that the workers of this state folder use."""
    return load(Path(paths.settings_file(str(state))))


def _from_bytes(path: Path, data: bytes) -> Config:
    if not data:
        return Config()
    text = source.decode(path, data)
    given: dict[Key, Any] = {}
    faults: dict[Key, str] = {}
    for key, value in keys.leaves(source.parse(path, text)):
        try:
            given[key] = keys.read(key, value)
        except UserError as error:
            faults[key] = str(error)
    return Config(given, _problems(path, text, faults) if faults else [])


def parse_duration(text: str) -> float:
    """Seconds, from 30, 30s, 1m30s, 300ms or 2h."""
    try:
        return values.duration(text)
    except UserError as error:
        raise UserError(f"Cannot read {text[:40]!r}: {error}.") from None


def _put(table: dict[str, Any], key: Key, value: object) -> None:
    for part in key[:-1]:
        inner = table.get(part, {})
        # One agent's sound for one kind leaves the other kinds with the shared sound.
        table[part] = inner if isinstance(inner, dict) else dict.fromkeys(keys.SOUNDED, inner)
        table = table[part]
    table[key[-1]] = value


def _problems(path: Path, text: str, faults: dict[Key, str]) -> list[str]:
    import tomllib

    named = [
        clean(f"{path}, line {statement.line}: {faults[key]} It is ignored.")
        for statement in statements.split(text, tomllib.loads)
        for key in ([statement.table] if statement.is_header else statement.keys)
        if key in faults
    ]
    return named[:_MAX_PROBLEMS]
