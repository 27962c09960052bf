"""oboe-mcp's session files, in and out."""

import json
import os
from pathlib import Path

import pytest
from support import REF, SESSION, Repository

CHILD = "session_20270101_090500.json"
FOLDER = Path(".github", "oboe_sessions")


def entry(item_id, **more):
    """An item with every key that oboe-mcp writes."""
    nulls = "resolution skip_reason blocker blocked_at approval_mode approved_at approval_note"
    return {
        "id": item_id,
        "title": f"Task {item_id}",
        "category": "General",
        "description": "",
        "status": "pending",
        "urgency": 3,
        "importance": 3,
        "effort": 3,
        "dependencies": 1,
        "priority_score": 10,
        "approval_status": "unreviewed",
        **dict.fromkeys(nulls.split()),
        **more,
    }


def session(*items, name=SESSION, **more):
    return {
        "session_file": name,
        "created": "2027-01-01T09:00:00.123456",
        "title": "Greenhouse review",
        "description": "Two lines\nof text",
        "status": "active",
        **dict.fromkeys(["parent_session_file", "parent_item_id", "active_child_session"]),
        "child_session_files": [],
        "items": list(items),
        **more,
    }


def family(returned=False):
    """A parent with items of every sort, and a finished child."""
    blocker = {"type": "child_session", "session_file": CHILD, "title": "Detour", "summary": "Waits"}
    approved = {
        "approval_status": "approved",
        "approval_mode": "delayed",
        "approved_at": "2027-01-01T09:01:00",
    }
    parent = session(
        entry(1, status="completed", resolution="Fixed ✓", where={"path": "a.py", "lines": [1, 2.5, True]}),
        entry(2, status="blocked", blocker=blocker, blocked_at="2027-01-01T09:05:00.000001"),
        entry("126", status="deferred", deferred_until="after the frost", defer_reason="Cold", **approved),
        entry(
            "step-10", status="in_progress", urgency=9, effort=-1, priority_score=20, depends_on=[1, "126"]
        ),
        status="active" if returned else "paused",
        child_session_files=[CHILD],
        active_child_session=None if returned else CHILD,
        reviewer_notes=["kept"],
    )
    child = session(
        entry(1, status="skipped", skip_reason="No", approval_status="denied", approval_note="Too costly"),
        name=CHILD,
        created="2027-01-01T09:05:00",
        status="completed",
        completed_at="2027-01-01T09:09:00.5",
        parent_session_file=SESSION,
        parent_item_id="2",
    )
    return parent, child


def save(folder, *documents):
    folder.mkdir(parents=True, exist_ok=True)
    for document in documents:
        (folder / document["session_file"]).write_text(json.dumps(document))
    return folder


def load(folder):
    return {path.name: json.loads(path.read_text()) for path in folder.glob("session_*.json")}


def imported(repo, path, *flags):
    return repo.oboe("import", path, "--json", *flags).json


def exported(repo, folder):
    assert repo.oboe("export", folder).code == 0
    return load(folder)


def counts(report):
    return {name: report[name] for name in ("added", "same", "differs", "updated") if report[name]}


def item(repo, item_id, name=SESSION):
    return repo.call("oboe_get_item", session_file=name, item_id=item_id)


@pytest.fixture
def source(tmp_path):
    return tmp_path / "old" / FOLDER


@pytest.fixture
def clone(tmp_path):
    return Repository.create(tmp_path / "clone")


@pytest.mark.parametrize("returned", [False, True])
def test_every_field_comes_back_out(repo, source, tmp_path, returned):
    save(source, *family(returned))
    before = load(source)
    assert counts(imported(repo, source)) == {"added": 7}
    assert repo.git("rev-list", "--count", REF) == "1"
    assert exported(repo, tmp_path / "out") == before == load(source)
    assert repo.git("status", "--porcelain") == ""


def test_imported_sessions_can_be_worked_on(repo, source):
    imported(repo, save(source, *family()))
    assert repo.call("oboe_next", session_file=SESSION)["active_child_session"] == CHILD
    repo.call("oboe_complete_child_session", child_session_file=CHILD, resolution="Found")
    assert (item(repo, 2)["status"], item(repo, 2)["child_session_resolution"]) == ("pending", "Found")
    assert item(repo, "step-10")["waiting_on"] == ["126"]
    assert (item(repo, 126)["approval_channel"], item(repo, 126)["approval_stale"]) == ("imported", False)


