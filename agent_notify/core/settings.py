"""Every setting, with its default. Durations are in seconds."""

from dataclasses import dataclass, field

from agent_notify.core.events import KINDS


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


@dataclass(frozen=True)
class Webhook:
    url: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    after: float = 30.0
    detail: str = "none"
    kinds: tuple[str, ...] = KINDS
    answer: str = "off"


@dataclass(frozen=True)
class Push:
    url: str = field(default="https://exp.host", repr=False)
    access_token: str = field(default="", repr=False)
    after: float = 30.0
    detail: str = "project"
    kinds: tuple[str, ...] = KINDS


@dataclass(frozen=True)
class Settings:
    """The settings in force for one agent."""

    hold: Hold = Hold()
    desktop: Desktop = Desktop()
    quiet: Quiet = Quiet()
    webhook: dict[str, Webhook] = field(default_factory=dict)
    push: Push = Push()
