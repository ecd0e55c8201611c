"""The real Mistral Vibe under `wrap`, talking to the scripted model."""

import pytest
import tomlkit

from tests.rig.programs import CACHE
from tests.rig.steps import Call
from tests.rig.terminal import Terminal


class Vibe:
    name = label = "vibe"
    APPROVAL = "Allow once"

    def __init__(self, home, model):
        self.home = home
        if not (program := CACHE / "vibe/bin/vibe").exists():
            pytest.skip("Vibe is not installed: scripts/test --all gets it")
        (home.bin / "vibe").symlink_to(program)
        home.env["DUMMY_KEY"] = "dummy"
        provider = {"name": "fake", "api_base": f"{model.url}/v1", "api_key_env_var": "DUMMY_KEY"}
        offline = ("enable_telemetry", "enable_update_checks", "enable_auto_update")
        config = dict.fromkeys(offline, False) | {
            "active_model": "scripted",
            "providers": [provider | {"api_style": "openai", "backend": "generic"}],
            "models": [{"name": "scripted", "provider": "fake", "alias": "scripted"}],
        }
        home.write(".vibe/config.toml", tomlkit.dumps(config))

    def open(self):
        terminal = Terminal(self.home, "agent-notify", "wrap", "--", "vibe", "--trust", pause=1)
        terminal.wait_for("tokens (0%)")
        return terminal

    @staticmethod
    def shell(command):
        return Call("bash", {"command": command})
