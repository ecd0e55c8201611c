"""The real Pi, talking to the scripted model, with its own examples of a gate and a question."""

import json
import shutil

from tests.rig.model import QUESTION
from tests.rig.programs import CACHE, install_agent
from tests.rig.steps import Call
from tests.rig.terminal import Terminal

_EXAMPLES = CACHE / "agents/node_modules/@earendil-works/pi-coding-agent/examples/extensions"


class Pi:
    name, label = "pi", "Pi"
    APPROVAL, BUSY = "Allow?", "Working"
    WITHOUT_ASKING = ()

    def __init__(self, home, model):
        self.home = home
        install_agent(home, "pi", ".bin/pi")
        home.env["PI_OFFLINE"] = "1"
        provider = {"baseUrl": f"{model.url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        providers = {"fake": provider | {"models": [{"id": "scripted"}]}}
        home.write(".pi/agent/models.json", json.dumps({"providers": providers}))
        defaults = {"defaultProvider": "fake", "defaultModel": "scripted"}
        home.write(".pi/agent/settings.json", json.dumps(defaults))
        extensions = home.path / ".pi/agent/extensions"
        extensions.mkdir()
        for example in ("permission-gate.ts", "question.ts"):
            shutil.copy(_EXAMPLES / example, extensions)

    def run(self, prompt, *flags):
        return self.home.call("pi", "-p", prompt, *flags, cwd=self.home.project)

    def open(self):
        terminal = Terminal(self.home, "pi")
        terminal.wait_for("permission-gate")
        return terminal

    @staticmethod
    def shell(command):
        """The gate asks about a command that looks dangerous."""
        return Call("bash", {"command": f"{command} # sudo"})

    @staticmethod
    def question():
        return Call("question", {key: QUESTION[key] for key in ("question", "options")})

    @staticmethod
    def notify(arguments):
        return [Call("mcp__agent_notify__notify", arguments)]
