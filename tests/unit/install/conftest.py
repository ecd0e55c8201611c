import sys

import pytest

from agent_notify.agents import NAMES
from agent_notify.agents.claude.program import release
from agent_notify.install import remove, setup
from agent_notify.relay.setup import unpair_all
from agent_notify.store import manifest


class Account:
    """Runs the flows in this process, in the scratch home."""

    def __init__(self, home):
        self.home = home

    def setup(self, *flags, agents=tuple(NAMES), dry_run=False, **options):
        choice = setup.Choice(frozenset(flags), **options)
        reports = setup.run(self.home.state, list(agents), choice, dry_run)
        return {report.agent: report for report in reports}

    def remove(self, *agents, purge=False, dry_run=False):
        reports, _ = remove.run(self.home.state, list(agents), purge, dry_run, unpair_all)
        return {report.agent: report for report in reports}

    def consent(self, agent):
        return manifest.grant_of(self.home.state, agent, installed=bool(agent))

    def claude_version(self, answer):
        self.home.stand_in("claude", f"echo '{answer}'")
        release.cache_clear()

    def files(self):
        """Every file and folder in the home, but for our own state."""
        return {
            path.relative_to(self.home.path).as_posix(): path.is_file() and path.read_bytes()
            for path in self.home.path.rglob("*")
            if not path.is_relative_to(self.home.state) and path not in self.home.state.parents
        }


@pytest.fixture
def account(home, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(home.executable)])
    monkeypatch.chdir(home.path)
    release.cache_clear()
    return Account(home)
