"""Start-up optimisations that change process-wide state, and so are not used under the Python API."""

import gc
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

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


def defer_import(name: str, *functions: str) -> None:
    """Let a module be imported without running it, until one of its names is used.

    The named functions can also be imported from it, and run it when they are first called.
    `importlib.util.LazyLoader` would not do: the next `import` statement already makes it run the module.
    """
    if name in sys.modules or (spec := importlib.util.find_spec(name)) is None or spec.loader is None:
        return
    module, loader = importlib.util.module_from_spec(spec), spec.loader

    def load(attribute: str) -> Any:
        if vars(module).pop("__getattr__", None):
            loader.exec_module(module)
        return getattr(module, attribute)

    def call(function: str, *arguments: object, **keywords: object) -> object:
        return load(function)(*arguments, **keywords)

    vars(module).update({function: partial(call, function) for function in functions}, __getattr__=load)
    sys.modules[name] = module
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
