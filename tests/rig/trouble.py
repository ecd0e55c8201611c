"""What can happen to a running worker: a disk that takes no more, and a machine that sleeps."""

import contextlib
import resource
import signal
import time

import psutil

LONGER_THAN_A_STALL = 10.5  # The worker takes a shorter gap for a busy machine.


def limit_files(worker, size):
    with contextlib.suppress(psutil.NoSuchProcess):
        worker.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@contextlib.contextmanager
def full_disk(home):
    """Every write of the running workers fails, even into a file that already has the room."""
    workers = home.workers()
    for worker in workers:
        limit_files(worker, 0)
    yield
    for worker in home.workers():
        limit_files(worker, resource.RLIM_INFINITY)


@contextlib.contextmanager
def asleep(home, gateway):
    """The workers stand still, and their connections do not outlive that."""
    workers = home.workers()
    for worker in workers:
        worker.send_signal(signal.SIGSTOP)
    gateway.fall_silent()
    began = time.monotonic()
    yield
    time.sleep(max(0, began + LONGER_THAN_A_STALL - time.monotonic()))
    for worker in workers:
        worker.send_signal(signal.SIGCONT)
