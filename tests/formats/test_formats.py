"""State written in a released format opens whole, for ever.

Never remake a bundle in formats/: it stands for what users already have. A new format gets a new one.
"""

import json
from pathlib import Path

import pytest
from support import REF, needs_ssh_keygen

from gitobo.kinds import KINDS
from gitobo.store.records import decode, encode
from gitobo.sync.purge.marker import Marker

BUNDLE = Path(__file__).parent / "v1.bundle"
# The same history after two purges, and a sync of a clone that had unsynced work with the text.
PURGED_BUNDLE, PURGED_TIP = BUNDLE.with_name("v2.bundle"), "336f0604793a0d142b75df2384bba64d8b11c948"
TIP = "4f9740e087f6aa0f1588f77a9ee1b322a04036c6"
RECORDS = {
    "sessions": 5,
    "items": 11,
    "agents": 2,
    "values": 5,
    "memories": 12,
    "tickets": 3,
    "links": 1,
    "conflicts": 1,
}
REVIEW, CHILD, CHORES, TRIMMED, SCAN = (f"session_20260101_09000{n}.json" for n in range(5))
TICKET = "TK-3fe71bbecd60"
SIGNER = "tester@example.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIEucDwOJoKgUcIyquNn5DhsneP/FvkIu2cJxq1Ocvins"


@pytest.fixture
def old(repo):
    repo.git("fetch", "-q", BUNDLE, f"{REF}:{REF}")
    assert repo.tip == TIP
    return repo


def pick(reply, *names):
    return tuple(reply[name] for name in names)


def test_every_record_of_every_kind_is_written_back_as_it_was(old):
    models = {kind.model.folder: kind.model for kind in KINDS}
    assert json.loads(old.git("show", f"{REF}:format.json")) == {"version": 1}
    assert (
        set(old.git("ls-tree", "-d", "--name-only", REF).split())
        == set(RECORDS)
        == set(models) - {"purges", "signoffs"}
    )
    for folder in RECORDS:
        model = models[folder]
        paths = old.git("ls-tree", "-r", "--name-only", REF, f"{folder}/").split()
        assert len(paths) == RECORDS[folder]
        for path in paths:
            stored = f"{old.git('show', f'{REF}:{path}')}\n".encode()
            record = decode(model, Path(path).stem, stored)
            assert (record.path, encode(record.document())) == (path, stored)
            # A renamed field would survive the round trip, as one that this version does not know.
            assert not unknown_fields(record), path


def unknown_fields(value):
    if isinstance(value, list):
        return [name for each in value for name in unknown_fields(each)]
    if not hasattr(value, "model_extra"):
        return []
    return [*value.model_extra, *unknown_fields([each for _, each in value])]


def test_sessions_and_items_read_as_they_did(old):
    sessions = old.call("oboe_list_sessions")["sessions"]
    assert [pick(each, "file", "status") for each in sessions] == [
        (REVIEW, "active"),
        (CHILD, "completed"),
        (CHORES, "completed"),
        (SCAN, "completed"),
    ]
    assert [each["name"] for each in old.records("sessions") if "trimmed_at" in each] == [TRIMMED]
    child = old.call("oboe_get_session", session_file=CHILD)
    assert pick(child, "parent_session_file", "parent_item_id") == (REVIEW, "6")

    items = old.call("oboe_list_items", session_file=REVIEW)["items"]
    assert [pick(each, "id", "title", "status", "approval_status") for each in items] == [
        (1, "Stop calling eval", "completed", "approved"),
        (2, "Show °C for Zürich 🌧", "in_progress", "unreviewed"),
        (3, "Cache the forecast", "deferred", "approved"),
        (4, "Add a radar map", "blocked", "unreviewed"),
        (5, "Rename the module", "skipped", "denied"),
        (6, "Handle time zones", "pending", "unreviewed"),
        ("docs", "Write the guide", "pending", "unreviewed"),
    ]
    assert pick(items[0], "priority_score", "approval_channel", "approval_stale") == (15, "signed", False)
    assert (items[1]["held_by"]["agent"], items[6]["waiting_on"]) == ("coder", [2])
    finding = old.call("oboe_get_item", session_file=SCAN, item_id=1)
    assert pick(finding, "rule", "file", "line", "resolution") == ("W1", "feed.py", 3, "Raised it to 1 MB")


