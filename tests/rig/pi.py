"""The real Pi, talking to the scripted model, with its own examples of a gate and a question."""

import json
import shutil

import pytest

from tests.rig.agent import RealAgent
from tests.rig.model import QUESTION
from tests.rig.programs import CACHE, install_agent
from tests.rig.steps import Call
from tests.rig.terminal import Terminal

_EXAMPLES = CACHE / "more-agents/node_modules/@earendil-works/pi-coding-agent/examples/extensions"


class Pi(RealAgent):
    name, label = "pi", "Pi"
    APPROVAL, BUSY = "Allow?", "Working"
    WITHOUT_ASKING = ()

    def __init__(self, home, model):
        self.home = home
        install_agent(home, "pi", ".bin/pi", folder="more-agents")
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

    def headless(self, prompt, *flags):
        return ["pi", "-p", prompt, *flags]

    def on_stdin(self):
        return ["pi"]

    def add_package(self, name):
        """As `pi install` does for a folder."""
        if not (folder := CACHE / "add-ons/node_modules" / name).exists():
            pytest.skip(f"{name} is not installed: scripts/test --all gets it where there is npm")
        settings = self.home.path / ".pi/agent/settings.json"
        packages = {"packages": [str(folder)]}
        settings.write_text(json.dumps(json.loads(settings.read_text()) | packages))

    def open(self, *flags):
        terminal = Terminal(self.home, *self.before, "pi", *flags)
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
