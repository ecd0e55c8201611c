"""The real OpenCode, V1 and V2, talking to the scripted model."""

import json
import re
import subprocess

import httpx

from tests.rig.agent import RealAgent
from tests.rig.model import QUESTION
from tests.rig.programs import install_agent
from tests.rig.steps import Call
from tests.rig.terminal import Terminal


def settings_for(model):
    """The scripted model as the only one, and an approval for each command. Kilo takes them too."""
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model.url}/v1", "apiKey": "dummy"},
        "models": {"m": {"limit": {"context": 100_000, "output": 4000}}},
    }
    models = {"model": "fake/m", "small_model": "fake/m", "provider": {"fake": provider}}
    return models | {"permission": {"bash": "ask"}}


class OpenCode(RealAgent):
    name, label = "opencode", "OpenCode"
    APPROVAL = "Permission required"

    def __init__(self, home, model, version, folder="agents"):
        self.home, self.v2 = home, version == 2
        package = "@opencode/cli" if self.v2 else "opencode-ai"
        install_agent(home, "opencode", f"{package}/bin/opencode.exe", folder)
        home.env |= {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "npm_config_offline": "true",  # V1 would wait for an npm install before any plugin.
        }
        home.write(".config/opencode/opencode.json", json.dumps(settings_for(model), indent=2))

    def headless(self, prompt, *flags):
        return ["opencode", "run", *["--standalone"] * self.v2, *flags, prompt]

    def on_stdin(self):
        return ["opencode", "run", *["--standalone"] * self.v2]

    def for_an_editor(self):
        return ["opencode", "acp"]

    def open(self, *flags, daemon=False, env=None):
        """Only V2 has a shared daemon."""
        standalone = ["--standalone"] * (self.v2 and not daemon)
        if self.v2 and daemon:  # The tests share one loopback, on which each daemon listens.
            self.home.take_turn("opencode-daemon")
        terminal = Terminal(self.home, "opencode", *standalone, *flags, env=env)
        terminal.wait_for("Build")
        return terminal

    def serve(self):
        return Server(self.home, self.v2)

    def shell(self, command):
        """Needs approval."""
        return Call("shell" if self.v2 else "bash", {"command": command})

    @staticmethod
    def question():
        return Call("question", {"questions": [QUESTION]})

    def subagent(self, prompt):
        task = {"description": "Look around", "prompt": prompt}
        if self.v2:
            return Call("subagent", task | {"agent": "general"})
        return Call("task", task | {"subagent_type": "general"})

    @staticmethod
    def mcp(server, tool, arguments):
        return Call(f"{server}_{tool}", arguments)


class Server:
    """`opencode serve` in the project, for a test that needs several sessions or their ids."""

    def __init__(self, home, v2):
        self._v2 = v2
        argv = ["opencode", "serve", "--hostname", "127.0.0.1", "--port", "0"]
        env = {"OPENCODE_SERVER_PASSWORD": "dummy"}
        self.process = home.spawn(*argv, env=env, cwd=home.project, stdout=subprocess.PIPE)
        lines = (re.search(rb"http://127\.0\.0\.1:\d+", line) for line in self.process.stdout)
        self._url = next(filter(None, lines))[0].decode() + "/api" * v2

    def post(self, path, body):
        reply = httpx.post(self._url + path, json=body, auth=("opencode", "dummy"), timeout=60)
        assert reply.is_success, reply.text
        return reply

    def new_session(self):
        reply = self.post("/session", {}).json()
        return (reply["data"] if self._v2 else reply)["id"]

    def submit(self, session, text):
        if self._v2:
            self.post(f"/session/{session}/prompt", {"text": text})
        else:
            parts = [{"type": "text", "text": text}]
            self.post(f"/session/{session}/prompt_async", {"parts": parts})
