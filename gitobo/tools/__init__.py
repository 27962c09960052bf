"""The tools, each declared once. The MCP server, the CLI and the Python API all call these."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module

from gitobo.errors import NotFound
from gitobo.text import quoted
from gitobo.tools.context import Context
from gitobo.tools.declare import Reply, Tool

# The modules of each set of tools. They are imported on demand, to keep a command's start-up short.
TOOLSETS = {
    "sessions": ("items", "sessions", "upkeep", "history", "asking", "sync"),
    "board": (
        "board.agents",
        "board.memories",
        "board.tickets",
        "board.waiting",
        "board.project",
        "history",
        "sync",
    ),
}

# Operations that the command line and the Python API have, and no MCP server offers.
_LOCAL = ("purge",)


@cache
def _declared_in(module: str) -> dict[str, Tool]:
    members = vars(import_module(f"{__name__}.{module}")).values()
    return {tool.name: tool for tool in members if isinstance(tool, Tool)}


def all_tools(sets: Iterable[str] = TOOLSETS) -> dict[str, Tool]:
    return {
        name: tool
        for each in sets
        for module in TOOLSETS[each]
        for name, tool in _declared_in(module).items()
    }


def find_tool(name: str, among: Mapping[str, Tool] | None = None) -> Tool:
    """Before oboe-mcp 0.3, the names began `obo_`."""
    current = "oboe_" + name.removeprefix("obo_") if name.startswith("obo_") else name
    modules = TOOLSETS["board"] if name.startswith("memory_") else (*TOOLSETS["sessions"], *_LOCAL)
    for tools in [among] if among else map(_declared_in, modules):
        if current in tools:
            return tools[current]
    raise NotFound(f"There is no tool {quoted(name)}.", f"The tools are {', '.join(among or all_tools())}.")


__all__ = ["TOOLSETS", "Context", "Reply", "Tool", "all_tools", "find_tool"]
