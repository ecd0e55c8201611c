"""What a notification says at each level of detail, and what each reason means."""

from agent_notify.core.notices import Alert, Notice, Outcome
from agent_notify.core.settings import Settings
from agent_notify.text import dotted

# The most urgent comes first.
SIGNS = {"approval": "🔐", "question": "❓", "plan": "📋", "failed": "❌", "finished": "✅"}
_PREDICATES = {
    "approval": "needs approval",
    "question": "has a question",
    "plan": "has a plan to review",
    "failed": "failed",
    "finished": "finished",
}
_EXPLANATIONS = {
    "answered": "It was answered before this alert was due.",
    "auto_reviewed": "The agent's own reviewer decides this request, so nobody is asked.",
    "background_work": "The turn ended, but a subagent, workflow or teammate will wake it.",
    "continued": "The agent went on working.",
    "covered": "This session still asks something, and you have an alert for that.",
    "disabled": "Its alerts are switched off by {}.",
    "dismissed": "You dismissed it first.",
    "duplicate": "Its request id was already seen.",
    "focused": "That terminal was in front and you were there ({}).",
    "goal_active": "The turn ended, but the session has a goal and will go on by itself.",
    "headless": "A headless run asks nobody.",
    "hidden_thread": "The agent ran this thread for itself, and shows it to nobody.",
    "interrupted": "You interrupted the turn.",
    "kind_off": "This kind is not in {}.",
    "lost": "Its session's record was damaged, and was set aside.",
    "nested": "Another agent ran this one, and is not waiting for you.",
    "no_consent": "You have not switched this channel on. `agent-notify doctor` gives the command.",
    "not_asked": "The agent refused this request by itself, so nobody was asked.",
    "not_configured": "The destination is no longer in the settings.",
    "out_of_order": "The event arrived after its turn was over.",
    "pushed_by_machine": "Its machine has a phone of its own, and sends there itself.",
    "quiet_folder": "The project is in {}.",
    "quiet_headless": "Headless runs are quiet ({}).",
    "quiet_hours": "It fell within {}.",
    "read": "The messages were read first.",
    "rate_limited": "This caller has used up its notifications for this minute.",
    "replaced": "A later wait of the same session took its place.",
    "revised": "The session's open requests changed, and a newer line describes them.",
    "seen": "You had already seen it.",
    "self_driven": "Nobody prompted this turn, and more are to come ({}).",
    "session_ended": "The session ended first.",
    "short_turn": "The turn was shorter than {}.",
    "snoozed": "Alerts were snoozed; `agent-notify snooze off` ends that.",
    "stale": "It was more than two minutes old by the time it could be sent.",
    "subagent": "Only a subagent ended, and it is not waiting for you.",
    "teammate": "Only a teammate ended, and it is not waiting for you.",
}
# The explanations of these reasons name the setting that decided.
_SETTINGS = {
    "disabled": "enabled",
    "focused": "desktop.when_focused",
    "kind_off": "{channel}.kinds",
    "quiet_folder": "quiet.folders",
    "quiet_headless": "quiet.headless",
    "quiet_hours": "quiet.hours",
    "self_driven": "quiet.self_driven",
    "short_turn": "quiet.shorter_than",
}
WORKER_LOST = Outcome("unknown", "worker_lost", "The worker stopped while it was sending this.")


def alert(notice: Notice, detail: str) -> Alert:
    body = "\n".join(filter(None, _lines(notice, detail)))
    ids = (notice.token, notice.agent, notice.session, notice.request_id)
    return Alert(headline(notice), body, notice.kind, *ids, notice.navigation != "disabled")


def _lines(notice: Notice, detail: str) -> list[str]:
    where = session_name(notice) if detail != "none" else ""
    if not notice.is_wait:
        return [notice.text, dotted(notice.agent_label, where) if notice.session else notice.host]
    is_timed = notice.kind == "finished" and notice.length is not None
    summary = dotted(where, duration(notice.length or 0) if is_timed else notice.cause)
    return {
        "none": [notice.host],
        "project": [summary],
        "title": [summary, notice.title],
        "full": [summary, notice.title, notice.text],
        "request": [summary, notice.title, notice.text],
        "message": [summary, notice.title, notice.text],
    }[detail]


def session_name(notice: Notice) -> str:
    # Notices from release 0.1.0 have no name.
    return notice.session_name or dotted(notice.project, notice.branch)


def headline(notice: Notice) -> str:
    if notice.is_wait:
        return f"{SIGNS[notice.kind]} {notice.agent_label} {_PREDICATES[notice.kind]}"
    # A machine words all of its own `send`, which could otherwise pass for a request made here.
    return f"{notice.host}: {notice.title}" if notice.host else notice.title


def suppressed(reason: str, settings: Settings | None = None, channel: str = "") -> Outcome:
    key = _SETTINGS.get(reason, "").format(channel=channel)
    explanation = _EXPLANATIONS[reason].format(settings.source_of(key) if settings else key)
    return Outcome("suppressed", reason, explanation)


def duration(seconds: float) -> str:
    minutes, seconds = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes}m"
    return f"{minutes}m {seconds}s" if minutes else f"{seconds}s"
