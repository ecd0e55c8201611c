// agent-notify's extension for Pi. `agent-notify setup` writes this file and `agent-notify remove`
// deletes it. It pipes Pi's events to the hook. If setup was asked to, it registers the MCP server.
import { spawn } from "node:child_process"
import fs from "node:fs"
import os from "node:os"

const INSTALL = {}
const inHome = (path) => path?.replace(/^~/, () => os.homedir())

const run = { tools: new Map() } // What the present run has shown so far.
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

function tell(ctx, event, details) {
  clock = Math.max(Date.now(), clock + 0.01)
  const source = {
    session: ctx.sessionManager.getSessionId(),
    title: ctx.sessionManager.getSessionName?.(),
    directory: ctx.cwd,
    headless: ["print", "json"].includes(ctx.mode),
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

function settle({ aborted }, ctx) {
  const details = { id: ctx.sessionManager.getLeafId(), status: run.status }
  if (aborted || run.stopReason === "aborted") return tell(ctx, "stopped")
  if (run.stopReason !== "error") return tell(ctx, "finished", { id: details.id })
  // Before a retry, Pi takes the failed reply out of the context. If the run then ends, either the
  // user pressed Esc or the context is full.
  const wasToRetry = ctx.sessionManager.getLeafEntry?.()?.type === "context_edit"
  const isFull = [400, 413].includes(run.status)
  tell(ctx, wasToRetry && !isFull ? "stopped" : "failed", details)
}

const latestTool = () => [...run.tools.values()].at(-1)

// Dialogs come from other extensions, which do not say what they are for.
function kindOf(dialog) {
  const tool = latestTool()
  if (!tool) return run.isOver ? "plan" : dialog.kind === "confirm" ? "approval" : "question"
  if (/plan/i.test(tool)) return "plan"
  const isChoice = ["confirm", "select"].includes(dialog.kind)
  return isChoice && !/question|(^|[^a-z])ask/i.test(tool) ? "approval" : "question"
}

const HANDLERS = {
  session_start: ({ reason }, ctx) => reason === "reload" || tell(ctx, "started"),
  agent_start(_, ctx) {
    Object.assign(run, { isOver: false, stopReason: undefined, status: undefined })
    run.tools.clear()
    tell(ctx, "busy")
  },
  after_provider_response: ({ status }) => (run.status = status),
  tool_execution_start: ({ toolCallId, toolName }) => run.tools.set(toolCallId, toolName),
  tool_execution_end: ({ toolCallId }) => run.tools.delete(toolCallId),
  agent_end({ messages }) {
    run.isOver = true
    run.stopReason = messages.findLast(({ role }) => role === "assistant")?.stopReason
  },
  agent_settled: settle,
  ui_prompt_start(dialog, ctx) {
    if (ctx.isIdle()) return // The user opened it.
    const kind = kindOf(dialog)
    run.dialog = `dialog:${Date.now()}:${++dialogs}`
    // A dialog's title can hold the command, so it is not passed on.
    tell(ctx, kind, { id: run.dialog, text: kind === "approval" ? latestTool() : "" })
  },
  ui_prompt_end(_, ctx) {
    if (run.dialog) tell(ctx, "answered", { id: run.dialog })
    run.dialog = undefined
  },
  session_shutdown: ({ reason }, ctx) =>
    reason === "reload" || tell(ctx, reason === "quit" ? "exited" : "deleted"),
}

function registerServer(pi) {
  const [command, state] = [inHome(INSTALL.command), inHome(INSTALL.state)]
  if (!INSTALL.mcp || !fs.existsSync(command)) return
  const args = ["mcp", "--agent", "pi", "--state", state]
  const env = { PYTHONPATH: "", PYTHONHOME: "" }
  pi.registerMcpServer("agent-notify", { command, args, env, exposure: "direct" })
}

export default (pi) => {
  for (const [name, handle] of Object.entries(HANDLERS)) {
    // Pi acts on what a handler returns, so these return nothing.
    const handler = (event, ctx) => {
      safely(handle)(event, ctx)
      if (name === "session_shutdown") return flush()
    }
    safely(() => pi.on(name, handler))()
  }
  safely(registerServer)(pi)
}
