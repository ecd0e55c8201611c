"""The way to the network for what belongs to no session: [network], and nobody's variables."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from agent_notify import config
from agent_notify.channels.destination import Unusable, expand
from agent_notify.config import edit
from agent_notify.core.settings import Network
from agent_notify.errors import UserError
from agent_notify.spool.origin import NETWORK_VARIABLES

HOW_TO_SET = "Behind a proxy, run `agent-notify config set network.proxy URL`."


def as_variables(network: Network, names: Mapping[str, str]) -> dict[str, str]:
    """The settings as a session would have them. `names` fills in a ${NAME}. Raises Unusable."""
    proxy = expand(network.proxy, names)
    authorities = os.path.expanduser(network.ca_file)
    variables = {
        "HTTP_PROXY": proxy,
        "HTTPS_PROXY": proxy,
        "NO_PROXY": network.no_proxy if proxy else "",
        "SSL_CERT_DIR" if os.path.isdir(authorities) else "SSL_CERT_FILE": authorities,
        "REQUESTS_CA_BUNDLE": authorities,
    }
    return {name: value for name, value in variables.items() if value}


def in_place_of_own(env: Mapping[str, str], network: Mapping[str, str]) -> dict[str, str]:
    """`env` with the variables of `network`, and none of its own proxies or certificates."""
    return {name: env[name] for name in env if name not in NETWORK_VARIABLES} | dict(network)


def for_a_command(state: Path) -> dict[str, str]:
    """The way that the worker takes, for a command that uses it or tests it. Raises UserError."""
    settings = config.of_state(state).settings()
    try:
        return as_variables(settings.network, os.environ)
    except Unusable as error:
        raise UserError(f"network.proxy cannot be used. {error.cause} {error.fix}") from None


def fill_in(settings_file: Path, servers: Iterable[str]) -> list[str]:
    """Save how this process would reach these servers, where [network] does not yet say.

    Return what the user is to be told of it.
    """
    schemes = sorted({urlsplit(server).scheme for server in servers}, reverse=True)
    if not schemes:
        return []
    given = config.load(settings_file).given
    proxy = _first_set(*(f"{scheme}_proxy" for scheme in [*schemes, "all"]))
    sources = {
        "proxy": proxy,
        "no_proxy": proxy and _first_set("no_proxy"),
        "ca_file": _first_set("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"),
    }
    notes = []
    for setting, variable in sources.items():
        if not variable or ("network", setting) in given:
            continue
        value = os.environ[variable]
        try:
            written = os.path.abspath(value) if setting == "ca_file" else value
            edit.set_value(settings_file, ("network", setting), written)
        except UserError as error:
            notes.append(f"{variable} was not saved, so the worker goes without it. {error}")
        else:
            notes.append(f"Saved {variable} as network.{setting}, for the relay and for buttons.")
    return notes


def _first_set(*names: str) -> str:
    """The name of the first variable that is set, as given here or in upper case."""
    spellings = (spelling for name in names for spelling in (name, name.upper()))
    return next((spelling for spelling in spellings if os.environ.get(spelling)), "")
