// Loads our extension as Pi would, and hands it the recorded events on stdin.
// Prints one line for each payload that the extension pipes to the hook.
import childProcess from "node:child_process"
import { readFileSync } from "node:fs"
import { syncBuiltinESMExports } from "node:module"

const lines = readFileSync(0, "utf8").trim().split("\n").map((line) => JSON.parse(line))
let now = 0
let recordedPid
Date.now = () => now
const print = (payload) => console.log(JSON.stringify({ ...JSON.parse(payload), recordedPid }))
childProcess.spawn = () => ({
  unref() {},
  on() {},
  stdin: { on() {}, end: (payload, done) => (print(payload), done()) },
})
syncBuiltinESMExports()

// Each process that was recorded has its own copy of the module.
const processes = new Map()
async function handlersOf(pid) {
  if (!processes.has(pid)) {
    const source = Buffer.from(`${readFileSync(process.argv[2])}// ${pid}`).toString("base64")
    const extension = (await import(`data:text/javascript;base64,${source}`)).default
    const handlers = {}
    extension({ on: (name, handler) => (handlers[name] = handler) })
    processes.set(pid, handlers)
  }
  return processes.get(pid)
}

for (const { at, payload } of lines) {
  const { ctx, ...event } = payload
  now = 1000 + at * 1000
  recordedPid = ctx.pid
  const sessionManager = { getSessionId: () => ctx.sessionId, getLeafId: () => ctx.leafId }
  const handler = (await handlersOf(ctx.pid))[event.type]
  const result = await handler?.(event, { ...ctx, sessionManager, isIdle: () => ctx.isIdle })
  if (result !== undefined) throw new Error(`Pi would act on what ${event.type} returned.`)
}
