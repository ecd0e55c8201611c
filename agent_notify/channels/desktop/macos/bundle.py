"""macOS banners through desktop-notifier, which can post only from a validly signed app bundle.

The Python from python.org is one. Its clicks need a Cocoa event loop, which the worker lacks.
"""

from desktop_notifier import DesktopNotifier

from agent_notify.channels.desktop.library import LibraryBackend
from agent_notify.core.notices import Outcome
from agent_notify.paths import APP

NOT_ALLOWED = Outcome(
    "rejected",
    "not_authorised",
    "macOS does not let Python show banners. Allow it in System Settings > Notifications.",
)
ASKING = Outcome(
    "rejected",
    "not_authorised",
    "macOS is asking whether Python may show banners. Choose Allow in its prompt.",
    retry_after=2.0,
)


def signed() -> bool:
    from desktop_notifier.backends.macos_support import is_signed_bundle

    return is_signed_bundle()


class Bundle(LibraryBackend):
    name = "bundle"
    not_allowed = NOT_ALLOWED
    no_answer_yet = ASKING
    allowed = "macOS allows banners from Python"

    def make_notifier(self) -> DesktopNotifier:
        if not signed():
            raise LookupError("not in a signed bundle")
        return DesktopNotifier(APP, app_icon=None)
