"""Every agent has a word on every situation, and the manual says the same."""

import ast
import re
import tomllib

import pytest

from agent_notify import agents
from tests.rig.agent import EVERY_AGENT
from tests.rig.programs import REPO
from tests.rig.recordings import rows

SITUATIONS = {
    "approval": "Approval",
    "denial": "Denial",
    "question": "Question",
    "failure": "Failure",
    "interrupt": "Interrupt",
    "subagent": "Subagent",
    "schedule": "Schedule or goal",
    "headless": "Headless, prompt as an argument",
    "stdin": "Headless, prompt on stdin",
    "daemon": "Daemon or background",
    "acp": "Under an editor (ACP)",
    "nested": "Run by another agent",
    "switched_off": "Hooks switched off",
}
TABLE = tomllib.loads((REPO / "tests/conformance.toml").read_text())
MANUAL = (REPO / "docs/agents.md").read_text("utf-8")


def entries(agent, situation):
    cell = TABLE[agent][situation]
    return [cell] if isinstance(cell, str) else cell


def in_the_manual(agent, situation):
    cell = entries(agent, situation)
    limits = [f"**{each.removeprefix('limit: ')}**" for each in cell if each.startswith("limit: ")]
    return "none" if cell == ["none"] else ", ".join(["yes"] * (len(limits) < len(cell)) + limits)


def agents_of_a_test(path, name):
    """The names that its decorators hold, with those of the constants that they use."""
    module = ast.parse((REPO / "tests" / path).read_text("utf-8"))
    [test] = [node for node in module.body if getattr(node, "name", "") == name]
    constants = {ast.unparse(n.targets[0]): n for n in module.body if isinstance(n, ast.Assign)}
    source = " ".join(
        ast.unparse(constants.get(ast.unparse(each), each)) for each in test.decorator_list
    )
    return [*re.findall(r"'([\w-]+)'", source), *EVERY_AGENT * ("EVERY_AGENT" in source)]


@pytest.mark.parametrize("agent", agents.NAMES)
def test_each_cell_is_a_recording_a_test_or_a_named_limit(agent):
    assert TABLE[agent].keys() == SITUATIONS.keys()
    for situation in SITUATIONS:
        assert entries(agent, situation)
        for entry in entries(agent, situation):
            if test := re.fullmatch(r"(.+)::(\w+)(?:\[(.+)\])?", entry):
                runs_on = agents_of_a_test(test[1], test[2])
                assert not test[3] or (test[3].startswith(agent) and test[3] in runs_on), entry
            elif entry.startswith("limit: "):
                assert f"\n- **{entry.removeprefix('limit: ')}**: " in MANUAL
            else:
                assert entry == "none" or entry in rows(agent)


def test_the_manual_has_this_table():
    lines = [["", *map(agents.label, agents.NAMES)], ["---"] * (len(agents.NAMES) + 1)]
    for situation, title in SITUATIONS.items():
        lines.append([title, *(in_the_manual(agent, situation) for agent in agents.NAMES)])
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    assert table in MANUAL, table
