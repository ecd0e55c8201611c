"""Files that hang whoever opens them, as those on a lost network mount do."""

import subprocess
import sys

# The kernel holds up each open of a leased file for 45 seconds, unless the holder lets go.
_HOLDER = """
import fcntl, os, signal, sys
signal.signal(signal.SIGIO, signal.SIG_IGN)
fcntl.fcntl(os.open(sys.argv[1], os.O_RDWR), fcntl.F_SETLEASE, fcntl.F_WRLCK)
print("held", flush=True)
signal.pause()
"""


def hang(home, path, text=""):
    """Returns the process that holds the file. Killing it ends the hang."""
    holder = home.spawn(
        sys.executable, "-c", _HOLDER, home.write(path, text), stdout=subprocess.PIPE
    )
    with holder.stdout:
        assert holder.stdout.readline() == b"held\n"
    return holder
