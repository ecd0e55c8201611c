"""The fixtures of the unit tests serve here too."""

from tests.unit.inbox.conftest import inbox, store

__all__ = ["inbox", "store"]
