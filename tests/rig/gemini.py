"""The real Gemini CLI, talking to the scripted model."""

import json

from tests.rig.agent import RealAgent
from tests.rig.model import QUESTION
from tests.rig.programs import install_agent
from tests.rig.steps import Call
from tests.rig.terminal import Terminal

_COMMAND = ("gemini", "-m", "gemini-2.5-flash")


class Gemini(RealAgent):
    name, label = "gemini", "Gemini CLI"
    APPROVAL, BUSY = "Allow once", "esc to cancel"
    WITHOUT_ASKING = ("--yolo",)

    def __init__(self, home, model):
        self.home = home
        install_agent(home, "gemini", ".bin/gemini", folder="more-agents")
        home.env |= {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        home.write(".gemini/settings.json", json.dumps(settings, indent=2))

    def headless(self, prompt, *flags):
        return [*_COMMAND, "-p", prompt, *flags]

    def on_stdin(self):
        return _COMMAND

    def for_an_editor(self):
        return [*_COMMAND, "--acp"]

    def open(self):
        terminal = Terminal(self.home, *_COMMAND, pause=1)
        terminal.wait_for("Type your message")
        return terminal

    @staticmethod
    def shell(command):
        return Call("run_shell_command", {"command": command})

    @staticmethod
    def question():
        return Call("ask_user", {"questions": [QUESTION | {"type": "choice"}]})

    @staticmethod
    def notify(arguments):
        return [Call("mcp_agent-notify_notify", arguments)]
