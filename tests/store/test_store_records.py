"""What is stored: damaged and unknown records, the format version and the size limit."""

import json
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from store_support import commit_by_hand, create, path_of, titles
from store_worker import CALLER, Note, open_store
from support import REF, SESSION

from gitobo.errors import InvalidInput
from gitobo.limits import RECORD_BYTES
from gitobo.store import snapshot
from gitobo.store.records import encode


@pytest.mark.parametrize("text", ["", "{ not JSON", "[]", '{"key": "0"}', "[" * 5000])
def test_a_damaged_record_is_named_and_hides_no_other(repo, text):
    create(repo, "A", "B")
    path = path_of(repo, "A")
    commit_by_hand(repo, {path: text})
    listed = repo.oboe("list")
    assert (listed.code, path in listed.err, titles(repo)) == (0, True, ["B"])
    assert repo.oboe("complete", 2, "Done").code == 0
    assert repo.git("show", f"{REF}:{path}") == text


def test_unknown_fields_and_folders_survive_a_write(repo):
    create(repo, "A")
    path, later = path_of(repo, "A"), {"nested": [1, None, 2.5]}
    foreign = {"plans/ab/abcdefabcdef.json": "{}", "NOTICE": "text", "format.json": '{"version": 1, "x": 2}'}
    commit_by_hand(repo, {path: json.dumps(repo.records("items")[0] | {"later": later}), **foreign})
    repo.call("oboe_mark_complete", session_file=SESSION, item_id=1, resolution="Done")
    (item,) = repo.records("items")
    assert (item["status"], item["later"]) == ("completed", later)
    assert {name: repo.git("show", f"{REF}:{name}") for name in foreign} == foreign


@pytest.mark.parametrize(
    ("text", "advice"), [('{"version": 3}', "Upgrade gitobo"), ("no", "does not hold gitobo state")]
)
def test_another_format_is_refused(repo, text, advice):
    create(repo, "A")
    commit_by_hand(repo, {"format.json": text})
    tip = repo.tip
    for command in (["list"], ["add", "B"], ["log"]):
        refused = repo.oboe(*command)
        assert (refused.code, advice in refused.err, repo.tip) == (1, True, tip)


def test_a_record_may_be_as_large_as_the_limit_and_no_larger(repo):
    key = "a" * 12
    room = RECORD_BYTES - len(encode({"key": key, "text": ""}))

    def put(size):
        def change(tx):
            tx.put(Note(key=key, text="x" * size))
            tx.describe("note.add", "A large note")

        return store.write(CALLER, change)

    with closing(open_store(repo.path)) as store:
        with pytest.raises(InvalidInput, match="the limit for a record is 1 MB"):
            put(room + 1)
        assert repo.tip is None
        assert put(room).commit == repo.tip
        assert put(room).commit is None


def test_a_clock_set_back_leaves_the_log_in_order(repo, monkeypatch):
    class LastYear(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - timedelta(days=365)

    create(repo, "A", "B")
    repo.oboe("complete", 1, "Done")
    monkeypatch.setattr(snapshot, "datetime", LastYear)
    repo.oboe("complete", 2, "Done")
    log = repo.oboe("log").out
    assert log.index("item 2: completed") < log.index("item 1: completed") < log.index("session: created")
    assert repo.oboe("doctor").code == 0
