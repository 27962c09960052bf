"""Small pieces of HTML and wording that the templates use: links on ids, quoted commands, and who acted."""

import re

from markupsafe import Markup, escape

from gitobo.audit.log import LogEntry
from gitobo.policy import is_a_persons
from gitobo.text import printable

_TICKET_ID = re.compile(r"\b(TK-[0-9a-f]{12})\b")


def with_code(text: str) -> Markup:
    """A message, with the commands that it quotes set as code."""
    parts = printable(text).split("`")
    if len(parts) % 2 == 0:
        return escape(printable(text))
    return Markup().join(Markup("<code>%s</code>") % part if n % 2 else part for n, part in enumerate(parts))


def with_links(text: str, root: str) -> Markup:
    """Stored text, with each ticket's id as a link to its page."""
    link = Markup('<a href="%s/tickets/%s">%s</a>')
    parts = enumerate(_TICKET_ID.split(printable(text)))
    return Markup().join(
        link % (root, part.removeprefix("TK-"), part) if n % 2 else part for n, part in parts
    )


def actor(event: LogEntry) -> str:
    """Who acted. Git records the developer's name even for an agent that gave none of its own."""
    if event["agent"]:
        return event["agent"]
    fields = (change.get("fields", {}) for change in event.get("changes", ()))
    channels = [field["to"] for each in fields for name, field in each.items() if name.endswith(".channel")]
    if channel := next(filter(None, channels), None):
        is_person = is_a_persons(channel) or channel == "imported"
    else:
        is_person = event["via"] not in ("mcp", "api")
    return event["user"] if is_person else "an unnamed agent"
