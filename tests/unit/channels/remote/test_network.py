"""[network], and secrets that are kept in files."""

import os

import pytest

from agent_notify import config
from agent_notify.channels import network
from agent_notify.channels.destination import Unusable, expand


@pytest.mark.parametrize("saved", [b"tk_1", b"tk_1\n", b"\xef\xbb\xbftk_1\r\n", b"  tk_1 \n\n"])
def test_a_secret_reads_the_same_however_its_file_was_saved(home, saved):
    (home.path / "my token").write_bytes(saved)
    assert expand("Bearer ${file:~/my token}", {}) == "Bearer tk_1"


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"SECRET\nmore", "not one line"),
        ("SECRET".encode("utf-16"), "not UTF-8"),
        (b"SECRET" * 2000, "at most 8192 bytes"),
    ],
)
def test_a_file_that_is_no_secret_is_named_with_the_cause(home, saved, cause):
    if saved is not None:
        (home.path / "token").write_bytes(saved)
    with pytest.raises(Unusable) as error:
        expand("${file:~/token}", {})
    assert cause in error.value.cause and "SECRET" not in error.value.cause


@pytest.mark.parametrize(
    ("path", "cause"), [("token", "no known folder"), ("~/pipe", "plain file")]
)
def test_a_relative_path_and_a_pipe_are_refused(home, path, cause):
    os.mkfifo(home.path / "pipe")
    with pytest.raises(Unusable) as error:
        expand(f"${{file:{path}}}", {})
    assert cause in error.value.cause


def test_the_settings_are_read_as_people_type_them(home):
    home.settings(
        '[network]\nproxy = "proxy.example.com:3128"\nno_proxy = ["a", "b, c"]\nca_file = "~/ca"\n'
        '[webhook.phone]\nurl = "ntfys://${file:~/my token}@example.com/topic"\n'
    )
    assert config.load(home.settings_file).problems == []
    variables = network.for_a_command(home.state)
    assert variables["HTTPS_PROXY"] == "proxy.example.com:3128"
    assert (variables["NO_PROXY"], variables["SSL_CERT_FILE"]) == ("a,b,c", str(home.path / "ca"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('network.proxy = "ftp://me:SECRET@host"', "such as http://HOST:PORT"),
        ('network.ca_file = "ca.pem"', "starts at the root"),
        ('agents.codex.network.proxy = "host:1"', "write network.proxy"),
    ],
)
def test_a_wrong_setting_is_named(home, line, cause):
    [problem] = config.load(home.settings(line)).problems
    assert cause in problem and "SECRET" not in problem


@pytest.mark.parametrize(
    ("env", "before", "server", "proxy"),
    [
        ({"HTTPS_PROXY": "a:1"}, "", "https://example.com", "a:1"),
        ({"HTTPS_PROXY": "a:1", "https_proxy": "b:1"}, "", "https://example.com", "b:1"),
        ({"ALL_PROXY": "socks5://a:1"}, "", "https://example.com", "socks5://a:1"),
        ({"HTTPS_PROXY": "a:1"}, "", "http://example.com", ""),
        ({"HTTPS_PROXY": "a:1"}, 'network.proxy = "mine:1"', "https://example.com", "mine:1"),
        ({"HTTPS_PROXY": "a:1"}, 'network.proxy = "off"', "https://example.com", ""),
    ],
)
def test_only_the_proxy_in_use_is_saved_and_never_over_the_users_own(
    home, monkeypatch, env, before, server, proxy
):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    notes = network.fill_in(home.settings(before), [server])
    assert config.load(home.settings_file).settings().network.proxy == proxy
    assert bool(notes) == bool(proxy and not before)
