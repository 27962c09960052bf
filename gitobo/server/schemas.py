"""Turns a tool into its entry in `tools/list`, kept short since it costs tokens in every conversation."""

from collections.abc import Collection
from typing import Any

from mcp import types
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from gitobo.tools import Tool

_NO_REAL_LIMIT = 10**9
# A name or a long text seldom reaches its limit, and the refusal then names the limit.
_LENGTHS_WORTH_SAYING = range(101, 5000)


class CompactSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


def input_schema(tool: Tool[Any], options: Collection[str] | None) -> dict[str, Any]:
    schema = tool.arguments.model_json_schema(schema_generator=CompactSchema)
    if options is not None:
        shown = {*schema.get("required", ()), *options}
        schema["properties"] = {name: each for name, each in schema["properties"].items() if name in shown}
    for argument in schema["properties"].values():
        if not argument.get("default"):
            argument.pop("default", None)
        argument.pop("minLength", None)
        if argument.get("minimum", 2) <= 1:
            del argument["minimum"]
        if argument.get("maximum", 0) >= _NO_REAL_LIMIT:
            del argument["maximum"]
        if argument.get("maxLength", 0) not in _LENGTHS_WORTH_SAYING:
            argument.pop("maxLength", None)
    return {key: schema[key] for key in ("type", "properties", "required") if key in schema}


def listing(tool: Tool[Any], options: Collection[str] | None = None) -> types.Tool:
    """A tool's entry in `tools/list`. With `options`, no other optional argument is shown."""
    if tool.read_only:
        hints = types.ToolAnnotations(read_only_hint=True)  # enough for a client to run it unasked
    else:
        hints = types.ToolAnnotations(destructive_hint=tool.destructive, open_world_hint=tool.open_world)
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=input_schema(tool, options),
        annotations=hints,
    )
