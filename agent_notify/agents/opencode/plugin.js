// agent-notify's plugin for OpenCode V1 and V2. `agent-notify setup` writes this file and
// `agent-notify remove` deletes it. It filters events and pipes them to the hook.
import { spawn } from "node:child_process"

const INSTALL = {}

// V2 loads one instance a directory and gives each of them every event, so they share one state.
const shared = (globalThis[Symbol.for("agent-notify")] ??= {
  seen: new Set(), // event ids
  sessions: new Map(), // id -> { parentID, directory, title }
  turns: new Map(), // id of a busy session -> what its turn has shown so far
  queue: Promise.resolve(),
  clock: 0,
})
const headless = process.argv.slice(1, 3).includes("run")

function within(ms, promise) {
  let timer
  const late = new Promise((resolve) => (timer = setTimeout(resolve, ms)))
  return Promise.race([promise, late]).finally(() => clearTimeout(timer))
}

function forgetOldest(collection) {
  if (collection.size > 2000) collection.delete(collection.keys().next().value)
}

function remember(id, info) {
  const known = shared.sessions.get(id)
  shared.sessions.set(id, {
    parentID: info.parentID ?? known?.parentID,
    directory: info.directory ?? info.location?.directory ?? known?.directory,
    title: info.title?.startsWith("New session - ") ? undefined : (info.title ?? known?.title),
  })
  forgetOldest(shared.sessions)
}

// A session that cannot be looked up counts as a root: better one alert too many than none.
async function rootOf(host, id, depth = 0) {
  if (!shared.sessions.has(id)) {
    const info = await within(1000, host.lookUp(id)).catch(() => {})
    if (info) remember(id, info)
  }
  const session = shared.sessions.get(id)
  if (session?.parentID && depth < 16) return rootOf(host, session.parentID, depth + 1)
  return { ...session, id }
}

// Detached, because V2 kills its other children when a one-shot run ends.
function pipe(payload) {
  const state = INSTALL.state ? ["--state", INSTALL.state] : []
  const { PYTHONPATH, PYTHONHOME, ...env } = process.env
  const child = spawn(INSTALL.command ?? "agent-notify", ["hook", "opencode", ...state], {
    env,
    cwd: "/",
    detached: true,
    windowsHide: true,
    stdio: ["pipe", "ignore", "ignore"],
  })
  child.unref()
  return new Promise((resolve) => {
    child.on("error", resolve)
    child.stdin.on("error", resolve)
    child.stdin.end(JSON.stringify(payload), resolve)
  })
}

function tell(host, id, event, details) {
  const now = Date.now()
  const at = (shared.clock = now === Math.floor(shared.clock) ? shared.clock + 0.01 : now)
  const busy = event === "finished" ? [...shared.turns.keys()] : []
  const send = async () => {
    const root = await rootOf(host, id)
    // A subagent that still runs will wake its root when it ends.
    for (const other of busy) if ((await rootOf(host, other)).id === id) event = "paused"
    const { directory = host.directory, title } = root
    const child = root.id === id ? undefined : id
    const source = { session: root.id, child, directory, title, headless, pid: process.pid }
    await within(1000, pipe({ event, at, ...source, ...details }))
  }
  shared.queue = shared.queue.then(send).catch(() => {})
}

function begin(host, id) {
  if (!shared.turns.has(id)) tell(host, id, "busy")
  shared.turns.set(id, { ...shared.turns.get(id), error: undefined })
}

function end(host, id, event, details) {
  shared.turns.delete(id)
  tell(host, id, event, details)
}

// V1's idle means "not busy": it also follows an abort, a refusal, a compaction and a shell command.
function idle(host, id, eventID) {
  const turn = shared.turns.get(id)
  if (!turn) return
  const { error, message } = turn
  if (error?.name === "MessageAbortedError") return end(host, id, "stopped")
  if (error) {
    return end(host, id, "failed", { id: eventID, error: error.name, status: error.data?.statusCode })
  }
  const answered = message?.finish && !message.error && (headless || message.finish !== "tool-calls")
  end(host, id, answered ? "finished" : "stopped", { id: message?.id })
}

function handle(host, event) {
  if (event.id && shared.seen.has(event.id)) return
  shared.seen.add(event.id)
  forgetOldest(shared.seen)
  const data = event.properties ?? event.data ?? {}
  const id = data.sessionID ?? data.form?.sessionID ?? data.info?.sessionID ?? data.info?.id
  if (!id) return
  const turn = shared.turns.get(id) ?? {}
  switch (event.type) {
    case "session.created":
    case "session.updated":
      return remember(id, data.info ?? data)
    case "session.renamed":
      return shared.sessions.has(id) && remember(id, data)
    case "session.deleted":
      return end(host, id, "deleted")
    case "permission.asked":
      return tell(host, id, "approval", { id: data.id, text: data.permission ?? data.action })
    case "question.asked":
      return tell(host, id, "question", { id: data.id, text: data.questions?.[0]?.question })
    case "form.created":
      return tell(host, id, "question", { id: data.form.id, text: data.form.fields?.[0]?.description })
    case "permission.replied":
    case "question.replied":
    case "question.rejected":
    case "form.replied":
    case "form.cancelled":
      return tell(host, id, "answered", { id: data.requestID ?? data.id })

    // V1
    case "session.status":
      return data.status.type === "idle" ? idle(host, id, event.id) : begin(host, id)
    case "session.idle":
      return idle(host, id, event.id)
    case "session.error":
      return (turn.error = data.error ?? {})
    case "message.updated":
      return data.info.role === "assistant" && !data.info.summary && (turn.message = data.info)

    // V2
    case "session.execution.started":
      return begin(host, id)
    case "session.compaction.started":
      return (turn.compacted = true)
    case "session.step.started":
    case "session.step.ended":
      return (turn.stepped = true)
    case "session.execution.succeeded":
      return end(host, id, turn.compacted && !turn.stepped ? "stopped" : "finished", { id: event.id })
    case "session.execution.failed":
      return end(host, id, "failed", { id: event.id, error: data.error?.type, status: data.error?.status })
    case "session.execution.interrupted":
      return end(host, id, "stopped")
  }
}

// OpenCode prints a handler's stack trace, so nothing may escape from here.
function receive(host, event) {
  try {
    handle(host, event)
  } catch {}
}

const flush = () => within(2000, shared.queue)

export default {
  id: "agent-notify",

  // V1
  async server(ctx) {
    const lookUp = async (id) => (await ctx.client.session.get({ path: { id } })).data
    const host = { lookUp, directory: ctx.directory }
    return { event: async ({ event }) => receive(host, event), dispose: flush }
  },

  // V2. V1 calls it too, with an empty context.
  setup(ctx) {
    if (!ctx.event?.subscribe) return
    const lookUp = async (sessionID) => ctx.session.get({ sessionID })
    const host = { lookUp, directory: ctx.location?.directory }
    const stop = new AbortController()
    const listen = async () => {
      for await (const event of ctx.event.subscribe({ signal: stop.signal })) receive(host, event)
    }
    listen().catch(() => {})
    return async () => {
      await flush()
      stop.abort()
      await flush()
    }
  },
}
