"""`memory_search_vector` without its extra, and everything else without its libraries."""

import subprocess
import sys

import pytest
from search_support import entry, put, titles


def test_without_the_extra_keyword_results_say_how_to_get_more(repo, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    put(repo, entry("Logo colours"))
    reply = repo.call("memory_search_vector", query="logo")
    assert titles(reply) == ["Logo colours"]
    assert "gitobo[semantic]" in reply["notice"]


def test_the_backend_none_gives_only_a_notice(repo, monkeypatch):
    monkeypatch.setenv("AGENT_MEM_VECTOR_BACKEND", "None")
    put(repo, entry("Logo colours"))
    reply = repo.call("memory_search_vector", query="logo")
    assert (titles(reply), "is off" in reply["notice"]) == ([], True)


def test_keyword_search_imports_nothing_heavy(repo):
    script = "import gitobo, sys; gitobo.Client().call('memory_search', query='x'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], cwd=repo.path, text=True).split())
    assert "gitobo.board.search.semantic" in loaded
    assert not loaded & {"numpy", "onnxruntime", "tokenizers", "huggingface_hub"}


@pytest.mark.parametrize("spelling", ["none", " None "])
def test_the_argument_turns_it_off_too(repo, spelling):
    assert repo.call("memory_search_vector", query="prices", backend=spelling)["searched"] is False
