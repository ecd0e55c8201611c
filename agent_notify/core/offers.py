"""A request in its parts, as an agent hands it over to be answered from outside its terminal."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

APPROVE = "approve"
DENY = "deny"
LEVELS = ("off", DENY, APPROVE)  # How much a channel's buttons may do.
UNSANDBOXED = "running outside the sandbox"
# These are the gaps that several agents have.
UNKNOWN_FIELD = "It has a field that this release does not know."
TOO_LONG = "It is longer than the 100,000 characters that can be shown."


class Change(NamedTuple):
    """What is to become of one file."""

    action: Literal["Edit", "Write", "Delete"]
    path: str
    # Each line starts with " ", "+", "-" or "@", and keeps the line break that it has in the file.
    diff: tuple[str, ...] = ()
    moved_to: str = ""


class Option(NamedTuple):
    label: str
    description: str = ""


@dataclass(repr=False)
class Offer:
    """All of it is the agent's own text, which is never stored."""

    tool: str = ""
    subject: str = ""  # The command that it runs, or the address that it fetches.
    path: str = ""  # The file that it reads.
    changes: list[Change] = field(default_factory=list)
    arguments: dict[str, object] = field(default_factory=dict)  # Those that no other part holds.
    folder: str = ""  # The whole path of where it runs, if the agent says.
    session_folder: str = ""
    permissions: list[str] = field(default_factory=list)  # Each goes on from the word "allows".
    reason: str = ""  # The model's own account of it, which changes nothing.
    is_question: bool = False
    question: str = ""
    options: list[Option] = field(default_factory=list)
    gap: str = ""  # Why these parts may not be all that an approval would allow, as a sentence.
    denies_all: bool = False  # The agent would take a denial for all of the session's requests.
    takes_reason: bool = False  # The agent passes the user's words on with a denial.


class Button(NamedTuple):
    label: str
    token: str  # 32 random hex digits. An answer spends every token of its request.
