// agent-notify's extension for Pi. `agent-notify setup` writes this file and `agent-notify remove`
// deletes it. It pipes Pi's events to the hook. If setup was asked to, it registers the MCP server.
import { spawn } from "node:child_process"
import fs from "node:fs"
import os from "node:os"

const INSTALL = {}
const inHome = (path) => path?.replace(/^~/, () => os.homedir())

const JUST_TYPED = 2000
const WAKES_WITHIN = 5000
// The two packages that add background subagents publish these.
const SUBAGENT_BEGINS = ["subagents:created", "subagents:started", "subagent:async-started"]
const SUBAGENT_ENDS = ["subagents:completed", "subagents:failed", "subagent:async-complete"]

// A subagent in this process loads this file again. `shared.root` is the run of the user's session.
const shared = (globalThis[Symbol.for("agent-notify")] ??= {})
let sent = Promise.resolve()
let clock = 0
let dialogs = 0

// Pi stops at a throw, so nothing may escape from here.
const safely = (work) => (...args) => {
  try {
    return work(...args)
  } catch {}
}

// The hook must outlive `pi -p`. On Windows a detached one opens a console, so its exit is awaited.
function pipe(payload, done) {
  const detached = process.platform !== "win32"
  const { PYTHONPATH, PYTHONHOME, ...env } = process.env
  const options = { env, cwd: "/", detached, windowsHide: true, stdio: ["pipe", "ignore", "ignore"] }
  const words = ["hook", "pi", "--state", inHome(INSTALL.state)]
  const child = spawn(inHome(INSTALL.command), words, options)
  child.unref()
  child.on("error", done)
  child.on("exit", done)
  child.stdin.on("error", done)
  child.stdin.end(JSON.stringify(payload), () => detached && done())
}

const isHeadless = (ctx) => ["print", "json"].includes(ctx.mode)

function tell(ctx, event, details) {
  clock = Math.max(Date.now(), clock + 0.01)
  const source = {
    session: ctx.sessionManager.getSessionId(),
    title: ctx.sessionManager.getSessionName?.(),
    directory: ctx.cwd,
    headless: isHeadless(ctx),
    pid: process.pid,
  }
  const piped = new Promise((done) => pipe({ event, at: clock, ...source, ...details }, done))
  sent = Promise.allSettled([sent, piped]).then(() => {})
}

function flush() {
  let timer
  const late = new Promise((resolve) => (timer = setTimeout(resolve, 1000)))
  return Promise.race([sent, late]).then(() => clearTimeout(timer))
}

function settle(run, { aborted }, ctx) {
  const details = { id: ctx.sessionManager.getLeafId(), status: run.status }
  if (aborted || run.stopReason === "aborted") return tell(ctx, "stopped")
  if (run.stopReason !== "error") {
    run.finish = () => tell(ctx, "finished", { id: details.id })
    return run.subagents.size ? tell(ctx, "paused") : finishIfPaused(run)
  }
  // Before a retry, Pi takes the failed reply out of the context. If the run then ends, either the
  // user pressed Esc or the context is full.
  const wasToRetry = ctx.sessionManager.getLeafEntry?.()?.type === "context_edit"
  const isFull = [400, 413].includes(run.status)
  tell(ctx, wasToRetry && !isFull ? "stopped" : "failed", details)
}

function finishIfPaused(run) {
  run.finish?.()
  run.finish = undefined
}

// A subagent that is stopped, or whose result was already taken, wakes nobody.
function noteSubagentEnd(run, { id, runId }) {
  run.subagents.delete(run.subagents.has(id) ? id : runId)
  setTimeout(safely(() => run.subagents.size || finishIfPaused(run)), WAKES_WITHIN).unref()
}

// A program that embeds Pi may run several people's sessions at once, and none is a subagent.
function isSubagent(ctx) {
  const { root } = shared
  const couldStartOne = root && (root.hasUI || root.tools.size || root.subagents.size)
  return isHeadless(ctx) && Boolean(couldStartOne || process.env.PI_SUBAGENT_CHILD)
}

