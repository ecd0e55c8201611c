"""mypy sees the real modules in the table. At run time each is found by its name."""

import pytest

from agent_notify import agents
from agent_notify.agents.base import Unloaded


@pytest.mark.parametrize("name", agents.NAMES)
def test_every_part_loads(name):
    parts = [part for part in vars(agents.named(name)).values() if isinstance(part, Unloaded)]
    assert len(parts) >= 2
    assert all(part.__name__.startswith("agent_notify.agents.") for part in parts)


def test_the_names_that_keep_a_scripts_grant_do_not_follow_the_tables_order():
    assert set(agents.FIRST_NAMES) == {"claude", "codex", "opencode"} <= set(agents.NAMES)
