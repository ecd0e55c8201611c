"""Finds where a request's paths really lead. These calls block, and may hang on a dead mount."""

import os
import re

from agent_notify.answering.rules import absolute, inside
from agent_notify.core.offers import Offer

MOST_WORDS = 200
LONGEST_PATH = 4096
# What lies below these depends on the process that looks.
_OWN_TO_A_PROCESS = ("/proc/", "/dev/")


class Unknowable(Exception):
    """A path may lead the agent somewhere other than it leads us."""


def follow(offer: Offer) -> dict[str, str]:
    """Each path that goes through a link, and its target. Raises Unknowable."""
    changed = [path for each in offer.changes for path in (each.path, each.moved_to)]
    named = [path for path in (offer.path, *changed, offer.folder) if path]
    links = {}
    for path in named:
        whole = absolute(offer, path)
        target = os.path.realpath(whole)
        # Some agents take ".." away before they follow a link, and the system does so after.
        is_ambiguous = target != os.path.realpath(os.path.normpath(whole))
        if is_ambiguous or path.startswith("~") or _is_own_to_a_process(whole):
            raise Unknowable
        if target != _without_links(offer, whole):
            links[whole] = target
    return links | _ways_out(offer)


def _ways_out(offer: Offer) -> dict[str, str]:
    """Any word of a command, and any argument, may be a path. Links out of the project count."""
    words = re.findall(r"""[^\s'"`;&|<>()=]+""", offer.subject)
    values = [value for value in offer.arguments.values() if isinstance(value, str)]
    project = os.path.realpath(offer.session_folder)
    links = {}
    for word in list(dict.fromkeys(values + words))[:MOST_WORDS]:
        whole = absolute(offer, word)
        if len(whole) > LONGEST_PATH or not whole.isprintable() or not _has_a_link(offer, whole):
            continue
        target = os.path.realpath(whole)
        if target != project and not inside(project, target):
            links[whole] = target
    return links


def _has_a_link(offer: Offer, path: str) -> bool:
    """Whether the path is there, and goes through a link that is in the project."""
    steps = inside(offer.session_folder, path).split(os.sep)
    starts = (os.path.join(offer.session_folder, *steps[: n + 1]) for n in range(len(steps)))
    return os.path.lexists(path) and steps != [""] and any(map(os.path.islink, starts))


def _without_links(offer: Offer, path: str) -> str:
    """Where the path would lead if it had no links. One above the project is no news."""
    path = os.path.normpath(path)
    project = os.path.realpath(offer.session_folder)
    if path == offer.session_folder:
        return project
    rest = inside(offer.session_folder, path)
    return os.path.join(project, rest) if rest else path


def _is_own_to_a_process(path: str) -> bool:
    return os.path.normpath(path).replace("//", "/").startswith(_OWN_TO_A_PROCESS)
