"""beads' issues as tickets."""

import json

import pytest


def issue(name, *links, **more):
    dependencies = [{"issue_id": name, "depends_on_id": to, "type": kind} for kind, to in links]
    return {
        "id": name,
        "title": name,
        "status": "open",
        "issue_type": "task",
        "dependencies": dependencies,
        **more,
    }


def bring(repo, *entries, **options):
    (repo.path / ".beads").mkdir(exist_ok=True)
    (repo.path / ".beads/issues.jsonl").write_text("".join(json.dumps(each) + "\n\n" for each in entries))
    return repo.call("oboe_import", path=".beads", **options)


def tickets(repo):
    return {each["extra"]["imported_id"]: each for each in repo.records("tickets")}


def waits(repo):
    found = tickets(repo)
    names = {each["key"]: name for name, each in found.items()}
    return {
        name: [names[key] for key in each["depends_on"]]
        for name, each in found.items()
        if "depends_on" in each
    }


def test_an_issue_becomes_a_ticket(repo):
    comment = {"id": 1, "author": "ann", "text": "Seen twice", "created_at": "2026-01-02T00:00:00.123456789Z"}
    given = issue(
        "bd-1", description="It fails", design="Retry", priority=0, labels=["net"], comments=[comment]
    )
    report = bring(
        repo,
        given | {"status": "in_progress", "assignee": "builder", "external_ref": "gh-9"},
        issue("bd-2", status="deferred", priority="P4"),
        issue("bd-3", status="closed", priority=9),
        issue("bd-4", status="tombstone"),
        issue("bd-5", ephemeral=True),
        {"_type": "memory", "key": "k", "value": "v"},
    )
    found = tickets(repo)
    assert {name: (each["status"], each["priority"], each["tags"]) for name, each in found.items()} == {
        "bd-1": ("claimed", "critical", ["bd-1", "task", "net"]),
        "bd-2": ("open", "low", ["bd-2", "task", "deferred"]),
        "bd-3": ("closed", "medium", ["bd-3", "task"]),
    }
    first = found["bd-1"]
    assert first["description"] == "It fails\n\n## Design\n\nRetry"
    assert (first["hold"]["agent"], first["extra"]["external_ref"]) == ("builder", "gh-9")
    assert [(note["by"], note["text"]) for note in first["notes"]] == [("ann", "Seen twice")]
    assert "ephemeral (1), memory (1)" in report["notes"][0]
    assert "bd-3: priority should be a number from 0 to 4" in report["notes"][1]


def test_only_what_holds_work_back_becomes_a_dependency(repo):
    report = bring(
        repo,
        issue("grandchild", ("parent-child", "child")),
        issue("child", ("parent-child", "epic"), ("related", "sibling")),
        issue("sibling", ("parent-child", "epic"), ("waits-for", "elsewhere")),
        issue("epic", ("blocks", "first"), ("blocks", "child"), ("blocks", "sibling")),
        issue("first", ("discovered-from", "epic")),
    )
    assert waits(repo) == {
        "grandchild": ["first"],
        "child": ["first"],
        "sibling": ["first"],
        "epic": ["first", "child", "sibling"],
    }
    assert report["notes"] == ["sibling depends on elsewhere, which is not here and was left out."]
    claimed = repo.oboe("--json", "ticket", "claim").json
    assert tickets(repo)["first"]["key"] in json.dumps(claimed)


def test_cycles_are_named(repo):
    report = bring(
        repo,
        issue("a", ("blocks", "b"), ("parent-child", "b")),
        issue("b", ("blocks", "a"), ("parent-child", "a")),
    )
    assert "in a cycle, so none is held back: a, b" in report["notes"][0]


def test_importing_again_follows_beads_and_keeps_the_work_done_here(repo):
    bring(repo, issue("a"), issue("b"), issue("c"))
    mine = f"TK-{tickets(repo)['a']['key']}"
    assert repo.oboe("ticket", "claim", mine).code == 0
    assert repo.oboe("ticket", "update", mine, "--note", "Mine").code == 0
    later = [
        issue("a", title="Renamed", comments=[{"author": "ann", "text": "Theirs"}]),
        issue("b", ("blocks", "a"), status="closed"),
        issue("c", status="tombstone"),
    ]
    assert bring(repo, *later)["updated"] == 3
    found, tip = tickets(repo), repo.tip
    assert [found[name]["status"] for name in "abc"] == ["claimed", "closed", "canceled"]
    assert (found["a"]["title"], [note["text"] for note in found["a"]["notes"]]) == (
        "Renamed",
        ["Mine", "Theirs"],
    )
    assert waits(repo) == {"b": ["a"]}
    assert (bring(repo, *later)["same"], repo.tip) == (3, tip)
    assert repo.oboe("verify").code == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<<<<<<< HEAD", "line 2 column 1"),
        ("<<<<<<< HEAD", "Resolve the merge conflict"),
        ("// exported today", "Remove the comment"),
        ('{"id": "b", }', "Remove the comma"),
        ('{"title": "x"}', 'entry 2 has no text under "id"'),
        ("3", "entry 2 is 3"),
    ],
)
def test_a_bad_line_stops_the_import(repo, line, message):
    (repo.path / "issues.jsonl").write_text(f"{json.dumps(issue('a'))}\n{line}\n")
    assert (message in repo.oboe("import", "issues.jsonl").err, repo.tip) == (True, None)
