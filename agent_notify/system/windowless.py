"""Has Windows start a console program with no console."""

import sys
import threading
from pathlib import Path

from agent_notify import files

_SCRIPT = """\
# agent-notify wrote this, so that Windows can start it without opening a console.
import subprocess, sys
subprocess.run({!a} + sys.argv[1:], creationflags=subprocess.CREATE_NO_WINDOW)
"""
_writing = threading.Lock()


def command(words: list[str], script: Path) -> list[str]:
    """A command that runs `words`, and any more that it is given, by way of this script."""
    # A virtual environment's own pythonw.exe can open a console, as uv's does.
    python = Path(sys.base_prefix, "pythonw.exe")
    text = _SCRIPT.format(words).encode()
    if not python.exists():
        return words
    with _writing:
        if not script.exists() or script.read_bytes() != text:
            files.make_private_folder(script.parent)
            files.write_atomically(script, text)
    return [str(python), "-I", str(script)]
