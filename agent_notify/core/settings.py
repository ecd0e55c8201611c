"""Every setting, with its default. Durations are in seconds."""

from dataclasses import dataclass, field
from typing import NamedTuple

from agent_notify.core.events import KINDS


class Scope(NamedTuple):
    """Whose settings are meant."""

    agent: str = ""
    project: str = ""
    host: str = ""  # The machine that the project is on, if it is not this one.


SHARED = Scope()


@dataclass(frozen=True)
class Hold:
    blocked: float = 0.3
    finished: float = 1.0


@dataclass(frozen=True)
class Desktop:
    detail: str = "project"
    kinds: tuple[str, ...] = KINDS
    sound: bool | str | dict[str, bool | str] = False
    volume: float = 1.0
    when_focused: bool = False
    remind_after: float | None = None
    terminal: str = "auto"  # Or "osc9", "osc99", "osc777", "bell", "off".


@dataclass(frozen=True)
class Quiet:
    hours: tuple[int, int] | None = None  # From and until, in minutes after local midnight.
    shorter_than: float = 0.0
    folders: tuple[str, ...] = ()
    headless: bool = False
    self_driven: bool = True
    except_: tuple[str, ...] = ()  # The hours and the folders let these kinds through.


@dataclass(frozen=True)
class Webhook:
    url: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    after: float = 30.0
    detail: str = "none"
    kinds: tuple[str, ...] = KINDS
    answer: str = "off"
    clear: bool = True


@dataclass(frozen=True)
class Push:
    url: str = field(default="https://exp.host", repr=False)
    access_token: str = field(default="", repr=False)
    after: float = 30.0
    detail: str = "project"
    kinds: tuple[str, ...] = KINDS


@dataclass(frozen=True)
class Command:
    run: tuple[str, ...] = ()
    after: float = 0.0
    detail: str = "project"
    kinds: tuple[str, ...] = KINDS


@dataclass(frozen=True)
class Network:
    """What belongs to no session reaches the network this way."""

    proxy: str = field(default="", repr=False)
    no_proxy: str = ""
    ca_file: str = ""


@dataclass(frozen=True)
class Pick:
    preview: bool = True


@dataclass(frozen=True)
class Settings:
    """The settings in force for one scope."""

    hold: Hold = Hold()
    desktop: Desktop = Desktop()
    quiet: Quiet = Quiet()
    webhook: dict[str, Webhook] = field(default_factory=dict)
    push: Push = Push()
    network: Network = Network()
    pick: Pick = Pick()
    command: dict[str, Command] = field(default_factory=dict)
    enabled: bool = True
    # By a setting's key, this has the longer key of the override that its value comes from.
    overrides: dict[str, str] = field(default_factory=dict, compare=False)

    def source_of(self, key: str) -> str:
        return self.overrides.get(key, key)
