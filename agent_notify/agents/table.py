"""Every agent and its parts. The hook loads this: keep it lean.

A part is a module, and an agent borrows another's by naming it. mypy sees the real modules, and
holds each to its protocol in `parts`. At run time one is loaded only when it is first used.
"""
# ruff: noqa: F401

from agent_notify.agents import callers
from agent_notify.agents.base import Agent, Unloaded, UnloadedFolder

TYPE_CHECKING = False
if TYPE_CHECKING:
    import agent_notify.agents.claude.events
    import agent_notify.agents.claude.evidence
    import agent_notify.agents.claude.inbox
    import agent_notify.agents.claude.install
    import agent_notify.agents.claude.offers
    import agent_notify.agents.claude.panel
    import agent_notify.agents.claude.record
    import agent_notify.agents.claude.waiting_hook
    import agent_notify.agents.codex.app
    import agent_notify.agents.codex.daemon
    import agent_notify.agents.codex.daemon_client
    import agent_notify.agents.codex.events
    import agent_notify.agents.codex.evidence
    import agent_notify.agents.codex.install
    import agent_notify.agents.codex.offers
    import agent_notify.agents.codex.record
    import agent_notify.agents.copilot.events
    import agent_notify.agents.copilot.evidence
    import agent_notify.agents.copilot.install
    import agent_notify.agents.copilot.record
    import agent_notify.agents.cursor.events
    import agent_notify.agents.cursor.evidence
    import agent_notify.agents.cursor.install
    import agent_notify.agents.gemini.events
    import agent_notify.agents.gemini.evidence
    import agent_notify.agents.gemini.install
    import agent_notify.agents.gemini.record
    import agent_notify.agents.opencode.daemon
    import agent_notify.agents.opencode.evidence
    import agent_notify.agents.opencode.install
    import agent_notify.agents.opencode.offers
    import agent_notify.agents.opencode.record
    import agent_notify.agents.pi.evidence
    import agent_notify.agents.pi.install
    import agent_notify.agents.pi.record
    import agent_notify.agents.qwen.events
    import agent_notify.agents.qwen.evidence
    import agent_notify.agents.qwen.install
    import agent_notify.agents.qwen.record
    from agent_notify.agents import (
        claude,
        codex,
        copilot,
        cursor,
        gemini,
        inbox_replies,
        kilo,
        neutral,
        opencode,
        pi,
        plugin_events,
        qwen,
    )
else:
    claude = UnloadedFolder("claude")
    codex = UnloadedFolder("codex")
    copilot = UnloadedFolder("copilot")
    cursor = UnloadedFolder("cursor")
    gemini = UnloadedFolder("gemini")
    opencode = UnloadedFolder("opencode")
    pi = UnloadedFolder("pi")
    qwen = UnloadedFolder("qwen")
    inbox_replies = Unloaded("inbox_replies")
    kilo = Unloaded("kilo")
    neutral = Unloaded("neutral")
    plugin_events = Unloaded("plugin_events")

AGENTS = (
    Agent(
        "claude", "Claude Code", package="claude-code", gives_its_pid=True, has_inbox=True,
        events=claude.events, install=claude.install, evidence=claude.evidence,
        caller=callers.of_claude, inbox=claude.inbox, panel=claude.panel, record=claude.record,
        offers=claude.offers, waiting_hook=claude.waiting_hook,
    ),
    Agent(
        "codex", "Codex", has_inbox=True,
        events=codex.events, install=codex.install, evidence=codex.evidence, daemon=codex.daemon,
        caller=callers.of_codex, inbox=inbox_replies, waker=codex.daemon, panel=codex.app,
        record=codex.record, offers=codex.offers, daemon_client=codex.daemon_client,
    ),
    Agent(
        "opencode", "OpenCode", has_inbox=True,
        events=plugin_events, install=opencode.install, evidence=opencode.evidence,
        daemon=opencode.daemon, caller=callers.of_opencode, offers=opencode.offers,
        record=opencode.record,
    ),
    Agent(
        "gemini", "Gemini CLI", package="gemini-cli", shares_folder_with="antigravity",
        events=gemini.events, install=gemini.install, evidence=gemini.evidence,
        caller=callers.latest_of_the_process, record=gemini.record,
    ),
    Agent(
        "copilot", "Copilot CLI", package="@github/copilot",
        events=copilot.events, install=copilot.install, evidence=copilot.evidence,
        caller=callers.of_copilot, record=copilot.record,
    ),
    Agent(
        "qwen", "Qwen Code", package="qwen-code",
        events=qwen.events, install=qwen.install, evidence=qwen.evidence,
        caller=callers.latest_of_the_process, record=qwen.record,
    ),
    Agent(
        "pi", "Pi", package="pi-coding-agent", gives_its_pid=True,
        events=plugin_events, install=pi.install, evidence=pi.evidence,
        caller=callers.latest_of_the_process, record=pi.record,
    ),
    Agent(
        "kilo", "Kilo",
        events=plugin_events, install=kilo, evidence=opencode.evidence,
        daemon=opencode.daemon, caller=callers.of_opencode, offers=opencode.offers,
        record=opencode.record,
    ),
    # The editor's processes are left out, since much that is below them is not the agent's doing.
    Agent(
        "cursor", "Cursor", program="cursor-agent", package="cursor-agent",
        events=cursor.events, install=cursor.install, evidence=cursor.evidence,
    ),
)  # fmt: skip


def neutral_agent(name: str) -> Agent:
    return Agent(name, label=name, events=neutral)
