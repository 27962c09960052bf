"""Imports point down, and only the store knows the git libraries."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import gitobo

PACKAGE = Path(gitobo.__file__).parent
LAYERS = [
    "errors text times limits json_input graph policy process progress cache cancellation replies",
    "permissions locks",
    "git",
    "clone_id",
    "store",
    "sessions",
    "board",
    "importers sync audit gate kinds templates",
    "tools",
    "api setup",
    "server web",
    "cli __main__ __init__",
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names.split()}
OWNERS = {
    "mcp": "server",
    "typer": "cli",
    "starlette": "web",
    "uvicorn": "web",
}
STARTERS = re.compile(
    r"subprocess\.\w+|Popen|check_(call|output)|os\.(system|popen|\w*spawn\w*|exec\w+)|.*_subprocess_\w+"
)


def imports():
    """Each (part of the package, file, module that it imports)."""
    for file in PACKAGE.rglob("*.py"):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((part, file.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((part, file.name, f"{node.module}.{alias.name}") for alias in node.names)


def test_no_module_imports_from_a_layer_above_its_own():
    ours = [
        (part, file, module.split(".")[1]) for part, file, module in imports() if module.startswith("gitobo.")
    ]
    assert {part for part, _, _ in ours} <= RANK.keys()
    assert [each for each in ours if RANK.get(each[2], 0) > RANK[each[0]]] == []


def test_only_git_and_the_store_know_the_git_libraries():
    users = {part for part, _, module in imports() if module.partition(".")[0] in ("pygit2", "git")}
    assert users <= {"git", "store"}


def starts_a_process(node):
    return isinstance(node, ast.Call) and STARTERS.fullmatch(ast.unparse(node.func))


def test_git_is_started_in_one_place():
    started = {
        (file.relative_to(PACKAGE).as_posix(), ast.unparse(node.args[0]))
        for file in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if starts_a_process(node)
    }
    assert started == {
        ("git/command.py", "command"),
        ("audit/signatures.py", "['ssh-keygen', '-Y', *arguments]"),
        ("setup/probe.py", "[program, *words[1:]]"),  # the server, as an agent's client would start it
    }


def test_what_a_hook_reads_before_a_commit_needs_no_slow_library():
    script = "import sys, gitobo.audit.linking_due; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "gitobo.git.command" in loaded
    assert {"pygit2", "pydantic"}.isdisjoint(loaded)


def test_each_heavy_library_stays_in_its_own_part():
    assert [each for each in imports() if OWNERS.get(each[2].partition(".")[0], each[0]) != each[0]] == []
