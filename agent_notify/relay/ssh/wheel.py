"""This very release as a wheel, made from the installed copy."""

import base64
import hashlib
import io
import re
import zipfile
from importlib import metadata
from pathlib import Path

import agent_notify
from agent_notify import __version__, paths

NAME = f"agent_notify-{__version__}-py3-none-any.whl"
_INFO = f"agent_notify-{__version__}.dist-info"


def build() -> bytes:
    package = Path(agent_notify.__file__).parent
    own = (each for each in package.rglob("*") if each.is_file() and each.suffix != ".pyc")
    files = {each.relative_to(package.parent).as_posix(): each.read_bytes() for each in own}
    installed = metadata.distribution(paths.APP)
    # An editable install keeps the version that it was made with.
    about = re.sub(
        "(?m)^Version: .*", f"Version: {__version__}", installed.read_text("METADATA") or ""
    )
    info = {
        "METADATA": about,
        "entry_points.txt": installed.read_text("entry_points.txt") or "",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files |= {f"{_INFO}/{name}": text.encode() for name, text in info.items()}
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{_INFO}/RECORD"] = "".join([*record, f"{_INFO}/RECORD,,\n"]).encode()
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return wheel.getvalue()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
