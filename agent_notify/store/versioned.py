"""Reads a JSON file of ours that states its format's version."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from agent_notify.errors import UserError

T = TypeVar("T")


class Damaged(UserError):
    """The file is not one that any release wrote."""


def load(path: Path, version: int, build: Callable[[Any], T], if_damaged: str) -> T | None:
    """What `build` makes of it, or None if there is no file. `if_damaged` gives the fix."""
    try:
        data = json.loads(path.read_bytes())
        if data["version"] > version:
            raise UserError(f"{path} was written by a newer agent-notify. Upgrade this one.")
        return build(data)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check its owner.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Damaged(f"{path} is damaged. {if_damaged}") from None
