"""The tools, each declared once. The MCP server, the CLI and the Python API all call these."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from itertools import chain
from pkgutil import walk_packages
from typing import TYPE_CHECKING, Any

from gitobo.errors import NotFound
from gitobo.text import quoted

if TYPE_CHECKING:
    from gitobo.tools.context import Context
    from gitobo.tools.declare import Tool

# The modules of each set of tools. They are imported on demand, to keep a command's start-up short.
TOOLSETS = {
    "sessions": (
        "items",
        "sessions",
        "comments",
        "search",
        "triage",
        "inbox",
        "maintenance",
        "code_context",
        "history",
        "approval_requests",
        "signoff_requests",
        "sync",
        "read_more",
    ),
    "board": (
        "board.agents",
        "board.memories",
        "board.stale_memories",
        "board.tickets",
        "board.waiting",
        "board.project",
        "code_context",
        "history",
        "sync",
        "read_more",
    ),
}


@cache
def _declared_in(module: str) -> dict[str, Tool[Any]]:
    from gitobo.tools.declare import Tool

    members = vars(import_module(f"{__name__}.{module}")).values()
    return {tool.name: tool for tool in members if isinstance(tool, Tool)}


def all_tools(sets: Iterable[str] = TOOLSETS) -> dict[str, Tool[Any]]:
    """The tools that an MCP server offers."""
    return {
        name: tool
        for each in sets
        for module in TOOLSETS[each]
        for name, tool in _declared_in(module).items()
    }


def _modules() -> Iterator[str]:
    """The names of the modules that declare tools, with those in `TOOLSETS` first.

    The others hold tools that only the command line, the web page and the Python API offer.
    """
    yield from (module for each in TOOLSETS.values() for module in each)
    yield from (each.name.removeprefix(f"{__name__}.") for each in walk_packages(__path__, f"{__name__}."))


def every_tool() -> dict[str, Tool[Any]]:
    return {name: tool for module in _modules() for name, tool in _declared_in(module).items()}


def find_tool(name: str, among: Mapping[str, Tool[Any]] | None = None) -> Tool[Any]:
    """The tool with this name. The prefix `obo_`, which oboe-mcp used before 0.3, is accepted too."""
    current = "oboe_" + name.removeprefix("obo_") if name.startswith("obo_") else name
    likely = TOOLSETS["board"] if name.startswith("memory_") else ()
    for tools in [among] if among else map(_declared_in, chain(likely, _modules())):
        if current in tools:
            return tools[current]
    raise NotFound(f"There is no tool {quoted(name)}.", f"The tools are {', '.join(among or every_tool())}.")


def __getattr__(name: str) -> object:
    # Imported lazily because they load the store, which is too slow for the hook that adds trailers.
    if module := {"Context": "context", "Tool": "declare"}.get(name):
        return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = ["TOOLSETS", "Context", "Tool", "all_tools", "every_tool", "find_tool"]
