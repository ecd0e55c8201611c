// agent-notify's plugin for OpenCode V1 and V2, and for Kilo, a fork of V1. `agent-notify setup`
// writes this file and `agent-notify remove` deletes it. It filters events and pipes them to the
// hook. If setup was asked to, it also registers the MCP server and tells sessions of messages.
import { spawn } from "node:child_process"
import fs from "node:fs"
import os from "node:os"
import path from "node:path"

const INSTALL = {}
for (const name of ["command", "state"]) {
  INSTALL[name] &&= INSTALL[name].replace(/^~/, () => os.homedir())
}
const AGENT = INSTALL.agent ?? "opencode"
// Either program can be pointed at the other's folder, and would then load both plugins.
const isForThisProgram = (AGENT === "kilo") === /^\.?kilo/i.test(path.basename(process.execPath))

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

// V2 kills its children when a one-shot run ends, unless they are detached. On Windows that would
// open a console, so there the hook's exit is awaited instead.
function pipe(payload) {
  const detached = process.platform !== "win32"
  const state = INSTALL.state ? ["--state", INSTALL.state] : []
  const { PYTHONPATH, PYTHONHOME, ...env } = process.env
  const child = spawn(INSTALL.command ?? "agent-notify", ["hook", AGENT, ...state], {
    env,
    cwd: "/",
    detached,
    windowsHide: true,
    stdio: ["pipe", "ignore", "ignore"],
  })
  child.unref()
  return new Promise((resolve) => {
    child.on("error", resolve)
    child.stdin.on("error", resolve)
    child.on("exit", resolve)
    child.stdin.end(JSON.stringify(payload), () => detached && resolve())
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
  if (turn.suggested) return end(host, id, "finished", { id: turn.suggested })
  const answered = message?.finish && !message.error && (headless || message.finish !== "tool-calls")
  end(host, id, answered ? "finished" : "stopped", { id: message?.id })
}

// Kilo ends a turn with one of two tools, and tells plugins of neither's dialog.
function noteKiloTool(host, id, turn, { tool, state, messageID }) {
  if (tool === "suggest" && ["pending", "running"].includes(state.status)) {
    // The session goes idle before or after this, and looks interrupted.
    if (shared.turns.has(id)) turn.suggested = messageID
    else tell(host, id, "finished", { id: messageID })
  } else if (tool === "plan_exit" && state.status === "completed" && !turn.plan) {
    turn.plan = messageID
    tell(host, id, "plan", { id: `plan:${messageID}` })
  }
}

function noteMessage(host, id, turn, message) {
  if (turn.suggested !== message.id) turn.suggested = undefined
  if (turn.plan && turn.plan !== message.id) {
    tell(host, id, "answered", { id: `plan:${turn.plan}` })
    turn.plan = undefined
  }
  turn.message = message
}

function handle(host, event) {
  const data = event.properties ?? event.data ?? {}
  const id = data.sessionID ?? data.form?.sessionID ?? data.info?.sessionID ?? data.info?.id
  if (!id) return
  forgetOldest(host.sessions.add(id))
  if (event.id && shared.seen.has(event.id)) return
  forgetOldest(shared.seen.add(event.id))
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
      return data.info.role === "assistant" && !data.info.summary && noteMessage(host, id, turn, data.info)
    case "message.part.updated":
      return AGENT === "kilo" && noteKiloTool(host, id, turn, data.part)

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

const SERVER = "agent-notify"
const OUR_TOOL =
  /^agent-notify_(notify|notification_status|list_agents|send_message|(read|ack)_messages)$/

const mcpServer = () => ({
  type: "local",
  command: [INSTALL.command, "mcp", "--agent", AGENT, "--state", INSTALL.state],
  environment: { PYTHONPATH: "", PYTHONHOME: "" },
})

// A hook that throws fails the user's tool call or prompt.
const safely = (hook) => async (...args) => {
  try {
    return await hook(...args)
  } catch {}
}

// V1 names no session to an MCP server, and V2 names a subagent's own.
async function stamp(host, tool, id, args) {
  if (OUR_TOOL.test(tool)) args._session = (await rootOf(host, id)).id
}

// The files of inbox/flags.py. Each of these throws where the flag is not raised.
const FLAGS = `${INSTALL.state}/mail`
const flag = (id, name) => `${FLAGS}/${Buffer.from(`opencode:${id}`).toString("hex")}.${name}`
const pending = (id) => fs.readFileSync(flag(id, "pending"), "utf8")
const take = (id, name) => (fs.unlinkSync(flag(id, name)), pending(id))

function atPrompt(id) {
  fs.utimesSync(flag(id, "prompted"), new Date(), new Date())
  fs.rmSync(flag(id, "new"), { force: true })
  return pending(id)
}

const inMidTurn = (host, id) => within(1000, host.say(id, take(id, "new"), false))

// Every OpenCode process sees the flag. The one that has run the session takes it.
function watchInbox(host) {
  if (!INSTALL.inbox || headless) return
  const changed = safely(async (_, name) => {
    const id = Buffer.from(name.split(".")[0], "hex").toString().replace("opencode:", "")
    if (host.sessions.has(id)) await host.say(id, take(id, "wake"), true)
  })
  try {
    if (!fs.existsSync(FLAGS)) fs.mkdirSync(FLAGS, { mode: 0o700 })
    return fs.watch(FLAGS, { persistent: false }, changed).on("error", () => {})
  } catch {}
}

function hooksV1(host) {
  const mcp = {
    config: (config) => ((config.mcp ??= {})[SERVER] ??= mcpServer()),
    "tool.execute.before": ({ tool, sessionID }, { args }) => stamp(host, tool, sessionID, args),
  }
  const inbox = {
    "tool.execute.after": ({ sessionID }) => inMidTurn(host, sessionID),
    "chat.message": ({ sessionID }, { parts }) => {
      if (parts.every((part) => part.synthetic)) return
      const { id, messageID } = parts.at(-1)
      const text = atPrompt(sessionID)
      parts.push({ id: `${id}m`, messageID, sessionID, type: "text", text, synthetic: true })
    },
  }
  const hooks = Object.entries({ ...(INSTALL.mcp && mcp), ...(INSTALL.inbox && inbox) })
  return Object.fromEntries(hooks.map(([name, hook]) => [name, safely(hook)]))
}

// V2 would send a one-shot run's first request before the server's tools are listed.
async function toolsListed(ctx) {
  for (let tries = 0; tries < 80; tries++) {
    const status = (await ctx.mcp.list()).data.find(({ name }) => name === SERVER)?.status.status
    if (["disabled", "failed"].includes(status)) return
    if ((await ctx.tool.list()).some(({ id }) => OUR_TOOL.test(id))) return
    await new Promise((resolve) => setTimeout(resolve, 25))
  }
}

async function hookV2(host, ctx) {
  if (!INSTALL.mcp) return
  const server = { ...mcpServer(), codemode: false }
  await ctx.mcp.transform((servers) => servers.get(SERVER) || servers.set(SERVER, server))
  const before = ({ tool, sessionID, input }) => stamp(host, tool, sessionID, input)
  await ctx.tool.hook("execute.before", safely(before))
  let listed
  await ctx.session.hook("prompt", safely(() => (listed ??= within(2000, toolsListed(ctx)))))
  if (!INSTALL.inbox) return
  await ctx.tool.hook("execute.after", safely((call) => inMidTurn(host, call.sessionID)))
  const prompted = ({ sessionID: id }) => within(1000, host.say(id, atPrompt(id), false))
  await ctx.session.hook("prompt", safely(prompted))
}

export default {
  id: "agent-notify",

  // V1
  async server(ctx) {
    if (!isForThisProgram) return {}
    const lookUp = async (id) => (await ctx.client.session.get({ path: { id } })).data
    const say = async (id, text, wake) => {
      const { agent, model } = await lookUp(id) // Left out, they would go back to the defaults.
      const choice = { agent, model: model && { ...model, modelID: model.id }, variant: model?.variant }
      const body = { ...choice, noReply: !wake, parts: [{ type: "text", text, synthetic: true }] }
      await ctx.client.session[wake ? "promptAsync" : "prompt"]({ path: { id }, body })
    }
    const host = { lookUp, say, directory: ctx.directory, sessions: new Set() }
    const watcher = watchInbox(host)
    const dispose = () => (watcher?.close(), flush())
    return { event: async ({ event }) => receive(host, event), dispose, ...hooksV1(host) }
  },

  // V2. V1 calls it too, with an empty context.
  async setup(ctx) {
    if (!ctx.event?.subscribe || !isForThisProgram) return
    const lookUp = async (sessionID) => ctx.session.get({ sessionID })
    const say = (sessionID, text, resume) => ctx.session.synthetic({ sessionID, text, resume })
    const host = { lookUp, say, directory: ctx.location?.directory, sessions: new Set() }
    const watcher = watchInbox(host)
    const stop = new AbortController()
    const listen = async () => {
      for await (const event of ctx.event.subscribe({ signal: stop.signal })) receive(host, event)
    }
    listen().catch(() => {})
    await safely(hookV2)(host, ctx)
    return async () => {
      watcher?.close()
      await flush()
      stop.abort()
      await flush()
    }
  },
}
