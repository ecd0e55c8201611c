"""An account in which agent-notify is yet to be installed."""

import json
from pathlib import Path

import pytest

from tests.rig.programs import CACHE, system_path

WHEELS = CACHE / "wheels"


def make_bare(home, without=("uv", "pipx")):
    """Takes away agent-notify and the programs that begin so. A folder of wheels is its index."""
    if not WHEELS.exists():
        pytest.skip("there are no wheels to install from: scripts/wheelhouse gets them")
    home.executable.unlink()
    tools = home.root / "tools"
    tools.mkdir()
    for program in Path(system_path()).iterdir():
        if not program.name.startswith(without):
            (tools / program.name).symlink_to(program)
    home.env |= {
        "PATH": f"{home.bin}:{tools}",
        "PIP_CONFIG_FILE": "/dev/null",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(WHEELS),
    }
    uv = f"no-index = true\noffline = true\nfind-links = [{json.dumps(str(WHEELS))}]\n"
    home.write(".config/uv/uv.toml", uv)
