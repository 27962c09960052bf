"""The list of commands. A command's module is imported only when it runs, which keeps start-up short."""

from importlib import import_module

from gitobo.cli.frame import REGISTRY, Declared

# Section of the help, then module, then its commands.
SECTIONS = {
    "Sessions": {
        "sessions": "sessions create merge status create-child complete-child complete-session "
        "cancel-session trim-sessions",
    },
    "Items": {
        "items": "add list next show approve in-progress complete skip defer block update update-items",
        "review": "review",
    },
    "Board": {"brief": "brief", "ticket": "ticket", "memory": "memory", "agent": "agent"},
    "Moving data": {"transfer": "import export", "migrate": "migrate", "sync": "sync conflicts"},
    "Audit": {
        "log": "log",
        "why": "why",
        "undo": "undo",
        "purge": "purge",
        "links": "link unlink",
        "report": "report",
        "check": "check",
        "adopt": "adopt",
        "verify": "verify",
    },
    "Set-up": {
        "demo": "demo",
        "init": "init",
        "setup": "setup",
        "hooks": "hooks",
        "mcp": "mcp",
        "web": "web",
        "doctor": "doctor",
        "upkeep": "reindex",
        "manual": "manual completion",
    },
}
MODULES = {
    name: module
    for modules in SECTIONS.values()
    for module, names in modules.items()
    for name in names.split()
}


def declared(name: str) -> Declared:
    import_module(f"gitobo.cli.{MODULES[name]}")
    return REGISTRY[name]
