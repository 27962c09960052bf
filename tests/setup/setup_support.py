"""Configs as users have them, and a look at everything that set-up may touch."""

import json
import os
import shutil
import sys
import tomllib
from contextlib import contextmanager

from wire import Server

from gitobo.setup import jsonc

APPS = {"darwin": "Library/Application Support", "win32": "AppData/Roaming"}.get(sys.platform, ".config")
SHORT_PATH = os.pathsep.join([os.defpath, os.path.dirname(shutil.which("git"))])

# Where each client looks for its servers, in a project and in the user's home. Not taken from the product.
CONFIGS = {
    "claude": (".mcp.json", ".claude.json"),
    "codex": (".codex/config.toml", ".codex/config.toml"),
    "copilot": (".mcp.json", ".copilot/mcp-config.json"),
    "cursor": (".cursor/mcp.json", ".cursor/mcp.json"),
    "cline": (None, ".cline/data/settings/cline_mcp_settings.json"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json"),
    "windsurf": (".devin/mcp_config.json", ".codeium/windsurf/mcp_config.json"),
    "opencode": ("opencode.jsonc", ".config/opencode/opencode.jsonc"),
    "claude-desktop": (None, f"{APPS}/Claude/claude_desktop_config.json"),
}

JSON_CONFIG = """\
// my settings
{
    "zebra": "http://example.com/*not a comment*/",
    "mcpServers": {
        /* the database */
        "db": {"command": "db-server", "args": ["--port", "5432"]} // keep
    },
    "apple": 1
}
"""
TOML_CONFIG = """\
# my settings
model = "small"

[mcp_servers.db]  # the database
command = "db-server"
args = ["--port", "5432"] # keep

[apple]
ripe = true
"""


def users_config(client):
    if client == "opencode":
        return JSON_CONFIG.replace("mcpServers", "mcp")
    return TOML_CONFIG if client == "codex" else JSON_CONFIG


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_servers(path, key="mcpServers", **servers):
    return write(path, json.dumps({key: servers}, indent=2))


def servers_in(path):
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix == ".toml":
        return tomllib.loads(text)["mcp_servers"]
    document = jsonc.load(text)
    return document.get("mcpServers") or document.get("mcp") or document["servers"]


def picture(repo, home):
    """Every file and folder of the project and the home, but for backups, and the clone's config."""
    paths = [
        path
        for base, skipped in ((repo.path, ".git"), (home, ".local"))
        for path in base.rglob("*")
        if path.relative_to(base).parts[0] != skipped
    ]
    return {path: path.is_file() and path.read_bytes() for path in [*paths, repo.path / ".git/config"]}


@contextmanager
def start(entry, folder, workspace=""):
    """The server of an entry, started by a client whose PATH does not lead to gitobo."""
    given = [entry["command"], *entry["args"]] if "args" in entry else entry["command"]
    words = [word.replace("${workspaceFolder}", str(workspace)) for word in given]
    with Server(folder, command=words, env={"PATH": SHORT_PATH} | entry.get("env", {})) as server:
        try:
            yield server
        finally:
            server.process.stdin.close()  # killing git would leave its child running


def tool_names(server):
    return {tool["name"] for tool in server.request("tools/list")["tools"]}
