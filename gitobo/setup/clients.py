"""The agent clients that set-up knows: where each keeps its files, and what its server entry needs."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gitobo.errors import InvalidInput
from gitobo.text import quoted


@dataclass(frozen=True)
class Servers:
    """A file, and the keys that lead to its table of servers. `{root}` in a key is the project's root."""

    file: str
    keys: tuple[str, ...] = ("mcpServers",)
    extra: dict[str, Any] = field(default_factory=dict)
    # A new entry goes here, and not in the client's first place, if this much of it exists.
    preferred_if: Literal["folder", "file", "table"] | None = None

    @property
    def is_toml(self) -> bool:
        """Whether the file is TOML, judged by the name that the client opens and not by a link's target."""
        return self.file.endswith(".toml")


@dataclass(frozen=True)
class Layout:
    """A client's files in a project, or in the user's home. A new entry goes in the first of `servers`."""

    servers: tuple[Servers, ...] = ()
    instructions: str = ""
    skills: str = ""
    prompt: str = ""
    hook: str = ""
    # For a client whose hooks are JavaScript.
    plugin: str = ""
    # Files that an earlier gitobo wrote, and that the client does not read. Set-up removes them.
    obsolete: tuple[str, ...] = ()


@dataclass(frozen=True)
class AgentClient:
    name: str
    title: str
    project: Layout
    user: Layout
    # Files and folders that show that it is in use.
    signs: tuple[str, ...]
    # Keys of a server entry that are set unless the user has set them.
    settings: dict[str, Any] = field(default_factory=dict)
    # The entry's key for how many seconds the server may take to start.
    start_timeout: str = ""
    # A little under the length at which the client cuts a reply, where that is below our default.
    reply_chars: int | None = None
    # Whether it takes only so many tools from all its servers together. A new entry then serves the core set.
    limits_tools: bool = False
    # Whether an entry's `command` is the whole command line, with no `args`.
    command_is_list: bool = False
    # How much of its instruction file it reads, if not all.
    instruction_bytes: int | None = None
    hook_shape: Literal["grouped", "flat", "script"] = "grouped"
    hook_event: str = "SessionStart"
    # For a client that may start the server elsewhere, its word for the project's folder.
    workspace: str = ""
    plain_json: bool = False
    next_step: str = ""


_SKILLS = ".agents/skills"
_STDIO = {"type": "stdio"}
_CODEX_TABLE = ("mcp_servers",)
_CLINE_FILE = "settings/cline_mcp_settings.json"


def _opencode(folder: str) -> tuple[Servers, ...]:
    """The places for OpenCode's server entry.

    Version 1 rejects version 2's table `mcp.servers`, so that is used only if it exists.
    """
    json, jsonc, local = f"{folder}opencode.json", f"{folder}opencode.jsonc", {"type": "local"}
    with_timeout = local | {"timeout": 120_000}  # milliseconds
    return (
        Servers(json, ("mcp",), with_timeout),
        Servers(jsonc, ("mcp", "servers"), local, "table"),
        Servers(json, ("mcp", "servers"), local, "table"),
        Servers(jsonc, ("mcp",), with_timeout, "file"),
    )


