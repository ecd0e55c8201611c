"""Comparing times on a clock that can be set back or forward at any moment."""


def has_passed(seconds: float, since: float, now: float) -> bool:
    """A time that lies that far in the future counts too, since the clock has then stepped back."""
    return abs(now - since) >= seconds


def is_due(due: float, now: float, longest_delay: float) -> bool:
    """A time further ahead than the longest delay was set before the clock stepped back."""
    return due <= now or due > now + longest_delay
