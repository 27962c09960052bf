"""A page's values as HTML. The stylesheet and the script are in the page, allowed by their hashes."""

from base64 import b64encode
from functools import cache
from hashlib import sha256

from markupsafe import Markup

from gitobo import templates
from gitobo.board.markdown import code_lines, files_of, stale_mark
from gitobo.code.wording import described
from gitobo.policy import is_a_persons
from gitobo.sessions.approved_text import visible
from gitobo.text import counted, one_line
from gitobo.times import local_minute
from gitobo.tools.inbox import HEADINGS
from gitobo.web.fields import differences, field_label, without_bookkeeping
from gitobo.web.wording import actor, with_code, with_links

Values = dict[str, object]

_TONES = {
    word: tone
    for tone, words in {
        "good": "completed approved closed",
        "info": "in_progress active claimed approved_for_later",
        "warn": "deferred paused stale changes_requested submitted high warning",
        "bad": "blocked denied rejected kia critical blocker",
    }.items()
    for word in words.split()
}


@cache
def _shared() -> Values:
    inline = {
        "style": templates.source("style.css") + templates.source("web/page.css"),
        "script": templates.source("web/page.js"),
    }
    hashes = {
        f"{name}_hash": f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
        for name, text in inline.items()
    }
    return {
        **{name: Markup(text) for name, text in inline.items()},
        **hashes,
        "actor": actor,
        "code_lines": code_lines,
        "counted": counted,
        "described": described,
        "differences": differences,
        "field_label": field_label,
        "files_of": files_of,
        "stale_mark": stale_mark,
        "inbox_headings": HEADINGS,
        "is_a_persons": is_a_persons,
        "local": local_minute,
        "one_line": one_line,
        "tones": _TONES,
        "visible": visible,
        "with_code": with_code,
        "with_links": with_links,
        "without_bookkeeping": without_bookkeeping,
    }


def render(name: str, values: Values) -> bytes:
    # An imported text or a folder's name may hold a lone surrogate.
    return templates.render(f"web/{name}.html", **_shared(), **values).encode(errors="replace")
