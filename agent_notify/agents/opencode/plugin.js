// agent-notify's plugin for OpenCode V1 and V2, and for Kilo, a fork of V1. `agent-notify setup`
// writes this file and `agent-notify remove` deletes it. It filters events and pipes them to the
// hook. If setup was asked to, it also registers the MCP server, tells sessions of messages, and
// takes answers to their requests.
import { spawn } from "node:child_process"
import { randomBytes } from "node:crypto"
import fs from "node:fs"
import net from "node:net"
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
  asked: new Map(), // id of an open request for permission -> its session's id
  queue: Promise.resolve(),
  clock: 0,
})
shared.calls ??= new Map() // id of a session -> its running tool calls, if answers are taken
shared.wakeups ??= new Map() // id of a session of Kilo's -> { pending, hasFired }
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
    await within(1000, pipe({ event, at, ...source, ...(await details) }))
  }
  shared.queue = shared.queue.then(send).catch(() => {})
}

// Waits for the worker to bring an answer, as hook/answer_listener.py describes. Resolves to its address.
function listenForAnswer(request, take) {
  const [password, proof] = [0, 1].map(() => randomBytes(16).toString("hex"))
  const fits = Buffer.byteLength(JSON.stringify(request)) <= 500_000
  const said = JSON.stringify({ proof, request: fits ? request : null, is_whole: false })
  const takeLine = async (line) => {
    const [, choice, denial] = line.match(/^(\w+) ?(.*)/)
    return take(choice, denial && JSON.parse(denial))
  }
  const server = net.createServer((worker) => {
    worker.on("error", () => {}).unref()
    worker.once("data", (first) => {
      if (`${first}` !== `${password}\n`) return worker.destroy()
      server.close()
      worker.write(`${said}\n`)
      let line = ""
      worker.on("data", async (chunk) => {
        line += chunk
        if (line.endsWith("\n")) worker.end(`${await takeLine(line).catch(() => "too_late")}\n`)
      })
    })
  })
  setTimeout(() => server.listening && server.close(), 15000).unref()
  return new Promise((resolve) => {
    server.on("error", () => resolve())
    server.listen(0, "127.0.0.1", () => resolve(`${server.address().port} ${password} ${proof}`))
    server.unref()
  })
}

// Tells of a request. `answerable` gives what agents/opencode/offers.py reads of it and
// what takes the choice, or else nothing.
function ask(host, id, kind, details, answerable) {
  const withAsker = async () => {
    const found = INSTALL.answer && !headless && answerable()
    return { ...details, asker: found ? await within(1000, listenForAnswer(...found)) : undefined }
  }
  tell(host, id, kind, withAsker().catch(() => details))
}

// The hooks that run before a tool are in time for its request, and the events about it are not.
// `input` is a function, since another plugin's hook may yet change what the tool is given.
function noteCall(id, call) {
  shared.calls.set(id, [...(shared.calls.get(id) ?? []).slice(-200), call])
}

function forgetCall(id, callID, tool, input) {
  const calls = shared.calls.get(id) ?? []
  const isThatCall = (call) =>
    call.callID === callID && call.tool === tool && JSON.stringify(call.input()) === JSON.stringify(input)
  const index = calls.findIndex(isThatCall)
  if (index >= 0) calls.splice(index, 1)
}

function answerableApproval(host, id, data) {
  const { callID = data.source?.id, messageID = data.source?.messageID } = data.tool ?? {}
  const calls = (shared.calls.get(id) ?? [])
    .filter((call) => call.callID === callID && (call.messageID ?? messageID) === messageID)
    .map(({ tool, input }) => ({ tool, input: input() }))
  const directory = shared.sessions.get(id)?.directory ?? host.directory
  const take = async (choice, message) => {
    if (!shared.asked.has(data.id) || !shared.turns.has(id)) return "too_late"
    const hasOthers = [...shared.asked].some(([other, whose]) => whose === id && other !== data.id)
    if (choice !== "approve" && (choice !== "deny" || hasOthers)) return "failed"
    await host.permit(id, data.id, choice === "approve" ? { reply: "once" } : { reply: "reject", message })
    return "answered"
  }
  return [{ asked: data, calls, directory }, take]
}

function answerableQuestion(count, request, options, choose) {
  if (count !== 1 || !options?.length || !choose) return
  const take = async (choice) => {
    if (!options[choice - 1]) return "failed"
    await choose(options[choice - 1])
    return "answered"
  }
  return [request, take]
}

// V2 lets a plugin answer no form, and only its shared service has an address to send one to.
function replyToForm(id, form, { value }) {
  const route = `/api/session/${id}/form/${form.id}/reply`
  const body = JSON.stringify({ answer: { [form.fields[0].key]: value } })
  const options = { stdio: "ignore", windowsHide: true }
  return new Promise((resolve, reject) => {
    const child = spawn(process.execPath, ["api", "POST", route, "--data", body], options)
    child.on("error", reject).on("exit", (code) => (code === 0 ? resolve() : reject()))
  })
}

