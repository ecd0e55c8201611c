"""Starts the hook, the MCP server, the worker or the command line, loading only that one."""

import sys

from agent_notify import files


def main() -> int:
    command = sys.argv[1] if len(sys.argv) > 1 else None
    args = sys.argv[2:]
    if command != "run":  # It does this itself, once its command has the user's umask.
        files.keep_own_access()
    if command == "hook" and args != ["--help"]:
        from agent_notify.hook import main as hook

        hook.main(args)
    if command is None:
        from agent_notify.hook import main as hook

        hook.leave_if_run_as_a_hook()
    if command == "mcp" and "--help" not in args:
        from agent_notify.mcp import server

        return server.main(args)
    if command == "worker" and len(args) == 2:
        _prepare_worker()
        from agent_notify.worker import main as worker

        return worker.main(*args)
    if command == "listen" and len(args) == 1:
        from agent_notify.worker.relay import keeper

        return keeper.main(*args)
    from agent_notify.cli import app

    return app.run()


def _prepare_worker() -> None:
    """A first banner waits for the worker's imports, so they are made as short as they can be."""
    import gc

    gc.disable()  # Imports make no garbage. The worker turns collection on again.
    # asyncio does without TLS if it cannot load it, and only threads send to the network.
    sys.modules["ssl"] = None  # type: ignore[assignment]
    import asyncio  # noqa: F401

    del sys.modules["ssl"]


if __name__ == "__main__":
    sys.exit(main())