function watchKeys(run, ctx) {
  const isFocusReport = (input) => ["\x1b[I", "\x1b[O"].includes(input)
  const note = (input) => void (isFocusReport(input) || (run.typedAt = Date.now()))
  // Where keys cannot be watched, a dialog between turns is taken to be the user's own.
  run.typedAt = ctx.ui?.onTerminalInput ? Date.now() : Infinity
  ctx.ui?.onTerminalInput?.(note)
}

const latestTool = (run) => [...run.tools.values()].at(-1)

// Dialogs come from other extensions, which do not say what they are for.
function kindOf(run, dialog, ctx) {
  const tool = latestTool(run)
  if (!tool && run.isOver && !ctx.isIdle()) return "plan"
  if (!tool) return dialog.kind === "confirm" ? "approval" : "question"
  if (/plan/i.test(tool)) return "plan"
  const isChoice = ["confirm", "select"].includes(dialog.kind)
  return isChoice && !/question|(^|[^a-z])ask/i.test(tool) ? "approval" : "question"
}

// Each is given what its session's present run has shown so far.
const HANDLERS = {
  session_start(run, { reason }, ctx) {
    run.isSubagent = shared.root !== run && isSubagent(ctx)
    if (run.isSubagent) return
    shared.root = Object.assign(run, { hasUI: ctx.hasUI })
    if (reason !== "reload") tell(ctx, "started")
    watchKeys(run, ctx)
  },
  agent_start(run, _, ctx) {
    Object.assign(run, { isOver: false, stopReason: undefined, status: undefined, finish: undefined })
    run.tools.clear()
    tell(ctx, "busy")
  },
  after_provider_response: (run, { status }) => (run.status = status),
  tool_execution_start: (run, { toolCallId, toolName }) => run.tools.set(toolCallId, toolName),
  tool_execution_end: (run, { toolCallId }) => run.tools.delete(toolCallId),
  agent_end(run, { messages }) {
    run.isOver = true
    run.stopReason = messages.findLast(({ role }) => role === "assistant")?.stopReason
  },
  agent_settled: settle,
  ui_prompt_start(run, dialog, ctx) {
    if (ctx.isIdle() && Date.now() - run.typedAt < JUST_TYPED) return // The user opened it.
    const kind = kindOf(run, dialog, ctx)
    run.dialog = `dialog:${Date.now()}:${++dialogs}`
    // A dialog's title can hold the command, so it is not passed on.
    tell(ctx, kind, { id: run.dialog, text: kind === "approval" ? latestTool(run) : "" })
  },
  ui_prompt_end(run, _, ctx) {
    if (run.dialog) tell(ctx, "answered", { id: run.dialog })
    run.dialog = undefined
  },
  session_shutdown(run, { reason }, ctx) {
    if (shared.root === run) shared.root = undefined
    if (isHeadless(ctx) || reason === "reload") finishIfPaused(run)
    run.finish = undefined
    if (reason !== "reload") tell(ctx, reason === "quit" ? "exited" : "deleted")
  },
}

function registerServer(pi) {
  const [command, state] = [inHome(INSTALL.command), inHome(INSTALL.state)]
  if (!INSTALL.mcp || !fs.existsSync(command)) return
  const args = ["mcp", "--agent", "pi", "--state", state]
  const env = { PYTHONPATH: "", PYTHONHOME: "" }
  pi.registerMcpServer("agent-notify", { command, args, env, exposure: "direct" })
}

export default (pi) => {
  const run = { tools: new Map(), subagents: new Set(), typedAt: Infinity }
  for (const [name, handle] of Object.entries(HANDLERS)) {
    // Pi acts on what a handler returns, so these return nothing.
    const handler = (event, ctx) => {
      if (!run.isSubagent) safely(handle)(run, event, ctx)
      if (name === "session_shutdown") return flush()
    }
    safely(() => pi.on(name, handler))()
  }
  const listen = safely((name, handle) => pi.events.on(name, safely(handle)))
  for (const name of SUBAGENT_BEGINS) listen(name, ({ id }) => void run.subagents.add(id))
  for (const name of SUBAGENT_ENDS) listen(name, (subagent) => noteSubagentEnd(run, subagent))
  safely(registerServer)(pi)
}
