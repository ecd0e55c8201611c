"""The real Codex on the simulated Mac, which hides the variables of the shells that it starts."""

import pytest

from tests.rig.banners import wire
from tests.rig.steps import UNTIL_GO, Stall


@pytest.mark.parametrize("command", [UNTIL_GO, 'sleep "600"'])
def test_a_banner_goes_while_its_approved_command_runs(mac, codex, model, desktop, command):
    banners = wire(codex, desktop)
    terminal = codex.open()
    terminal.submit(model.script(codex.shell(command), Stall()))
    banners.expect("approval")
    terminal.confirm(codex.APPROVAL)
    banners.expect_withdrawal()
