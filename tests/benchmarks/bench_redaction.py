"""Measure both errors of redaction, and its speed.

    python tests/benchmarks/bench_redaction.py [FOLDER ...]

Misses are counted over seeded random secrets of every shape in every wrapping. Hits are counted over the
text files in the folders, by default Python's standard library. Each is listed, because only a reader
can tell a false hit from a true one such as a key that a test uses.
"""

import gzip
import os
import random
import re
import sys
import sysconfig
import time
from collections import Counter
from pathlib import Path

from secret_samples import SHAPES, WRAPPINGS

from gitobo.store.redact import redact

SAMPLES = 20
PIECE_CHARS = 500_000
RECORDS = 100_000
MARKER = re.compile(r"\[redacted: ([a-z-]+)\]")


def report_misses(wrappings):
    missed = Counter()
    for shape, make in SHAPES.items():
        for wrapping, wrap in wrappings.items():
            rng = random.Random(f"{shape} {wrapping}")
            for _ in range(SAMPLES):
                sample = make(rng)
                missed[shape, wrapping] += sample.is_in(redact(wrap(sample.text), set()))
    for (shape, wrapping), count in (+missed).items():
        print(f"  missed {count:2} of {SAMPLES}: {shape}; {wrapping}")
    total = len(missed) * SAMPLES
    print(
        f"Missed {missed.total():,} of {total:,} secrets ({missed.total() / total:.2%}): "
        f"{len(SHAPES)} shapes in {len(wrappings)} wrappings"
    )


def text_files(folder):
    """Each path and text, without the packages that are installed below the folder."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - {"site-packages", "__pycache__"})
        for path in (Path(parent, name) for name in sorted(names)):
            try:
                data = path.read_bytes()
                text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
            except (OSError, EOFError, UnicodeDecodeError):
                continue
            if "\0" not in text and not path.is_symlink():
                yield path.relative_to(folder), text


def hits(text, cleaned):
    """The kind of each marker in `cleaned`, the text before it, and the text that it replaced."""
    first, *rest = MARKER.split(cleaned)
    position = len(first)
    for kind, following in zip(rest[::2], rest[1::2], strict=True):
        is_last = following is rest[-1] and text.endswith(following)
        end = len(text) - len(following) if is_last else text.find(following, position + 1)
        yield kind, text[max(position - 30, 0) : position], text[position:end]
        position = end + len(following)


def report_hits(folder):
    kinds, size, seconds = Counter(), 0, 0.0
    for path, whole in text_files(folder):
        size += len(whole.encode())
        for start in range(0, len(whole), PIECE_CHARS):  # a record holds no more than 1 MB
            text, began = whole[start : start + PIECE_CHARS], time.process_time()
            cleaned = redact(text, set())
            seconds += time.process_time() - began
            for kind, before, replaced in hits(text, cleaned) if cleaned != text else ():
                kinds[kind] += 1
                print(f"  {kind}: {path}: {replaced[:50]!r} after {before!r}")
    megabytes = size / 1e6
    print(f"{kinds.total()} hits in {megabytes:.1f} MB of {folder}: {dict(kinds)}")
    print(f"Scanned {megabytes / seconds:.1f} MB a second")


def report_records():
    item = {
        "key": "3f9c1a0b77de",
        "session": "77de3f9c1a0b",
        "id": 12,
        "title": "Close the file when the parser fails (src/parser/reader.py:120)",
        "category": "Resource leaks",
        "description": "The reader opens the file and returns early on an error, so it stays open. " * 3,
        "urgency": 3,
        "status": "pending",
        "extra": {"file": "src/parser/reader.py", "line": 120},
    }
    for name, more in (("plain", ""), ("with an address and an escape", "Ask ada@example.com about '\\n'.")):
        record, began = item | {"resolution": more}, time.process_time()
        for _ in range(RECORDS):
            redact(record, set())
        print(f"An ordinary record, {name}: {(time.process_time() - began) / RECORDS * 1e6:.0f} µs")


if __name__ == "__main__":
    report_misses(WRAPPINGS)
    for each in sys.argv[1:] or [sysconfig.get_path("stdlib")]:
        report_hits(each)
    report_records()
