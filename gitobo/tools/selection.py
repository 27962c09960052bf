"""Which tools an MCP server offers: the sets and single tools that `--tools` names."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from gitobo.errors import InvalidInput
from gitobo.text import quoted
from gitobo.tools import TOOLSETS, all_tools

if TYPE_CHECKING:
    from gitobo.tools.declare import Tool

# The fewest tools that carry the workflow, for a client that limits their number or a model with little
# context. Each lists its required arguments and these optional ones, and still takes all the others.
CORE = {
    "oboe_create": "base_dir agent_name items input_file",
    "oboe_merge_items": "base_dir agent_name items input_file",
    "oboe_next": "base_dir agent_name mark_in_progress after",
    "oboe_request_approval": "base_dir agent_name",
    "oboe_update_items": "base_dir agent_name take_over",
    "oboe_context": "base_dir paths",
    "memory_onboard": "base_dir agent_role ticket_id",
    "memory_search": "offset",
    "memory_write": "related_files priority",
    "memory_handoff": "warnings",
    "memory_create_ticket": "title description target_url scope required_fields assigned_to depends_on",
    "memory_claim_ticket": "ticket_id",
    "memory_submit_ticket": "stay_active",
    "memory_review_ticket": "fix_instructions",
    "memory_wait_for_event": "timeout_s",
}
SETS = (*TOOLSETS, "core")


@dataclass(frozen=True)
class Selection:
    """The tools that a server offers, which by default is all of them.

    The tools' modules are imported only to list `tools`, or to look up a tool that is named singly.
    """

    sets: tuple[str, ...] = tuple(TOOLSETS)
    names: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        words = dict.fromkeys(word.strip().lower() for word in text.split(","))
        names = tuple(word for word in words if word not in SETS)
        if unknown := [name for name in names if name not in all_tools()]:
            raise InvalidInput(
                f"--tools names {quoted(unknown[0])}, which is neither a set nor a tool.",
                f"Give any of {', '.join(SETS)} and tools' names, with commas between, as in core,oboe_sync.",
            )
        return cls(tuple(each for each in SETS if each in words), names)

    @property
    def whole_sets(self) -> list[str]:
        return [each for each in self.sets if each in TOOLSETS]

    def serves(self, toolset: str) -> bool:
        """Whether it has enough of "sessions" or of "board" to work with."""
        return toolset in self.sets or "core" in self.sets

    def tools(self) -> "dict[str, Tool[Any]]":
        single = [*(CORE if "core" in self.sets else ()), *self.names]
        every = all_tools() if single else {}
        return all_tools(self.whole_sets) | {name: every[name] for name in single}

    def listed_options(self, tool: str) -> Collection[str] | None:
        """The optional arguments that a tool's schema shows. None means all of them."""
        in_full = tool not in CORE or tool in self.names or tool in all_tools(self.whole_sets)
        return None if in_full else CORE[tool].split()
