"""`device`: the phones that get Expo pushes."""

from pathlib import Path
from typing import Annotated

import typer

from agent_notify import paths
from agent_notify.cli.config import say_what_is_missing
from agent_notify.cli.output import JsonFlag, print_json, print_table, say

app = typer.Typer(no_args_is_help=True)


@app.callback()
def device() -> None:
    """Manage the phones that get Expo pushes. They need an Expo app of your own.

    Example: agent-notify device list
    """


@app.command()
def add(
    token: Annotated[str, typer.Argument(help="The push token that your app got from Expo.")],
    name: Annotated[str, typer.Option(help="What to call it. The token is never shown.")] = "",
) -> None:
    """Add a phone, or rename one.

    Example: agent-notify device add "$EXPO_PUSH_TOKEN" --name pixel
    """
    from agent_notify.channels.expo import devices

    say(f"Added {devices.add(Path(paths.state_dir()), token, name)}.")
    say_what_is_missing("push")


@app.command("list")
def list_devices(as_json: JsonFlag = False) -> None:
    """List the phones, with any problem that Expo last reported.

    Example: agent-notify device list --json
    """
    from agent_notify.channels.expo import devices

    found = devices.load(Path(paths.state_dir())).devices
    if as_json:
        print_json([{"name": phone.name, "problem": phone.problem} for phone in found])
    elif found:
        print_table(("Name", "Problem"), [(phone.name, phone.problem or "-") for phone in found])
    else:
        say("No devices. Add one with `agent-notify device add TOKEN`.")


@app.command()
def remove(device: Annotated[str, typer.Argument(help="Its name or its token.")]) -> None:
    """Remove a phone.

    Example: agent-notify device remove pixel
    """
    from agent_notify.channels.expo import devices

    say(f"Removed {devices.remove(Path(paths.state_dir()), device)}.")
