"""The real Qwen Code, talking to the scripted model."""

from tests.rig.agent import RealAgent
from tests.rig.model import QUESTION
from tests.rig.programs import install_agent
from tests.rig.steps import Call
from tests.rig.terminal import Terminal

_COMMAND = ("qwen", "--auth-type", "openai", "--approval-mode", "default")
_SETTINGS = """{
  // These two make requests of their own, which would use up the script.
  "ui": {"enableFollowupSuggestions": false},
  "memory": {"enableManagedAutoMemory": false} // The last one.
}
"""


class Qwen(RealAgent):
    name, label = "qwen", "Qwen Code"
    APPROVAL, BUSY = "allow once", "esc to cancel"
    WITHOUT_ASKING = ("--allowed-tools", "run_shell_command,mcp__agent-notify__notify")

    def __init__(self, home, model):
        self.home = home
        install_agent(home, "qwen", ".bin/qwen", folder="more-agents")
        home.env |= {
            "OPENAI_API_KEY": "dummy",
            "OPENAI_BASE_URL": f"{model.url}/v1",
            "OPENAI_MODEL": "scripted",
            "QWEN_USAGE_STATISTICS_ENABLED": "false",
        }
        home.write(".qwen/settings.json", _SETTINGS)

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
        return Call("ask_user_question", {"questions": [QUESTION | {"multiSelect": False}]})

    @staticmethod
    def deferred(tool, arguments):
        """The steps that call a tool which the model must look up first."""
        search = Call("tool_search", {"query": f"select:{tool}"})
        return [search, Call("tool_call", {"name": tool, "arguments": arguments})]

    @classmethod
    def notify(cls, arguments):
        return cls.deferred("mcp__agent-notify__notify", arguments)
