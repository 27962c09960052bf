"""Whether the process is gitobo's own, or that of a program which uses the Python API."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

is_ours = False


@contextmanager
def no_certificates() -> Iterator[None]:
    """For the import of pygit2, which parses every root certificate twice, and fails if it finds no store.

    The user's git does all our networking. A host program may need libgit2's, so it is left alone.
    """
    empty = {"SSL_CERT_FILE": os.devnull, "SSL_CERT_DIR": os.path.dirname(__file__)} if is_ours else {}
    before = {name: os.environ[name] for name in empty if name in os.environ}
    os.environ.update(empty)
    try:
        yield
    finally:
        for name in empty:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def no_cycle_collection() -> Iterator[None]:
    """For work that makes very many records and keeps them all, so that a search for garbage finds none."""
    was_on = gc.isenabled()
    if is_ours:
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
