import time

DEADLINE = 120  # Generous: a deadline only decides how long a failing test takes.


def eventually(predicate, timeout=DEADLINE, explain=None):
    """The predicate's first true value. If none comes, fail with what `explain()` says."""
    end = time.monotonic() + timeout
    while not (value := predicate()):
        if time.monotonic() > end:
            raise AssertionError(f"Still not so after {timeout} s. {explain() if explain else ''}")
        time.sleep(0.03)
    return value
