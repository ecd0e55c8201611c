"""The real Copilot CLI in its offline mode, talking to the scripted model."""

from tests.rig.agent import RealAgent
from tests.rig.model import QUESTION
from tests.rig.programs import CACHE, install_agent
from tests.rig.steps import Call
from tests.rig.terminal import Terminal


class Copilot(RealAgent):
    name, label = "copilot", "Copilot CLI"
    APPROVAL, BUSY = "Do you want to", "Working"
    WITHOUT_ASKING = ("--allow-all",)

    def __init__(self, home, model):
        self.home = home
        install_agent(home, "copilot", ".bin/copilot", folder="more-agents")
        home.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_PKG_CACHE_HOME": str(CACHE / "copilot"),  # It unpacks itself there, once.
        }

    def headless(self, prompt, *flags):
        return ["copilot", "-p", prompt, *flags]

    def on_stdin(self):
        return ["copilot"]

    def for_an_editor(self):
        return ["copilot", "--acp"]

    def open(self, *flags):
        terminal = Terminal(self.home, "copilot", *flags, pause=1)
        terminal.confirm("Do you trust")
        terminal.wait_for("/ commands")
        return terminal

    @staticmethod
    def shell(command):
        return Call("bash", {"command": command, "description": "Run it"})

    @staticmethod
    def question():
        colour = {"type": "string", "title": "Colour", "enum": ["Warm", "Cool"]}
        schema = {"properties": {"colour": colour}}
        return Call("ask_user", {"message": QUESTION["question"], "requestedSchema": schema})

    @staticmethod
    def background_subagent(prompt):
        task = {"name": "helper", "description": "Look around", "prompt": prompt}
        return Call("task", task | {"agent_type": "general-purpose", "mode": "background"})

    @staticmethod
    def notify(arguments):
        return [Call("agent-notify-notify", arguments)]
