"""Tool arguments: the shapes that clients really send, read into one model for each tool."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
)
from pydantic.json_schema import SkipJsonSchema

from gitobo.cache import as_path
from gitobo.errors import InvalidInput
from gitobo.git.dates import parse_date
from gitobo.json_input import parse_json
from gitobo.limits import check_batch, check_json
from gitobo.sessions import checks
from gitobo.sessions.checks import is_blank
from gitobo.text import quoted
from gitobo.times import stamp
from gitobo.tools.context import CallOrigin

# Gemini CLI adds this to every call.
_CLIENT_ARGUMENTS = {"wait_for_previous"}
_ENDS_IN_A_NAME = re.compile(r"(\.json(-[0-9a-f]{4,12})?|session_[0-9_]{15}|[0-9a-f]{12})[/\s]?\Z")


def _item_id(value: object) -> int | str:
    try:
        return checks.item_id(value)
    except ValueError as wanted:
        raise ValueError(f"must be {wanted}") from None


def _word(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _maybe_word(value: object) -> object:
    return None if is_blank(value) else _word(value)


Word = BeforeValidator(_word)
# For an optional word, where "", "none" and "null" mean that it is not given.
MaybeWord = BeforeValidator(_maybe_word)
# The same, where "none" is one of the choices.
MaybeChoice = BeforeValidator(lambda value: "none" if _word(value) == "none" else _maybe_word(value))
NotBlank = BeforeValidator(lambda value: None if isinstance(value, str) and not value.strip() else value)
FromJsonText = BeforeValidator(lambda value: parse_json(value, "items") if isinstance(value, str) else value)

# Some models refuse a schema that has a union of types. A number is taken all the same.
ItemId = Annotated[int | str, PlainValidator(_item_id), WithJsonSchema({"type": "string"})]
Batch = Annotated[Any, FromJsonText, WithJsonSchema({"type": "array", "items": {"type": "object"}})]
Count = Annotated[int, Field(ge=0, le=2**62), WithJsonSchema({"type": "integer"})]


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)
    # Names that older releases of oboe-mcp used, and the names that they go by now.
    renamed: ClassVar[dict[str, str]] = {}
    # For any other argument, null means that it is not given.
    nullable: ClassVar[tuple[str, ...]] = ()
    # The board reads the same from every worktree of a repository.
    on_the_board: ClassVar[bool] = False

    @property
    def origin(self) -> CallOrigin:
        return CallOrigin()

    @property
    def only_reads(self) -> bool:
        """Whether a tool that is not marked as read-only writes nothing with these arguments."""
        return False

    @property
    def caller_limits(self) -> Literal["entries", "length"] | None:
        """What the caller has limited in the reply, if anything. That replaces the server's own limit."""
        return "entries" if "limit" in self.model_fields_set else None

    @classmethod
    def read(cls, tool: str, given: Mapping[str, Any]) -> tuple[Self, list[str]]:
        """The arguments, and the names of any that the tool does not take."""
        values = dict(given)
        if isinstance(wrapped := values.get("params"), str):
            wrapped = parse_json(wrapped, "params")
        if isinstance(wrapped, dict):
            del values["params"]
            values |= wrapped
        if isinstance(batch := values.get("items"), list):
            check_batch(len(batch))  # before each of them is looked at
        for name, value in values.items():
            check_json(value, f"The argument {name!a}")
        for old, new in cls.renamed.items():
            if old in values and values.get(new) is None:
                values[new] = values.pop(old)
        fields = cls.model_fields
        known = {
            name: value
            for name, value in values.items()
            if name in fields and (value is not None or fields[name].is_required() or name in cls.nullable)
        }
        try:
            return cls.model_validate(known), sorted(values.keys() - fields.keys() - _CLIENT_ARGUMENTS)
        except ValidationError as error:
            problems = "; ".join(_problem(each) for each in error.errors()[:5])
            raise InvalidInput(
                f"{problems}.", "Correct it and try again.", f"{tool} takes: {', '.join(fields)}."
            ) from None


def _problem(error: Any) -> str:
    name = ".".join(str(part) for part in error["loc"])
    if error["type"] == "missing":
        return f"{name} is required"
    if error["type"] in ("string_too_short", "too_short") and error["ctx"]["min_length"] == 1:
        return f"{name} must not be empty"
    if error["type"] == "string_too_long":
        return (
            f"{name} has {len(str(error['input'])):,} characters, and may have {error['ctx']['max_length']:,}"
        )
    wanted = re.sub(r"^(Input|String|List) should", "must", error["msg"].removeprefix("Value error, "))
    wanted = wanted.partition(" after validation")[0].partition(", unable to ")[0]
    return f"{name} {wanted}, not {quoted(error['input'])}"


class InRepository(Arguments):
    base_dir: str | None = None
    agent_name: SkipJsonSchema[str | None] = None

    @property
    def origin(self) -> CallOrigin:
        return CallOrigin(self.base_dir, self.agent_name)

    def origin_of(self, session_file: str | None) -> CallOrigin:
        """A session's path names its repository too."""
        path = as_path(session_file if session_file and _ENDS_IN_A_NAME.search(session_file) else "")
        folder = str(as_path(self.base_dir or "") / path.parent) if len(path.parts) > 1 else self.base_dir
        return CallOrigin(folder, self.agent_name)


class WithAgentName(InRepository):
    """Every tool takes the caller's name, but only the schemas of those that use it spend bytes on it."""

    agent_name: str | None = None


class InSession(InRepository):
    session_file: str

    @property
    def origin(self) -> CallOrigin:
        return self.origin_of(self.session_file)


class OnItem(InSession):
    item_id: ItemId


class Paged(Arguments):
    limit: Count | None = Field(None, description="0 for all")
    offset: Count = 0
    brief: bool = False


def session_name(session_file: str) -> str:
    """The last part of a session's path. A title stays whole, even if it has a slash in it."""
    return as_path(session_file).name if _ENDS_IN_A_NAME.search(session_file) else session_file


def moment(argument: str, text: str | None) -> str | None:
    """A caller's date or time as a stored time."""
    try:
        return stamp(parse_date(text)) if text and text.strip() else None
    except ValueError:
        raise InvalidInput(
            f"{argument} must be a date or time, not {quoted(text)}.",
            'Write it as 2027-03-01, 2027-03-01T09:30+01:00 or "2 weeks ago". Without an offset it is local.',
        ) from None
