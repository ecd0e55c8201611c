import sys


def main() -> int:
    from agent_notify.cli.app import run

    return run()


if __name__ == "__main__":
    sys.exit(main())
