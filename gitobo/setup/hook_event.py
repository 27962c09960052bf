"""The JSON that an agent client gives a hook on standard input, in the forms that the clients have."""

import json
import os
import sys
import threading
from contextlib import suppress
from typing import Any

from gitobo.limits import MB

Event = dict[str, Any]

_READ_SECONDS = 2
# After a tool has run, the event holds its whole result.
_MOST_BYTES = 64 * MB


def read_event() -> Event:
    """The JSON object on standard input, or an empty one.

    The read has a timeout, since some clients never close the stream.
    """
    found: Event = {}

    def read() -> None:
        with suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):
            if not sys.stdin.isatty():
                found.update(json.loads(sys.stdin.buffer.read(_MOST_BYTES)))

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(_READ_SECONDS)
    return found


def folder_of(event: Event) -> str | None:
    """The project that the client names. A user's hooks may be run in another folder."""
    roots = event.get("workspace_roots") or event.get("workspaceRoots")
    folder = roots[0] if roots and isinstance(roots, list) else event.get("cwd")
    return folder if isinstance(folder, str) and os.path.isdir(folder) else None


def chat_of(event: Event) -> object:
    """The client's id for the conversation, if it gives one."""
    return next(filter(None, map(event.get, ("conversation_id", "session_id", "sessionId", "taskId"))), None)


def reply_with(text: str, client: str, event: Event, event_name: str) -> dict[str, Any]:
    """Text in the form that the running client reads. Cursor and Copilot run Claude Code's hooks too."""
    nested = {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}
    if client == "cursor" or "cursor_version" in event:
        return {"additional_context": text}
    if client == "cline":
        return {"cancel": False, "contextModification": text}
    if client == "copilot" or (client == "claude" and "timestamp" in event):
        return nested | {"additionalContext": text}  # VS Code reads the one, and Copilot CLI the other
    return nested
