"""Toasts from WSL, through Windows PowerShell and under its name, which needs no registering."""

import time
from contextlib import suppress

from agent_notify.channels.desktop.backend import (
    NO_ANSWER,
    NO_DESKTOP,
    REFUSED,
    SHOW_WITHIN,
    Backend,
    broken,
    submitted,
)
from agent_notify.channels.desktop.windows import powershell, toast
from agent_notify.core.checks import Check
from agent_notify.core.notices import Alert, Outcome

# Exit code 1 is what WSL gives when it cannot start PowerShell, and PowerShell when it may not
# load these types. Both come before anything is shown.
_CANNOT_RUN = 1
_SWITCHED_OFF = 3
_REFUSED = 4
_FAILURES = {_CANNOT_RUN: NO_DESKTOP, _SWITCHED_OFF: toast.SWITCHED_OFF, _REFUSED: REFUSED}
_LOAD = r"""
$null = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType=WindowsRuntime]
$null = [Windows.UI.Notifications.ToastNotification, Windows.UI.Notifications, ContentType=WindowsRuntime]
$null = [Windows.Data.Xml.Dom.XmlDocument, Windows.Data.Xml.Dom.XmlDocument, ContentType=WindowsRuntime]
$manager = [Windows.UI.Notifications.ToastNotificationManager]
$app = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
"""  # noqa: E501
# The setting cannot be read before an app's first toast, and is then empty.
_HEED_SETTING = f"""if ("$($notifier.Setting)" -like 'Disabled*') {{ exit {_SWITCHED_OFF} }}"""
_ASK = f"""{_LOAD}
$notifier = $manager::CreateToastNotifier($app)
{_HEED_SETTING}
"""
_SHOW = f"""{_ASK}
try {{
    $tag, $markup = $text -split ' ', 2
    $xml = New-Object Windows.Data.Xml.Dom.XmlDocument
    $xml.LoadXml($markup)
    $toast = [Windows.UI.Notifications.ToastNotification]::new($xml)
    $toast.Tag = $tag
    $toast.Group = '{toast.GROUP}'
    $notifier.Show($toast)
}} catch {{ exit {_REFUSED} }}
Start-Sleep -Milliseconds 100
{_HEED_SETTING}
exit 0
"""
_WITHDRAW = f"{_LOAD}$manager::History.Remove($text, '{toast.GROUP}', $app)"
_RETRY_AFTER = 30.0  # Seconds for which a PowerShell that did not run is left alone.


class Wsl(Backend):
    name = "wsl"

    def __init__(self) -> None:
        self._shell: str | None = None
        self._unusable_until = 0.0

    async def ready(self) -> Outcome | None:
        self._shell = self._shell or await powershell.find()
        return None if self._shell and time.monotonic() >= self._unusable_until else NO_DESKTOP

    async def show(self, alert: Alert, clickable: bool) -> Outcome:
        handle = self.handle_for(alert)
        failure = await self._run(_SHOW, f"{alert.token} {toast.xml(alert, clickable=False)}")
        if failure is NO_ANSWER:
            return failure._replace(handle=handle)
        return failure or submitted(handle)

    async def withdraw(self, handle: str) -> bool:
        name, _, tag = handle.partition(" ")
        if name != self.name:
            return True
        if shell := self._shell or await powershell.find():
            with suppress(OSError):
                return await powershell.run(shell, _WITHDRAW, tag, within=SHOW_WITHIN) == 0
        return False

    async def checks(self) -> list[Check]:
        failure = await self._run(_ASK)
        if failure is toast.SWITCHED_OFF:
            return [broken(failure)]
        if failure:
            detail = "powershell.exe does not run, so alerts use a Linux desktop or the terminal."
            return [Check("desktop", "daemon", "note", detail, "Enable interop in /etc/wsl.conf.")]
        return [Check("desktop", "permission", "ok", toast.ALLOWED)]

    async def _run(self, script: str, text: str = "") -> Outcome | None:
        try:
            code = await powershell.run(str(self._shell), script, text, within=SHOW_WITHIN)
        except TimeoutError:
            return NO_ANSWER
        except OSError:
            code = _CANNOT_RUN
        if code == _CANNOT_RUN:
            self._unusable_until = time.monotonic() + _RETRY_AFTER
        return _FAILURES.get(code, NO_ANSWER) if code else None
