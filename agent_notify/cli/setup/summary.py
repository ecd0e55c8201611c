"""What `setup` and `remove` tell a person."""

import sys
from collections import defaultdict
from typing import TYPE_CHECKING

from agent_notify.agents import NAMES, label, named, unwired
from agent_notify.agents.programs import is_installed
from agent_notify.cli.output import say, show
from agent_notify.text import listed

if TYPE_CHECKING:
    from agent_notify.install.apply import Report
    from agent_notify.install.phone import Phone

_PLACES = {"desktop": "on the desktop", "webhook": "through your webhooks", "push": "by push"}
_EXTRAS = {
    "answer": "take your answers from outside the terminal",
    "mcp": "notify you in mid-task",
    "inbox": "message other sessions",
}
_WOULD = {"created": "would create", "updated": "would update", "deleted": "would delete"}
_NEXT_STEPS = {
    "pick": "See who is waiting, and go there",
    "setup --phone": "Be told on your phone too",
    "config set desktop.sound true": "Give the banners a sound",
    "--install-completion": "Have Tab complete sessions and settings",
}
TO_ANSWER = (
    "Answer with `agent-notify answer`, in `pick`, or with Deny on a banner. For Approve there too,"
    " run `agent-notify config set desktop.detail request`, which lets a banner show the command."
)
if sys.platform == "darwin":
    TO_ANSWER = "Answer with `agent-notify answer`, or in `pick`. Banners on macOS have no buttons."
_WARNINGS = {
    "": "Anyone who knows the topic can read it, unless its server asks for a login.",
    "deny": "Anyone who can read the topic can deny your agents' requests.",
    "approve": (
        "Anyone who can read the topic sees your agents' requests and can approve them, which runs"
        " commands as you. So can whoever runs its server."
    ),
}


def of_agents(reports: "list[Report]") -> "list[Report]":
    return [report for report in reports if report.agent in NAMES]


def print_setup(
    reports: "list[Report]", dry_run: bool, todo: list[str], left_out: list[str], has_phone: bool
) -> None:
    wired = of_agents(reports)
    _print_what_works([each for each in wired if not each.errors], dry_run, has_phone)
    if failed := [label(each.agent) for each in wired if each.errors]:
        show(f"{listed(failed)} cannot alert you yet.", style="bold red")
    absent = [name for name in left_out if is_installed(named(name))]
    for name in absent:
        show(f"{label(name)} stays out, as you removed it: `agent-notify setup --agent {name}`.")
    if not (wired or absent):
        show(f"No agent found ({', '.join(NAMES)}). Run setup again once you have one.")
        show("`agent-notify send` works without one.")
    _print_files(reports, dry_run)
    if not dry_run and any({*report.files.values()} - {"unchanged"} for report in wired):
        todo = [*todo, "Restart the sessions that are already open."]
    _print_todo(reports, todo)


def print_wrapping(advice: list[str], in_full: bool) -> None:
    for line in advice if in_full else ():
        show(line, "Tip:   ", "dim")
    if advice and not in_full and (labels := unwired.labels()):
        show(f"{listed(labels)} can alert only through `wrap`: see `agent-notify doctor --all`.")


def print_phone(phone: "Phone", dry_run: bool, notes: list[str], buttons: str) -> None:
    import segno

    from agent_notify.channels.ntfy.client import PUBLIC_SERVER

    if dry_run:
        show("Would send unanswered waits to an ntfy topic.")
        return
    server, _, topic = phone.link.rpartition("/")
    say(f"\nOn your phone, install the ntfy app and subscribe to this topic:\n\n  {phone.link}\n")
    say("On Android, scan this code with the camera:\n")
    segno.make_qr(phone.android_link).terminal(compact=True, border=2)
    other_server = f', turn on "Use another server" and enter {server}'
    steps = "" if server == PUBLIC_SERVER else other_server
    show(f"On an iPhone, tap + in the app, enter the topic {topic}{steps}.")
    when = "A wait goes there once you have left it unanswered, or at once if you are away."
    show(" ".join([when, *notes, "`agent-notify doctor --send` sends it a test."]))
    show(_WARNINGS[buttons], "Warning: ", "bold yellow")


def print_next_steps(is_first: bool, is_answering_new: bool, has_webhooks: bool) -> None:
    if is_answering_new:
        say("")
        show(TO_ANSWER)
    if is_first:
        say("")
        for command, purpose in _NEXT_STEPS.items():
            if not (has_webhooks and command == "setup --phone"):
                show(f"{purpose}: `agent-notify {command}`")


def print_removal(
    reports: "list[Report]", dry_run: bool, farewells: list[str], purged: list[str]
) -> None:
    if names := [label(report.agent) for report in of_agents(reports)]:
        verb = "would" if dry_run else "will"
        show(f"{listed(names)} {verb} no longer alert you.", style="bold")
    else:
        show("Nothing to remove from any agent's files.")
    _print_files(reports, dry_run)
    for path in purged:
        show(f"{'would delete' if dry_run else 'deleted'} {path}", "  ", "dim")
    for line in farewells:
        show(line)
    _print_todo(reports, [])
    if names and not dry_run:
        show("Restart the sessions that are open. Until then they run our hooks, to no effect.")


def _print_what_works(wired: "list[Report]", dry_run: bool, has_phone: bool) -> None:
    known = (_PLACES | {"webhook": "on your phone"}) if has_phone else _PLACES
    by_places: dict[str, list[str]] = defaultdict(list)
    for report in wired:
        places = [words for grant, words in known.items() if grant in report.granted]
        by_places[listed(places)].append(label(report.agent))
    for where, names in by_places.items():
        verb = "would" if dry_run else "will"
        show(f"{listed(names)} {verb} alert you {where}.", style="bold green")
    for grant, words in _EXTRAS.items():
        if names := [label(report.agent) for report in wired if grant in report.granted]:
            show(f"{listed(names)} {'could' if dry_run else 'can'} {words}.")


def _print_files(reports: "list[Report]", dry_run: bool) -> None:
    for report in reports:
        for path, action in report.files.items():
            if action != "unchanged":
                show(f"{_WOULD[action] if dry_run else action} {path}", "  ", "dim")


def _print_todo(reports: "list[Report]", others: list[str]) -> None:
    for report in reports:
        whose = f"{label(report.agent)}: " if report.agent in NAMES else ""
        for line in report.todo:
            is_named = line.startswith(label(report.agent))
            show(line if is_named else whose + line, "To do: ", "bold yellow")
    for line in others:
        show(line, "To do: ", "bold yellow")
