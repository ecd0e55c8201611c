"""Each kind of request is approved from outside a real agent, and what ran is what was shown."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import tomlkit

from tests.rig import REPO, eventually
from tests.rig.banners import wire
from tests.rig.kilo import Kilo
from tests.rig.opencode import OpenCode, settings_for
from tests.rig.steps import Call, Together

NOTES_SERVER = str(REPO / "tests/rig/notes_server.py")
SECRET = "the-linked-file"
LONG = "".join(f"    line {number}\n" for number in range(75))


class Site(HTTPServer):
    """A site on loopback that notes which paths were fetched."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.fetched.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(b"A page.")

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.fetched = []
        self.visits = 0
        self.url = f"http://127.0.0.1:{self.server_port}/page"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def verify_request(self, *_):
        self.visits += 1
        return True


@pytest.fixture
def site():
    with Site() as site:
        yield site
        site.shutdown()


class Person:
    """Reads each request with `answer`, and answers that very one."""

    def __init__(self, home):
        self.home = home
        self.notes = home.path / "notes"
        self.secret = home.write("secret.txt", SECRET)
        (home.project / "sub").mkdir()
        (home.project / "link").symlink_to(self.secret)
        home.write("shop/a.txt", "one\ntwo\n")
        self._answered = set()

    def read(self):
        def look():
            done = self.home.run("answer", "shop", "--json")
            shown = json.loads(done.stdout or "{}")
            return shown if shown and shown["request"] not in self._answered else None

        return eventually(look, explain=self._story)

    def answer(self, shown, *choice):
        assert choice[0] in shown["choices"], shown
        self._answered.add(shown["request"])
        done = self.home.run("answer", "shop", *choice, "--request", shown["request"])
        assert done.stdout == "The agent has taken the answer.\n", (done, shown, self._story())

    def approve(self, text):
        shown = self.read()
        assert shown["text"] == text, shown
        self.answer(shown, "approve")

    def expect(self, name, content=""):
        path = self.home.project / name
        eventually(lambda: path.exists() and path.read_text() == content, explain=self._story)

    def _story(self):
        pane = self.home.call("tmux", "-S", self.home.root / "tmux.socket", "capture-pane", "-p")
        return self.home.run("answer", "shop").stderr + self.home.run("log").stdout + pane.stdout


@pytest.fixture
def person(home):
    return Person(home)


def written(name, content):
    lines = (f"+{line.replace('    ', '····')}⏎" for line in content.splitlines())
    return "\n".join([f"Write: {name}", *lines])


def choose_blue(person, model, prompt):
    shown = person.read()
    assert shown["text"] == "Which confidential colour?\n1. Red: Warm\n2. Blue: Cool"
    before = model.asked(prompt)[-1].text.count("Blue")
    person.answer(shown, "2")
    eventually(lambda: model.asked(prompt)[-1].text.count("Blue") > before + 1)


def test_claude_code(claude, home, model, desktop, person, site):
    home.write(".claude/settings.json", json.dumps({"skipWebFetchPreflight": True}))
    wire(claude, desktop, "--answer")
    server = {"command": sys.executable, "args": [NOTES_SERVER, str(person.notes)]}
    config = home.write("mcp.json", json.dumps({"mcpServers": {"notes": server}}))
    terminal = claude.open("--mcp-config", str(config))
    shop = home.project
    edit = {"file_path": f"{shop}/a.txt", "old_string": "one\ntwo", "new_string": "one\n2"}
    prompt = model.script(
        Call("Bash", {"command": "touch one", "description": "Make it"}),
        Together([claude.shell("touch p1"), claude.shell("touch p2")]),
        Call("Read", {"file_path": f"{shop}/a.txt"}),
        Call("Edit", edit),
        Call("Write", {"file_path": f"{shop}/b.txt", "content": LONG}),
        Call("Read", {"file_path": f"{shop}/link"}),
        claude.shell("cd sub"),
        claude.shell("touch two"),
        claude.load("mcp__notes__add"),
        claude.mcp("notes", "add", {"text": "milk"}),
        claude.shell("touch refused"),
        claude.question(),
        claude.load("WebFetch"),
        Call("WebFetch", {"url": site.url, "prompt": "Sum it up"}),
    )
    terminal.submit(prompt)
    person.approve("Bash: touch one\n↳ it says: Make it")
    person.expect("one")
    person.approve("Bash: touch p1")
    person.expect("p1")
    assert not (shop / "p2").exists()
    person.approve("Bash: touch p2")
    person.approve("Edit: a.txt\n│one⏎\n-two\n+2")
    person.expect("a.txt", "one\n2\n")
    person.approve(written("b.txt", LONG))
    person.expect("b.txt", LONG)
    person.approve(f"Read: link\n↳ link leads to {person.secret}")
    model.wait_for(SECRET)
    person.approve(f"Bash: touch two\n↳ in {shop}/sub")
    person.expect("sub/two")
    person.approve(f"mcp__notes__add\n↳ in {shop}/sub\n↳ text: milk")
    person.expect("../notes", '{"text": "milk"}\n')
    person.answer(person.read(), "deny", "--reason", "Use the «other» folder.")
    model.wait_for("Use the «other» folder.")
    assert not list(shop.rglob("refused"))
    choose_blue(person, model, prompt)
    assert not site.visits
    person.approve(f"WebFetch: {site.url}\n↳ in {shop}/sub\n↳ prompt: Sum it up")
    eventually(lambda: site.visits)  # It insists on HTTPS, so it gets no further.


