"""A pairing's code, as it is made and read."""

import pytest

from agent_notify.channels.ntfy.client import PUBLIC_SERVER
from agent_notify.errors import UserError
from agent_notify.relay import code

BOX = code.new_pairing("box", "127.0.0.1:9/", "tk_secret", [])
CODE = code.write(BOX)


def test_the_public_server_is_only_the_default():
    assert (PUBLIC_SERVER, BOX.server) == ("https://ntfy.sh", "https://127.0.0.1:9")


@pytest.mark.parametrize(
    "text", [CODE, f'\ufeff"{CODE}"\r\n', f"  {CODE[:70]}\n  {CODE[70:]}\n", f"CODE={CODE}"]
)
def test_a_code_is_read_as_people_paste_it(text):
    assert code.read(text) == BOX


@pytest.mark.parametrize(
    ("name", "server"), [("a b", "x"), ("", "x"), ("a", "ftp://x"), ("a", "https://me:pw@x")]
)
def test_a_bad_name_or_server_is_refused(name, server):
    with pytest.raises(UserError):
        code.new_pairing(name, server, "", [])
