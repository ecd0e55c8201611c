"""The programs that a test can see."""

import functools
import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from tests.rig import sweeper

REPO = Path(__file__).resolve().parents[2]
CACHE = REPO / ".cache"
WINDOWS = sys.platform == "win32"
AGENT_NOTIFY = Path(sysconfig.get_path("scripts"), "agent-notify" + (".exe" if WINDOWS else ""))

_FOLDERS = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"]
# The machine's own agents, and whatever reaches its screen or speakers other than by the bus.
_HIDDEN = {"agent-notify", "claude", "codex", "opencode", "opencode2"}
_HIDDEN |= {"gemini", "copilot", "qwen", "pi", "kilo", "cursor-agent"}
_HIDDEN |= {"vibe", "vibe-acp", "agy", "amp", "kiro-cli", "goose", "crush", "grok", "kimi"}
_HIDDEN |= {"gnome-shell", "plasmashell", "systemctl", "launchctl"}
_HIDDEN |= {"osascript", "terminal-notifier", "powershell.exe", "wslpath"}
_HIDDEN |= {"afplay", "aplay", "paplay", "pw-play", "ffplay", "mpv", "canberra-gtk-play"}
# Version managers keep these outside the system's folders. Looked up before PATH is replaced.
_ELSEWHERE = {
    "node": shutil.which("node", path=CACHE / "node/bin") or shutil.which("node"),
    "python3": os.path.realpath(sys.executable),
    "zellij": shutil.which("zellij", path=CACHE / "zellij/bin"),
    "ntfy": shutil.which("ntfy", path=CACHE / "ntfy/bin"),
    **{
        name: shutil.which(name, path=CACHE / "openssh/bin")
        for name in ("ssh", "sshd", "ssh-keygen")
    },
    "uv": shutil.which("uv", path=CACHE / "uv/bin") or shutil.which("uv"),
}
_SYSTEM_ROOT = os.environ.get("SYSTEMROOT", "")
_TEMP = tempfile.gettempdir() if WINDOWS else "/tmp"


def scratch_folder():
    """A new folder with a short path: that of a Unix socket in it may have 104 bytes."""
    folder = Path(tempfile.mkdtemp(prefix="an-", dir=_TEMP)).resolve()
    sweeper.watch(folder)
    return folder


@functools.cache
def system_path():
    """A PATH of the system's tools and no agent, wherever the machine has those installed."""
    if WINDOWS:
        return os.path.join(_SYSTEM_ROOT, "System32")
    folders = [folder for folder in reversed(_FOLDERS) if os.path.isdir(folder)]
    programs = {name: f"{folder}/{name}" for folder in folders for name in os.listdir(folder)}
    programs |= {name: path for name, path in _ELSEWHERE.items() if path}
    links = scratch_folder()
    links.chmod(0o755)
    for name in programs.keys() - _HIDDEN:
        os.symlink(programs[name], f"{links}/{name}")
    return str(links)


def need(program):
    """The program's path, or else the test is skipped, which in CI is a failure."""
    path = shutil.which(program, path=system_path())
    return path or pytest.skip(f"{program} is not installed")


def install_agent(home, name, executable, folder="agents"):
    """Puts one of the pinned agents on a home's PATH."""
    path = CACHE / folder / "node_modules" / executable
    if not path.exists():
        pytest.skip(f"{executable} is not installed: scripts/test --all gets it where there is npm")
    (home.bin / name).symlink_to(path)
