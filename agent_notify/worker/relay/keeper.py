"""`agent-notify listen`: what the system starts at login, to keep a paired desktop's worker up."""

import time
from pathlib import Path

from agent_notify.spool.records import Spool
from agent_notify.store import pairings

LOOK_EVERY = 15.0


def main(folder: str) -> int:
    state = Path(folder)
    if not pairings.load(state).machines:
        return 0
    spool = Spool(state)
    with pairings.editing(state) as current:
        current.listener = spool.login
    while (current := pairings.load(state)).machines and current.listener == spool.login:
        if not spool.wake():
            spool.greet()
        time.sleep(LOOK_EVERY)
    return 0
