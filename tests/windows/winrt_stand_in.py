"""Takes the place of WinRT, which Wine lacks. A test holds its names to those of the real one."""

import json
import os
import sys
import time
from pathlib import Path


def _is(state):
    return (Path.home() / "toasts" / state).exists()


def _record(call, **details):
    draft = Path.home() / "toasts" / f"{time.time_ns()}-{os.urandom(4).hex()}"
    draft.write_text(json.dumps({"call": call, "pid": os.getpid(), **details}))
    draft.rename(draft.with_suffix(".json"))


class XmlDocument:
    def load_xml(self, xml):
        self._xml = xml


class NotificationSetting:
    ENABLED, DISABLED_FOR_APPLICATION = 0, 1


class ToastNotification:
    tag = group = ""

    def __init__(self, document):
        self._xml = document._xml


class ToastNotifier:
    def __init__(self, app):
        self._app = app

    @property
    def setting(self):
        if _is("new"):
            raise OSError("Element not found")
        return int(_is("off"))

    def show(self, toast):
        if _is("refusing"):
            raise OSError("The notification platform is unavailable")
        if _is("slow"):
            time.sleep(1)
        _record("show", app=self._app, tag=toast.tag, group=toast.group, xml=toast._xml)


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


MODULES = dict.fromkeys(
    ["winrt.windows.ui.notifications", "winrt.windows.data.xml.dom"], sys.modules[__name__]
)
