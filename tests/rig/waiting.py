import time

DEADLINE = 120  # Generous: a deadline only decides how long a failing test takes.
SHORTEST_PAUSE = 0.02
LONGEST_PAUSE = 0.5


def eventually(predicate, timeout=DEADLINE, explain=None):
    """The predicate's first true value. If none comes, fail with what `explain()` says."""
    began = asked = time.monotonic()
    while not (value := predicate()):
        now = time.monotonic()
        if now - began > timeout:
            raise AssertionError(f"Still not so after {timeout} s. {explain() if explain else ''}")
        # A predicate that runs a command must leave the processor to what it is waiting for.
        pause = max(SHORTEST_PAUSE, now - asked, (now - began) / 10)
        time.sleep(min(pause, LONGEST_PAUSE))
        asked = time.monotonic()
    return value
