"""Sends each invocation to its door. Only people's commands pay for loading Typer."""

import sys


def main() -> int:
    door, args = "".join(sys.argv[1:2]), sys.argv[2:]
    if door == "hook" and args != ["--help"]:
        from agent_notify import hook

        hook.main(args)
    if not sys.argv[1:]:
        from agent_notify import hook

        hook.leave_if_run_as_a_hook()
    if door == "mcp" and "--help" not in args:
        from agent_notify.mcp import server

        return server.main(args)
    if door == "worker" and len(args) == 2:
        _prepare_worker()
        from agent_notify.worker import main as worker

        return worker.main(*args)
    from agent_notify.cli import app

    return app.run()


def _prepare_worker() -> None:
    """A first banner waits for the worker's imports, so they are made as short as they can be."""
    import gc

    gc.disable()  # They make no garbage. The worker turns it on again.
    # asyncio does without TLS if it cannot load it, and only threads send to the network.
    sys.modules["ssl"] = None  # type: ignore[assignment]
    import asyncio  # noqa: F401

    del sys.modules["ssl"]


if __name__ == "__main__":
    sys.exit(main())
