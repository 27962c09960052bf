"""A tool call far past a limit. Parsed whole, it could take all of the server's memory."""

import re
from typing import NamedTuple

from pydantic_core import from_json

from gitobo.errors import InvalidInput
from gitobo.json_input import survey_call
from gitobo.limits import MB

# Up to here, the tool's own checks are soon enough.
_LARGE = 8 * MB
_ENDS = 512
_TEXT = r'"[^"\\\x00-\x1f]*"'
_ID = rf'"id"\s*:\s*(0|[1-9]\d*|{_TEXT})\s*'
_MEMBER = rf"\s*{_TEXT}\s*:\s*{_TEXT}\s*"
# The Python SDK puts the id before the parameters, and the TypeScript SDK after them.
_ID_FIRST = re.compile(rf"\s*\{{(?:{_MEMBER},)*\s*{_ID},")
_ID_LAST = re.compile(rf",\s*{_ID}(?:,{_MEMBER})*\}}\s*\Z")


class Refusal(NamedTuple):
    number: int | str
    error: InvalidInput


def refusal(line: str) -> Refusal | None:
    if len(line) > _LARGE and (found := _ID_FIRST.match(line[:_ENDS]) or _ID_LAST.search(line[-_ENDS:])):
        try:
            survey_call(line)
        except InvalidInput as error:
            return Refusal(from_json(found[1]), error)
    return None
