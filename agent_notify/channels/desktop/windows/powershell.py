"""Windows PowerShell 5.1, from Windows or from WSL. PowerShell 7 cannot load the toast types."""

import base64
import os
import shutil
import sys
from contextlib import suppress

from agent_notify.system import programs

_UNDER_WINDOWS = "System32/WindowsPowerShell/v1.0/powershell.exe"

# Text arrives as base64 on stdin: no quoting is safe, as a curly apostrophe also ends a string.
_PREAMBLE = """
$ErrorActionPreference = 'Stop'
$text = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String([Console]::In.ReadToEnd()))
"""


def in_wsl() -> bool:
    """Also true in a container on WSL's kernel, where `find` then finds nothing."""
    if sys.platform == "linux":
        return "WSL_DISTRO_NAME" in os.environ or "microsoft" in os.uname().release.lower()
    return False


async def find() -> str | None:
    """WSL can be told to leave Windows off PATH, and to mount its drives anywhere."""
    usual = f"{os.environ.get('SYSTEMROOT', '/mnt/c/Windows')}/{_UNDER_WINDOWS}"
    if found := shutil.which("powershell.exe") or shutil.which(usual):
        return found
    return shutil.which(await wslpath("-u", f"C:/Windows/{_UNDER_WINDOWS}"))


async def wslpath(direction: str, path: str) -> str:
    """`path` as the other system spells it, or else as it is."""
    with suppress(OSError):
        code, spelled = await programs.run_async("wslpath", direction, path, within=1)
        if code == 0:
            return spelled
    return path


async def run(executable: str, script: str, text: str = "", *, within: float) -> int:
    """The exit code of `script`, which is given `$text`. Raises as `programs.run` does."""
    encoded = base64.b64encode((_PREAMBLE + script).encode("utf-16-le")).decode()
    command = [executable, "-NoProfile", "-NonInteractive", "-EncodedCommand", encoded]
    code, _ = await programs.run_async(
        *command, stdin=base64.b64encode(text.encode()), within=within
    )
    return code
