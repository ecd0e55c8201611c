"""Real parts for tests to run on, kept apart from the machine's own home, desktop and agents."""

from tests.rig.programs import CACHE, REPO, need
from tests.rig.waiting import eventually

__all__ = ["CACHE", "REPO", "eventually", "need"]
