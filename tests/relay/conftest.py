import pytest

from tests.rig.relay import Relay


@pytest.fixture
def relay(home, desktop):
    with Relay(home) as relay:
        yield relay
