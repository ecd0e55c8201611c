"""The real Claude Code, talking to the scripted model."""

import json
import re

from tests.rig.agent import RealAgent
from tests.rig.model import PRIVATE, QUESTION
from tests.rig.programs import install_agent
from tests.rig.steps import Call, Fail
from tests.rig.terminal import Terminal


class Claude(RealAgent):
    name, label = "claude", "Claude Code"
    FAILURE = (Fail(429),)  # It tries a refused request again, each time with less in it.
    MODE_THAT_ASKS = "default"
    APPROVAL = "Do you want to proceed?"

    def __init__(self, home, model, folder="agents"):
        self.home = home
        install_agent(home, "claude", "@anthropic-ai/claude-code/bin/claude.exe", folder)
        home.env |= {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_TMPDIR": home.env["TMPDIR"],
        }
        onboarded = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
            "projects": {str(home.project): {"hasTrustDialogAccepted": True}},
        }
        home.write(".claude.json", json.dumps(onboarded, indent=2))

    def headless(self, prompt, *flags):
        return ["claude", "-p", prompt, *flags]

    def on_stdin(self):
        return ["claude"]

    def for_an_editor(self):
        """The command that an editor starts, to speak ACP with."""
        install_agent(self.home, "claude-agent-acp", ".bin/claude-agent-acp", "add-ons")
        self.home.env["CLAUDE_CODE_EXECUTABLE"] = str(self.home.bin / "claude")
        return ["claude-agent-acp"]

    def open(self, *flags, mode="manual", env=None):
        command = [*self.before, "claude", "--permission-mode", mode, *flags]
        terminal = Terminal(self.home, *command, env=env)
        terminal.wait_for("❯")
        return terminal

    @staticmethod
    def shell(command):
        """Needs approval, unless the command only reads."""
        return Call("Bash", {"command": command})

    @staticmethod
    def question():
        return Call("AskUserQuestion", {"questions": [QUESTION | {"multiSelect": False}]})

    @staticmethod
    def plan():
        """Several steps, for a session in plan mode."""

        def write(request):
            path = re.search(r"/[\w./-]+/plans/[\w-]+\.md", request.text)[0]
            return Call("Write", {"file_path": path, "content": f"# A {PRIVATE} plan\n"})

        return Claude.load("ExitPlanMode"), write, Call("ExitPlanMode", {})

    @staticmethod
    def subagent(prompt):
        task = {"description": "Look around", "prompt": prompt, "subagent_type": "general-purpose"}
        return Call("Agent", task)

    @staticmethod
    def teammate(name, prompt):
        task = Claude.subagent(prompt)
        return Call(task.tool, task.arguments | {"name": name, "team_name": "crew"})

    @staticmethod
    def load(tool):
        """The step that must come before a call to a deferred tool."""
        return Call("ToolSearch", {"query": f"select:{tool}", "max_results": 1})

    @staticmethod
    def mcp(server, tool, arguments):
        return Call(f"mcp__{server}__{tool}", arguments)
