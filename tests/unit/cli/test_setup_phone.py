"""`setup --phone`. No test here lets anything be sent to the public server."""

import pytest

from agent_notify.errors import UserError
from agent_notify.install import phone


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("https://ntfy.example.org/my-topic", "ntfys://ntfy.example.org/my-topic"),
        (" <HTTPS://example.org/ntfy/my-topic/#> ", "ntfys://example.org/ntfy/my-topic"),
        ("ntfy.example.org/my-topic", "ntfys://ntfy.example.org/my-topic"),
        ("http://tk_1@127.0.0.1:8080/t", "ntfy://tk_1@127.0.0.1:8080/t"),
        ("ntfys://example.org/t", "ntfys://example.org/t"),
        ("my-topic", "ntfys://ntfy.sh/my-topic"),
    ],
)
def test_an_address_is_taken_as_people_copy_it(home, address, url):
    assert phone.choose(home.settings_file, address) == ("phone", url)


@pytest.mark.parametrize("address", ["https://example.org", "slack://a/b", "a b", "http://[/t"])
def test_anything_else_is_refused(home, address):
    with pytest.raises(UserError, match="address of an ntfy topic"):
        phone.choose(home.settings_file, address)
