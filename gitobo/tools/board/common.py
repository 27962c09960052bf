"""What the board's tools share: argument types, and the way a reply becomes text."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints
from pydantic.json_schema import SkipJsonSchema

from gitobo.board.markdown import blocks
from gitobo.json_input import parse_json
from gitobo.replies import Reply, warnings_of
from gitobo.text import listed
from gitobo.tools.arguments import Arguments, InRepository
from gitobo.tools.context import CallOrigin

R = TypeVar("R", bound=Reply)


def _list(value: object) -> object:
    """A list that was sent as JSON text, or one text in place of a list. Blank entries are dropped."""
    if isinstance(value, str):
        value = parse_json(value, "The list") if value.lstrip().startswith("[") else [value]
    return [each for each in value if str(each).strip()] if isinstance(value, list) else value


Texts = Annotated[list[str], BeforeValidator(_list)]
Required = Annotated[str, StringConstraints(min_length=1)]


def text(most: int, default: Any = ..., description: str | None = None) -> Any:
    """A field of at most so many characters. Without a default it may not be empty."""
    return Field(default, min_length=int(default is ...) or None, max_length=most, description=description)


_TRIMMED = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


class BoardArguments(InRepository):
    """The repository is the one that the agent joined, so only the tools for joining show `base_dir`."""

    model_config = _TRIMMED
    on_the_board = True
    base_dir: SkipJsonSchema[str | None] = None


def _name_is_required(schema: dict[str, Any]) -> None:
    schema["required"] = ["agent_name", *schema.get("required", [])]


class ByMember(BoardArguments):
    """A command line or OBOE_AGENT can give the name too, so only the schema insists on it."""

    model_config = ConfigDict(json_schema_extra=_name_is_required)
    agent_name: str | None = text(100, None)


class ByAuthor(BoardArguments):
    """Here `agent_name` is a filter, and says nothing of the caller."""

    agent_name: str | None = Field(None, description="Only this author's")

    @property
    def origin(self) -> CallOrigin:
        return CallOrigin(self.base_dir)


class MemoryPaging(Arguments):
    """Paging, for the tools whose `limit` is On Board's."""

    offset: int = Field(0, ge=0, le=10**9)
    brief: bool = Field(False, description="Titles only")


class TextReply(Reply):
    """A reply that holds its own text for agents and people."""

    message: str


def shown(render: Callable[[R], str]) -> Callable[[R], str]:
    """Wrap a function that renders a reply, so that the text also has the reply's advice and notices."""

    def with_notices(whole: R) -> str:
        reply: Reply = whole
        notices = {
            "Secrets were left out of the record": reply.get("redacted"),
            "These arguments were ignored": reply.get("ignored_arguments"),
            "These damaged records are left out (run `git oboe doctor`)": reply.get("unreadable"),
        }
        said = (f"{words}: {listed(names)}." for words, names in notices.items() if names)
        return blocks(render(whole), reply.get("advice"), *warnings_of(reply), *said)

    return with_notices


def _message(reply: TextReply) -> str:
    return reply["message"]


MESSAGE = shown(_message)
