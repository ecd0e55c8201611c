"""The settings in force, spelled as the file would spell them, with secrets masked."""

from dataclasses import asdict
from typing import Any

from agent_notify.config import Config, keys, values
from agent_notify.config.keys import Key
from agent_notify.core.settings import SHARED, Push, Scope
from agent_notify.errors import UserError


def everything(config: Config) -> dict[str, Any]:
    """Every shared setting, and under `agents` and `projects` only what is overridden."""
    tables: dict[str, Any] = _in_force(config, SHARED) | {name: {} for name in keys.OVERRIDING}
    for key, value in config.given.items():
        if keys.split_scope(key)[0] != SHARED:
            table = tables
            for part in key[:-1]:
                table = table.setdefault(part, {})
            table[key[-1]] = _shown(key, value)
    return tables


def lookup(config: Config, key: Key) -> Any:
    """A value or a table. Under an agent or a project it is what that gets, overridden or not."""
    scope, setting = keys.split_scope(key)
    found = everything(config)
    if scope != SHARED:
        found = {"enabled": config.settings(scope).enabled, **_in_force(config, scope)}
    for part in setting:
        if not isinstance(found, dict) or part not in found:
            keys.reader(key)  # Raises for a typo, with the nearest key.
            raise UserError(f"{keys.spell(key)} is not set.")
        found = found[part]
    return found


def _in_force(config: Config, scope: Scope) -> dict[str, Any]:
    tables = asdict(config.settings(scope))
    del tables["enabled"], tables["overrides"]
    tables["quiet"]["except"] = tables["quiet"].pop("except_")
    return dict(_shown((), tables))


def _shown(key: Key, value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _shown((*key, name), inner) for name, inner in value.items()}
    read = keys.reader(key)
    if read in (values.url, values.http_url, values.proxy, values.secret):
        return _masked(value, is_url=read is not values.secret)
    if value is None:
        return "off"
    if read in (values.duration, values.duration_or_off):
        return _duration(value)
    if read is values.hours:
        return "-".join(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in value)
    return list(value) if isinstance(value, tuple) else value


def _masked(secret: str, *, is_url: bool) -> str:
    if secret in ("", Push().url) or values.VARIABLE.fullmatch(secret):
        return secret
    scheme = values.SCHEME.match(secret) if is_url else None
    return (scheme[0] if scheme else "") + values.MASK


def _duration(seconds: float) -> str:
    left = round(seconds * 1000)
    text = ""
    for unit, size in (("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)):
        count, left = divmod(left, size)
        text += f"{count}{unit}" if count else ""
    return text or "0s"