def test_the_board_reads_as_it_did(old):
    ticket = old.call("memory_get_ticket", ticket_id=TICKET)
    assert pick(ticket, "status", "claimed_by", "rejection_count") == ("closed", "coder", 1)
    assert [(each["submission"]["summary"], each["reviews"][0]["verdict"]) for each in ticket["rounds"]] == [
        ("Added a limit", "rejected"),
        ("Raised it to 1 MB", "approved"),
    ]
    assert [note["text"] for note in ticket["notes"]] == ["The largest feed is 300 KB"]
    assert ticket["from_item"] == {"session_file": SCAN, "item_id": 1, "status": "completed"}

    status = old.call("memory_status")
    assert {each["agent_name"]: each["agent_role"] for each in status["agents"]} == {
        "coder": "worker",
        "lead": "lead",
    }
    assert status["memories"] == {"checkpoint": 1, "decision": 1, "handoff": 1}
    archived = old.call("memory_search_archive", query="Fahrenheit")["entries"]
    assert [each["title"] for each in archived] == ["Feeds use Celsius", "[RETRACTED] Feeds use Fahrenheit"]
    briefing = old.call("memory_get_briefing", mode="deep")["message"]
    for text in ("A reader for weather feeds", "JSON only", "The parser is safe", "Sketched the tokenizer"):
        assert text in briefing


@pytest.mark.slow
@needs_ssh_keygen
def test_history_and_signature_verify_and_nothing_needs_repair(old):
    (old.path / ".github").mkdir()
    (old.path / ".github/allowed_signers").write_text(f"{SIGNER}\n")
    old.git("add", ".github")
    old.git("commit", "-q", "-m", "List the signer")
    verified = old.oboe("verify", "--json").json
    assert pick(verified, "ok", "commits", "signatures", "findings") == (True, 53, 1, [])
    assert verified["signers_file"]
    assert old.oboe("doctor", "--json").json["healthy"]
    assert old.tip == TIP


@needs_ssh_keygen
def test_work_goes_on_from_there(old):
    (conflict,) = old.oboe("conflicts", "--json").json["conflicts"]
    assert [(side["by"], side["value"]["title"]) for side in conflict["sides"]] == [
        ("writer", "Write the guide"),
        ("lead", "Write the handbook"),
    ]
    assert old.oboe("conflicts", conflict["id"], "--keep", 2).code == 0
    old.call("oboe_mark_complete", session_file=REVIEW, item_id=6, resolution="Done")

    assert old.call("oboe_get_item", session_file=REVIEW, item_id="docs")["title"] == "Write the handbook"
    assert old.call("oboe_get_item", session_file=REVIEW, item_id=6)["status"] == "completed"
    assert old.git("rev-parse", f"{REF}~2") == TIP
    assert pick(old.oboe("verify", "--json").json, "ok", "commits") == (True, 55)


@needs_ssh_keygen
def test_a_purged_state_opens_whole(repo):
    repo.git("fetch", "-q", PURGED_BUNDLE, f"{REF}:{REF}")
    assert (repo.tip, json.loads(repo.git("show", f"{REF}:format.json"))) == (PURGED_TIP, {"version": 2})
    assert {folder: len(repo.records(folder)) for folder in RECORDS} == RECORDS | {"memories": 13}
    markers = [Marker.model_validate(each) for each in repo.records("purges")]
    assert [(each.field, bool(each.follows)) for each in markers] == [
        (None, False),
        ("title", False),
        (None, True),
    ]
    assert not unknown_fields(markers)
    assert repo.call("memory_get_ticket", ticket_id=TICKET)["title"] == "Limit the [purged]"
    assert repo.call("oboe_get_item", session_file=REVIEW, item_id="docs")["title"] == "[purged]"
    assert pick(repo.oboe("verify", "--json").json, "ok", "commits", "findings") == (True, 58, [])
    assert repo.oboe("doctor", "--json").json["healthy"]


def test_stored_markers_still_give_the_commit_ids_that_they_gave(old, tmp_path):
    old.git("init", "-q", "--bare", hub := tmp_path / "hub")
    old.git("-C", hub, "fetch", "-q", PURGED_BUNDLE, f"{REF}:{REF}")
    old.git("remote", "add", "origin", hub)
    assert len(old.call("oboe_sync", fetch_only=True)["purges"]) == 3
    assert old.tip == PURGED_TIP
