"""The part of SARIF 2.1 that a finding is made from, and the references that a log makes to itself."""

import re
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from gitobo.errors import InvalidInput
from gitobo.text import quoted

Level = Annotated[
    Literal["error", "warning", "note", "none"],
    BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value),
]
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([0-9]{1,9})\}")
_LINK_TO_LOCATION = re.compile(r"\[([^\[\]]*)\]\([0-9]+\)")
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
    short_description: Text = Text()
    help_uri: str = ""
    message_strings: dict[str, Text] = {}
    default_configuration: Configuration = Configuration()
    properties: dict[str, Any] = {}


class Component(Part):
    name: str = ""
    rules: tuple[Rule, ...] = ()
    global_message_strings: dict[str, Text] = {}

    @cached_property
    def by_id(self) -> dict[str, Rule]:
        return {rule.id: rule for rule in self.rules}


class Tool(Part):
    driver: Component
    extensions: tuple[Component, ...] = ()


class Reference(Part):
    index: int = -1
    name: str = ""


class RuleReference(Part):
    id: str = ""
    index: int = -1
    tool_component: Reference = Reference()


class FileReference(Part):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class Artifact(Part):
    location: FileReference = FileReference()


class Region(Part):
    start_line: int = 0
    snippet: Text = Text()


class PhysicalLocation(Part):
    artifact_location: FileReference = FileReference()
    region: Region = Region()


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


class Invocation(Part):
    execution_successful: bool = True


_NOWHERE, _NO_RULE = PhysicalLocation(), Rule()


def malformed(place: str, problem: str) -> InvalidInput:
    return InvalidInput(f"{place} {problem}.", _ADVICE)


def _entry(entries: tuple[Any, ...], index: int, what: str, place: str) -> Any:
    if index >= len(entries):
        raise malformed(place, f"names {what} {index}, but the log lists {len(entries)}")
    return entries[index]


class Run(Part):
    tool: Tool
    results: tuple[Result, ...] = ()
    artifacts: tuple[Artifact, ...] = ()
    original_uri_base_ids: dict[str, FileReference] = {}
    invocations: tuple[Invocation, ...] = ()

    def _components(self, result: Result, place: str) -> tuple[Component, ...]:
        """Where a result's rule may be, the likeliest first."""
        named, every = result.rule.tool_component, (self.tool.driver, *self.tool.extensions)
        if named.index >= 0:
            return (_entry(self.tool.extensions, named.index, "extension", place),)
        return tuple(each for each in every if named.name and each.name == named.name) or every

    def rule_of(self, result: Result, place: str) -> Rule:
        components = self._components(result, place)
        name, index = result.rule_id or result.rule.id, max(result.rule_index, result.rule.index)
        # The id goes first: scripts that merge or filter logs often leave the index behind.
        if name and (rule := next((each.by_id[name] for each in components if name in each.by_id), None)):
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


def read_log(log: dict[str, Any], source: str) -> Log:
    if not str(version := log.get("version") or "2.1").strip().startswith("2.1"):
        raise InvalidInput(f"{source} is SARIF version {quoted(version)}.", _ADVICE)
    try:
        parsed = Log.model_validate(log)
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        wanted = (
            _WANTED.get(first["type"]) or first["msg"].removeprefix("Input should be ").split(", unable")[0]
        )
        problem = (
            "is missing" if first["type"] == "missing" else f"must be {wanted}, not {quoted(first['input'])}"
        )
        raise malformed(f"{source}: {path[1:]}", problem) from None
    for number, run in enumerate(parsed.runs):
        if not run.results and not all(each.execution_successful for each in run.invocations):
            raise InvalidInput(
                f"{source}: runs[{number}] has no results because the scanner failed.",
                "See what the scanner reported, and scan again.",
            )
    return parsed
