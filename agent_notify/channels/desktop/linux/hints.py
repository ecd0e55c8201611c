"""What each notification daemon must be told for a banner to look and behave right."""

from pathlib import Path

from dbus_fast import Variant

from agent_notify.channels.desktop.linux import entry

# These are the names that the daemons give themselves.
GNOME = "gnome-shell"
PLASMA = "Plasma"
XFCE = "Xfce Notify Daemon"
DUNST = "dunst"
# It is small, since dunst shows an icon at its own size.
ICON = Path(__file__).with_name("icon.png")


def for_banner(product: str, clickable: bool, is_wait: bool) -> dict[str, Variant]:
    """The library adds a normal urgency. A higher one would break through do-not-disturb."""
    hints = {}
    if product == GNOME:  # It shows the app's own icon tiny and grey.
        hints["image-path"] = Variant("s", entry.ICON.as_uri())
    if product == PLASMA or is_tied(product, clickable):
        hints["desktop-entry"] = Variant("s", entry.NAME)
    if product == PLASMA and clickable and is_wait:  # Otherwise its history would offer no click.
        hints["resident"] = Variant("b", True)
    return hints


def is_tied(product: str, clickable: bool) -> bool:
    """GNOME takes down an app's banners when their sender exits.

    So only one that the worker stays for, to hear of its click, is given to our desktop entry.
    """
    return product == GNOME and clickable and entry.path().exists()
