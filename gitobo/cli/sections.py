"""The list of commands. A command's module is imported only when it runs, which keeps start-up short."""

from importlib import import_module

from gitobo.cli.declare import REGISTRY, Declared

# Each section of the help is a folder. Below it are that folder's modules, and each module's commands.
SECTIONS = {
    "Review sessions": {
        "sessions.inbox": "inbox",
        "sessions.commands": "sessions create merge status create-child complete-child complete-session "
        "cancel-session trim-sessions",
    },
    "Items in a session": {
        "items.commands": "add list next show in-progress complete defer block update update-items",
        "items.search": "search",
        "items.triage": "approve deny skip tag",
        "items.comments": "comment request-changes",
        "items.review": "review",
    },
    "The board": {
        "board.brief": "brief",
        "board.ticket": "ticket",
        "board.memory": "memory",
        "board.agent": "agent",
    },
    "Importing and sharing": {
        "data.import_export": "import export",
        "data.migrate": "migrate",
        "data.sync": "sync",
        "data.conflicts": "conflicts",
    },
    "History and audit": {
        "audit.log": "log",
        "audit.context": "context",
        "audit.why": "why",
        "audit.blame": "blame",
        "audit.undo": "undo",
        "audit.purge": "purge",
        "audit.private": "private",
        "audit.links": "link unlink",
        "audit.report": "report",
        "audit.signoff": "signoff",
        "audit.check": "check",
        "audit.audit": "audit",
        "audit.adopt": "adopt",
        "audit.verify": "verify",
    },
    "Setting up": {
        "setup.demo": "demo",
        "setup.init": "init",
        "setup.clients": "setup",
        "setup.hooks": "hooks",
        "setup.mcp": "mcp",
        "setup.web": "web",
        "setup.doctor": "doctor",
        "setup.reindex": "reindex",
        "setup.manual": "manual completion",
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
