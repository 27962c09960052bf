"""Search by meaning: the cosine of an entry's vector and the query's, plus half of its keyword score.

This module is cheap to import: only `SemanticSearch.load` imports the libraries of the extra `semantic`.
"""

import os
import threading
import time
import unicodedata
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from gitobo.board.models import Memory
from gitobo.board.search import queries, ranking
from gitobo.board.search.matching import query_words
from gitobo.board.search.vector_cache import VectorCache
from gitobo.errors import NotFound
from gitobo.store import Snapshot

if TYPE_CHECKING:
    from gitobo.board.search.embedding_model import Model

FLOOR = 0.25
KEYWORD_WEIGHT = 0.5
# Clients give up after 60 s, and the server's other calls wait behind this one.
EMBED_SECONDS = 10.0
_LOAD_SECONDS = 20.0
_RELOAD_SECONDS = 2.0
_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub", "numpy")


def _start_loading(folder: str) -> "Future[SemanticSearch]":
    """A download cannot be interrupted, so it gets a thread that may outlive the call."""
    future = Future[SemanticSearch]()

    def work() -> None:
        try:
            from gitobo.board.search.embedding_model import Model

            future.set_result(SemanticSearch(Model.open(folder)))
        except ImportError as error:
            hint = "Install the extra gitobo[semantic] again."
            future.set_exception(NotFound(f"A library for search by meaning does not load: {error}.", hint))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def in_latin_letters(text: str) -> bool:
    """Whether a text is in Latin letters.

    The model knows only English, and any two texts in another script look alike to it.
    """
    latin = [unicodedata.name(letter, "").startswith("LATIN") for letter in text if letter.isalpha()]
    return 2 * sum(latin) > len(latin)


@lru_cache(maxsize=4)
def _cache(folder: Path, model: str) -> VectorCache:
    return VectorCache(folder / f"vectors-{model}.sqlite")


class SemanticSearch:
    _loading: ClassVar[dict[str, Future["SemanticSearch"]]] = {}

    def __init__(self, model: "Model") -> None:
        self._model = model

    @classmethod
    def load(cls, *, patient: bool) -> "SemanticSearch":
        """The process's one model, or an error that says how to get it. A failure is tried again."""
        if not all(map(find_spec, _LIBRARIES)):
            raise NotFound("Search by meaning is not installed.", "Install the extra gitobo[semantic].")
        folder = os.environ.get("OBOE_MODEL_DIR", "").strip()
        future = cls._loading.get(folder)
        seconds = _RELOAD_SECONDS if future else _LOAD_SECONDS
        if future is None or (future.done() and future.exception()):
            future = cls._loading[folder] = _start_loading(folder)
        if not wait([future], None if patient else seconds).done:
            raise NotFound("The model is still downloading.", "Search again in a minute.")
        return future.result()

    def cosines(self, view: Snapshot, query: str) -> tuple[dict[int, float], int]:
        """Each live memory's cosine with the query by search id, and how many have no vector yet.

        The newest memories are embedded first.
        """
        live = queries.live_entries(view)
        cache = _cache(view.local_dir, self._model.identity)
        vectors = cache.read(fingerprint for *_, fingerprint in live)
        deadline = time.monotonic() + EMBED_SECONDS
        made = {}
        for _, key, blob, fingerprint in live:
            if fingerprint not in vectors and fingerprint not in made:
                memory = view.version(Memory, key, blob)
                made[fingerprint] = self._model.embed(f"{memory.title}\n{memory.content}")
                if time.monotonic() >= deadline:
                    break
        cache.add(made)
        known = {entry: vectors[fingerprint] for entry, *_, fingerprint in live if fingerprint in vectors}
        cosines = self._model.cosines(self._model.embed(query), list(known.values()))
        return dict(zip(known, cosines, strict=True)), len(live) - len(known)


def fused_rounds(view: Snapshot, query: str, cosines: Mapping[int, float]) -> Iterator[dict[int, float]]:
    """Rounds of results that combine meaning and keywords.

    They hold the entries whose cosine is above the floor, and every keyword match, since the model does not
    recognise names and ids. Fragments are matched only for a query of one word. In a longer query they would
    bring in unrelated entries.
    """
    lone = len(query_words(query)) == 1
    near = {entry: cosine for entry, cosine in cosines.items() if cosine >= FLOOR}
    for scores in ranking.keyword_rounds(view, query, False, fragments=lone):
        best = max(scores.values(), default=0) or 1
        yield near | {
            entry: max(cosines.get(entry, FLOOR), 0) + KEYWORD_WEIGHT * score / best
            for entry, score in scores.items()
        }
