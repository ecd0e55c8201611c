"""Starts the hook, the MCP server, the worker or the command line, loading only that one."""

import os
import sys

from agent_notify import files


def main() -> int:
    command = sys.argv[1] if len(sys.argv) > 1 else None
    args = sys.argv[2:]
    if command in ("run", "wrap"):  # Their command must have the user's own umask.
        from agent_notify.wrap import main as wrap

        wrap.main(command, args)
    files.correct_umask()
    if command == "hook" and args != ["--help"]:
        from agent_notify.hook import main as hook

        hook.main(args)
    if command is None and "_AGENT_NOTIFY_COMPLETE" not in os.environ:
        from agent_notify.hook import main as hook

        hook.leave_if_run_as_a_hook()
    if command == "mcp" and "--help" not in args:
        from agent_notify.mcp import server

        return server.main(args)
    if command == "worker" and len(args) == 2:
        from agent_notify.worker import main as worker

        return worker.main(*args)
    if command == "standby" and len(args) == 2:
        from agent_notify.worker import standby

        return standby.main(*args)
    if command == "listen" and len(args) == 1 and not args[0].startswith("-"):
        from agent_notify.relay import autostart

        return autostart.listen(*args)
    from agent_notify.cli import app

    return app.run()


if __name__ == "__main__":
    sys.exit(main())