def test_codex(codex, home, model, desktop, person, site):
    config = tomlkit.parse(codex.config.read_text())
    config["sandbox_mode"] = "read-only"  # Otherwise it may write to all of /tmp without asking.
    config["features"]["exec_permission_approvals"] = True
    server = {"command": sys.executable, "args": [NOTES_SERVER, str(person.notes)]}
    config["mcp_servers"] = {"notes": server}
    codex.config.write_text(tomlkit.dumps(config))
    wire(codex, desktop, "--answer")
    terminal = codex.open(daemon=True)
    shop = home.project

    def outside(command, **more):
        return {
            "cmd": command,
            "sandbox_permissions": "require_escalated",
            "justification": "Why",
        } | more

    def patch(text):
        return codex.tool("apply_patch", f"*** Begin Patch\n{text}*** End Patch\n")

    def shown(command, *lines):
        said = ["allows running outside the sandbox", "it says: Why"]
        return "\n↳ ".join([f"bash: {command}", *lines, *said])

    wider = {"file_system": {"write": [str(shop)]}, "network": {"enabled": True}}
    twins = [outside("echo x >>twin"), outside("echo x >>twin", workdir=f"{shop}/sub")]
    calls = ", ".join(f"tools.exec_command({json.dumps(each)})" for each in twins)
    fetch = f"{sys.executable} -c 'import urllib.request as u; u.urlopen(\"{site.url}\")'"
    prompt = model.script(
        codex.tool("exec_command", outside("echo \"$((1 + 1))\" >'a b'")),
        codex.tool("exec_command", outside("touch two", workdir=f"{shop}/sub")),
        codex.tool(
            "exec_command",
            outside("touch three", additional_permissions=wider)
            | {"sandbox_permissions": "with_additional_permissions"},
        ),
        patch("*** Update File: a.txt\n@@\n one\n-two\n+2\n"),
        patch("*** Add File: b.txt\n" + "".join(f"+{line}\n" for line in LONG.splitlines())),
        codex.tool("exec_command", outside("cat link")),
        codex.tool("exec_command", outside(fetch)),
        codex.mcp("notes", "add", {"text": "milk"}),
        Call("exec", f"await Promise.all([{calls}])"),
        codex.tool("exec_command", outside("touch refused")),
    )
    terminal.submit(prompt)
    person.approve(shown("echo \"$((1 + 1))\" >'a b'"))
    person.expect("a b", "2\n")
    person.approve(shown("touch two", f"in {shop}/sub"))
    person.expect("sub/two")
    person.approve(
        f"bash: touch three\n↳ allows using the network\n↳ allows writing {shop}\n↳ it says: Why"
    )
    person.expect("three")
    person.approve("Edit: a.txt\n@@ -1,2 +1,2 @@\n│one⏎\n-two⏎\n+2⏎")
    person.expect("a.txt", "one\n2\n")
    person.approve(written("b.txt", LONG))
    person.expect("b.txt", LONG)
    person.approve(shown("cat link", f"link leads to {person.secret}"))
    model.wait_for(SECRET)
    person.approve(shown(fetch))
    eventually(lambda: site.fetched == ["/page"])
    person.approve("notes.add\n↳ text: milk")
    person.expect("../notes", '{"text": "milk"}\n')

    twin_files = {
        shown("echo x >>twin"): "twin",
        shown("echo x >>twin", f"in {shop}/sub"): "sub/twin",
    }
    eventually(lambda: "Also open" in home.run("answer", "shop").stdout)
    first = person.read()
    person.answer(first, "approve")
    person.expect(twin_files.pop(first["text"]), "x\n")
    [(text, name)] = twin_files.items()
    assert person.read()["text"] == text and not (shop / name).exists()
    assert [banner.title for banner in desktop.showing] == ["🔐 Codex needs approval"]
    person.approve(text)
    person.expect(name, "x\n")

    last = person.read()
    done = home.run("answer", "shop", "deny", "--reason", "No.", "--request", last["request"])
    assert done.returncode == 1 and "takes no reason" in done.stdout
    person.answer(last, "deny")
    eventually(lambda: '"finished"' in home.run("status", "--json").stdout)
    assert {banner.body.split(" · ")[0] for banner in desktop.shown} == {"shop"}

    terminal.press("BTab")
    terminal.wait_for("Plan mode")
    terminal.submit(prompt := model.script(codex.question()))
    choose_blue(person, model, prompt)


