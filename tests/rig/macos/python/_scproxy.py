"""CPython's module for the proxies in System Settings, which urllib imports on macOS."""

import json

import darwin


def _settings():
    darwin.has_used_the_network = True  # The real one loads the libraries that crash a fork.
    with open(f"{darwin.disk}/state.json") as file:
        return json.load(file)["proxy"]


def _get_proxies():
    return _settings()["servers"]


def _get_proxy_settings():
    return {"exclude_simple": False, "exceptions": tuple(_settings()["exceptions"])}
