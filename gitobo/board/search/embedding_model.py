"""all-MiniLM-L6-v2 in ONNX. This is the only module that imports the libraries of the extra `semantic`."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tokenizers import Tokenizer, Truncation

from gitobo.errors import NotFound
from gitobo.text import one_line

NAME = "Xenova/all-MiniLM-L6-v2"
# A commit of that repository, so that everyone runs the files that were tested, whatever is uploaded later.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_MOST_TOKENS = 256
# Raise this when the same files would give an entry another vector.
_RECIPE = b"1"
_ROWS_AT_ONCE = 4096
_COPY = f"a folder that holds {' and '.join(FILES)} from {NAME}"


def _download(file: str) -> Path:
    """A file that is here already is used without asking the hub."""
    cached = try_to_load_from_cache(NAME, file, revision=REVISION)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(NAME, file, revision=REVISION))
    except Exception as error:  # the client lets its HTTP library's errors through
        raise NotFound(
            f"The model {NAME} could not be downloaded: {one_line(str(error), 160).rstrip('.')}.",
            f"Search again when online, or set OBOE_MODEL_DIR to {_COPY}.",
        ) from error


class Model:
    """The embedding model.

    It gives vectors of one signed byte per dimension. They take a quarter of the space of floats, and their
    cosines differ by at most 0.01.
    """

    def __init__(self, tokenizer: Path, network: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
        import onnxruntime

        weights = network.read_bytes()
        self.identity = hashlib.sha256(_RECIPE + tokenizer.read_bytes() + weights).hexdigest()[:12]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # each agent has a server, and they share the machine
        options.log_severity_level = 4
        # Its fallback to another provider prints on stdout, which carries the protocol.
        self._session = onnxruntime.InferenceSession(
            weights, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        self.embed("")  # another kind of model fails here, where the error can name its folder

    @classmethod
    def open(cls, folder: str) -> Self:
        """From a folder, or else from the hub."""
        tokenizer, network = (Path(os.path.expanduser(folder), f) if folder else _download(f) for f in FILES)
        try:
            return cls(tokenizer, network)
        except ImportError:
            raise
        except Exception as error:  # neither library's errors have a narrower base
            raise NotFound(
                f"The model in {tokenizer.parent} cannot be loaded: {one_line(str(error), 160).rstrip('.')}.",
                f"Set OBOE_MODEL_DIR to {_COPY}."
                if folder
                else f"Delete {tokenizer.parents[2]}, and the next search downloads it again.",
            ) from error

    def embed(self, text: str) -> bytes:
        """Embed one text.

        Texts are not batched: the network quantises by batch, so a batch's vectors would affect each other.
        """
        cut = Truncation(max_length=_MOST_TOKENS)
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=cut).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())

    @staticmethod
    def cosines(query: bytes, vectors: Sequence[bytes]) -> list[float]:
        wanted = np.frombuffer(query, np.int8).astype(np.float32)
        wanted /= np.linalg.norm(wanted)
        found: list[float] = []
        for start in range(0, len(vectors), _ROWS_AT_ONCE):
            joined = b"".join(vectors[start : start + _ROWS_AT_ONCE])
            rows = np.frombuffer(joined, np.int8).reshape(-1, len(query)).astype(np.float32)
            found += (rows @ wanted / np.linalg.norm(rows, axis=1)).tolist()
        return found