def test_a_repeat_and_a_dry_run_make_no_commit(repo, source):
    save(source, *family())
    assert (counts(imported(repo, source, "--dry-run")), repo.tip) == ({"added": 7}, None)
    imported(repo, source)
    tip = repo.tip
    assert (counts(imported(repo, source, "--update")), repo.tip) == ({"same": 7}, tip)


def test_clones_write_the_same_records_in_any_order(repo, clone, source):
    imported(repo, save(source, *family()))
    for name in (CHILD, SESSION):
        imported(clone, source / name, "--agent", "other")
    for folder in ("sessions", "items"):
        assert repo.git("rev-parse", f"{REF}:{folder}") == clone.git("rev-parse", f"{REF}:{folder}")


def test_a_root_with_both_folder_names_is_read_once(repo, tmp_path):
    outside = save(tmp_path / "elsewhere", *family())
    (outside / "index.json").write_text("{broken")
    (outside / ".oboe.lock").touch()
    (outside / "notes.json").write_text("{}")
    (repo.path / ".github").mkdir()
    for name in ("oboe_sessions", "obo_sessions"):
        (repo.path / ".github" / name).symlink_to(outside)
    report = imported(repo, ".")
    assert counts(report) == {"added": 7}
    assert report["notes"] == [f"Not named session_*.json, and so left out: {FOLDER / 'notes.json'}."]


def test_an_older_copy_in_the_old_folder_is_reported(repo, source):
    save(source, session(entry(1, title="New")))
    save(source.with_name("obo_sessions"), session(entry(1, title="Old")))
    assert "another version" in imported(repo, source.parent.parent)["notes"][0]
    assert item(repo, 1)["title"] == "New"


def test_an_early_file_gets_todays_defaults(repo, source):
    early = {"session_file": SESSION, "title": "Early", "status": "active"}
    items = [{"id": 1, "status": "completed", "priority": "low"}, {"status": "skipped", "blocker": "A key"}]
    imported(repo, save(source, early | {"items": items}))
    shown = repo.call("oboe_get_session", session_file=SESSION)
    assert (shown["status"], shown["created"]) == ("completed", "2027-01-01T09:00:00")
    assert (item(repo, 1)["title"], item(repo, 1)["priority"]) == ("Item 1", "low")
    assert item(repo, 2)["blocker"] == {"summary": "A key"}
    assert counts(imported(repo, source)) == {"same": 3}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("category", ["a", "b"]),
        ("urgency", "high"),
        ("effort", 2.5),
        ("importance", 10**30),
        ("status", "done"),
        ("blocker", 7),
        ("approval_status", True),
        ("depends_on", [1, 99]),
        ("priority_score", 99),
        ("id", 1.5),
    ],
)
def test_a_value_that_does_not_fit_is_kept_and_reported(repo, source, tmp_path, field, value):
    (note,) = imported(repo, save(source, session(entry(1), entry(2) | {field: value})))["notes"]
    assert note.startswith(f"{SESSION} item 2: {field} should be")
    assert item(repo, 2)[f"imported_{field}"] == value
    assert exported(repo, tmp_path / "out")[SESSION]["items"][1][f"imported_{field}"] == value
    assert counts(imported(repo, source)) == counts(imported(repo, tmp_path / "out")) == {"same": 3}


def test_a_factor_may_be_written_as_text_or_with_a_point(repo, source):
    save(source, session(entry(1, urgency="4", effort=1.0, priority_score="13")))
    assert imported(repo, source)["notes"] == []
    assert (item(repo, 1)["urgency"], item(repo, 1)["priority_score"]) == (4, 13)


def test_an_extra_key_cannot_pose_as_a_stamp(repo, source):
    imported(repo, save(source, session(entry(1, approval_status="approved", approval_channel="signed"))))
    assert item(repo, 1)["approval_channel"] == "imported"


def test_secrets_are_left_out_and_make_no_difference(repo, source):
    save(source, session(entry(1, description="Uses ghp_" + "a" * 36, approval_status="approved")))
    assert imported(repo, source)["redacted"] == ["github-token"]
    assert item(repo, 1)["description"] == "Uses [redacted: github-token]"
    assert item(repo, 1)["approval_stale"] is False
    assert counts(imported(repo, source)) == {"same": 2}


def test_items_that_share_an_id_are_all_kept(repo, source, tmp_path):
    save(source, session(entry(6, title="Ours"), entry("6", title="Theirs")))
    assert 'share the id "6"' in imported(repo, source)["notes"][0]
    items = exported(repo, tmp_path / "out")[SESSION]["items"]
    assert {each["title"] for each in items} == {"Ours", "Theirs"}
    assert len({each["id"] for each in items}) == 2
    assert counts(imported(repo, source)) == counts(imported(repo, tmp_path / "out")) == {"same": 3}


