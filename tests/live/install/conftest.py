"""The fixtures of the unit tests serve here too."""

from tests.unit.install.conftest import account

__all__ = ["account"]
