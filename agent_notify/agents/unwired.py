"""The agents that setup cannot wire, or not well enough, and that `wrap` can read."""

import json
import shlex

from agent_notify.agents.programs import program

# Each of these reports its state by OSC 7501. Only the first has been run.
_IN_A_TERMINAL = {
    "vibe": "Mistral Vibe",
    "agy": "Antigravity",
    "amp": "Amp",
    "kiro-cli": "Kiro",
    "goose": "Goose",
    "crush": "Crush",
    "grok": "Grok",
}
_UNDER_AN_EDITOR = {
    ("gemini", "--acp"): "Gemini CLI",
    ("vibe-acp",): "Mistral Vibe",
    ("kimi", "acp"): "Kimi",
}


def labels() -> list[str]:
    """Those on PATH that cannot alert at all without `wrap`."""
    return [label for name, label in _IN_A_TERMINAL.items() if program(name)]


def advice(ours: str) -> list[str]:
    """A line to paste for each that is on PATH. `ours` is the full path of this program."""
    lines = []
    for name, label in _IN_A_TERMINAL.items():
        if program(name):
            alias = f"alias {name}={shlex.quote(f'agent-notify wrap -- {name}')}"
            lines.append(f"For {label}, put this in your shell's profile: {alias}")
    for (name, *arguments), label in _UNDER_AN_EDITOR.items():
        if path := program(name):
            setting = json.dumps({"command": ours, "args": ["wrap", "--", path, *arguments]})
            lines.append(f"For {label} in an editor, add a custom agent with: {setting}")
    return lines