def test_a_differing_record_is_kept_until_update(repo, source):
    imported(repo, save(source, session(entry(1), entry(2, flag=1))))
    repo.call("oboe_mark_in_progress", session_file=SESSION, item_id=1)
    save(source, session(entry(1), entry(2, flag=True), entry(3)))
    assert repo.oboe("import", source / SESSION).out == (
        f"Imported from {source / SESSION} (oboe-mcp).\n"
        "Kind      Added  Same  Differs\n"
        "sessions  0      1     0\n"
        "items     1      0     2\n"
        "\n"
        "Record                               Differs in\n"
        f"{SESSION} item 1  status\n"
        f"{SESSION} item 2  extra\n"
        "Ours were kept. Add --update to take the source's.\n"
    )
    assert item(repo, 1)["status"] == "in_progress"
    assert counts(imported(repo, source, "--update")) == {"same": 2, "updated": 2}
    assert item(repo, 1)["status"] == "pending"
    assert "held_by" not in item(repo, 1)
    assert item(repo, 2)["flag"] is True
    assert counts(imported(repo, source)) == {"same": 4}


def test_only_update_revives_a_trimmed_session(repo, source):
    imported(repo, save(source, session(entry(1))))
    repo.call("oboe_trim_sessions", status_filter="any")
    assert [each["fields"] for each in imported(repo, source)["differences"]] == [["trimmed_at"]]
    assert repo.call("oboe_list_sessions")["total"] == 0
    imported(repo, source, "--update")
    assert repo.call("oboe_list_sessions")["total"] == 1


def test_a_missing_child_is_named_and_pauses_nothing(repo, source):
    parent, child = family()
    assert f"waits for {CHILD}" in imported(repo, save(source, parent))["notes"][0]
    assert repo.call("oboe_get_session", session_file=SESSION)["status"] == "active"
    assert counts(imported(repo, save(source, child))) == {"added": 2, "same": 5}
    assert repo.call("oboe_get_session", session_file=SESSION)["status"] == "paused"


def work(repo):
    """Sessions made here, with all that a file cannot hold."""
    items = [{"title": "A"}, {"title": "B", "depends_on": [1], "tag": "x"}, {"title": "C"}, {"title": "D"}]
    repo.call("oboe_create", title="Ours", session_file=SESSION, items=items)
    repo.call("oboe_set_approval", session_file=SESSION, item_id=1, approval_status="approved")
    repo.call("oboe_mark_in_progress", session_file=SESSION, item_id=1, agent_name="fern")
    repo.call("oboe_mark_complete", session_file=SESSION, item_id=4, resolution="Done")
    repo.call(
        "oboe_create_child_session",
        parent_session_file=SESSION,
        parent_item_id=3,
        session_file=CHILD,
        title="Detour",
        items=[{"status": "completed"}],
    )
    repo.call("oboe_create", title="Empty", session_file="session_20270102_000000.json")
    repo.call("oboe_create", title="Dropped", session_file="session_20270103_000000.json", items=[{}])
    repo.call("oboe_cancel_session", session_file="session_20270103_000000.json")


def test_our_own_export_adds_nothing_and_reads_the_same_elsewhere(repo, clone, tmp_path):
    work(repo)
    files, tip = exported(repo, tmp_path / "out"), repo.tip
    assert (counts(imported(repo, tmp_path / "out", "--update")), repo.tip) == ({"same": 10}, tip)
    assert imported(clone, tmp_path / "out")["notes"] == []
    assert exported(clone, tmp_path / "again") == files


def test_an_update_keeps_what_the_file_cannot_hold(repo, tmp_path):
    work(repo)
    parent = exported(repo, tmp_path / "out")[SESSION]
    parent["items"][0]["title"] = "Something else"
    report = imported(repo, save(tmp_path / "out", parent), "--update")
    assert [each["fields"] for each in report["differences"]] == [["title"]]
    shown = item(repo, 1)
    assert (shown["title"], shown["held_by"]["agent"]) == ("Something else", "fern")
    assert (shown["approval_channel"], shown["approval_stale"]) == ("agent", True)
    assert counts(imported(repo, tmp_path / "out")) == {"same": 10}


