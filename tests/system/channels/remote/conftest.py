"""The fixtures of the unit tests serve here too."""

from tests.unit.channels.remote.conftest import deliver, destination, loopback_only

__all__ = ["deliver", "destination", "loopback_only"]
