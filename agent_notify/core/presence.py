"""What a desktop says of its user, and so where a paired machine's alert is to be shown."""

from typing import Literal, NamedTuple

AWAY_AFTER = 60.0
ATTENTIVE_FOR = 15.0  # After this long without input, the user may have left.


class Presence(NamedTuple):
    """A field is None where the desktop cannot tell."""

    locked: bool | None = None
    idle: float | None = None  # Seconds since the last input.
    do_not_disturb: bool | None = None

    @property
    def is_away(self) -> bool:
        return bool(self.locked) or (self.idle or 0) >= AWAY_AFTER

    @property
    def may_have_left(self) -> bool:
        return bool(self.locked) or (self.idle or 0) >= ATTENTIVE_FOR


Route = Literal["local", "relayed", "both"]


def route(is_over_ssh: bool, has_a_desktop: bool, presence: Presence) -> Route:
    """Someone who has left this machine's own desktop may be at the other, or may come back."""
    if is_over_ssh or not has_a_desktop:
        return "relayed"
    return "both" if presence.is_away else "local"
