"""What a desktop says of its user."""

from typing import NamedTuple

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