function askApproval(host, id, data) {
  shared.asked.set(data.id, id)
  const details = { id: data.id, text: data.permission ?? data.action }
  ask(host, id, "approval", details, () => answerableApproval(host, id, data))
}

function askQuestion(host, id, data) {
  const question = data.questions?.[0] ?? {}
  const choose = !question.multiple && ((option) => host.choose(data.id, option.label))
  const answerable = () => answerableQuestion(data.questions.length, { question }, question.options, choose)
  ask(host, id, "question", { id: data.id, text: question.question }, answerable)
}

function askForm(host, id, form) {
  const field = form.fields?.[0] ?? {}
  const isAnswerable = field.type === "string" && process.argv.includes("--service")
  const choose = isAnswerable && ((option) => replyToForm(id, form, option))
  const answerable = () => answerableQuestion(form.fields.length, { field }, field.options, choose)
  ask(host, id, "question", { id: form.id, text: field.description }, answerable)
}

function begin(host, id) {
  if (!shared.turns.has(id)) tell(host, id, "busy", { isTick: shared.wakeups.get(id)?.hasFired })
  shared.turns.set(id, { ...shared.turns.get(id), error: undefined })
}

function end(host, id, event, details) {
  shared.turns.delete(id)
  shared.calls.delete(id)
  if (shared.wakeups.has(id)) noteWakeups(id, { hasFired: false })
  for (const [request, whose] of shared.asked) if (whose === id) shared.asked.delete(request)
  tell(host, id, event, { ...details, willWake: shared.wakeups.get(id)?.pending > 0 })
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

const noteWakeups = (id, news) =>
  forgetOldest(shared.wakeups.set(id, { ...shared.wakeups.get(id), ...news }))

function noteKiloPart(host, id, turn, part) {
  if (part.type !== "text") return noteKiloTool(host, id, turn, part)
  // A prompt is published before its turn begins.
  if (!shared.turns.has(id)) noteWakeups(id, { hasFired: part.text.startsWith("[scheduled wakeup]") })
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
      return askApproval(host, id, data)
    case "question.asked":
      return askQuestion(host, id, data)
    case "form.created":
      return askForm(host, id, data.form)
    case "permission.replied":
    case "question.replied":
    case "question.rejected":
    case "form.replied":
    case "form.cancelled":
      shared.asked.delete(data.requestID)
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
      // No hook runs after a call that failed.
      if (data.part.state?.status === "error") {
        forgetCall(id, data.part.callID, data.part.tool, data.part.state.input)
      }
      return AGENT === "kilo" && noteKiloPart(host, id, turn, data.part)
    case "session.wakeup":
      return noteWakeups(id, { pending: data.pending })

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
  const answer = {
    "tool.execute.before": ({ tool, sessionID, callID }, call) =>
      noteCall(sessionID, { tool, callID, input: () => call.args }),
    "tool.execute.after": ({ tool, sessionID, callID, args }) => forgetCall(sessionID, callID, tool, args),
  }
  const hooks = {}
  for (const [feature, own] of Object.entries({ mcp, inbox, answer })) {
    for (const [name, hook] of Object.entries(INSTALL[feature] ? own : {})) {
      const earlier = hooks[name]
      hooks[name] = async (...args) => {
        await earlier?.(...args)
        await safely(hook)(...args)
      }
    }
  }
  return hooks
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

async function followCallsV2(ctx) {
  const before = (call) => {
    const { tool, id: callID, messageID } = call
    noteCall(call.sessionID, { tool, callID, messageID, input: () => call.input })
  }
  const after = ({ tool, sessionID, id, input }) => forgetCall(sessionID, id, tool, input)
  await ctx.tool.hook("execute.before", safely(before))
  await ctx.tool.hook("execute.after", safely(after))
}

async function hookV2(host, ctx) {
  if (INSTALL.answer) await safely(followCallsV2)(ctx)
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
    // The client's own method cannot give a reason, and without one a denial ends the turn.
    const post = (url, body) => ctx.client._client.post({ url, body, throwOnError: true })
    const permit = (_, request, body) => post(`/permission/${request}/reply`, body)
    const choose = (request, label) => post(`/question/${request}/reply`, { answers: [[label]] })
    const host = { lookUp, say, permit, choose, directory: ctx.directory, sessions: new Set() }
    const watcher = watchInbox(host)
    const dispose = () => (watcher?.close(), flush())
    return { event: async ({ event }) => receive(host, event), dispose, ...hooksV1(host) }
  },

  // V2. V1 calls it too, with an empty context.
  async setup(ctx) {
    if (!ctx.event?.subscribe || !isForThisProgram) return
    const lookUp = async (sessionID) => ctx.session.get({ sessionID })
    const say = (sessionID, text, resume) => ctx.session.synthetic({ sessionID, text, resume })
    const permit = (sessionID, requestID, { reply, message }) =>
      ctx.permission.reply({ sessionID, requestID, decision: reply, message })
    const host = { lookUp, say, permit, directory: ctx.location?.directory, sessions: new Set() }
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
