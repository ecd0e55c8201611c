"""Measures speed and memory. Each time is a median, interleaved with its baseline in one run."""

import argparse
import ctypes
import json
import os
import platform
import re
import select
import statistics
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from unittest import mock

import psutil

from agent_notify.core.notices import Delivery, Notice
from agent_notify.core.session import Session
from agent_notify.relay import code, pairings
from agent_notify.spool.records import Spool
from agent_notify.store.history import History
from tests.rig.asking import Asking
from tests.rig.bus import Monitor
from tests.rig.claude import Claude
from tests.rig.codex import Codex
from tests.rig.desktop import Desktop, start_display
from tests.rig.gateway import Gateway
from tests.rig.home import Home
from tests.rig.model import Model
from tests.rig.relay import Relay, message, publish, tell, wait
from tests.rig.soak import Soak
from tests.rig.stage import X11, Pty, Tmux
from tests.rig.steps import Say
from tests.rig.terminal import Terminal
from tests.rig.trouble import asleep
from tests.rig.waiting import eventually

MINIMAL = """
import asyncio, desktop_notifier
asyncio.run(desktop_notifier.DesktopNotifier().send("Title", "Body"))
"""
INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}
INITIALIZE["params"] = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {}}
CALLS = 20


class Bench:
    """A home that setup has wired for Claude Code, with this process in the agent's place."""

    def __init__(self, home, desktop, *flags):
        self.home, self.desktop, self.count = home, desktop, 0
        home.env |= {"DBUS_SESSION_BUS_ADDRESS": desktop.address, "TERM": "xterm"}
        home.env["CLAUDE_PID"] = str(os.getpid())
        home.settings("[hold]\nblocked = 0\nfinished = 0\n")
        home.stand_in("claude", "echo '2.1.358 (Claude Code)'")
        home.run("setup", "--desktop", "--agent", "claude", *flags)
        hooks = json.loads((home.path / ".claude/settings.json").read_text())["hooks"]
        self.commands = {name: groups[0]["hooks"][0]["command"] for name, groups in hooks.items()}
        # The line takes its shell's parent for the agent, so it needs a shell of its own.
        self.stop_script = home.write("stop.sh", self.commands["Stop"])

    def run(self, *argv, stdin=b""):
        """Seconds until it exits. A timeout would make `subprocess` poll, and blur the figure."""
        began = time.perf_counter()
        subprocess.run(argv, input=stdin, env=self.home.env, capture_output=True, check=True)
        return time.perf_counter() - began

    @property
    def login(self):
        return next(self.home.state.glob("desks/*")).name

    def hook(self, name="UserPromptSubmit", session_id="s", turn=None):
        self.count += 1
        payload = {"hook_event_name": name, "session_id": session_id}
        payload["prompt_id"] = f"p{turn or self.count}"
        payload["cwd"] = str(self.home.project)
        return self.run("sh", "-c", self.commands[name], stdin=json.dumps(payload).encode())

    def until_notify(self, action):
        with closing(Monitor(self.desktop._socket)) as monitor:
            began = time.perf_counter()
            action()
            while not any(each.member == "Notify" for each in monitor.read()):
                if not select.select([monitor._socket], [], [], 30)[0]:
                    raise TimeoutError("No banner came.")
            return time.perf_counter() - began

    def banner(self):
        return self.until_notify(lambda: self.hook("Stop"))

    def banner_from(self, client):
        """The hook runs in the shell of a tmux client's pane, so there is a terminal to look at."""
        self.count += 1
        payload = {"hook_event_name": "Stop", "session_id": "t", "prompt_id": f"p{self.count}"}
        event = self.home.write("event.json", json.dumps(payload))
        return self.until_notify(lambda: client.type(f"sh {self.stop_script} <{event}"))

    def block(self, count):
        """That many sessions of a living process ask for approval at once, and are all shown."""
        spool, before = Spool(self.home.state, self.login), len(self.desktop.shown)
        # dunst draws every banner again for each new one, which would take it minutes.
        self.home.call("dunstctl", "set-paused", "true")
        for number in range(count):
            fields = {"type": "request_opened", "kind": "approval", "at": time.time(), "key": "k"}
            fields |= {"agent": "claude", "session": f"b{number}", "pid": os.getpid()}
            fields["cwd"] = str(self.home.project)
            spool.put({"event": fields, "origin": {}, "installed": True})
        self.hook()
        self.desktop.wait_for(before + count)

    def cpu_for_one_more_wait(self):
        """From its request to the withdrawal of its banner, in a session of its own."""
        (worker,) = self.home.workers()
        before, session = cpu_seconds(worker), f"more{self.count}"
        self.until_notify(lambda: self.hook("PermissionRequest", session))
        self.hook("SessionEnd", session)
        time.sleep(0.1)
        return cpu_seconds(worker) - before

    def cold(self, action):
        """Runs `action` with no worker, and leaves the new one at rest."""
        self.home.kill_workers()
        seconds = action()
        self.banner()
        return seconds

    def mcp(self):
        """Seconds until it has answered `initialize`, and the megabytes that it then holds."""
        began = time.perf_counter()
        argv = [self.home.executable, "mcp", "--agent", "claude", "--state", self.home.state]
        with self.home.spawn(*argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            server.stdin.write(json.dumps(INITIALIZE).encode() + b"\n")
            server.stdin.flush()
            assert "result" in json.loads(server.stdout.readline())
            return time.perf_counter() - began, psutil.Process(server.pid).memory_info().rss / 1e6

    def fill_history(self, rows):
        with closing((history := History(self.home.state)).db), history.transaction():
            for number in range(rows):
                at, name = time.time() - 3600 - number * 20, f"old{number // 10}"
                notice = Notice(f"{number:032x}", at, "finished", "claude", session=name)
                history.save_notice(notice, [Delivery(notice.token, "desktop", "", at, None)])
                history.is_new(notice.session_key, notice.token, at)
                history.save_session(Session("claude", name, updated=at, ended=True))


def medians(rounds, rest=lambda: None, **actions):
    samples = {name: [] for name in actions}
    for _ in range(rounds + 1):
        for name, action in actions.items():
            rest()
            time.sleep(0.05)
            samples[name].append(action())
    return {name: statistics.median(values[1:]) for name, values in samples.items()}


def row(measure, value, unit, bar=None):
    verdict = "" if bar is None else f"bar {bar:.3g}{unit}: {'met' if value <= bar else 'MISSED'}"
    print(f"{measure:<52}{value:>7.2f}{unit:<4} {verdict}", flush=True)


@contextmanager
def bench(display, *flags):
    with closing(Home()) as home, closing(Desktop(home, display)) as desktop:
        yield Bench(home, desktop, *flags)


def latency(display, rounds):
    with bench(display) as plain, bench(display, "--inbox") as inbox:
        plain.banner(), inbox.banner()
        (tmux := Tmux(plain.home)).pane("new-session", "-s", "main")
        client = tmux.attach("main")
        seconds = medians(
            rounds,
            rest=lambda: plain.home.call("dunstctl", "close-all"),
            python=lambda: plain.run(sys.executable, "-c", "pass"),
            notify_send=lambda: plain.run("notify-send", "Title", "Body"),
            minimal=lambda: plain.run(sys.executable, "-c", MINIMAL),
            hook=plain.hook,
            inbox_hook=inbox.hook,
            banner=plain.banner,
            tmux_banner=lambda: plain.banner_from(client),
            send=lambda: plain.run(plain.home.executable, "send", "Title", "Body"),
            mcp=lambda: inbox.mcp()[0],
            cold_hook=lambda: plain.cold(plain.hook),
            cold_banner=lambda: plain.cold(plain.banner),
        )
        assert "tmux" in plain.home.run("status").stdout, "The pane was not found."
        times = {name: value / seconds["python"] for name, value in seconds.items()}
        row("python -c pass (1×)", seconds["python"] * 1000, " ms")
        row("notify-send", times["notify_send"], "×")
        row("Minimal desktop-notifier script", times["minimal"], "×")
        row("Installed hook exits, worker running", times["hook"], "×", 2)
        row("Installed hook exits, inbox on and no message", times["inbox_hook"], "×", 2)
        row("Installed hook exits, worker not running", times["cold_hook"], "×", 3)
        row("Event to Notify, warm", times["banner"], "×", 2.5)
        row("Event to Notify, cold", times["cold_banner"], "×")
        row("Event to Notify, warm, from a tmux pane", times["tmux_banner"], "×")
        row("send returns, warm", times["send"], "×", times["minimal"])
        row("MCP server answers initialize", times["mcp"], "×", 3)
        row("MCP server memory", inbox.mcp()[1], " MB", 20)


def footprint(display, rounds):
    with bench(display) as plain:
        for _ in range(rounds):
            plain.banner()
        plain.home.run("send", "Title")
        (worker,) = plain.home.workers()
        time.sleep(3)
        before = cpu_seconds(worker)
        time.sleep(20)
        row("Worker memory", worker.memory_info().rss / 1e6, " MB", 45)
        row(
            "Worker CPU with a banner showing", (cpu_seconds(worker) - before) / 20 * 100, " %", 0.1
        )


def watching(display, rounds):
    """Ten unseen finishes, in windows of their own and in the hidden panes of a tmux."""
    for name in ("xterm", "tmux"):
        with bench(display) as plain:
            x11, tmux = X11(plain.home, display), Tmux(plain.home)
            for number in range(10):
                payload = {"hook_event_name": "Stop", "session_id": f"s{number}"}
                event = plain.home.write(f"{number}.json", json.dumps(payload))
                script = f"sleep 3; sh {plain.stop_script} <{event}; sleep 600"
                if name == "xterm":
                    x11.open(f"s{number}", "sh", "-c", script)
                else:
                    tmux("new-session", "-d", script, env=x11.env)
            x11.open("front", *([*tmux.command, "new-session"] if name == "tmux" else []))
            plain.desktop.wait_for(10)
            (worker,) = plain.home.workers()
            time.sleep(3)
            before = cpu_seconds(worker) + sum(worker.cpu_times()[2:4])
            time.sleep(30)
            used = cpu_seconds(worker) + sum(worker.cpu_times()[2:4]) - before
            row(f"Watching ten fresh finishes in {name}", used / 30 * 100, " %", 1)


def cpu_seconds(process):
    """From the process's own clock, since `cpu_times` counts in ticks of 10 ms."""
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def scale(display, rounds):
    with bench(display) as small, bench(display) as large:
        small.fill_history(1000), large.fill_history(100_000)
        seconds = medians(
            rounds,
            small_status=lambda: small.run(small.home.executable, "status"),
            large_status=lambda: large.run(large.home.executable, "status"),
            small_event=small.banner,
            large_event=large.banner,
        )
    for name in ("status", "event"):
        ratio = seconds[f"large_{name}"] / seconds[f"small_{name}"]
        row(f"One {name}, 100,000 rows of history against 1,000", ratio, "×", 1.5)


def commands(display, rounds):
    """Ten sessions in the panes of a tmux, and then `pick` beside a thousand."""
    with bench(display) as plain:
        tmux = Tmux(plain.home)
        tmux.attach(tmux.pane("new-session"))
        script = plain.home.write("ask.sh", plain.commands["PermissionRequest"])
        for number in range(10):
            payload = {"hook_event_name": "PermissionRequest", "session_id": f"s{number}"}
            event = plain.home.write(f"{number}.json", json.dumps(payload))
            tmux("new-window", "-d", f"sh {script} <{event}; sleep 600")
        plain.desktop.wait_for(10)

        def in_a_terminal(*argv):
            began = time.perf_counter()
            assert Pty(plain.home, *argv).process.wait() == 0
            return time.perf_counter() - began

        imports = (sys.executable, "-c", "import typer, rich.table")
        seconds = medians(
            rounds,
            imports=partial(in_a_terminal, *imports),
            status=partial(in_a_terminal, plain.home.executable, "status"),
            focus=partial(in_a_terminal, plain.home.executable, "focus"),
        )
        for name in ("status", "focus"):
            ratio = seconds[name] / seconds["imports"]
            row(f"{name}, against importing Typer and rich", ratio, "×", 1.5)
        plain.block(1000)
        pick = Terminal(plain.home, "agent-notify", "pick")
        pick.wait_for("waiting.")
        time.sleep(3)
        before = cpu_seconds(process := psutil.Process(pick.pid))
        time.sleep(30)
        row("pick's CPU with 1,000 sessions", (cpu_seconds(process) - before) / 30 * 100, " %", 5)


def crowd(display, rounds):
    """What the worker's cost has to do with the number of sessions."""
    with bench(display) as few, bench(display) as many:
        few.block(10), many.block(1000)
        seconds = medians(rounds, few=few.cpu_for_one_more_wait, many=many.cpu_for_one_more_wait)
        row("CPU for one more wait, beside 10 blocked sessions", seconds["few"] * 1000, " ms")
        row("The same beside 1,000, against that", seconds["many"] / seconds["few"], "×", 1.5)
    with bench(display) as burst:
        burst.banner()
        (worker,) = burst.home.workers()
        before, began = cpu_seconds(worker), time.perf_counter()
        burst.block(2000)
        row("2,000 approvals at once: all shown after", time.perf_counter() - began, " s")
        row("CPU for each", (cpu_seconds(worker) - before) / 2000 * 1000, " ms", 10)
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{worker.pid}/status").read_text())
        row("The worker's peak memory", int(peak[1]) * 1024 / 1e6, " MB", 60)
    with bench(display, "--inbox") as plain, bench(display, "--inbox") as unread:
        unread.fill_history(20_000)
        unread.hook("UserPromptSubmit", session_id="busy")
        eventually(lambda: unread.home.run("inbox", "send", "busy", "Hello").returncode == 0)
        seconds = medians(rounds, plain=plain.banner, unread=unread.banner)
        ratio = seconds["unread"] / seconds["plain"]
        row("One event beside an unread message, 2,000 old sessions", ratio, "×", 1.5)


def cold_start(display, rounds):
    with bench(display) as plain:
        plain.home.settings("")

        def approval():
            plain.hook()
            return plain.until_notify(lambda: plain.hook("PermissionRequest", turn=plain.count))

        def cold_approval():
            plain.hook()
            eventually(lambda: not Spool(plain.home.state, plain.login).pending())
            plain.home.kill_workers()
            return plain.until_notify(lambda: plain.hook("PermissionRequest", turn=plain.count))

        seconds = medians(rounds // 2, cold=cold_approval, warm=approval)
        later = (seconds["cold"] - seconds["warm"]) * 1000
        row("With default holds, a cold approval is later by", later, " ms", 100)


def soak(display, rounds):
    with bench(display) as plain:
        as_its_user = mock.patch.dict(os.environ, plain.home.env, clear=True)
        with as_its_user, Soak(plain.home, plain.desktop) as run:
            run.run()
        growth = run.memory[-1] / run.memory[10]
        row("Worker memory after the soak's last 4,000 events", growth, "×", 1.05)


def relay(display, rounds):
    with bench(display) as plain, Relay(plain.home) as relay:
        box = relay.machine()
        box.settings("[hold]\nblocked = 0\nfinished = 0\n")

        def banner(home):
            event = json.dumps({"agent": "aider", "kind": "finished"})
            return plain.until_notify(lambda: home.hook("", event))

        seconds = medians(
            rounds,
            rest=lambda: plain.home.call("dunstctl", "close-all"),
            local=partial(banner, plain.home),
            relayed=partial(banner, box),
        )
        later = seconds["relayed"] - seconds["local"]
        row("A relayed banner is later than a local one by", later * 1000, " ms", 150)
        (worker,) = plain.home.workers()
        time.sleep(3)
        before = cpu_seconds(worker)
        time.sleep(50)  # One of the server's keepalives falls in this.
        row("The listening worker's memory", worker.memory_info().rss / 1e6, " MB", 60)
        row("Its CPU", (cpu_seconds(worker) - before) / 50 * 100, " %", 0.1)

        with pairings.editing(plain.home.state) as current:
            server, others = current.machines[0].server, current.machines
            fleet = [code.new_pairing(f"m{number}", server, "", others) for number in range(100)]
            current.machines += fleet
        plain.home.run("send", "The worker has read the new pairings.")
        plain.home.call("dunstctl", "set-paused", "true")
        shown, began = len(plain.desktop.shown), time.perf_counter()

        def report_twenty(pairing):
            waits = [wait(number) for number in range(20)]
            for count, newest in enumerate(waits, 1):
                publish(pairing, message(count, *waits[:count], described=[newest]))

        with ThreadPoolExecutor(len(fleet)) as pool:
            list(pool.map(report_twenty, fleet))
        eventually(lambda: time.sleep(0.5) or len(plain.desktop.shown) >= shown + 2000, 600)
        row("100 machines with 20 waits each: shown after", time.perf_counter() - began, " s")
        time.sleep(2)
        bodies = [each.body for each in plain.desktop.shown[shown:]]
        row("Lost or doubled", abs(2000 - len(set(bodies))) + len(bodies) - len(set(bodies)), "", 0)
        row("The worker's memory with those open", worker.memory_info().rss / 1e6, " MB")


def recovery(display, rounds):
    """A box reports and a phone's button is pressed just after the connections have died."""
    for trouble, bar in (("waking", 20), ("a silent change of network", 60)):
        with bench(display) as plain, Relay(plain.home) as relay:
            home = plain.home
            gateway = relay.enter_context(Gateway(relay.ntfy.host))
            box = relay.machine()
            phone = relay.ntfy.subscribe("mine")
            url = f"ntfy://{relay.ntfy.host}/mine"
            webhook = f'[webhook.phone]\nurl = "{url}"\nafter = 0\nanswer = "deny"'
            home.settings(f'network.proxy = "{gateway.url}"\n{webhook}')
            hook = Asking(home, "--answer", "--webhook")(command="ls")
            [button] = phone.wait_for(1)[0]["actions"]
            eventually(lambda: gateway.open_connections == 2)  # noqa: B023
            with asleep(home, gateway) if trouble == "waking" else nullcontext():
                gateway.fall_silent()
                tell(box, "shop", "approval")
                urllib.request.urlopen(button["url"], button["body"].encode()).close()
            began = time.perf_counter()
            with ThreadPoolExecutor() as pool:
                taken = pool.submit(lambda: (hook.wait(), time.perf_counter())[1])  # noqa: B023
                plain.desktop.wait_for(2)
                row(f"From {trouble} to a banner", time.perf_counter() - began, " s", bar)
                row(f"From {trouble} to a press", taken.result() - began, " s", bar)


def wrapping(display, rounds):
    wrap = ["agent-notify", "wrap", "--"]
    echo = ["sh", "-c", r"stty raw -echo; printf '\033]7501;state=idle\aready'; exec cat"]
    flood = "yes 'a line of output' | head -c 100000000"
    with bench(display) as plain:
        bare, wrapped = Pty(plain.home, *echo), Pty(plain.home, *wrap, *echo)
        bare.wait_for(b"ready"), wrapped.wait_for(b"ready")

        def key(pty):
            began = time.perf_counter()
            os.write(pty.far_end, b"k")
            select.select([pty.far_end], [], [])
            assert os.read(pty.far_end, 16) == b"k"
            return time.perf_counter() - began

        def output(*argv):
            began, count = time.perf_counter(), 0
            pty = Pty(plain.home, *argv)
            while pty.process.poll() is None:
                while select.select([pty.far_end], [], [], 0.01)[0]:
                    count += len(os.read(pty.far_end, 65536))
            assert count >= 100_000_000
            return time.perf_counter() - began

        seconds = medians(rounds, bare=partial(key, bare), wrapped=partial(key, wrapped))
        row("wrap adds to a key's echo", (seconds["wrapped"] - seconds["bare"]) * 1000, " ms", 1)
        seconds = medians(
            2,
            script=partial(output, "script", "-qc", flood, "/dev/null"),
            wrap=partial(output, *wrap, "sh", "-c", flood),
        )
        row("100 MB through wrap, against script", seconds["wrap"] / seconds["script"], "×", 1.5)
        ours = [psutil.Process(wrapped.pid), *psutil.Process(wrapped.pid).children()]
        memory = ours[0].memory_info().rss + ours[1].memory_full_info().uss
        row("Memory of wrap, and what its second process adds", memory / 1e6, " MB", 25)
        before = sum(map(cpu_seconds, ours))
        time.sleep(10)
        row(
            "Their CPU over ten seconds at rest",
            (sum(map(cpu_seconds, ours)) - before) * 1000,
            " ms",
            0,
        )


def turns(display, rounds):
    for make, path in ((Claude, ".claude/settings.json"), (Codex, ".codex/hooks.json")):
        with ExitStack() as stack:
            model = stack.enter_context(closing(Model()))
            bare, ours, empty = (make(stack.enter_context(closing(Home())), model) for _ in "123")
            desktop = stack.enter_context(closing(Desktop(ours.home, display)))
            ours.home.env["DBUS_SESSION_BUS_ADDRESS"] = desktop.address
            ours.home.run("setup", "--desktop")
            hooks = (ours.home.path / path).read_text()
            empty.home.write(path, re.sub(r'"command": ".*"', '"command": "exit 0"', hooks))
            if make is Codex:
                ours.trust_hooks(), empty.trust_hooks()
            agents = {"bare": bare, "ours": ours, "empty": empty}
            seconds = medians(
                rounds // 2, **{n: partial(turn, a, model) for n, a in agents.items()}
            )
            added = {name: (seconds[name] - seconds["bare"]) / CALLS * 1000 for name in agents}
            row(f"{ours.label}: added to a tool call", added["ours"], " ms")
            row(f"{ours.label}: the same hooks, each `exit 0`", added["empty"], " ms")
            assert desktop.shown, "The hooks did not run."


def turn(agent, model):
    """Seconds from the model's first request to its last, with twenty tool calls between."""
    is_codex = isinstance(agent, Codex)
    call = agent.tool("exec_command", {"cmd": "true"}) if is_codex else agent.shell("true")
    times = []

    def step(_request):
        times.append(time.perf_counter())
        return call if len(times) <= CALLS else Say()

    flags = ["--sandbox", "danger-full-access"] if is_codex else ["--allowedTools", "Bash"]
    agent.run(model.script(*[step] * (CALLS + 1)), *flags)
    return times[CALLS] - times[0]


def main():
    local = (latency, footprint, watching, scale, commands, crowd, cold_start, wrapping)
    parts = {part.__name__: part for part in (*local, soak, relay, recovery, turns)}
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--rounds", type=int, default=30)
    args = parser.parse_args()
    print(
        f"Python {platform.python_version()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    )
    with closing(Home()) as home:
        display = start_display(home)[1]
        for name in args.parts or parts:
            parts[name](display, args.rounds)


if __name__ == "__main__":
    main()
