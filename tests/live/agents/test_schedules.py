"""A schedule's tick is no wait while more are to come. `test_claude_modes` has Claude Code's."""

from tests.rig.banners import wire
from tests.rig.copilot import Copilot
from tests.rig.kilo import Kilo
from tests.rig.qwen import Qwen
from tests.rig.steps import Call, Stall


def test_qwens_ticks_are_quiet(home, model, desktop):
    banners = wire(qwen := Qwen(home, model), desktop)
    terminal = qwen.open()
    job = {"cron": "* * * * *", "prompt": model.script(tick := Stall()), "recurring": True}
    terminal.submit(model.script(*qwen.deferred("cron_create", job)))
    banners.expect("approval")
    terminal.confirm(qwen.APPROVAL)
    banners.expect("finished")
    tick.wait()
    tick.release()
    banners.expect_quiet("self_driven")


def test_copilots_ticks_are_quiet(home, model, desktop):
    banners = wire(copilot := Copilot(home, model), desktop)
    terminal = copilot.open("--experimental")
    terminal.submit(model.script())
    banners.expect("finished")
    terminal.submit(f"/every 10s {model.script()}")
    banners.expect_quiet("self_driven")
    assert desktop.closed == []


def test_kilos_wake_up_is_told_only_if_it_is_the_last(home, model, desktop):
    banners = wire(kilo := Kilo(home, model), desktop)
    terminal = kilo.open()

    def wake_for(prompt):
        # The turn must end first, and on a busy machine Kilo takes over ten seconds for that.
        return Call("schedule_wakeup", {"prompt": prompt, "delay": "50s"})

    last = model.script(end := Stall())
    terminal.submit(model.script(wake_for(model.script(wake_for(last)))))
    banners.expect("finished")
    banners.expect_quiet("self_driven")
    end.wait()
    end.release()
    banners.expect("finished")
