"""The ntfy channel, on the real server."""

import re

from tests.rig.ntfy import Ntfy
from tests.unit.channels.remote.test_ntfy import phone


def test_a_private_server_takes_a_password_or_a_token(deliver, home):
    ntfy = Ntfy(home, private=True)
    ntfy.admin("user", "add", "--role=admin", "me", NTFY_PASSWORD="SECRET@:/")
    token = re.search(r"tk_\w+", ntfy.admin("token", "add", "me"))[0]
    logins = ["", "me:SECRET@", "me:SECRET%40%3A%2F@", f"{token}@", f":{token}@"]
    reasons = [deliver(phone(f"{login}{ntfy.host}/topic")).reason for login in logins]
    assert reasons == ["unauthorized"] * 2 + ["accepted"] * 3
