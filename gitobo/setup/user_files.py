"""Reads the user's config and instruction files. The errors do not name the file: the caller does."""

import os
from pathlib import Path

from gitobo.errors import InvalidInput
from gitobo.limits import FILE_BYTES, MB


def read(path: Path) -> bytes | None:
    """The content of a file, or None if there is none."""
    try:
        if path.exists() and not path.is_file():
            raise InvalidInput("It is not a file.", "Move it away and run this again.")
        if path.stat().st_size > FILE_BYTES:
            raise InvalidInput(f"It is larger than the limit of {FILE_BYTES // MB} MB.", "Shorten it.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InvalidInput(f"It cannot be read: {error.strerror}.", "Check it and its folders.") from error


def dangling_link(path: Path) -> Path | None:
    """The path itself, or the folder above it, that is a link to something that does not exist."""
    return next(
        (each for each in (path, *path.parents) if os.path.islink(each) and not os.path.exists(each)), None
    )


def decode(data: bytes | None) -> str:
    """A file's content as text. Bytes that are not UTF-8 are kept as surrogates, to be written back."""
    if data and b"\0" in data:
        raise InvalidInput("It is not UTF-8 text.", "Save it as UTF-8 and run this again.")
    return (data or b"").decode("utf-8-sig", "surrogateescape")
