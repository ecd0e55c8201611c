"""codesign(1), for ad-hoc signatures: a seal of every file, which any later edit breaks."""

import stat
import zlib
from pathlib import Path

SEAL = "Contents/_CodeSignature/CodeResources"


def main(mac, arguments):
    bundle = Path(arguments[-1])
    if "--verify" in arguments:
        return 0 if is_valid(bundle) else 1
    if "--sign" not in arguments or arguments[arguments.index("--sign") + 1] != "-":
        return 1  # The keychain holds no identity.
    if (bundle / SEAL).exists() and "--force" not in arguments:
        return 1
    programs = list((bundle / "Contents/MacOS").glob("*"))
    if not programs or not all(each.stat().st_mode & stat.S_IWUSR for each in programs):
        return 1  # The signature is written into the program.
    sign(bundle)
    return 0


def sign(bundle):
    (bundle / SEAL).parent.mkdir(exist_ok=True)
    (bundle / SEAL).write_text(_seal(bundle))


def is_valid(bundle):
    return (bundle / SEAL).exists() and (bundle / SEAL).read_text() == _seal(bundle)


def _seal(bundle):
    files = sorted(each for each in bundle.rglob("*") if each.is_file() and each != bundle / SEAL)
    return "".join(
        f"{zlib.crc32(each.read_bytes())} {each.relative_to(bundle)}\n" for each in files
    )
