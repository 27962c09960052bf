"""What gh prints: issues as tickets, and review comments as anchored items."""

import json

import pytest

from gitobo import InvalidInput
from gitobo.code.locations import location_of
from gitobo.sessions.models import Item
from gitobo.store import Caller
from gitobo.tools.context import Context

SITE = "https://github.com/acme/app"
CODE = "def total(rows):\n    result = 0\n    for row in rows:\n        result += row\n    return result\n"


def issue(number, **more):
    return {"number": number, "url": f"{SITE}/issues/{number}", "title": f"Issue {number}", **more}


def comment(number, **more):
    return {
        "id": number,
        "html_url": f"{SITE}/pull/7#discussion_r{number}",
        "user": {"login": "ann"},
        "created_at": "2026-05-01T10:00:00Z",
        "path": "app.py",
        "body": "Use sum()",
        "diff_hunk": "@@ -0,0 +1,4 @@\n+    for row in rows:\n+        result += row",
        **more,
    }


def bring(repo, *values):
    return repo.call("oboe_import", text="".join(map(json.dumps, values)))


def tickets(repo):
    return sorted(repo.records("tickets"), key=lambda each: each["target_url"])


def items(repo):
    return sorted(repo.records("items"), key=lambda each: each["id"])


def places(repo):
    context = Context(Caller("api"), repo.path)
    found = context.read(
        lambda view: [location_of(view, view.get(Item, each["key"])) for each in items(repo)]
    )
    context.close()
    return [(each.state, each.line, each.end_line) for each in found]


def commit(repo, code):
    (repo.path / "app.py").write_text(code)
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Code")
    return repo.git("rev-parse", "HEAD")


def test_issues_become_tickets(repo):
    said = [{"author": None, "body": "Me too", "createdAt": "2026-05-02T10:00:00Z"}]
    full = {"body": "One\r\nTwo", "labels": [{"name": "bug"}], "author": {"login": "ann"}, "comments": said}
    bring(
        repo,
        [
            issue(
                1, state="OPEN", stateReason="REOPENED", assignees=[{"login": "bo", "name": "Bo B"}], **full
            ),
            issue(2, state="CLOSED", stateReason="COMPLETED"),
            issue(3, state="CLOSED", stateReason="NOT_PLANNED"),
            issue(4, state="CLOSED", stateReason="DUPLICATE"),
        ],
    )
    first = tickets(repo)[0]
    assert [each["status"] for each in tickets(repo)] == ["open", "closed", "canceled", "canceled"]
    assert (first["description"], first["tags"], first["created_by"]) == ("One\nTwo", ["bug"], "ann")
    assert (first["extra"], "assigned_to" in first) == ({"assignees": ["bo"]}, False)
    assert [(note["by"], note["text"]) for note in first["notes"]] == [("unknown", "Me too")]


def test_every_shape_of_gh_output_gives_the_same_tickets(repo):
    one, two = issue(1), issue(2)
    assert bring(repo, [one, two])["added"] == 2
    rest = {
        "url": "https://api.github.com/repos/acme/app/issues/2",
        "html_url": two["url"].upper(),
        "comments": 3,
    }
    pull = issue(3, url=f"{SITE}/pull/3")
    for values in ([[one], [two]], [[[one], [two]]], [one, two], [[one, two | rest, pull]]):
        report = bring(repo, *values)
        assert (report["added"], report["same"]) == (0, 2)
    assert report["notes"] == ["1 pull request was left out."]
    assert bring(repo, [])["added"] == 0


def test_a_key_that_gh_was_not_asked_for_changes_nothing(repo):
    bring(repo, [issue(1, body="Text", state="CLOSED"), issue(2)])
    assert repo.oboe("ticket", "claim").code == 0
    bring(repo, [issue(1, title="Renamed"), issue(2, body="Later", state="OPEN")])
    assert [(each["title"], each["description"], each["status"]) for each in tickets(repo)] == [
        ("Renamed", "Text", "closed"),
        ("Issue 2", "Later", "claimed"),
    ]


def test_the_user_hears_of_ghs_limit_and_of_a_missing_url(repo):
    assert "--limit" in bring(repo, [issue(n) for n in range(30)])["notes"][0]
    with pytest.raises(InvalidInput, match='entry 1 lacks the "url"') as refusal:
        bring(repo, [{"number": 1, "title": "x"}])
    assert "--json url," in refusal.value.hint


def test_threads_become_items_that_follow_their_code(repo):
    reviewed = commit(repo, CODE)
    commit(repo, f"import os\n\n{CODE}")
    at = {"original_commit_id": reviewed, "original_start_line": 3, "original_line": 4, "line": None}
    given = [
        comment(1, **at, body="> quoted\r\nUse sum()\r\n```suggestion\r\nsum(rows)\r\n```"),
        comment(2, in_reply_to_id=1, body="Agreed", user={"login": "bo"}),
        comment(3, subject_type="file", line=1),
        comment(4, side="LEFT", line=2),
    ]
    report = bring(repo, given)
    assert [each["title"] for each in items(repo)] == ["Use sum() (app.py:3)", *["Use sum() (app.py)"] * 2]
    assert places(repo) == [("current", 5, 6), ("current", 0, 0), ("current", 0, 0)]
    assert "line 2 of the file before" in items(repo)[2]["description"]
    assert (repo.records("sessions")[0]["title"], report["notes"]) == ("Review of acme/app#7", [])
    assert "bo (imported)" in repo.oboe("show", 1).out
    repo.oboe("complete", 1, "Done")
    report = bring(repo, [*given, comment(5, in_reply_to_id=1, body="Thanks"), comment(6, **at)])
    first = items(repo)[0]
    assert (report["added"], report["updated"], first["status"]) == (1, 1, "completed")
    assert [(each["text"], each["channel"]) for each in first["comments"]] == [
        ("Agreed", "imported"),
        ("Thanks", "imported"),
    ]
    assert repo.oboe("verify").code == 0


def test_without_the_commit_the_work_tree_serves_only_if_it_shows_the_same_line(repo):
    commit(repo, f"import os\n{CODE}")
    given = [comment(1, commit_id="1" * 40, line=4.0)]
    assert "git fetch origin pull/7/head" in bring(repo, given)["notes"][0]
    assert places(repo) == [("unknown", 0, 0)]
    commit(repo, CODE)
    assert bring(repo, given)["notes"] == []
    commit(repo, f"import re\n{CODE}")
    assert (bring(repo, given)["same"], places(repo)) == (2, [("current", 5, 0)])
