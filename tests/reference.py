"""The references and the man page, made from the code. Run this file to write them."""

from inspect import getclosurevars
from itertools import groupby
from pathlib import Path
from typing import get_type_hints

from gitobo.cli.setup.command_docs import command_docs
from gitobo.cli.setup.manual import man_page
from gitobo.replies import Reply
from gitobo.server.schemas import CompactSchema
from gitobo.tools import TOOLSETS, all_tools, every_tool

DOCS = Path(__file__).parent.parent / "docs"
MADE = "<!-- Made from the code by `python tests/reference.py`. -->"


def table(headers, rows):
    rows = [[str(cell).replace("|", "\\|") for cell in row] for row in rows]
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""


def options(doc):
    return table(["Option", "Meaning"], ((f"`{name}`", text) for name, text in doc.parameters))


def examples(doc):
    return "\n".join(["```sh", *doc.help.examples, "```"])


def commands():
    top, *rest = command_docs()
    parts = [
        MADE,
        "# Commands",
        top.help.text,
        examples(top),
        "The exit code is 0 on success, 1 for a refusal or a failed check, 2 for bad usage, and 3 for a bug "
        "in gitobo.",
        "These are the common options. `-s` is only for commands that act on a session, and `--version` "
        "takes no command.",
        options(top),
    ]
    for section, found in groupby(rest, lambda each: each.section):
        parts.append(f"## {section}")
        for each in found:
            parts += [f"### `{each.usage}`", each.help.text, examples(each), options(each)]
    return parts


def argument(name, schema, required):
    kinds = schema.get("enum") or schema.get("type", "")
    facts = [
        name in required and "Required",
        schema.get("description", ""),
        "maxLength" in schema and f"At most {schema['maxLength']:,} characters",
        schema.get("maximum", 10**9) < 10**9 and f"{schema['minimum']} to {schema['maximum']}",
        schema.get("default") and f"Default: {str(schema['default']).lower()}",
    ]
    return f"`{name}`", ", ".join(kinds) if isinstance(kinds, list) else kinds, ". ".join(filter(None, facts))


def tool_entry(tool):
    schema = tool.arguments.model_json_schema(schema_generator=CompactSchema)
    rows = [
        argument(field, about, schema.get("required", ()))
        for field, about in schema["properties"].items()
        if field not in ("base_dir", "agent_name") or "description" in about
    ]
    return [f"### `{tool.name}`", tool.description, table(["Argument", "Type", "Notes"], rows)]


def tools():
    parts = [
        MADE,
        "# Tools",
        "Every tool also takes `base_dir`, a folder in the repository, and `agent_name`, the caller. "
        'Arguments may be wrapped in `{"params": …}`, numbers, flags and lists may be sent as text, and '
        "`obo_` may stand for `oboe_`. A refusal is a tool error and changes nothing. `oboe_` tools reply "
        "with a JSON object, and `memory_` tools with Markdown.",
    ]
    shown = set()
    for toolset in TOOLSETS:
        parts.append(f"## {toolset.title()}")
        for name, tool in all_tools([toolset]).items():
            if name not in shown:
                shown.add(name)
                parts += tool_entry(tool)
    return parts


def python_only_tools():
    return [tool for name, tool in sorted(every_tool().items()) if name not in all_tools()]


def reply_type(tool):
    """`@reads` and `@writes` wrap the function that declares it."""
    return get_type_hints(getclosurevars(tool.run).nonlocals.get("function", tool.run))["return"]


def python():
    """The page's start is written by hand."""
    mark = "<!-- The rest is made from the code by `python tests/reference.py`. -->"
    parts = [(DOCS / "python.md").read_text("utf-8").partition(mark)[0].rstrip(), mark]
    for tool in python_only_tools():
        reply = reply_type(tool)
        keys = [
            f"`{key}`{'' if key in reply.__required_keys__ else '?'}"
            for key in get_type_hints(reply)
            if key not in Reply.__optional_keys__
        ]
        parts += [*tool_entry(tool), f"Reply: {', '.join(keys)}."]
    return parts


def pages():
    made = {"commands.md": commands(), "tools.md": tools(), "python.md": python()}
    return {name: "\n\n".join(filter(None, parts)) + "\n" for name, parts in made.items()} | {
        "git-oboe.1": man_page()
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, encoding="utf-8", newline="\n")
