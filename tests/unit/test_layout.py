"""The folders show the flow: imports point down, and only `agents/` knows any agent."""

import ast
import graphlib
import re
from pathlib import Path

import agent_notify
from agent_notify import agents

PACKAGE = Path(agent_notify.__file__).parent
DOORS = {"cli", "mcp", "hook"}
FEATURES = {"relay", "answering", "inbox", "peek", "wrap"}
LAYERS = [
    {"__main__"},
    DOORS,
    {"worker", *FEATURES},
    {"install"},
    {"channels"},
    {"terminals"},
    {"store"},
    {"agents"},
    {"system"},
    {"spool"},
    {"config"},
    {"core"},
    {"errors", "fields", "files", "paths", "text"},
    {""},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def layer(module):
    return module.removeprefix("agent_notify").lstrip(".").partition(".")[0]


def imports(module):
    """The modules that it loads, at its top or in a function. Imports for types alone are none."""
    nodes = [ast.parse(MODULES[module].read_bytes())]
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            nodes += ast.iter_child_nodes(node)


GRAPH = {module: set(imports(module)) for module in MODULES}


def test_at_most_eight_modules_sit_at_the_root():
    assert len(list(PACKAGE.glob("*.py"))) <= 8


def test_no_import_points_up():
    pairs = {(module, other) for module in GRAPH for other in GRAPH[module] if other in MODULES}
    assert len(pairs) > 500
    assert {(a, b) for a, b in pairs if DEPTH[layer(b)] < DEPTH[layer(a)]} == set()


def test_only_the_pipeline_and_the_doors_import_a_feature():
    importers = {
        module
        for module in GRAPH
        for other in GRAPH[module] & MODULES.keys()
        if layer(other) in FEATURES - {layer(module)}
    }
    outside_the_doors = {each for each in importers if layer(each) not in {*DOORS, "__main__"}}
    assert outside_the_doors == {"agent_notify.worker.pipeline"}


def test_only_a_command_can_run_ssh():
    users = {
        m for m in GRAPH if any(each.startswith("agent_notify.relay.ssh") for each in GRAPH[m])
    }
    assert users and all(
        each.startswith(("agent_notify.cli", "agent_notify.relay.ssh")) for each in users
    )


def test_no_imports_go_in_a_circle():
    assert set(graphlib.TopologicalSorter(GRAPH).static_order()) >= set(MODULES)


def test_no_module_outside_agents_names_an_agent():
    words = "|".join(name for name in agents.NAMES if name != "cursor")  # A list has one too.
    names = re.compile(rf'(?i:(?<![a-z])({words})(?![a-z]))|Cursor|"cursor"')
    naming = {module for module, path in MODULES.items() if names.search(path.read_text("utf-8"))}
    naming.remove("agent_notify.terminals.editors")  # Cursor is an editor too.
    assert {layer(module) for module in naming} == {"agents"}


def test_the_core_reads_no_clock_and_no_file():
    loaded = {other for module in GRAPH if layer(module) == "core" for other in GRAPH[module]}
    assert not loaded & {"time", "os", "asyncio", "sqlite3", "subprocess", "agent_notify.files"}


def test_only_the_cli_imports_typer_and_rich():
    users = {m for m in GRAPH if {name.partition(".")[0] for name in GRAPH[m]} & {"typer", "rich"}}
    assert set(map(layer, users)) == {"cli"}
