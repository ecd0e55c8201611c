"""Our desktop entry, which makes our banners those of an installed app.

GNOME lets only a click on such a banner raise a window, and Plasma's history keeps no other.
"""

import os
import shutil
from pathlib import Path

from agent_notify.paths import APP

# GNOME would give all of our banners to an entry that is named as the program is.
NAME = f"{APP}-banners"
ICON = Path(__file__).parents[1] / "icon.svg"


def path() -> Path:
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(data, "applications", f"{NAME}.desktop").absolute()


def is_of_use() -> bool:
    """Setup may be run over SSH, where no variable names the desktop."""
    desktops = os.environ.get("XDG_CURRENT_DESKTOP", "").split(":")
    has_shell = any(map(shutil.which, ("gnome-shell", "plasmashell")))
    return has_shell or "GNOME" in desktops or "KDE" in desktops


def text() -> str:
    icon = str(ICON).replace("\\", r"\\").replace("\n", r"\n")
    keys = {"Type": "Application", "Name": APP, "Icon": icon, "Exec": "true", "NoDisplay": "true"}
    keys["X-GNOME-UsesNotifications"] = "true"  # This lists us in GNOME's settings.
    return "[Desktop Entry]\n" + "".join(f"{key}={value}\n" for key, value in keys.items())
