// Loads the plugin as OpenCode V1 or V2 would, and hands it the events on stdin.
// Prints one line for each payload that the plugin pipes to the hook.
import childProcess from "node:child_process"
import { readFileSync } from "node:fs"
import { syncBuiltinESMExports } from "node:module"

const lines = readFileSync(0, "utf8").trim().split("\n").map((line) => JSON.parse(line))
let now = 0
Date.now = () => now
childProcess.spawn = () => ({
  unref() {},
  on() {},
  stdin: { on() {}, end: (payload, done) => (console.log(payload), done()) },
})
syncBuiltinESMExports()

let source = readFileSync(process.argv[2])
if (process.argv[3] === "kilo") {
  source = Buffer.from(`${source}`.replace("INSTALL = {}", 'INSTALL = { agent: "kilo" }'))
  process.execPath = "/usr/bin/kilo"
}
const plugin = (await import(`data:text/javascript;base64,${source.toString("base64")}`)).default

// The host knows every session, whether or not the plugin was loaded in time to see it created.
const isLate = process.argv[3] === "late"
const sessions = new Map()
function* events() {
  for (const { at, payload } of lines) {
    now = 1000 + at * 1000
    const data = payload.properties ?? payload.data
    if (payload.type === "session.created") sessions.set(data.sessionID, data.info ?? data)
    if (!(isLate && payload.type === "session.created")) yield payload
  }
}

if (lines[0].payload.properties) {
  plugin.setup({})
  const client = { session: { get: async ({ path }) => ({ data: sessions.get(path.id) }) } }
  const hooks = await plugin.server({ client, directory: "/elsewhere" })
  for (const event of events()) await hooks.event({ event })
  await hooks.dispose()
} else {
  // One instance for each open directory, and each gets every event.
  const root = { location: { directory: "/home/user/project" } }
  const session = { get: async ({ sessionID }) => sessions.get(sessionID) ?? root }
  for (const directory of ["/elsewhere", "/another"]) {
    let done
    const drained = new Promise((resolve) => (done = resolve))
    async function* subscribe() {
      yield* events()
      done()
    }
    const cleanUp = await plugin.setup({ event: { subscribe }, session, location: { directory } })
    await drained
    await cleanUp()
  }
}
