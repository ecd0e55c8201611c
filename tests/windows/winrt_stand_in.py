"""Takes the place of WinRT, which Wine lacks. A test holds its names to those of the real one.

As in Windows, errors are OSError, events come on another thread, an app has no setting before its
first toast, and a toast that is switched off fails by an event after `show` has returned.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

_NOTIFICATION_DISABLED = -2143420143  # 0x803E0111


def _file(name):
    return Path.home() / "toasts" / name


def _is(state):
    return _file(state).exists()


def _record(call, **details):
    draft = _file(f"{time.time_ns()}-{os.urandom(4).hex()}")
    draft.write_text(json.dumps({"call": call, "pid": os.getpid(), **details}))
    draft.rename(draft.with_suffix(".json"))


class CoreApplication:
    id = ""  # Only a packaged app has one.


class XmlDocument:
    def load_xml(self, xml):
        try:
            self._root = ElementTree.fromstring(xml)
        except ElementTree.ParseError as error:
            raise OSError("The XML is not valid") from error
        self._xml = xml


class NotificationSetting:
    ENABLED, DISABLED_FOR_APPLICATION = 0, 1


class ToastNotificationPriority:
    DEFAULT, HIGH = 0, 1


class ToastDismissalReason:
    USER_CANCELED, APPLICATION_HIDDEN, TIMED_OUT = 0, 1, 2


class ToastActivatedEventArgs:
    arguments = ""

    def as_(self, kind):
        return self


class ToastDismissedEventArgs:
    reason = None


class ToastFailedEventArgs:
    error_code = SimpleNamespace(value=_NOTIFICATION_DISABLED)


class ToastNotification:
    tag = group = ""
    priority = ToastNotificationPriority.DEFAULT

    def __init__(self, document):
        self._document, self._handlers = document, []

    def add_activated(self, handler):
        self._handlers.append((ToastActivatedEventArgs, handler))

    def add_dismissed(self, handler):
        self._handlers.append((ToastDismissedEventArgs, handler))

    def add_failed(self, handler):
        self._handlers.append((ToastFailedEventArgs, handler))

    def _raise(self, kind, **members):
        event = kind()
        vars(event).update(members)
        for wanted, handler in self._handlers:
            if wanted is kind:
                handler(self, event)

    def _wait_for_the_user(self, file):
        while not file.exists():
            time.sleep(0.05)
        deed, root = file.read_text(), self._document._root
        if deed == "close":
            self._raise(ToastDismissedEventArgs, reason=ToastDismissalReason.USER_CANCELED)
        elif deed == "click":
            self._raise(ToastActivatedEventArgs, arguments=root.get("launch"))
        else:
            [button] = [each for each in root.iter("action") if each.get("content") == deed]
            self._raise(ToastActivatedEventArgs, arguments=button.get("arguments"))


class ToastNotifier:
    def __init__(self, app):
        self._app = app

    @property
    def setting(self):
        if _is("new"):
            raise OSError("Element not found")
        return int(_is("off"))

    def show(self, toast):
        opens_a_url = toast._document._root.get("activationType") == "protocol"
        if _is("refusing") or (opens_a_url and _is("refusing-urls")):
            raise OSError("The notification platform is unavailable")
        _file("new").unlink(missing_ok=True)
        while _is("hung"):
            time.sleep(0.05)
        if _is("off") or _is("failing"):
            failure = threading.Thread(target=toast._raise, args=[ToastFailedEventArgs])
            failure.start()
            failure.join()
            return
        _record("show", app=self._app, tag=toast.tag, group=toast.group, xml=toast._document._xml)
        if not opens_a_url:
            deed = _file(f"{toast.tag}.deed")
            threading.Thread(target=toast._wait_for_the_user, args=[deed], daemon=True).start()


class ToastNotificationHistory:
    def remove_grouped_tag_with_id(self, tag, group, app):
        _record("remove", app=app, tag=tag, group=group)

    def clear_with_id(self, app):
        _record("clear", app=app)


class ToastNotificationManagerForUser:
    history = ToastNotificationHistory()

    def create_toast_notifier_with_id(self, app):
        return ToastNotifier(app)


class ToastNotificationManager:
    get_default = ToastNotificationManagerForUser


_NAMESPACES = ("ui.notifications", "data.xml.dom", "applicationmodel.core")
MODULES = {f"winrt.windows.{name}": sys.modules[__name__] for name in _NAMESPACES}
