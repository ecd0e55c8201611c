"""What happens in a session, in the same words for every agent."""

from dataclasses import dataclass, field
from typing import Literal

BLOCKED = ("approval", "question", "plan")
KINDS = (*BLOCKED, "finished", "failed")

EventType = Literal[
    "session_started",
    "prompted",  # The user began a turn.
    "resumed",  # The agent went back to work by itself.
    "tool_started",
    "request_opened",
    "request_hinted",  # Some request is open, but the agent does not say which.
    "request_closed",  # One request was answered, or its tool call ended.
    "actor_started",  # A subagent has begun, and will wake the session when it is done.
    "actor_done",  # All the requests of one agent or subagent are over.
    "model_failed",  # A call to the model failed, and may be retried.
    "model_succeeded",
    "turn_ended",  # Its kind is "finished" or "failed".
    "turn_paused",  # The turn seemed to end, but background work will wake it.
    "teammate_idle",
    "agent_idle",  # The agent says that it has been waiting for a prompt for a while.
    "agent_busy",  # The agent's own state shows that it is not waiting yet.
    "interrupted",
    "session_ended",
    "arrived",  # The user went to the wait whose id is the `key`.
    "seen",  # The user dismissed that wait.
    "relay_closed",  # Its machine no longer lists the relayed wait.
    "relay_lapsed",  # Its machine has not been heard for too long.
]


@dataclass
class Origin:
    """Where a hook, `send` or the MCP server ran, as `spool.origin.capture` saw it."""

    env: dict[str, str] = field(default_factory=dict)
    ancestors: list[int] = field(default_factory=list)  # Process ids, the parent first.
    session_leader: int = 0  # The leader of its process session, where parents are not listed.
    search_path: str = ""  # Its PATH, which is never stored.
    host: str = ""  # The name of the machine, if it is not this one.
    host_id: str = ""  # The machine or container that the process ids belong to.
    secrets: dict[str, str] = field(default_factory=dict, repr=False)  # They are never stored.


@dataclass
class Event:
    type: EventType
    at: float
    agent: str = ""
    session: str = ""
    turn: str = ""
    actor: str = ""  # A subagent's id, or "" for the session's own agent.
    kind: str = ""
    id: str = ""  # The request id, where the agent gives one.
    key: str = ""  # Pairs a request with its tool call and with its answer.
    call: str = ""  # The tool call's id.
    batch: list[str] = field(default_factory=list)  # These are the keys of calls that are all over.
    cause: str = ""  # Why a turn failed, from a fixed list.
    reason: str = ""  # Why this request or finish is no wait.
    warning: str = ""  # This names, for `log`, what cannot be told of the session.
    lasting: bool = False  # The request stays open after its turn ends.
    alone: bool = False  # It is a wait of its own, never merged with another.
    certain: bool = False  # The agent's own state confirms this hint, or it reported this end.
    quit: bool = False  # The user ended the session on purpose.
    headless: bool = False
    neutral: bool = False  # It is the neutral event, whatever agent it names.
    run_by_an_agent: bool = False  # Its variables are those of another agent's commands.
    unprompted: bool = False  # A monitor's event began this turn.
    typed: bool = False  # The agent's own state shows that the user began this turn.
    # A finish has a key here for each monitor or schedule that will begin another turn. The
    # scheduled prompt then comes with the same `key`.
    wakers: list[str] = field(default_factory=list)
    teammates: int = 0  # How many teammates live at a finish, whether they work or not.
    lead: str = ""  # From a teammate that is a session of its own: the start of its lead's id.
    role: str = ""  # "teammate" or "hidden_thread", if no person waits for this session's finish.
    one_shot: bool = False  # The session is one command, and is over once its end is seen.
    wrapped: str = ""  # From `wrap`, it is "terminal" or "acp".
    forked: bool = False  # A person began the session from another one.
    missed_until: float = 0.0  # This desktop slept when it came, and heard of it at this time.
    pid: int = 0
    # These two are private, and are kept only where a channel's `detail` shows them.
    title: str = ""
    text: str = ""
    # These are private, and are never stored.
    asker: str = ""  # The address of a `hook.answer_listener` for this request.
    cwd: str = ""
    working_folder: str = ""  # Where it works now, if that can differ from the project's folder.
    transcript: str = ""
    home: str = ""  # The agent's own folder.
