"""What a notification says at each level of detail, and what each reason means."""

from agent_notify.core.notices import Alert, Notice, Outcome
from agent_notify.text import dotted

_HEADLINES = {
    "finished": "✅ {} finished",
    "approval": "🔐 {} needs approval",
    "question": "❓ {} has a question",
    "plan": "📋 {} has a plan to review",
    "failed": "❌ {} failed",
}
_EXPLANATIONS = {
    "answered": "The wait was over before it was due to be told.",
    "auto_reviewed": "The agent's own reviewer decides this request, so nobody is asked.",
    "background_work": "The turn ended, but a subagent, workflow or teammate will wake it.",
    "continued": "The agent went on working.",
    "covered": "A request is still open in this session, and its alert covers the finish.",
    "dismissed": "You dismissed it first.",
    "duplicate": "Its request id was already seen.",
    "focused": "That terminal was in front and you were there (desktop.when_focused).",
    "goal_active": "The turn ended, but the session has a goal and will go on by itself.",
    "headless": "A headless run asks nobody.",
    "hidden_thread": "The agent ran this thread for itself, and shows it to nobody.",
    "interrupted": "You interrupted the turn.",
    "kind_off": "This kind is not in the channel's `kinds` setting.",
    "nested": "Another agent ran this one, and is not waiting for you.",
    "no_consent": "Setup has not granted this channel; see `agent-notify setup --help`.",
    "not_asked": "The agent refused this request by itself, so nobody was asked.",
    "not_configured": "The destination is no longer in the settings.",
    "out_of_order": "The event arrived after its turn was over.",
    "quiet_folder": "The project is in quiet.folders.",
    "quiet_headless": "Headless runs are quiet (quiet.headless).",
    "quiet_hours": "It fell within quiet.hours.",
    "read": "The messages were read first.",
    "rate_limited": "This caller has used up its notifications for this minute.",
    "replaced": "A later wait of the same session took its place.",
    "revised": "The session's open requests changed, and a newer line describes them.",
    "seen": "You had already seen it.",
    "self_driven": "Nobody prompted this turn, and more are to come (quiet.self_driven).",
    "session_ended": "The session ended first.",
    "short_turn": "The turn was shorter than quiet.shorter_than.",
    "snoozed": "Alerts were snoozed; `agent-notify snooze off` ends that.",
    "stale": "It was more than two minutes overdue.",
    "subagent": "A subagent's finish or failure is its session's business, not yours.",
    "teammate": "A teammate's finish or failure is its lead's business, not yours.",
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
        "none": [],
        "project": [summary],
        "title": [summary, notice.title],
        "full": [summary, notice.title, notice.text],
        "request": [summary, notice.title, notice.text],
    }[detail]


def session_name(notice: Notice) -> str:
    # Notices from release 0.1.0 have no name.
    return notice.session_name or dotted(notice.project, notice.branch)


def headline(notice: Notice) -> str:
    template = _HEADLINES.get(notice.kind)
    return template.format(notice.agent_label) if template else notice.title


def suppressed(reason: str) -> Outcome:
    return Outcome("suppressed", reason, _EXPLANATIONS[reason])


def duration(seconds: float) -> str:
    minutes, seconds = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes}m"
    return f"{minutes}m {seconds}s" if minutes else f"{seconds}s"
