"""Follows one agent's banners through a live test, and accepts none that the test did not name."""

from tests.rig.barrier import settle
from tests.rig.hooks import log
from tests.rig.model import PRIVATE
from tests.rig.waiting import eventually

TITLES = {
    "approval": "🔐 {} needs approval",
    "question": "❓ {} has a question",
    "plan": "📋 {} has a plan to review",
    "finished": "✅ {} finished",
    "failed": "❌ {} failed",
}


def wire(agent, desktop, *flags):
    """Sets the agent up as its user would."""
    done = agent.home.run("setup", "--desktop", *flags)
    assert done.returncode == 0, done.stdout + done.stderr
    if agent.name == "codex":
        agent.trust_hooks()
    return Banners(agent, desktop)


class Banners:
    def __init__(self, agent, desktop):
        self._agent, self._desktop = agent, desktop
        self._expected = []

    def expect(self, kind):
        """The next banner is of this kind, has no private text, and is alone on the screen."""
        self._expected.append(TITLES[kind].format(self._agent.label))
        self._until(lambda: len(self._desktop.shown) >= len(self._expected))
        self._nothing_else()
        banner = self._desktop.shown[-1]
        assert banner.body.split(" · ")[:2] == ["shop", "main"]
        assert PRIVATE not in str(vars(banner))
        self._until(lambda: self._desktop.showing in ([banner], []))
        assert banner in self._desktop.kept, self._story()
        return banner

    def expect_withdrawal(self):
        """A banner that only timed out does not count."""
        last = self._desktop.shown[-1]
        self._until(lambda: last.id in self._desktop.closed and not self._desktop.showing)
        self._nothing_else()

    def expect_no_change(self):
        """Nothing comes or is withdrawn. A later banner still fails the next expectation."""
        before = self._desktop.closed
        settle(self._agent.home)
        self._nothing_else()
        assert self._desktop.closed == before, self._story()

    def expect_quiet(self, reason):
        """The agent reports something that is no wait for this reason, and nothing comes of it."""
        self._until(lambda: reason in [entry["reason"] for entry in log(self._agent.home)])
        self.expect_no_change()

    def _nothing_else(self):
        assert [banner.title for banner in self._desktop.shown] == self._expected, self._story()

    def _until(self, predicate):
        eventually(predicate, explain=self._story)

    def _story(self):
        home = self._agent.home
        logged = home.run("log")
        screen = home.call("tmux", "-S", home.root / "tmux.socket", "capture-pane", "-p")
        return (
            f"\nExpected: {self._expected}\nShown: {self._desktop.shown}"
            f"\nShowing: {self._desktop.showing}"
            f"\nLog:\n{logged.stdout}{logged.stderr}{screen.stdout}"
        )
