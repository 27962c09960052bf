"""Pydantic models for the parts of a SARIF 2.1 log that we read. The classes have SARIF's own names."""

import re
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, WrapValidator, model_validator
from pydantic import ValidatorFunctionWrapHandler as Validator
from pydantic.alias_generators import to_camel

from gitobo.errors import InvalidInput
from gitobo.importers.fields import RawObject
from gitobo.text import one_line, quoted

Level = Annotated[
    Literal["error", "warning", "note", "none"],
    BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value),
]
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([0-9]{1,9})\}")
_LINK_TO_LOCATION = re.compile(r"\[([^\[\]]*)\]\([0-9]+\)")
_MOST_LINES = 2**31
_ADVICE = "Give the SARIF 2.1 log as the scanner wrote it."


class Part(BaseModel):
    model_config = ConfigDict(
        frozen=True, str_strip_whitespace=True, alias_generator=to_camel, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: object) -> object:
        """The schema allows almost no null, but scanners write it for what they do not know."""
        return {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given


P = TypeVar("P", bound=Part)


class Text(Part):
    text: str = ""
    markdown: str = ""


class Message(Text):
    id: str = ""
    arguments: tuple[str, ...] = ()


class Configuration(Part):
    level: Level = "warning"


class Rule(Part):
    id: str = ""
    guid: str = ""
    short_description: Text = Text()
    help_uri: str = ""
    message_strings: dict[str, Text] = {}
    default_configuration: Configuration = Configuration()
    properties: dict[str, Any] = {}


def _valid_part_of_rule(given: object, validate: Validator) -> Any:
    """A rule only describes its results, so a member that is malformed is dropped and costs none of them."""
    if not isinstance(given, dict):
        return Rule()
    try:
        return validate(given)
    except ValidationError as error:
        bad = {each["loc"][0] for each in error.errors()}
        return validate({name: value for name, value in given.items() if name not in bad})


class Component(Part):
    name: str = ""
    guid: str = ""
    rules: tuple[Annotated[Rule, WrapValidator(_valid_part_of_rule)], ...] = ()
    global_message_strings: dict[str, Text] = {}

    @cached_property
    def by_id(self) -> dict[str, Rule]:
        return {rule.id: rule for rule in self.rules}

    @cached_property
    def by_guid(self) -> dict[str, Rule]:
        return {rule.guid.lower(): rule for rule in self.rules if rule.guid}


class Tool(Part):
    driver: Component
    extensions: tuple[Component, ...] = ()


class Reference(Part):
    index: int = -1
    name: str = ""
    guid: str = ""


class RuleReference(Part):
    id: str = ""
    index: int = -1
    guid: str = ""
    tool_component: Reference = Reference()


class FileReference(Part):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class Artifact(Part):
    location: FileReference = FileReference()


class Region(Part):
    start_line: int = 0
    start_column: int = 0
    end_line: int = 0
    end_column: int = 0
    snippet: Text = Text()

    @property
    def lines(self) -> range:
        """A region that ends at the first column holds nothing of that line."""
        last = max(self.end_line - (self.end_column == 1), self.start_line)
        return range(self.start_line, last + 1) if 0 < self.start_line < _MOST_LINES > last else range(0)

    @property
    def is_whole_file(self) -> bool:
        """Scanners put a finding about a file as a whole on no line, or on an empty region at its start."""
        return not self.lines or (self.start_line, max(self.end_line, 1), self.end_column) == (1, 1, 1)


class PhysicalLocation(Part):
    artifact_location: FileReference = FileReference()
    region: Region = Region()
    context_region: Region = Region()


class Location(Part):
    physical_location: PhysicalLocation = PhysicalLocation()


class Suppression(Part):
    status: str = "accepted"


class Fix(Part):
    description: Text = Text()


class Result(Part):
    message: Message
    rule_id: str = ""
    rule_index: int = -1
    rule: RuleReference = RuleReference()
    kind: str = "fail"
    level: Level | None = None
    baseline_state: str = ""
    locations: tuple[Location, ...] = ()
    related_locations: tuple[Any, ...] = ()
    suppressions: tuple[Suppression, ...] = ()
    fixes: tuple[Fix, ...] = ()
    fingerprints: dict[str, str] | None = None
    partial_fingerprints: dict[str, str] | None = None
    properties: dict[str, Any] | None = None

    @property
    def needs_review(self) -> bool:
        suppressed = {each.status.lower() for each in self.suppressions} == {"accepted"}
        passed = self.kind.lower() in ("pass", "notapplicable")
        return not (suppressed or passed or self.baseline_state.lower() == "absent")

    @property
    def location(self) -> PhysicalLocation:
        return self.locations[0].physical_location if self.locations else _NOWHERE


class Notification(Part):
    level: str = "warning"
    message: Text = Text()


class Invocation(Part):
    execution_successful: bool = True
    tool_execution_notifications: tuple[Notification, ...] = ()
    tool_configuration_notifications: tuple[Notification, ...] = ()

    @property
    def errors(self) -> list[str]:
        notifications = (*self.tool_execution_notifications, *self.tool_configuration_notifications)
        return [each.message.text for each in notifications if each.level.lower() == "error"]


class Automation(Part):
    id: str = ""


_NOWHERE, _NO_RULE = PhysicalLocation(), Rule()


def malformed(place: str, problem: str) -> InvalidInput:
    return InvalidInput(f"{place} {problem}.", _ADVICE)


def _entry(entries: tuple[Any, ...], index: int, what: str, place: str) -> Any:
    if index >= len(entries):
        raise malformed(place, f"names {what} {index}, but the log lists {len(entries)}")
    return entries[index]


class Run(Part):
    tool: Tool
    # Each is checked by itself, so that a malformed one costs no other. None says that nothing was scanned.
    results: tuple[Any, ...] | None = None
    automation_details: Automation = Automation()
    artifacts: tuple[Artifact, ...] = ()
    original_uri_base_ids: dict[str, FileReference] = {}
    invocations: tuple[Invocation, ...] = ()

    @property
    def scanner(self) -> str:
        """The tool, with the category that tells its analyses apart, such as one for each language."""
        category = self.automation_details.id.rpartition("/")[0]
        return f"{self.tool.driver.name} ({category})" if category else self.tool.driver.name

    @property
    def failure(self) -> str | None:
        """None if the run says that it went through. Otherwise its first error, or "" if it gives none."""
        errors = [error for each in self.invocations for error in each.errors]
        if errors or self.results is None or not all(each.execution_successful for each in self.invocations):
            return one_line(errors[0], 200) if errors else ""
        return None

    def _components(self, result: Result, place: str) -> tuple[Component, ...]:
        """Where a result's rule may be, the likeliest first."""
        named, every = result.rule.tool_component, (self.tool.driver, *self.tool.extensions)
        if named.index >= 0:
            return (_entry(self.tool.extensions, named.index, "extension", place),)
        if named.guid:
            if found := tuple(each for each in every if each.guid.lower() == named.guid.lower()):
                return found
            raise malformed(place, f"names the component {quoted(named.guid)}, which the log does not list")
        return tuple(each for each in every if named.name and each.name == named.name) or every

    def rule_of(self, result: Result, place: str) -> Rule:
        components = self._components(result, place)
        name, index = result.rule_id or result.rule.id, max(result.rule_index, result.rule.index)
        # The id goes first: scripts that merge or filter logs often leave the index behind.
        if name and (rule := next((each.by_id[name] for each in components if name in each.by_id), None)):
            return rule
        guid = result.rule.guid.lower()
        if rule := next((each.by_guid[guid] for each in components if guid in each.by_guid), None):
            return rule
        if index < 0 or (name and index >= len(components[0].rules)):
            return _NO_RULE
        indexed: Rule = _entry(components[0].rules, index, "rule", place)
        return indexed

    def text_of(self, result: Result, rule: Rule, place: str) -> str:
        message = result.message
        text = message.text or message.markdown
        if not text and message.id:
            tables = [rule.message_strings]
            tables += [each.global_message_strings for each in self._components(result, place)]
            text = next((table[message.id].text for table in tables if message.id in table), "")
            if not text:
                raise malformed(place, f"names the message {quoted(message.id)}, which the log does not hold")

        def fill(found: re.Match[str]) -> str:
            if found[1] is None:
                return found[0][0]
            return str(_entry(message.arguments, int(found[1]), "message argument", place))

        # Few scanners escape the braces and brackets of the code that they quote, so these count as
        # markup only where the result has something for them to refer to.
        if message.arguments:
            text = _PLACEHOLDER.sub(fill, text)
        return (_LINK_TO_LOCATION.sub(r"\1", text) if result.related_locations else text).strip()

    def uris_of(self, result: Result, place: str) -> list[str]:
        """A result's file: its own URI, then those of the bases that it is relative to, from the inside."""
        file = result.location.artifact_location
        if not file.uri and file.index >= 0:
            file = _entry(self.artifacts, file.index, "artifact", place).location
        uris, seen = [file.uri], set()
        while file.uri_base_id in self.original_uri_base_ids:
            if file.uri_base_id in seen:
                raise malformed(place, f"has the uriBaseId {quoted(file.uri_base_id)}, which leads to itself")
            seen.add(file.uri_base_id)
            file = self.original_uri_base_ids[file.uri_base_id]
            uris.append(file.uri)
        return [uri for uri in uris if uri] if uris[0] else []


class Log(Part):
    runs: tuple[Run, ...]


_WANTED = {"model_type": "an object", "dict_type": "an object", "tuple_type": "a list", "string_type": "text"}


def checked(model: type[P], given: object, source: str, place: str = "") -> P:
    """`place` is where in the log this part stands, and is empty for the whole log."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        wanted = (
            _WANTED.get(first["type"]) or first["msg"].removeprefix("Input should be ").split(", unable")[0]
        )
        problem = (
            "is missing" if first["type"] == "missing" else f"must be {wanted}, not {quoted(first['input'])}"
        )
        raise malformed(f"{source}: {(place + path).removeprefix('.')}", problem) from None


def read_log(log: RawObject, source: str) -> Log:
    if not str(version := log.get("version") or "2.1").strip().startswith("2.1"):
        raise InvalidInput(f"{source} is SARIF version {quoted(version)}.", _ADVICE)
    return checked(Log, log, source)
