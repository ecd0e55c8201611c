import asyncio
import threading
import time
from contextlib import closing
from dataclasses import replace

from agent_notify.store.history import History
from agent_notify.worker.locator import Locator
from agent_notify.worker.tasks import Tasks


def test_behind_a_slow_search_only_the_newest_for_each_occasion_runs(tmp_path):
    has_begun, may_end = threading.Event(), threading.Event()

    def adding(word):
        def search(previous):
            has_begun.set()
            may_end.wait()
            return replace(previous, tty=f"{previous.tty} {word}")

        return search

    async def burst(history):
        locator = Locator(history, Tasks(), time.time)
        locator.start("shop", "event", adding("first"))
        await asyncio.to_thread(has_begun.wait)
        for number in range(50):
            locator.start("shop", "event", adding(f"early-{number}"))
            locator.start("shop", "prompt", adding(f"prompt-{number}"))
        locator.start("shop", "event", adding("last"))
        may_end.set()
        return await locator.terminal("shop")

    with closing((history := History(tmp_path)).db):
        assert asyncio.run(burst(history)).tty.split() == ["first", "prompt-49", "last"]
