"""Search by meaning, with the real model."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from search_support import entry, every_page, found, key, put, titles

from gitobo.board.search import semantic

for library in ("numpy", "tokenizers", "huggingface_hub"):
    pytest.importorskip(library, reason="needs the extra gitobo[semantic]")

# Read on collection, before HOME is sealed, so that the model is downloaded once for all runs.
from huggingface_hub.constants import HF_HUB_CACHE  # noqa: E402

from gitobo.board.search import embedding_model  # noqa: E402

TOOL = "memory_search_vector"
LOGIN, DATABASE, LOGO = "Login tokens expire hourly", "We chose PostgreSQL", "Logo colours"
SIGNED_OUT = "people keep getting signed out"


@pytest.fixture(autouse=True)
def board(repo, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", HF_HUB_CACHE)
    put(
        repo,
        entry(LOGIN, "Users must authenticate again when their session ends.", days=2),
        entry(DATABASE, "Reports need window functions.", days=1),
        entry(LOGO, "Blue and white.", tags=["zx81"]),
    )


@pytest.fixture
def embedded(monkeypatch):
    """The first line of each text that the model is given from here on."""
    semantic.SemanticSearch.load(patient=True)
    texts, embed = [], embedding_model.Model.embed

    def noting(model, text):
        texts.append(text.partition("\n")[0])
        return embed(model, text)

    monkeypatch.setattr(embedding_model.Model, "embed", noting)
    return texts


def by_process(repo, query=SIGNED_OUT, **env):
    return repo.run("memory", "search", "--semantic", "--json", query, env=env).json


def vectors(repo):
    (file,) = (repo.path / ".git/oboe").glob("vectors-*.sqlite")
    return file


def test_meaning_finds_what_shares_no_word_and_nothing_unrelated(repo):
    assert found(repo, SIGNED_OUT) == []
    reply = repo.call(TOOL, query=SIGNED_OUT)
    assert (titles(reply), reply.get("notice")) == ([LOGIN], None)
    assert found(repo, "which database did we pick?", TOOL) == [DATABASE]
    assert found(repo, "recipe for banana bread", TOOL) == []


def test_a_keyword_match_needs_no_similarity(repo):
    assert found(repo, "zx81", TOOL) == [LOGO]


def test_corrections_the_archive_and_pages_work_as_by_keyword(repo):
    put(
        repo,
        entry("MySQL is our database", retracted_by=key(DATABASE)),
        entry("SQLite is our database", archived=True),
    )
    assert every_page(repo, "database", TOOL, limit=1) == [DATABASE, "[RETRACTED] MySQL is our database"]


def test_the_longest_entry_is_embedded(repo):
    put(repo, entry("Aircraft", "Planes land at the airport. " * 350))
    assert found(repo, "aviation", TOOL) == ["Aircraft"]


def test_another_script_is_searched_by_keyword(repo):
    put(repo, entry("数据库连接池"), entry("今天下雨了"))
    reply = repo.call(TOOL, query="数据库")
    assert titles(reply) == ["数据库连接池"]
    assert "English" in reply["notice"]


def test_a_call_embeds_for_a_bounded_time_newest_first_and_counts_the_rest(repo, embedded, monkeypatch):
    monkeypatch.setattr(semantic, "EMBED_SECONDS", 0)
    first, second, third = (repo.call(TOOL, query="hourly") for _ in range(3))
    assert [text for text in embedded if text != "hourly"] == [LOGO, DATABASE, LOGIN]
    assert "2 older memories" in first["notice"]
    assert "1 older memory" in second["notice"]
    assert "notice" not in third
    assert titles(first) == [LOGIN]


@pytest.mark.slow
def test_processes_share_the_vectors_and_only_new_text_is_embedded(repo, embedded):
    with ThreadPoolExecutor(3) as pool:
        assert [titles(reply) for reply in pool.map(by_process, [repo] * 3)] == [[LOGIN]] * 3
    put(repo, entry(LOGO, "Red and gold."), entry(DATABASE, "Reports need window functions.", pinned=True))
    assert found(repo, SIGNED_OUT, TOOL) == [LOGIN]
    assert embedded == [LOGO, SIGNED_OUT]


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["deleted", "overwritten", "cut", "garbled", "locked", "unwritable"])
def test_the_vector_file_is_disposable(repo, damage):
    found(repo, SIGNED_OUT, TOOL)
    file = vectors(repo)
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        if damage == "garbled":
            db.execute("UPDATE vectors SET vector = 'x'")
        elif damage == "locked":
            db.execute("BEGIN EXCLUSIVE")
        elif damage in ("overwritten", "cut"):
            file.write_bytes(b"no database" * 99 if damage == "overwritten" else file.read_bytes()[:5000])
        else:
            file.unlink()
        if damage == "unwritable":  # permissions would not stop root
            file.mkdir()
        semantic._cache.cache_clear()
        assert found(repo, SIGNED_OUT, TOOL) == [LOGIN]
    if damage != "unwritable":
        with closing(sqlite3.connect(file)) as db:
            assert db.execute("SELECT length(vector) FROM vectors").fetchall() == [(384,)] * 3


@pytest.mark.slow
def test_a_folder_stands_in_for_the_hub(repo, tmp_path):
    for name in embedding_model.FILES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(embedding_model._download(name), tmp_path / name)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    assert titles(by_process(repo, OBOE_MODEL_DIR=str(tmp_path), **offline)) == [LOGIN]


@pytest.mark.parametrize("content", [None, b"<html>"])
def test_a_folder_without_the_model_is_named(repo, tmp_path, monkeypatch, content):
    for name in embedding_model.FILES if content else ():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    monkeypatch.setenv("OBOE_MODEL_DIR", str(tmp_path))
    reply = repo.call(TOOL, query="logo")
    assert titles(reply) == [LOGO]
    assert f"The model in {tmp_path} cannot be loaded" in reply["notice"]


@pytest.mark.slow
def test_a_failed_download_gives_keyword_results_and_a_way_out(repo, tmp_path):
    reply = by_process(repo, "logo", HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert titles(reply) == [LOGO]
    assert "could not be downloaded" in reply["notice"]
    assert "OBOE_MODEL_DIR" in reply["notice"]


@pytest.mark.slow
def test_a_stalled_download_does_not_hold_up_the_server(repo, tmp_path):
    script = f"""if True:
        from gitobo.board.search import semantic
        from gitobo.store import Caller
        from gitobo.tools import Context, find_tool
        semantic._LOAD_SECONDS = 1
        print(find_tool("{TOOL}").call(Context(Caller("mcp")), dict(query="logo"))["notice"])"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path)}
        env = os.environ | hub | {"no_proxy": "127.0.0.1"}
        done = subprocess.run([sys.executable, "-c", script], cwd=repo.path, env=env, capture_output=True)
    assert b"These are keyword results. The model is still downloading." in done.stdout


@pytest.mark.slow
def test_the_server_answers_and_its_stdout_holds_only_the_protocol(repo):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    semantic.SemanticSearch.load(patient=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["git-oboe", "mcp"], cwd=repo.path, **pipes) as server:
        for method, params in (
            ("initialize", hello),
            ("tools/call", {"name": TOOL, "arguments": {"query": SIGNED_OUT}}),
        ):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline())
        assert server.communicate()[0] == ""
    assert LOGIN in reply["result"]["content"][0]["text"]
