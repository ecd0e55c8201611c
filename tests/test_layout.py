"""Imports point down the list of layers, never up."""

import ast
from pathlib import Path

import agent_notify

PACKAGE = Path(agent_notify.__file__).parent
LAYERS = [
    {"__main__"},
    {"cli", "mcp", "hook"},
    {"worker", "diagnosis"},
    {"wiring", "inbox"},
    {"hook_input"},
    {"agents"},
    {"channels"},
    {"focus"},
    {"store", "client"},
    {"waits", "open_requests", "policy", "wording", "receipts", "spool"},
    {"config", "session"},
    {"model", "errors", "files", "gate", "leanjson", "origin", "paths", "text"},
    {"__init__", "__version__"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imports():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((part, f"{prefix}{name.name}".split(".")) for name in node.names)


def test_no_import_points_up():
    ours = {(part, name[1]) for part, name in imports() if name[0] == "agent_notify" and name[1:]}
    assert {(part, other) for part, other in ours if DEPTH[other] < DEPTH[part]} == set()


def test_only_the_cli_imports_typer_and_rich():
    assert {part for part, name in imports() if name[0] in ("typer", "rich")} == {"cli"}
