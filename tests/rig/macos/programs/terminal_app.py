"""A terminal app's process. For each line that it reads, it starts a shell on that line's tty."""

import json
import os
import sys


def main(mac, arguments):
    for tty, folder, env in map(json.loads, sys.stdin):
        if pid := os.fork():
            print(pid, flush=True)
            continue
        os.login_tty(os.open(tty, os.O_RDWR))
        os.chdir(folder)
        os.execve("/bin/sh", ["sh"], env)
    return 0
