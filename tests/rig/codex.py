"""The real Codex, talking to the scripted model."""

import json
import subprocess

import tomlkit

from tests.rig.agent import RealAgent
from tests.rig.model import PRIVATE, QUESTION
from tests.rig.programs import install_agent
from tests.rig.steps import Call, Say
from tests.rig.terminal import Terminal


class Codex(RealAgent):
    name, label = "codex", "Codex"
    MODE_THAT_ASKS = "workspace-write"
    APPROVAL = "Would you like to run the following command?"

    def __init__(self, home, model, folder="agents"):
        self.home = home
        install_agent(home, "codex", "@openai/codex/bin/codex.js", folder)
        provider = {"name": "fake", "base_url": f"{model.url}/v1", "wire_api": "responses"}
        provider |= {"request_max_retries": 0, "stream_max_retries": 1}
        config = {
            "model_provider": "fake",
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            "features": {"plugins": False, "daemon_updates": False},
            "model_providers": {"fake": provider},
            "projects": {str(home.project): {"trust_level": "trusted"}},
        }
        self.config = home.write(".codex/config.toml", tomlkit.dumps(config))

    def hooks(self):
        """The hooks as Codex itself lists them, with `trustStatus` and `currentHash`."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        client = {"clientInfo": {"name": "tests", "version": "1"}}
        with self.home.spawn("codex", "app-server", text=True, **pipes) as server:
            for request in (
                {"id": 1, "method": "initialize", "params": client},
                {"method": "initialized"},
                {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.home.project)]}},
            ):
                print(json.dumps(request), file=server.stdin, flush=True)
            reply = next(line for line in map(json.loads, server.stdout) if line.get("id") == 2)
        return reply["result"]["data"][0]["hooks"]

    def trust_hooks(self):
        """Stores what "trust all" in Codex's review of new hooks would."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()}
        config = tomlkit.parse(self.config.read_text())
        config.setdefault("hooks", {})["state"] = state
        self.config.write_text(tomlkit.dumps(config))

    def headless(self, prompt, *flags):
        return ["codex", "exec", *flags, prompt]

    def on_stdin(self):
        return ["codex", "exec"]

    def for_an_editor(self):
        install_agent(self.home, "codex-acp", ".bin/codex-acp", "add-ons")
        self.home.env["CODEX_PATH"] = str(self.home.bin / "codex")
        return ["codex-acp"]

    def open(self, *flags, daemon=False, env=None):
        command = [*self.before, "codex", *flags, *["--no-daemon"] * (not daemon)]
        terminal = Terminal(self.home, *command, env=env)
        terminal.wait_for("· ~/shop")
        return terminal

    @staticmethod
    def tool(name, arguments):
        """The default model reaches most of its tools through JavaScript."""
        return Call("exec", f"text(await tools.{name}({json.dumps(arguments)}))")

    @classmethod
    def shell(cls, command):
        """Needs approval."""
        outside = {"sandbox_permissions": "require_escalated", "justification": PRIVATE}
        return cls.tool("exec_command", {"cmd": command, **outside})

    @staticmethod
    def question():
        """Blocks the turn, and is allowed in plan mode only."""
        return Call("request_user_input", {"questions": [QUESTION | {"id": "colour"}]})

    @staticmethod
    def async_question():
        question = {"title": QUESTION["question"], "options": ["Red", "Blue"]}
        return Call("request_user_input_async", {"questions": [question]})

    @staticmethod
    def plan():
        return Say(f"<proposed_plan>\n# A {PRIVATE} plan\n\n1. Do it.\n</proposed_plan>")

    @staticmethod
    def subagent(prompt):
        task = {"task_name": "scout", "message": prompt, "fork_turns": "none"}
        return Call("spawn_agent", task, namespace="collaboration")

    @staticmethod
    def wait_for_subagent():
        return Call("wait_agent", {"timeout_ms": 60_000}, namespace="collaboration")

    @classmethod
    def mcp(cls, server, tool, arguments):
        return cls.tool(f"mcp__{server}__{tool}".replace("-", "_"), arguments)
