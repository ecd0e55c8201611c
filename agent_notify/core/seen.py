"""When the user has seen a finish by being at its pane."""

from dataclasses import dataclass

from agent_notify.core.presence import ATTENTIVE_FOR, Presence

SEEN_AFTER = 2.0


@dataclass
class Look:
    """What the looks at one finish's pane have found so far."""

    since: float  # The wait began at this time.
    is_in_front: bool | None = None  # It is None until the first look.
    was_elsewhere: bool = False
    seen_at: float | None = None  # It is seen at this time, if the user stays until then.

    def typed_since(self, now: float) -> float:
        """Over SSH, only input after this time shows that the pane is in front."""
        # A shell asks its terminal questions as a command ends, and the answers count as input.
        return max(self.since + 1, now - ATTENTIVE_FOR)

    def note_elsewhere(self) -> None:
        self.is_in_front = False
        self.was_elsewhere = True
        self.seen_at = None

    def note_in_front(self, presence: Presence, now: float) -> None:
        """A pane that was left in front by someone who has just walked away has not been seen."""
        self.is_in_front = True
        has_moved = self.was_elsewhere or (presence.idle or 0) < now - self.since
        is_there = not presence.is_away and (has_moved or not presence.may_have_left)
        self.seen_at = (self.seen_at or now + SEEN_AFTER) if is_there else None

    def is_seen(self, now: float) -> bool:
        return self.seen_at is not None and now >= self.seen_at
