"""The stated limits, and the checks of a value against them."""

import math
import re

from gitobo.errors import InvalidInput

MB = 1024 * 1024
RECORD_BYTES = 1 * MB
# What one step of a workflow may add to a record that is full, so that it can always be closed.
STEP_BYTES = 128 * 1024
FILE_BYTES = 256 * MB
CHECKLIST_BYTES = 16 * MB
BATCH_ITEMS = 100_000
SIGNED_AT_ONCE = 5000
JSON_DEPTH = 64
# A larger file is neither anchored nor shown.
SOURCE_BYTES = 8 * MB
# Of a record's further files, the anchors are made when it is read.
STORED_ANCHORS = 100

# Python refuses to write a whole number of more than 4,300 digits.
_NUMBER_BITS = 14_000
_SURROGATE = re.compile("[\ud800-\udfff]")


def check_batch(count: int) -> None:
    if count > BATCH_ITEMS:
        raise past_batch_limit(f"The batch has {count:,} items")


def check_json(value: object, source: str) -> None:
    """Refuse what Python can hold but a UTF-8 JSON record cannot."""
    level = [value]
    for depth in range(JSON_DEPTH + 1):
        below: list[object] = []
        for node in level:
            if isinstance(node, str):
                if not node.isascii() and _SURROGATE.search(node):
                    raise InvalidInput(
                        f"{source} holds text that is not valid Unicode: {node[:60]!a}.",
                        "Give the text as UTF-8, with no lone surrogate.",
                    )
            elif isinstance(node, int):
                if node.bit_length() > _NUMBER_BITS:
                    raise InvalidInput(f"{source} holds a number too long to store.", "Give it as text.")
            elif isinstance(node, float):
                if not math.isfinite(node):
                    raise InvalidInput(
                        f"{source} holds {node}, which JSON cannot store.", "Use null or text."
                    )
            elif isinstance(node, (dict, list, tuple)):
                if depth == JSON_DEPTH:
                    raise too_deep(source)
                below.extend(node)
                if isinstance(node, dict):
                    if not all(isinstance(name, str) for name in node):
                        raise InvalidInput(f"{source} has a key that is not text.", "Give every key as text.")
                    below.extend(node.values())
            elif node is not None:
                raise InvalidInput(
                    f"{source} holds a {type(node).__name__}, which is not a JSON value.", "Give it as text."
                )
        level = below
        if not level:
            return


def too_deep(source: str) -> InvalidInput:
    return InvalidInput(f"{source} is nested more than {JSON_DEPTH} levels deep.", "Flatten it.")


def past_batch_limit(finding: str) -> InvalidInput:
    return InvalidInput(f"{finding}; the limit is {BATCH_ITEMS:,}.", "Split it into smaller batches.")


def past_record_limit(finding: str) -> InvalidInput:
    return InvalidInput(
        f"{finding}; the limit for a record is {RECORD_BYTES // MB} MB.",
        "Keep long text in a file, and name the file instead.",
    )