_TABLE = (
    AgentClient(
        "claude",
        "Claude Code",
        Layout(
            (
                Servers(".mcp.json", extra=_STDIO),
                Servers("{claude_json}/.claude.json", ("projects", "{root}", "mcpServers")),
            ),
            "CLAUDE.md",
            ".claude/skills",
            ".claude/commands/obo.md",
            ".claude/settings.json",
        ),
        Layout(
            (Servers("{claude_json}/.claude.json", extra=_STDIO),),
            "{claude}/CLAUDE.md",
            "{claude}/skills",
            "{claude}/commands/obo.md",
            "{claude}/settings.json",
        ),
        signs=(".claude", "CLAUDE.md", "{claude}"),
        plain_json=True,
        next_step="Start it anew, and allow the server if it asks.",
    ),
    AgentClient(
        "codex",
        "Codex",
        Layout((Servers(".codex/config.toml", _CODEX_TABLE),), "AGENTS.md", _SKILLS, "", ".codex/hooks.json"),
        Layout(
            (Servers("{codex}/config.toml", _CODEX_TABLE),),
            "{codex}/AGENTS.md",
            f"{{home}}/{_SKILLS}",
            hook="{codex}/hooks.json",
        ),
        signs=(".codex", "{codex}"),
        settings={"tool_timeout_sec": 300, "env_vars": ["OBOE_AGENT", "SSH_AUTH_SOCK", "XDG_CONFIG_HOME"]},
        start_timeout="startup_timeout_sec",
        reply_chars=30_000,
        instruction_bytes=32 * 1024,
        next_step="Start it anew, trust the project, and trust the hook in /hooks. Call the skill as $oboe.",
    ),
    AgentClient(
        "copilot",
        "GitHub Copilot",
        Layout(
            (Servers(".mcp.json", extra=_STDIO), Servers(".vscode/mcp.json", ("servers",), _STDIO)),
            "AGENTS.md",
            _SKILLS,
            ".github/skills/obo/SKILL.md",  # its default agent loads no prompt files, and its CLI none either
            ".github/hooks/oboe.json",
            obsolete=(".github/prompts/obo.prompt.md",),
        ),
        Layout(
            (
                Servers("{copilot}/mcp-config.json", extra=_STDIO | {"tools": ["*"]}),
                Servers("{apps}/Code/User/mcp.json", ("servers",), _STDIO),
            ),
            "{copilot}/copilot-instructions.md",
            f"{{home}}/{_SKILLS}",
            "{copilot}/skills/obo/SKILL.md",
            "{copilot}/hooks/oboe.json",
        ),
        signs=(".github/copilot-instructions.md", ".github/prompts", ".vscode/mcp.json", "{copilot}"),
        reply_chars=7_500,
        limits_tools=True,
        hook_shape="flat",
        next_step="Reload the window, and trust the server when it asks.",
    ),
    AgentClient(
        "cursor",
        "Cursor",
        Layout(
            (Servers(".cursor/mcp.json", extra=_STDIO),),
            "AGENTS.md",
            _SKILLS,
            ".cursor/commands/obo.md",
            ".cursor/hooks.json",
        ),
        Layout(
            (Servers("{home}/.cursor/mcp.json", extra=_STDIO),),
            "",
            f"{{home}}/{_SKILLS}",
            "{home}/.cursor/commands/obo.md",
            "{home}/.cursor/hooks.json",
        ),
        signs=(".cursor", ".cursorrules", "{home}/.cursor"),
        hook_shape="flat",
        hook_event="sessionStart",
        workspace="${workspaceFolder}",
        next_step="Switch the server on in its MCP settings.",
    ),
    AgentClient(
        "cline",
        "Cline",
        # Cline shows the model what a tool's hook prints, and not what TaskStart does.
        Layout(
            (),
            "AGENTS.md",
            _SKILLS,
            ".cline/workflows/obo.md",
            ".clinerules/hooks/PreToolUse",
            obsolete=(".cline/hooks/TaskStart",),
        ),
        Layout(
            (
                Servers(f"{{cline}}/data/{_CLINE_FILE}"),
                Servers(f"{{apps}}/Code/User/globalStorage/saoudrizwan.claude-dev/{_CLINE_FILE}"),
            ),
            "{cline}/rules/oboe.md",
            f"{{home}}/{_SKILLS}",
            "{cline}/workflows/obo.md",
            "{home}/Documents/Cline/Hooks/PreToolUse",
            obsolete=("{cline}/hooks/TaskStart",),
        ),
        signs=(".cline", ".clinerules", "{cline}"),
        settings={"env": {"OBOE_SSH_AUTH_SOCK": "${env:SSH_AUTH_SOCK}"}},
        start_timeout="timeout",
        reply_chars=7_500,
        hook_shape="script",
        plain_json=True,
        next_step="Start a new task.",
    ),
    AgentClient(
        "gemini",
        "Gemini CLI",
        Layout(
            (Servers(".gemini/settings.json"),),
            "GEMINI.md",
            _SKILLS,
            "",  # the server's prompt is /obo here, and a file of that name would get both renamed
            ".gemini/settings.json",
        ),
        Layout(
            (Servers("{gemini}/.gemini/settings.json"),),
            "{gemini}/.gemini/GEMINI.md",
            f"{{home}}/{_SKILLS}",
            "",
            "{gemini}/.gemini/settings.json",
        ),
        signs=(".gemini", "GEMINI.md", "{gemini}/.gemini"),
        settings={"env": {"SSH_AUTH_SOCK": "$SSH_AUTH_SOCK"}},  # it withholds any name with AUTH in it
        reply_chars=36_000,
        next_step="Start it anew, and trust the folder.",
    ),
    AgentClient(
        "windsurf",
        "Windsurf (Devin Desktop)",
        Layout((Servers(".devin/mcp_config.json"),), "AGENTS.md", _SKILLS, ".windsurf/workflows/obo.md"),
        Layout(
            (
                Servers("{devin}/mcp_config.json", preferred_if="folder"),
                Servers("{home}/.codeium/windsurf/mcp_config.json", preferred_if="folder"),
            ),
            "{home}/.codeium/windsurf/memories/global_rules.md",
            f"{{home}}/{_SKILLS}",
            "{home}/.codeium/windsurf/global_workflows/obo.md",
        ),
        signs=(".devin", ".windsurf", ".windsurfrules", "{devin}", "{home}/.codeium/windsurf"),
        limits_tools=True,
        next_step="Refresh its MCP servers, and ask for the oboe skill.",
    ),
    AgentClient(
        "opencode",
        "OpenCode",
        Layout(
            _opencode(""),
            "AGENTS.md",
            _SKILLS,
            ".opencode/commands/obo.md",
            plugin=".opencode/plugins/oboe.js",
        ),
        Layout(
            _opencode("{xdg}/opencode/"),
            "{xdg}/opencode/AGENTS.md",
            f"{{home}}/{_SKILLS}",
            "{xdg}/opencode/commands/obo.md",
            plugin="{xdg}/opencode/plugins/oboe.js",
        ),
        signs=(".opencode", "opencode.json", "opencode.jsonc", "{xdg}/opencode"),
        command_is_list=True,
        next_step="Start it anew.",
    ),
    AgentClient(
        "claude-desktop",
        "Claude Desktop",
        Layout(),
        Layout((Servers("{claude_desktop}/claude_desktop_config.json"),)),
        signs=("{claude_desktop}",),
        plain_json=True,
        next_step="Quit it and open it again. The workflow is the server's prompt obo.",
    ),
)
CLIENTS = {client.name: client for client in _TABLE}


