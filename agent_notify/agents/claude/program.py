"""Finding Claude Code's program, and asking which release it is."""

import functools
import re
from pathlib import Path

from agent_notify.agents.programs import program, release_of

# Editors and the desktop app keep a copy under the home folder, which is not on PATH.
_EXTENSION = "extensions/anthropic.claude-code-*/resources/native-binary/claude*"
_APP = "Claude/claude-code/*"
_BUNDLED = (
    f".*/{_EXTENSION}",  # VS Code and its forks, such as .vscode-server and .cursor.
    f".local/share/code-server/{_EXTENSION}",
    f"Library/Application Support/{_APP}/claude.app/Contents/MacOS/claude",
    f"Library/Application Support/{_APP}/claude",
    f"AppData/Roaming/{_APP}/claude.exe",
    f".config/{_APP}/claude",
    ".claude/local/claude",
)


@functools.cache
def release() -> tuple[int, ...]:
    """The release on PATH, else that of the newest bundled program, or () if none answers."""
    for path in filter(None, [program("claude"), *_bundled()]):
        if found := release_of(path, r"(\d+)\.(\d+)\.(\d+) \(Claude Code\)"):
            return found
    return ()


def _bundled() -> list[str]:
    """An update leaves the old program behind, so they are sorted with the newest first."""
    found = [str(path) for pattern in _BUNDLED for path in Path.home().glob(pattern)]
    return sorted(found, key=_release_in, reverse=True)


def _release_in(path: str) -> list[int]:
    found = re.search(r"claude-code[-/\\](\d+)\.(\d+)\.(\d+)", path)
    return [int(part) for part in found.groups()] if found else []
