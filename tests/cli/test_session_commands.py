"""The commands in this process: a story for each, their hints, and hostile text."""

import json
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from session_support import CHILD, GRANDCHILD, holds, start
from support import SESSION
from transcripts import replay

from gitobo.store import Transaction

STORIES = sorted((Path(__file__).parent / "stories/sessions").glob("*.txt"))
_VARYING = {r"session_(?!20270101_09000)\d{8}_\d{6}": "<session>"}


def review(repo):
    return start(
        repo,
        {"title": "Fix login", "description": "It fails.", "urgency": 5, "file": "auth.py"},
        {"title": "Test login", "category": "Tests", "depends_on": [1]},
        {"title": "Rename utils", "urgency": 1},
    )


@pytest.mark.parametrize("story", STORIES, ids=lambda path: path.stem)
def test_story(repo, story):
    """A story named new_… starts in an empty repository, and any other with the three-item review."""
    if not story.stem.startswith("new_"):
        review(repo)
    expected = story.read_text(encoding="utf-8")
    assert replay(repo, expected, _VARYING) == expected


def test_json_is_the_tools_own_reply(repo):
    queue = review(repo)
    assert repo.oboe("--json", "list").json == queue.list_items()
    assert repo.oboe("status", "--json").json == queue.session_status()
    assert repo.oboe("next", "--json").json == queue.next()
    assert repo.oboe("show", 1, "--json").json == queue.get_item(1)
    holds(repo.oboe("skip", 1, "--json").json, status="ok", action="skipped", item_id="1")


def test_no_command_is_exit_1(repo):
    done = repo.oboe()
    assert (done.code, done.out.split(" [")[0]) == (1, "Usage: git oboe")


def test_a_session_is_assumed_only_when_one_is_under_way(repo):
    parent = start(repo, {})
    child = parent.child(items=[])
    assert repo.oboe("status", "--json").json["session_file"] == CHILD
    child.hand_back()
    assert repo.oboe("status", "--json").json["session_file"] == SESSION
    child.merge_items(items=[{}])  # it has returned, so it no longer stands in for its parent
    done = repo.oboe("list")
    assert done.code == 2
    assert SESSION in done.err and CHILD in done.err


def hinted(done):
    """The commands in a refusal's hint, as a shell would split them."""
    assert done.code
    commands = re.findall(r"`git oboe ([^`]*)`", done.err.partition("hint: ")[2])
    assert commands
    return [shlex.split(command) for command in commands]


@pytest.mark.parametrize(
    "line",
    [
        "show 9",
        f"status -s {GRANDCHILD}",
        f"complete 1 -s {CHILD}",
        f"complete-session -s {CHILD}",
        f"next -s {SESSION}",
        f"create-child -s {SESSION} --items []",
    ],
)
def test_a_hint_works_as_written(repo, line):
    review(repo).child(items=[{"status": "pending" if line.startswith("complete") else "skipped"}])
    for command in hinted(repo.oboe(*shlex.split(line))):
        assert repo.oboe(*command).code == 0


@pytest.mark.parametrize("item_id", [1, -1, "--json", "it's $(here)", "two\nlines"])
def test_the_take_over_hint_works_for_any_id(repo, item_id):
    queue = start(repo, {"id": item_id})
    queue.mark_in_progress(item_id, agent_name="first")
    [command] = hinted(repo.oboe("--agent", "second", "in-progress", "--", item_id))
    assert repo.oboe("--agent", "second", *command).code == 0
    assert queue.get_item(item_id)["held_by"]["agent"] == "second"


def test_reindex_finds_and_repairs_a_wrong_index(repo):
    assert repo.oboe("add", "One").code == 0
    [index] = (repo.path / ".git" / "oboe").glob("*.sqlite")
    with closing(sqlite3.connect(index)) as db, db:
        db.execute("DELETE FROM items")
    codes = [repo.oboe("reindex", *flags).code for flags in (["--check"], ["--check"], [], ["--check"])]
    assert codes == [1, 1, 0, 0]
    assert repo.oboe("next", "--json").json["title"] == "One"


HOSTILE = "a\x1b[2J\x1b]0;x\x07\u202e[bold]{0}%s'; DROP TABLE items;--\nerror: forged"


def test_hostile_text_is_stored_whole_and_shown_inert(repo):
    item = dict.fromkeys(("id", "title", "category", "description", HOSTILE), HOSTILE)
    queue = start(repo, item, {"id": 2, "depends_on": [HOSTILE]})
    lines = [
        ["in-progress", HOSTILE, "--agent", HOSTILE],
        ["in-progress", HOSTILE, "--agent", "other"],
        ["in-progress", 2],
        ["update", HOSTILE, "depends_on", 2],
        ["update", HOSTILE, "effort", HOSTILE],
        ["update", HOSTILE, HOSTILE, HOSTILE],
        ["next", "--after", HOSTILE],
        ["block", HOSTILE, HOSTILE],
        ["show", HOSTILE],
        ["add", HOSTILE, "--id", HOSTILE + "2"],
        *(["next"], ["list"], ["status"], ["log"]),
        ["create-child", "--title", HOSTILE, "--parent-item-id", HOSTILE, "--items", "[]"],
        *(["status"], ["sessions"]),
    ]
    for line in lines:
        done = repo.oboe(*line)
        assert done.code in (0, 1), done.err
        assert not re.search("[\x1b\x07\u202e]|^error: forged", done.out + done.err, re.MULTILINE), line
    holds(queue.get_item(HOSTILE), **item)
    assert repo.git("log", "--format=%b", "refs/oboe/state") == ""


def test_an_extra_key_may_be_named_like_a_note_on_a_reply(repo):
    start(repo, {"redacted": True, "unreadable": 3, "progress": "half"})
    for line in (["next"], ["show", 1, "--fields", "redacted"], ["show", 1]):
        done = repo.oboe(*line)
        assert (done.code, done.err) == (0, "")
    assert "half" in done.out


def test_an_extra_key_that_a_reply_displaces_is_on_the_items_page(repo):
    start(repo, {"progress": "halfway"})
    assert re.search(r"oboe\.extra\.progress +halfway", repo.oboe("next").out)


@pytest.mark.parametrize("line", ["next --mark-in-progress", "in-progress 1", "undo"])
def test_a_writes_warning_goes_to_standard_error(repo, monkeypatch, line):
    start(repo, {})
    monkeypatch.setattr(Transaction, "judge", lambda tx: tx.warnings.append("Mind the gap."))
    done = repo.oboe(*line.split())
    assert (done.code, done.err) == (0, "warning: Mind the gap.\n")
    assert "Mind" not in done.out


@pytest.mark.slow
def test_the_demo_ends_with_its_history(repo):
    done = repo.run("demo", "--json")
    actions = [event["action"] for event in json.loads(done.out)["events"]]
    assert (done.code, actions[0], actions[-1]) == (0, "item.deny", "session.create")
    assert "child.complete" in actions
    assert repo.tip is None