def named(names: Iterable[str]) -> list[AgentClient]:
    """The clients that these words stand for, in the table's order."""
    wanted = [name.strip().lower() for name in names]
    for name in wanted:
        if name != "all" and name not in CLIENTS:
            raise InvalidInput(f"There is no client {quoted(name)}.", f"Give {', '.join(CLIENTS)} or all.")
    return [client for client in _TABLE if client.name in wanted or "all" in wanted]


def is_personal(file: str) -> bool:
    """Whether a file of the table is the user's own, and so never shared through a project."""
    return file.startswith("{")


def _packaged_claude_data() -> Path | None:
    """On Windows, Claude Desktop's MSIX package has a Roaming folder of its own, and ignores the user's."""
    local = os.environ.get("LOCALAPPDATA")
    packages = sorted(Path(local, "Packages").glob("Claude_*")) if local else []
    return packages[0] / "LocalCache/Roaming" if packages else None


def personal_path(file: str) -> Path:
    home = Path.home()

    def moved(variable: str, default: Path) -> Path:
        return Path(os.path.expanduser(os.environ.get(variable) or default)).absolute()

    xdg, roaming = moved("XDG_CONFIG_HOME", home / ".config"), moved("APPDATA", home / "AppData/Roaming")
    apps = {"darwin": home / "Library/Application Support", "win32": roaming}.get(sys.platform, xdg)
    return Path(
        file.format(
            home=home,
            apps=apps,
            xdg=xdg,
            devin=(roaming if sys.platform == "win32" else xdg) / "devin",
            claude_desktop=(_packaged_claude_data() or apps) / "Claude",
            state=moved("XDG_STATE_HOME", home / ".local/state"),
            claude=moved("CLAUDE_CONFIG_DIR", home / ".claude"),
            claude_json=moved("CLAUDE_CONFIG_DIR", home),
            codex=moved("CODEX_HOME", home / ".codex"),
            copilot=moved("COPILOT_HOME", home / ".copilot"),
            cline=moved("CLINE_DIR", home / ".cline"),
            gemini=moved("GEMINI_CLI_HOME", home),
        )
    )