@pytest.mark.parametrize("which", ["v1", "v2", "kilo"])
def test_opencode_and_kilo_with_a_model_that_reuses_call_ids(
    which, home, model, desktop, person, site
):
    agent = Kilo(home, model) if which == "kilo" else OpenCode(home, model, int(which[1]))
    server = {"type": "local", "command": [sys.executable, NOTES_SERVER, str(person.notes)]}
    asked = dict.fromkeys(["bash", "edit", "read", "webfetch", "notes_add"], "ask")
    config = settings_for(model) | {"permission": asked, "mcp": {"notes": server}}
    if which == "kilo":
        home.env["KILO_CONFIG_CONTENT"] = json.dumps(config | {"enabled_providers": ["fake"]})
    else:
        home.write(".config/opencode/opencode.json", json.dumps(config))
    wire(agent, desktop, "--answer")
    terminal = agent.open(daemon=True) if which == "v2" else agent.open()
    shop = home.project
    shell, path = ("shell", "path") if which == "v2" else ("bash", "filePath")

    def call(tool, **arguments):
        return Call(tool, arguments, id="call_0")

    script = "await Promise.all([tools.notes.add({text: 'milk'}), tools.notes.add({text: 'eggs'})])"
    prompt = model.script(
        call(shell, command="touch one"),
        call(shell, command="touch two", workdir=f"{shop}/sub"),
        call("read", **{path: f"{shop}/a.txt"}),
        call("edit", **{path: f"{shop}/a.txt"}, oldString="two", newString="2"),
        call("write", **{path: f"{shop}/b.txt"}, content=LONG),
        call("webfetch", url=site.url, format="text"),
        call("execute", code=script) if which == "v2" else call("notes_add", text="milk"),
        Together([Call(shell, {"command": f"touch p{number}"}) for number in (1, 2)]),
        call(shell, command="touch refused"),
        agent.question(),
        call("read", **{path: f"{shop}/link"}),
    )
    terminal.submit(prompt)
    person.approve(f"{shell}: touch one")
    person.expect("one")
    person.approve(f"{shell}: touch two\n↳ in {shop}/sub")
    person.expect("sub/two")
    person.approve("read: a.txt")
    person.approve("Edit: a.txt\n@@ -1,2 +1,2 @@\n│one⏎\n-two⏎\n+2⏎")
    person.expect("a.txt", "one\n2\n")
    person.approve(written("b.txt", LONG))
    person.expect("b.txt", LONG)
    person.approve(f"webfetch: {site.url}\n↳ format: text")
    eventually(lambda: site.fetched == ["/page"])
    notes = ""
    for _ in range(2 if which == "v2" else 1):
        shown = person.read()
        person.answer(shown, "approve")
        notes += json.dumps({"text": shown["text"].removeprefix("notes_add\n↳ text: ")}) + "\n"
        person.expect("../notes", notes)
    made = set()
    for _ in range(2):
        shown = person.read()
        person.answer(shown, "approve")
        made.add(shown["text"].removeprefix(f"{shell}: touch "))
        eventually(lambda: {each.name for each in shop.glob("p?")} == made)
    person.answer(person.read(), "deny", "--reason", "Use the «other» folder.")
    model.wait_for("Use the «other» folder.")
    assert not (shop / "refused").exists()
    choose_blue(person, model, prompt)
    through = f"read: link\n↳ link leads to {person.secret}"
    if which == "kilo":  # It alone asks before it follows a link out of the project.
        person.approve(f"{through}\n↳ allows using {home.path}/*")
    person.approve(through)
    model.wait_for(SECRET)
