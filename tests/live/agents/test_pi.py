"""Pi with other people's extensions."""

import pytest

from tests.rig import eventually
from tests.rig.banners import wire
from tests.rig.hooks import states
from tests.rig.pi import Pi
from tests.rig.steps import Call, Stall

SUBAGENTS = {
    "@tintinweb/pi-subagents": lambda prompt, is_in_background: Call(
        "Agent",
        {"prompt": prompt, "description": "Look around", "subagent_type": "general-purpose"}
        | {"run_in_background": is_in_background},
    ),
    "pi-subagents": lambda prompt, is_in_background: Call(
        "subagent", {"agent": "delegate", "task": prompt, "async": is_in_background}
    ),
}
ASKS_LATER = """
import fs from "node:fs"
export default (pi) => {
  pi.registerCommand("mine", { handler: (_, ctx) => ctx.ui.confirm("Yours?", "") })
  pi.on("session_start", (_, ctx) => {
    const timer = setInterval(() => {
      if (!fs.existsSync("ask")) return
      clearInterval(timer)
      setTimeout(() => ctx.ui.confirm("Deploy?", ""), 3000)
    }, 100)
  })
}
"""


@pytest.mark.parametrize("package", SUBAGENTS)
def test_a_subagent_is_no_session_and_holds_back_the_finish(home, model, desktop, package):
    banners = wire(pi := Pi(home, model), desktop)
    pi.add_package(package)
    terminal = pi.open()

    terminal.submit(
        model.script(SUBAGENTS[package](child := model.script(), False), rest := Stall())
    )
    rest.wait()
    assert model.asked(child), terminal.screen
    banners.expect_no_change()
    assert states(home) == ["working"]
    rest.release()
    banners.expect("finished")

    terminal.submit(model.script(SUBAGENTS[package](model.script(work := Stall()), True)))
    work.wait()
    banners.expect_withdrawal()
    banners.expect_quiet("background_work")
    assert states(home) == ["working"]
    work.release()
    banners.expect("finished")
    banners.expect_no_change()
    assert states(home) == ["finished"]


def test_a_dialog_between_turns_is_told_unless_the_user_opened_it(home, model, desktop):
    banners = wire(pi := Pi(home, model), desktop)
    home.write(".pi/agent/extensions/later.js", ASKS_LATER)
    terminal = pi.open()
    terminal.submit("/mine")
    terminal.wait_for("Yours?")
    banners.expect_no_change()
    terminal.confirm("Yours?")

    (home.project / "ask").touch()
    banners.expect("approval")
    terminal.confirm("Deploy?")
    banners.expect_withdrawal()
    eventually(lambda: states(home) == ["idle"])
