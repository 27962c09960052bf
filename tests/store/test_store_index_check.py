"""Doctor and reindex notice a fault in any table of the index, and none in one that grew step by step."""

import random
import sqlite3
from contextlib import closing

import pytest
from store_support import create
from support import REF, SESSION, Repository

WORDS = ["parser", "billing", "cents", "retries", "timeout", "Größe", "camelCase", "x"]


def remember(repo, title, **more):
    entry = {"memory_type": "decision", "title": title, "content": f"About {title}"}
    return repo.call("memory_write", agent_name="lead", **entry | more)


@pytest.fixture
def state(repo):
    """Something in each table that a kind's triggers fill."""
    create(repo, "A", "B")
    repo.call("oboe_mark_complete", session_file=SESSION, item_id=1, resolution="Done")
    repo.call("memory_onboard", agent_name="lead")
    remember(repo, "Prices are in cents", tags=["billing"])
    first = repo.oboe("--json", "ticket", "create", "Port the parser").json["id"]
    assert repo.oboe("ticket", "create", "Test the parser", "--depends-on", first).code == 0
    (repo.path / "app.py").write_text("pass\n")
    repo.git("add", "app.py")
    repo.git("commit", "-q", "-m", "Code")
    for command in (["link", 1], ["log"]):
        assert repo.oboe(*command).code == 0
    repo.close_all()
    return repo


def open_index(repo):
    (file,) = (repo.path / ".git/oboe").glob("index-*.sqlite")
    return closing(sqlite3.connect(file, isolation_level=None))


def wrong_tables(repo):
    """What doctor names, once reindex is seen to agree with it."""
    report = repo.oboe("doctor")
    tables = [line.split()[1] for line in report.out.splitlines() if line.split()[0] == "table"]
    assert report.code == repo.oboe("reindex", "--check").code == int(bool(tables)), report.out
    return tables


@pytest.mark.slow
def test_a_missing_row_shows_in_every_table(state):
    with open_index(state) as db, closing(sqlite3.connect(":memory:")) as sound:
        db.backup(sound)
        listed = db.execute("SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE TABLE%'").fetchall()
        tables = [name for (name,) in listed if db.execute(f"SELECT 1 FROM [{name}]").fetchall()]
        # Without one of these the index cannot be read at all, and is rebuilt by whoever opens it.
        tables = [name for name in tables if not name.endswith(("labels", "_data", "_idx", "_config"))]
        derived = {"item_counts", "memory_counts", "memory_terms", "ticket_needs", "link_blobs", "vocabulary"}
        assert derived | {"items", "commits", "changes", "memory_text_docsize"} <= set(tables)
        for table in tables:
            db.execute(f"DELETE FROM [{table}]")
            assert table in wrong_tables(state)
            sound.backup(db)
    assert wrong_tables(state) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "edit"),
    [
        ("item_counts", "UPDATE item_counts SET n = n + 5"),
        ("item_counts", "UPDATE item_counts SET n = 0"),
        ("memory_terms", "INSERT INTO memory_terms SELECT 'tag other', created, key FROM memories"),
        ("memory_text", "INSERT INTO memory_text (memory_text) VALUES ('delete-all')"),
        ("memory_text", "INSERT INTO memory_text (rowid, in_agent) VALUES (7, 'ghost')"),
        ("memory_text", "UPDATE memory_text_data SET block = x'090909090909' WHERE id = 1"),
        ("fragments", "INSERT INTO fragments (fragments) VALUES ('delete-all')"),
        ("fragments", "UPDATE vocabulary SET rowid = rowid + 1000"),
        ("commits", "UPDATE commits SET who = 'nobody'"),
        ("commits", "UPDATE commits SET seq = 100 - seq"),
        ("changes", "UPDATE changes SET old = new"),
        ("damaged", "INSERT INTO damaged VALUES ('items/aa/aaaaaaaaaaaa.json', 'No reason')"),
        ("sqlite_schema", "DROP TRIGGER item_added"),
    ],
)
def test_a_wrong_row_is_named_and_repaired(state, table, edit):
    with open_index(state) as db:
        db.execute(edit)
    assert table in wrong_tables(state)
    assert state.oboe("doctor", "--fix").code == 0
    assert wrong_tables(state) == []


def test_reindex_names_only_the_session_that_is_wrong(state):
    state.call("oboe_create", title="Another", items=[{"title": "C"}])
    with open_index(state) as db:
        db.execute("UPDATE item_counts SET n = 9 WHERE status = 'completed'")
    reply = state.call("oboe_reindex")
    assert [reply[name] for name in ("added", "removed", "updated", "written")] == [[], [], [SESSION], True]
    assert not state.call("oboe_reindex")["changed"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_an_index_that_grew_step_by_step_raises_no_alarm(state, tmp_path, seed):
    """Edits, undos, merges in both directions, and a ref that is set back."""
    rng, start = random.Random(seed), state.tip
    state.git("clone", "-q", "--bare", ".", tmp_path / "hub.git")
    other = Repository.create(tmp_path / "other")
    for clone in (state, other):
        clone.git("remote", "add", "origin", tmp_path / "hub.git")
        assert clone.oboe("sync", "--remote", "origin").code == 0
        clone.call("memory_onboard", agent_name="lead")
    for turn in range(8):
        clone = (state, other)[turn % 2]
        for step in range(rng.randrange(1, 4)):
            remember(clone, f"{' '.join(rng.sample(WORDS, 3))} word{turn}x{step}", tags=rng.sample(WORDS, 2))
        assert clone.oboe(*rng.choice([["undo", "--agent", "lead"], ["add", f"Item {turn}"]])).code == 0
        for command in (["log"], ["sync"], ["log"])[rng.randrange(2) :]:
            assert clone.oboe(*command).code == 0
    for clone in (state, other):  # each numbers its own commit first, and the merge has only one first parent
        remember(clone, f"Last words of {clone.path.name}")
        assert clone.oboe("log").code == 0
    assert [clone.oboe("sync").code for clone in (state, other, state)] == [0, 0, 0]
    assert state.git("rev-list", "--merges", REF)
    assert wrong_tables(state) == wrong_tables(other) == []
    for earlier in (start, state.git("rev-list", "--max-parents=0", start)):
        state.git("update-ref", REF, earlier)
        assert state.oboe("list").code == 0
        assert wrong_tables(state) == []
