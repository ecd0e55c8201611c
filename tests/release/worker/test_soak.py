from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from tests.rig import eventually, need
from tests.rig.soak import Soak
from tests.rig.stored import history_of


@pytest.fixture(autouse=True)
def without_ages(home):
    """The stock settings, without the banners' ages. Redrawing 60 of those takes half a core.

    On a busy machine dunst then answers nobody, and the worker can only say so.
    """
    need("dunst")
    stock = Path("/etc/xdg/dunst/dunstrc").read_text()
    settings = stock.replace("show_age_threshold = 60", "show_age_threshold = -1")
    home.write(".config/dunst/dunstrc", settings)


def requests_among(banners):
    return [banner.body for banner in banners if not banner.title.endswith("finished")]


def test_after_random_faults_desktop_and_phone_show_exactly_the_open_waits(home, desktop):
    def blocked():
        with history_of(home) as history:
            sessions = history.unended_sessions()
        return [each for each in sessions if each.wait and each.wait.is_blocked]

    def differences():
        """For the history, the desktop and the phone, what is missing and what is too much."""
        sessions = blocked()
        plans = [each for each in sessions if each.wait.kind == "plan"]
        pairs = [
            (soak.blocked.keys(), [each.id.removesuffix("@box") for each in sessions]),
            ([each.name for each in sessions], requests_among(desktop.showing)),
            ([each.name for each in plans], soak.phone.showing),
        ]
        counted = [(Counter(wanted), Counter(found)) for wanted, found in pairs]
        return [(wanted - found, found - wanted) for wanted, found in counted]

    def explain():
        showing = requests_among(desktop.showing)
        unshown = [each.wait.token for each in blocked() if each.name not in showing]
        with history_of(home) as history:
            return differences(), [history.deliveries(token) for token in unshown[:5]]

    with Soak(home, desktop) as soak:
        soak.run()
        eventually(lambda: differences() == [({}, {})] * 3, timeout=240, explain=explain)
        assert len(blocked()) > 100 and any(each.host for each in blocked())
        assert len(soak.phone.showing) > 30

    # Each request has a project of its own, except in the folder that hangs.
    for start, end in pairwise([*soak.daemon_starts, None]):
        shown = Counter(requests_among(desktop.shown[start:end]))
        assert [body for body, count in shown.items() if count > 1 and body[0] != "h"] == []
