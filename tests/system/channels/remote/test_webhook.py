"""What the remote channels load, seen in a new interpreter."""

import sys


def test_importing_it_loads_no_http_library(home):
    code = "import sys, agent_notify.channels.remote; print({'httpx', 'apprise'} & {*sys.modules})"
    assert home.call(sys.executable, "-c", code).stdout.strip() == "set()"
