"""The briefing that a client's start-up hook prints, in the JSON form that this client reads."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import portalocker

from gitobo import permissions
from gitobo.setup.hook_event import chat_of, reply_with
from gitobo.store import derive_key
from gitobo.tools import Context
from gitobo.tools.internal.file_notices import forget_chat
from gitobo.tools.internal.repository import repository
from gitobo.tools.internal.startup import short_briefing

BRIEFING_BYTES = 1950  # as a JSON string, which leaves room for its wrapping within 2 KB
# Hooks of one start run within this time of each other; a later one is a resumed or compacted session.
_SAME_START_SECONDS = 20
# Cline's hook runs before every tool of a task, and only the first should speak.
_SAME_TASK_SECONDS = 7 * 24 * 3600


def _is_first(local_dir: Path, event: dict[str, Any]) -> bool:
    """Whether no other hook has briefed this start. A client may run the project's hook and the user's."""
    if not (session := chat_of(event)):
        return True
    key, now = derive_key(ascii(session), ascii(event.get("source") == "compact")), time.time()
    window = _SAME_TASK_SECONDS if "preToolUse" in event else _SAME_START_SECONDS
    with (
        suppress(OSError, portalocker.LockException),
        permissions.creating(local_dir / "briefed"),
        portalocker.Lock(local_dir / "briefed", "a+", timeout=5, check_interval=0.01) as file,
    ):
        file.seek(0)
        recent: dict[str, float] = {}
        with suppress(ValueError, TypeError, AttributeError):
            recent = {each: at for each, at in json.load(file).items() if abs(now - at) < _SAME_TASK_SECONDS}
        if key in recent and abs(now - recent[key]) < window:
            return False
        file.truncate(0)
        file.write(json.dumps(recent | {key: now}))
        file.flush()
    return True


def reply(context: Context, client: str, event: dict[str, Any]) -> dict[str, Any] | None:
    """The briefing, in the form that the running client reads. None if there is nothing to say."""
    if event.get("source") == "compact":
        forget_chat(context, chat_of(event))
    if not _is_first(repository(context).local_dir, event) or not (
        text := short_briefing(context, BRIEFING_BYTES)
    ):
        return None
    return reply_with(text, client, event, "SessionStart")
