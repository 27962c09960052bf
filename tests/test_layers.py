"""Imports point down, front ends reach the state only through tools, and every dependency is declared."""

import ast
import re
import subprocess
import sys
import tomllib
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from pathlib import Path
from typing import Literal, get_origin, is_typeddict

import pytest

import gitobo

PACKAGE = Path(gitobo.__file__).parent
LAYERS = [
    "ids errors text words times limits json_input graph policy process progress cache cancellation replies",
    "disk permissions threads locks cut_text",
    "git privacy",
    "clone_id",
    "store",
    "code",
    "signing",
    "sessions",
    "board",
    "links signoff",
    "context search",
    "importers sync record_names kinds templates",
    "gate",
    "audit",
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

FRONT_ENDS = ("api", "setup", "server", "web", "cli")
BEHIND_TOOLS = (
    "search",
    "store",
    "code",
    "context",
    "sessions",
    "board",
    "importers",
    "sync",
    "audit",
    "signing",
    "signoff",
    "kinds",
    "gate",
)
# Besides constants and the types of replies, front ends may import these. None of them reads the state.
PURE = (
    "gitobo.audit.formats",
    "gitobo.audit.wording",
    "gitobo.board.markdown",
    "gitobo.code.wording",
    "gitobo.context.wording",
    "gitobo.gate.markdown",
    "gitobo.gate.page",
    "gitobo.gate.wording",
    "gitobo.search.filters.from_arguments",
    "gitobo.sessions.approved_text.visible",
    "gitobo.sessions.wording",
    "gitobo.signing.signers.lists_for_approvals",
    "gitobo.store.Caller",
    "gitobo.store.LockPolicy",
    "gitobo.store.derive_key",
    "gitobo.store.repair.result",
)
SQL = re.compile(r"\b(SELECT|WHERE|ORDER BY) ")


def module_of(file):
    return ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {module_of(file): file for file in PACKAGE.rglob("*.py")}


@cache
def parsed(module):
    return ast.parse(FILES[module].read_bytes())


def part_of(module):
    return f"{module}.__init__".split(".")[1]


def imported_by(tree, package):
    """The dotted name of all that is imported, inside functions too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{alias.name}" for alias in node.names)


def package_of(module):
    return ".".join(FILES[module].relative_to(PACKAGE.parent).parent.parts)


@cache
def imports():
    """Each (module, name that it imports)."""
    return [(module, name) for module in FILES for name in imported_by(parsed(module), package_of(module))]


def ours(names):
    """The modules of ours that these names are in. Any layer may import the package's version."""
    own = (name for name in names if name.startswith("gitobo.") and name != "gitobo.__version__")
    return [name if name in FILES else name.rpartition(".")[0] for name in own]


@pytest.mark.slow
def test_no_module_imports_from_a_layer_above_its_own():
    assert set(map(part_of, FILES)) == RANK.keys()
    pairs = [(module, imported) for module, name in imports() for imported in ours([name])]
    assert [(a, b) for a, b in pairs if RANK[part_of(b)] > RANK[part_of(a)]] == []


@pytest.mark.slow
def test_no_imports_form_a_cycle_but_those_for_type_checking():
    graph = TopologicalSorter()
    for module in FILES:
        for node in parsed(module).body:
            if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
                graph.add(module, *ours(imported_by(node, package_of(module))))
    graph.prepare()  # raises CycleError, which names the modules


def test_only_git_and_the_store_know_the_git_libraries():
    users = {part_of(module) for module, name in imports() if name.partition(".")[0] in ("pygit2", "git")}
    assert users <= {"git", "store"}


def has_sql(module):
    tree = parsed(module)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    strings = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings)
    return any(isinstance(node.value, str) and SQL.search(node.value) for node in strings)


@pytest.mark.slow
def test_sql_is_only_in_query_modules_and_in_the_schemas_of_kinds():
    names = {module.rpartition(".")[2] for module in FILES if has_sql(module)}
    assert "queries" in names and names <= {"queries", "kinds", "schema"}


def starts_a_process(node):
    return isinstance(node, ast.Call) and STARTERS.fullmatch(ast.unparse(node.func))