def test_sessions_that_share_a_name_stay_apart_both_ways(repo, clone, source, tmp_path):
    work(repo)
    assert counts(imported(repo, save(source, *family()))) == {"added": 7}
    report = repo.oboe("export", tmp_path / "out", "--json").json
    assert report["renamed"] == {
        "session_20270101_090001.json": SESSION,
        "session_20270101_090501.json": CHILD,
    }
    files = load(tmp_path / "out")
    for name in (SESSION, "session_20270101_090001.json"):
        child = files[name]["active_child_session"]
        assert files[child]["parent_session_file"] == name
        assert [each["blocker"]["session_file"] for each in files[name]["items"] if each["blocker"]] == [
            child
        ]
    assert counts(imported(repo, tmp_path / "out")) == {"same": 17}
    assert counts(imported(repo, source)) == {"same": 7}
    imported(clone, tmp_path / "out")
    assert exported(clone, tmp_path / "again") == files


def test_an_export_has_an_index_of_every_session(repo, tmp_path):
    work(repo)
    exported(repo, tmp_path / "out")
    rows = json.loads((tmp_path / "out" / "index.json").read_text())["sessions"]
    listed = sorted(repo.call("oboe_list_sessions")["sessions"], key=lambda row: row["file"])
    assert rows == [{name: value for name, value in row.items() if name != "done"} for row in listed]


def test_an_export_writes_no_index_that_would_hide_other_sessions(repo, source):
    work(repo)
    save(source, session(name="session_20200101_000000.json"))
    assert "oboe-cli reindex" in repo.oboe("export", source).err
    assert not (source / "index.json").exists()


def test_export_never_replaces_a_file(repo, tmp_path):
    work(repo)
    out = tmp_path / "out"
    files = exported(repo, out)
    (out / CHILD).unlink()
    (out / "index.json").write_text("{}")
    again = repo.oboe("export", out)
    assert again.out == f"Exported 4 sessions with 6 items to {out}. 3 files were already there.\n"
    assert "oboe-cli reindex" in again.err
    repo.call("oboe_mark_skip", session_file=SESSION, item_id=2)
    (out / files.pop(CHILD)["session_file"]).unlink()
    refused = repo.oboe("export", out)
    assert (refused.code, load(out)) == (1, files)
    assert f"already holds another version of {SESSION}" in refused.err
    assert "not a folder" in repo.oboe("export", out / SESSION).err


def test_a_name_from_a_file_cannot_lead_an_export_out_of_its_folder(repo, tmp_path):
    (repo.path / "copy.json").write_text(json.dumps(session(entry(1), name="../escape.json")))
    imported(repo, "copy.json")
    assert list(exported(repo, tmp_path / "out")) == ["session_20000101_000000.json"]
    assert not (tmp_path / "escape.json").exists()
    assert counts(imported(repo, tmp_path / "out")) == {"same": 2}


def test_a_file_saved_on_windows_reads_the_same(repo, source):
    imported(repo, save(source, *family()))
    text = json.dumps(family()[0], indent=2, ensure_ascii=False)
    for encoding in ("utf-8-sig", "utf-16"):
        (source / SESSION).write_text(text, encoding=encoding, newline="\r\n")
        assert counts(imported(repo, source)) == {"same": 7}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"items": [\n<<<<<<< HEAD', "is not valid JSON"),
        ("", "is empty"),
        ('{"title": "x"}', 'no list under "items"'),
        ('{"items": [{}, 3]}', "entry 2 of items is 3"),
        ("[{}]", "git oboe create -i"),
        ('{"runs": []}', "a SARIF scan"),
        (json.dumps({"items": [{"title": "x" * 2**20}]}), "item 1: Item 1 would take"),
    ],
    ids=lambda value: value[:20],
)
def test_one_bad_file_stops_the_import(repo, source, text, message):
    (save(source, session(entry(1))) / CHILD).write_text(text)
    outcome = repo.oboe("import", source)
    assert (outcome.code, repo.tip) == (1, None)
    assert CHILD in outcome.err
    assert message in outcome.err


def test_a_path_with_nothing_to_import_is_refused(repo):
    assert "There is no file or folder nowhere" in repo.oboe("import", "nowhere").err
    assert "holds nothing to import" in repo.oboe("import", os.curdir).err


@pytest.mark.slow
def test_paths_are_taken_from_the_current_folder(repo):
    save(repo.path / "sub" / "old", session(entry(1)))
    below = Repository(repo.path / "sub")
    assert counts(below.run("import", "old", "--json").json) == {"added": 2}
    assert below.run("export", "new").code == 0
    assert load(below.path / "new") == load(below.path / "old")
