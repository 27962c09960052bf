"""The type of an argument that is handed on to git or to the file system: a path, a revision or a URL."""

from typing import Annotated

from pydantic import AfterValidator


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must be text with no NUL character")
    return text


SystemText = Annotated[str, AfterValidator(_without_nul)]
