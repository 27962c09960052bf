"""The arguments that describe a ticket, which the tools that create and update one share."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from gitobo.board.ticket import Priority, Scope
from gitobo.text import one_line
from gitobo.tools.arguments import Batch, ItemId, MaybeWord, NotBlank
from gitobo.tools.board.common import ByMember, Required, Texts, text

AnyCaseScope = Annotated[
    Scope,
    BeforeValidator(
        lambda v: v.strip().lower().replace("read-only", "READ-ONLY") if isinstance(v, str) else v
    ),
]
# For a ticket that is given only a title: at a command line, or in a plan.
DEFAULTS = {"target_url": ".", "scope": "interactive", "required_fields": ["summary"]}


class TicketFields(ByMember):
    title: Required | None = text(200, None)
    description: Required | None = text(5000, None)
    target_url: Required | None = text(500, None)
    scope: AnyCaseScope | None = None
    required_fields: Texts | None = Field(None, min_length=1)
    priority: Annotated[Priority | None, MaybeWord] = None
    assigned_to: str | None = None
    depends_on: Texts | None = None
    forbidden: Texts | None = None
    selector_hints: Texts | None = None
    tags: Texts | None = None
    related_files: Texts | None = None

    def given(self) -> dict[str, Any]:
        fields = self.model_dump(
            include=TicketFields.model_fields.keys() - ByMember.model_fields.keys(), exclude_none=True
        )
        if self.assigned_to is not None:  # spelt as an agent's name is
            fields["assigned_to"] = one_line(self.assigned_to) or None
        return fields


class Create(TicketFields):
    from_item: Annotated[ItemId | None, NotBlank] = Field(
        None, description="A session item to hand over; it fills in the fields"
    )
    session_file: str | None = Field(None, description="That item's session")
    private: bool = False
    tickets: Batch = Field(None, description="A plan: many, of which depends_on may name another by number")

    def with_defaults(self) -> dict[str, Any]:
        return {"priority": "medium", "private": self.private} | self.given()
