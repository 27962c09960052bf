"""The MCP prompts, which a person picks in their client to start an agent on a task."""

import json
from dataclasses import dataclass

from mcp import MCPError, types

from gitobo.server.worker import Request
from gitobo.setup.agent_instructions import WORKFLOW
from gitobo.tools.selection import Selection


@dataclass(frozen=True)
class Prompt:
    """An MCP prompt. `text` has a placeholder for each argument, and `arguments` gives their defaults."""

    toolset: str
    description: str
    arguments: dict[str, str]
    text: str


_A_NAME = "a short name of your choice"
PROMPTS = {
    "obo": Prompt(
        "sessions",
        "Work through findings one by one, with your approval for each.",
        {},
        WORKFLOW.replace("{", "{{").replace("}", "}}"),
    ),
    "on-board": Prompt(
        "board",
        "Join the board and report what is going on.",
        {"agent_name": _A_NAME, "agent_platform": "the name of your client"},
        "Call memory_onboard with agent_name {agent_name} and agent_platform {agent_platform}. Keep that "
        "name for every call. Then tell me in a few lines who else is here, what the latest handoff says, "
        "which tickets and sessions are unfinished, and what you propose to do first.",
    ),
    "listen": Prompt(
        "board",
        "Wait for tickets and work them until there are no more.",
        {"agent_name": "the name that you joined with", "timeout_s": "50"},
        "Call memory_onboard if you are not on board, and finish any ticket that is already yours. Then call "
        "memory_wait_for_event with agent_name {agent_name} and timeout_s {timeout_s}. Act on each event: "
        "claim and do a ticket that is ready for you, and submit it with stay_active; mend one that was "
        "rejected; review a submission if that is your role. Wait again, also after an idle reply. When the "
        "reply is STAND-DOWN, stop and tell me.",
    ),
}


class Prompts:
    def __init__(self, selection: Selection) -> None:
        self._prompts = {name: each for name, each in PROMPTS.items() if selection.serves(each.toolset)}

    async def list_prompts(self, request: Request, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(
            prompts=[
                types.Prompt(
                    name=name,
                    description=each.description,
                    arguments=[
                        types.PromptArgument(name=argument, required=False) for argument in each.arguments
                    ],
                )
                for name, each in self._prompts.items()
            ]
        )

    async def get(self, request: Request, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if (prompt := self._prompts.get(params.name)) is None:
            raise MCPError(
                types.INVALID_PARAMS, f"There is no such prompt. There are {', '.join(self._prompts)}."
            )
        given = {
            name: json.dumps(value, ensure_ascii=False)
            for name, value in (params.arguments or {}).items()
            if value
        }
        content = types.TextContent(type="text", text=prompt.text.format_map(prompt.arguments | given))
        return types.GetPromptResult(
            description=prompt.description, messages=[types.PromptMessage(role="user", content=content)]
        )
