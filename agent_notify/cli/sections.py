"""Lists the commands in `--help` by what they are for, the everyday ones first."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Every day": ("status", "focus", "pick", "answer", "dismiss", "snooze", "rename"),
    "Setting up and checking": ("setup", "doctor", "log", "config", "remove"),
    "Other machines and phones": ("relay", "device"),
    "For scripts and agents": ("run", "send", "inbox", "hook", "mcp"),
}
NAME_WIDTH = max(len(name) for names in SECTIONS.values() for name in names)


class InSections(TyperGroup):
    # The types are Click's, which newer releases of Typer keep private.
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(NAME_WIDTH), self._summary(name)) for name in names]
                )

    def _summary(self, name: str) -> str:
        return self.commands[name].get_short_help_str(limit=200)
