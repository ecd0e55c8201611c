"""The hooks that setup installed, run as their agent would run them."""

import json

SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "copilot": ".copilot/hooks/agent-notify.json",
    "qwen": ".qwen/settings.json",
}
NEWEST_CLAUDE = "echo '2.1.358 (Claude Code)'"


def install(home, agent, *flags):
    """Sets the agent up without its real program."""
    if agent == "claude":
        home.stand_in("claude", NEWEST_CLAUDE)
    done = home.run("setup", "--agent", agent, *flags)
    assert done.returncode == 0, done.stdout + done.stderr
    return Hooks(home, agent)


class Hooks:
    def __init__(self, home, agent):
        self.home, self.path = home, home.path / SETTINGS[agent]

    @property
    def lines(self):
        events = json.loads(self.path.read_bytes())["hooks"]
        handlers = {event: groups[0].get("hooks", groups)[0] for event, groups in events.items()}
        return {event: each.get("command") or each["bash"] for event, each in handlers.items()}

    def fire(self, payload, shell="sh", **options):
        """Runs the line for the payload's event. Returns None if setup installed none."""
        line = self.lines.get(payload["hook_event_name"])
        event = json.dumps(payload) + "\n"
        return line and self.home.call(shell, "-c", line, input=event, **options)


def is_silent(done):
    return (done.returncode, done.stdout, done.stderr) == (0, "", "")


def status(home):
    return json.loads(home.run("status", "--json").stdout)


def states(home):
    return [each["state"] for each in status(home)]


def log(home):
    return json.loads(home.run("log", "--json").stdout)
