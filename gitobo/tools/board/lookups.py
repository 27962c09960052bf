"""Tools that show one memory, one agent, or the shared values."""

from pydantic import Field

from gitobo.board import memories, presence, queries, values, views
from gitobo.errors import NotFound
from gitobo.replies import Reply
from gitobo.store import Snapshot
from gitobo.text import quoted
from gitobo.tools.arguments import InRepository
from gitobo.tools.declare import reads


class GetMemory(InRepository):
    memory_id: str


@reads("memory_get")
def get_memory(view: Snapshot, args: GetMemory) -> views.MemoryView:
    """One memory, live or archived."""
    return views.memory_view(view, memories.find_memory(view, args.memory_id, archived=True))


class GetAgent(InRepository):
    name: str = Field(description="The agent to show")


class AgentReply(views.AgentView):
    tickets: list[views.TicketRow]


@reads("memory_get_agent")
def get_agent(view: Snapshot, args: GetAgent) -> AgentReply:
    """One agent, with the unfinished tickets that it holds or is assigned."""
    if (found := presence.presence_of(view, args.name)) is None:
        raise NotFound(f"No agent is named {quoted(args.name)}.", "List them with `git oboe agent list`.")
    tickets = [views.ticket_row(view, each, brief=True) for each in queries.tickets_of(view, args.name)]
    return {**views.agent_view(found), "tickets": tickets}


class GetState(InRepository):
    key: str | None = Field(None, description="Only this value")


class StateReply(Reply):
    values: dict[str, str]


@reads("memory_get_state")
def get_state(view: Snapshot, args: GetState) -> StateReply:
    """The values that memory_update_state has set, hidden ones included."""
    known = values.state(view, hidden=True)
    found = {each.name: each.value for each in known if args.key in (None, each.name)}
    if args.key and not found:
        raise NotFound(f"There is no value {quoted(args.key)}.", "List them with `git oboe memory state`.")
    return {"values": found}
