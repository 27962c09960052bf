"""The hook that runs when an agent reads or edits a file, and tells it of the records about that file."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from gitobo.setup.hook_event import Event, chat_of, folder_of, reply_with
from gitobo.tools import Context
from gitobo.tools.internal.file_notices import notice_for


class FileHook(NamedTuple):
    """The client event that runs the hook, and a pattern for the tools. Without one, it runs for all."""

    event: str
    matcher: str = ""


# A hook after the tool cannot block it, and the model gets the text with the tool's result either way.
FILE_HOOKS = {
    "claude": FileHook("PostToolUse", "Read|Edit|MultiEdit|Write|NotebookEdit"),
    # Codex reads files through the shell, and only its hook before a tool is known to reach the model.
    "codex": FileHook("PreToolUse", "apply_patch|Bash"),
    "gemini": FileHook("AfterTool", "read_file|write_file|replace"),
    "copilot": FileHook("PostToolUse"),
    "cursor": FileHook("postToolUse", "Read|Write"),
    "cline": FileHook("PostToolUse"),
    "opencode": FileHook("tool.execute.after"),
}

_FILE_TOOL = re.compile(r"read|view|edit|write|create|replace|patch|insert", re.IGNORECASE)
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path", "files", "replacements")
_PATCH_KEYS = ("command", "input", "patch", "patchText", "diff")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)
_SHELL_WORD = re.compile(r"""'([^']+)'|"([^"]+)"|([^\s'";|&<>()]+)""")
_MOST_FILES, _MOST_WORDS_CHARS = 20, 4000


def _decoded(value: Any) -> Any:
    """A value, parsed if it is JSON inside a string, as some clients send it."""
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) and value[:1] in ("[", "{") else value
    return value


def _named_in(value: Any, depth: int = 0) -> Iterator[str]:
    value = _decoded(value)
    if isinstance(value, str):
        yield value
    elif depth < 4 and isinstance(value, list | dict):
        for each in value if isinstance(value, list) else map(value.get, _PATH_KEYS):
            yield from _named_in(each, depth + 1)


def files_of(event: Event, client: str, folder: str) -> list[str]:
    """The files that the tool reads or edits, as absolute paths."""
    call = event.get("postToolUse") or event.get("preToolUse") or event
    name = str(call.get("tool_name") or call.get("toolName"))
    given = _decoded(call.get("tool_input") or call.get("toolArgs") or call.get("parameters"))
    given = given if isinstance(given, dict) else {"input": given}
    texts = "\n".join(each for each in map(given.get, _PATCH_KEYS) if isinstance(each, str))
    if _FILE_TOOL.search(name):
        names = [*_named_in(given), *_PATCHED_FILE.findall(texts)]
    elif client == "codex":
        words = ("".join(found) for found in _SHELL_WORD.findall(texts[:_MOST_WORDS_CHARS]))
        names = [word for word in words if os.path.isfile(os.path.join(folder, word))]
    else:
        return []
    paths = dict.fromkeys(os.path.join(folder, name) for name in names if name)
    return [path for path in paths if not os.path.isdir(path)][:_MOST_FILES]


def reply(context: Context, client: str, event: Event) -> dict[str, Any] | None:
    """None if there is nothing new to say."""
    cwd = event.get("cwd")
    folder = cwd if isinstance(cwd, str) and os.path.isdir(cwd) else folder_of(event) or str(context.folder())
    # A subagent shares its parent's session, and not what that has been told.
    if text := notice_for(
        context, folder, files_of(event, client, folder), chat_of(event), event.get("agent_id")
    ):
        return reply_with(text, client, event, FILE_HOOKS[client].event)
    return None
