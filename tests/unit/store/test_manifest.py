import stat

import pytest

from agent_notify import paths
from agent_notify.errors import UserError
from agent_notify.store import manifest
from agent_notify.store.manifest import AgentEntry, FileEntry, Manifest

GRANTS = {"claude": ["mcp", "webhook"], "codex": []}


@pytest.mark.parametrize(
    ("granted", "agent", "installed", "expected"),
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
def test_what_an_agent_may_use(home, granted, agent, installed, expected):
    if granted:
        manifest.save(home.state, Manifest(granted, {}))
    assert manifest.grant_of(home.state, agent, installed) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"version": 1, "grants": {"claude": ["webhook"]',
        '{"version": 1, "grants": {"claude": 7}, "added": {}}',
        '{"version": 1, "grants": {"claude": ["webhook"]}, "added": {"claude": {}}}',
        '{"version": 3, "grants": {"claude": ["webhook"]}, "added": {}}',
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_an_unreadable_record_allows_the_desktop_and_nothing_remote(home, text):
    home.write(home.state / paths.MANIFEST, text)
    assert manifest.grant_of(home.state, "claude", True) == {"desktop"}
    assert manifest.grant_of(home.state, "", False) == {"desktop"}
    with pytest.raises(UserError, match=paths.MANIFEST):
        manifest.load(home.state)


def test_it_reads_back_and_is_private(home):
    files = {"/a/hooks.json": FileEntry(["hooks"], True, [["hooks"]])}
    written = Manifest(GRANTS, {"claude": AgentEntry("/bin/agent-notify", files, ["/a"])})
    manifest.save(home.state, written)
    assert manifest.load(home.state) == written
    assert stat.S_IMODE((home.state / paths.MANIFEST).stat().st_mode) == 0o600
