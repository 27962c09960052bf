"""A page's values as HTML. The stylesheet and the script are in the page, allowed by their hashes."""

from base64 import b64encode
from functools import cache
from hashlib import sha256

from markupsafe import Markup, escape

from gitobo import templates
from gitobo.board.markdown import code_lines, files_of, stale_mark
from gitobo.code.wording import described
from gitobo.sessions.approved_text import visible
from gitobo.text import counted, one_line, printable
from gitobo.times import local_minute
from gitobo.web.fields import differences, without_bookkeeping

Values = dict[str, object]

_TONES = {
    word: tone
    for tone, words in {
        "good": "completed approved closed",
        "info": "in_progress active claimed approved_for_later",
        "warn": "deferred paused stale submitted high warning",
        "bad": "blocked denied rejected kia critical blocker",
    }.items()
    for word in words.split()
}


def _with_code(text: str) -> Markup:
    """A message, with the commands that it quotes set as code."""
    parts = printable(text).split("`")
    if len(parts) % 2 == 0:
        return escape(printable(text))
    return Markup().join(Markup("<code>%s</code>") % part if n % 2 else part for n, part in enumerate(parts))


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
        "code_lines": code_lines,
        "counted": counted,
        "described": described,
        "differences": differences,
        "files_of": files_of,
        "stale_mark": stale_mark,
        "local": local_minute,
        "one_line": one_line,
        "tones": _TONES,
        "visible": visible,
        "with_code": _with_code,
        "without_bookkeeping": without_bookkeeping,
    }


def render(name: str, values: Values) -> bytes:
    # An imported text or a folder's name may hold a lone surrogate.
    return templates.render(f"web/{name}.html", **_shared(), **values).encode(errors="replace")
