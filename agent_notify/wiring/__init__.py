"""Putting our entries into the agents' files, and taking exactly those out again."""

import importlib
from typing import cast

from agent_notify.agents.edits import Wiring, program


def wiring_of(agent: str) -> Wiring:
    return cast(Wiring, importlib.import_module(f"agent_notify.agents.{agent}.wiring"))


def is_installed(agent: str) -> bool:
    """An editor extension or a desktop app leaves the folder, with no program on PATH."""
    return bool(program(agent)) or wiring_of(agent).folder().is_dir()