@pytest.mark.slow
def test_git_is_started_in_one_place():
    started = {
        (file.relative_to(PACKAGE).as_posix(), ast.unparse(node.args[0]))
        for file in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if starts_a_process(node)
    }
    assert started == {
        ("git/command.py", "command"),
        ("signing/signatures.py", "['ssh-keygen', '-Y', *arguments]"),
        ("setup/server_check.py", "[program, *words[1:]]"),  # the server, as an agent's client would start it
    }


def test_what_a_hook_reads_before_a_commit_needs_no_slow_library():
    script = "import sys, gitobo.links.current_work; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "gitobo.git.command" in loaded
    assert {"pygit2", "pydantic"}.isdisjoint(loaded)


def test_each_heavy_library_stays_in_its_own_part():
    used = [(part_of(module), name.partition(".")[0]) for module, name in imports()]
    assert [(part, library) for part, library in used if OWNERS.get(library, part) != part] == []


def test_every_package_that_is_imported_is_declared():
    def normalized(requirement):
        return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()

    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))["project"]
    declared = set(map(normalized, project["dependencies"] + project["optional-dependencies"]["semantic"]))
    packages = {name.partition(".")[0] for _, name in imports()} - sys.stdlib_module_names - {"gitobo"}
    # An optional package that is not installed goes by its own name.
    providers = packages_distributions()
    assert "pygit2" in packages
    assert [
        each for each in packages if declared.isdisjoint(map(normalized, providers.get(each, [each])))
    ] == []


def is_harmless(name):
    if any(f"{name}.".startswith(f"{pure}.") for pure in PURE):
        return True
    if name in FILES:
        return False
    module, _, member = name.rpartition(".")
    value = getattr(import_module(module), member)
    return (member.isupper() and not callable(value)) or is_typeddict(value) or get_origin(value) is Literal


def home_of(name):
    """A module of tools must not lend what it has itself imported from below."""
    module, _, member = name.rpartition(".")
    if part_of(name) != "tools" or module not in FILES or name in FILES:
        return name
    lent = (each for each in imported_by(parsed(module), package_of(module)) if each.endswith(f".{member}"))
    return next(lent, name)


def ways_round_tools(tree, package):
    """What a front end imports from behind the tools, and where it reads or writes by itself."""
    for name in map(home_of, imported_by(tree, package)):
        if name.startswith("gitobo.") and part_of(name) in BEHIND_TOOLS and not is_harmless(name):
            yield name
    contexts = {"context"} | {
        node.arg
        for node in ast.walk(tree)
        if isinstance(node, ast.arg) and node.annotation and ast.unparse(node.annotation) == "Context"
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            on_context = not contexts.isdisjoint(re.findall(r"[a-z]+", ast.unparse(node.value)))
            if node.attr in ("store", "rehearse", "exchange") or (
                on_context and node.attr in ("read", "write")
            ):
                yield ast.unparse(node)
        elif isinstance(node, ast.ClassDef) and "Context" in map(ast.unparse, node.bases):
            yield f"class {node.name}"
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value):
            yield node.value


@pytest.mark.parametrize("part", FRONT_ENDS)
def test_a_front_end_reaches_the_state_only_through_tools(part):
    modules = [module for module in FILES if part_of(module) == part]
    assert modules
    assert [(each, way) for each in modules for way in ways_round_tools(parsed(each), package_of(each))] == []


@pytest.mark.parametrize(
    "source",
    [
        "from gitobo.store import Snapshot",
        "from gitobo.board import queue",
        "import gitobo.audit.undo.reversal",
        "from ..sessions.edits import edit",
        "from gitobo.tools.context import Store",
        "def lazily():\n from gitobo.sync.settling import settle",
        "run.context.read(look)",
        "self._context.for_call().write(change)",
        "def act(person: Context): person.write(change)",
        "anything.store()",
        "anything.rehearse(change)",
        "class Person(Context): pass",
        "clause = f'WHERE session = {key}'",
    ],
)
def test_each_way_round_the_tools_is_noticed(source):
    assert list(ways_round_tools(ast.parse(source), "gitobo.cli"))
