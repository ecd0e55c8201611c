import stat

import pytest

from agent_notify import paths
from agent_notify.agents import NAMES
from agent_notify.errors import UserError
from agent_notify.store import record
from agent_notify.store.record import Added, Record, Trace

GRANTS = {"claude": ["mcp", "webhook"], "codex": []}


@pytest.mark.parametrize(
    ("grants", "agent", "installed", "expected"),
    [
        (GRANTS, "claude", True, {"webhook", "mcp"}),
        (GRANTS, "claude", False, {"webhook", "mcp"}),
        (GRANTS, "codex", True, set()),
        (GRANTS, "codex", False, set()),
        (GRANTS, "opencode", True, set()),
        (GRANTS, "opencode", False, {"desktop"}),
        (GRANTS, "aider", False, {"desktop", "webhook", "mcp"}),
        (GRANTS, "", False, {"desktop", "webhook", "mcp"}),
        ({"": ["push"]}, "", False, {"desktop", "push"}),
        ({"": ["push"]}, "claude", False, {"desktop", "push"}),
        ({"": []}, "", False, {"desktop"}),
        (None, "claude", True, set()),
        (None, "claude", False, {"desktop"}),
        (None, "", False, {"desktop"}),
    ],
)
def test_consent(home, grants, agent, installed, expected):
    if grants:
        record.save(home.state, Record(grants, {}))
    assert record.consent(home.state, agent, installed) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"version": 1, "grants": {"claude": ["webhook"]',
        '{"version": 1, "grants": {"claude": 7}, "added": {}}',
        '{"version": 1, "grants": {"claude": ["webhook"]}, "added": {"claude": {}}}',
        '{"version": 2, "grants": {"claude": ["webhook"]}, "added": {}}',
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_an_unreadable_record_allows_the_desktop_and_nothing_remote(home, text):
    home.write(home.state / paths.RECORD, text)
    assert record.consent(home.state, "claude", True) == {"desktop"}
    assert record.consent(home.state, "", False) == {"desktop"}
    with pytest.raises(UserError, match=paths.RECORD):
        record.load(home.state)


def test_it_reads_back_and_is_private(home):
    files = {"/a/hooks.json": Trace("hooks", True, [["hooks"]])}
    written = Record(GRANTS, {"claude": Added("/bin/agent-notify", files, ["/a"])})
    record.save(home.state, written)
    assert record.load(home.state) == written
    assert stat.S_IMODE((home.state / paths.RECORD).stat().st_mode) == 0o600


def test_it_knows_every_agent():
    assert set(record.WIRABLE) == set(NAMES)
