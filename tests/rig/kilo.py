"""The real Kilo, talking to the scripted model."""

import json
import platform

import pytest

from tests.rig.agent import RealAgent
from tests.rig.model import QUESTION
from tests.rig.opencode import settings_for
from tests.rig.programs import CACHE, install_agent
from tests.rig.steps import Call
from tests.rig.terminal import Terminal
from tests.rig.waiting import DEADLINE


class Kilo(RealAgent):
    name, label = "kilo", "Kilo"
    APPROVAL, BUSY = "Allow once", "interrupt"
    WITHOUT_ASKING = ("--auto",)

    def __init__(self, home, model):
        self.home = home
        if platform.machine() != "x86_64" and not (CACHE / "kilo/.version").exists():
            pytest.xfail("npm had no build of Kilo for this processor")
        install_agent(home, "kilo", ".bin/kilo", folder="kilo")
        config = settings_for(model) | {"enabled_providers": ["fake"]}
        home.env |= {
            "KILO_CONFIG_CONTENT": json.dumps(config),
            "KILO_DISABLE_MODELS_FETCH": "1",
            "KILO_DISABLE_AUTOUPDATE": "1",
            # On a busy machine it would ask, after ten seconds, whether to give up its snapshots.
            "KILO_SNAPSHOT_TRACK_TIMEOUT_MS": str(DEADLINE * 1000),
            "KILO_TELEMETRY_LEVEL": "off",
            "npm_config_offline": "true",
        }

    def headless(self, prompt, *flags):
        return ["kilo", "run", *flags, prompt]

    def on_stdin(self):
        return ["kilo", "run"]

    def for_an_editor(self):
        return ["kilo", "acp"]

    def open(self, *flags):
        terminal = Terminal(self.home, "kilo", *flags)
        terminal.wait_for("fake")
        return terminal

    @staticmethod
    def shell(command):
        return Call("bash", {"command": command, "description": "Run it"})

    @staticmethod
    def question():
        return Call("question", {"questions": [QUESTION]})

    @staticmethod
    def notify(arguments):
        return [Call("agent-notify_notify", arguments)]
