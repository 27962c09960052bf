"""Later scans: what is marked, closed and reopened, and how far a denial carries."""

import json

import pytest
from support import SESSION, Repository
from test_sarif import log, result

from gitobo import OboeError
from gitobo.cli import terminal
from gitobo.sessions.models import NO_LONGER_FOUND

LATER, LATEST = "session_20270102_090000.json", "session_20270103_090000.json"
SAFE = ["def safe():", "    query = 'SELECT 1'", "    bad(query)", "    return 'constant'"]
OTHER = ["def other(name):", "    query = 'SELECT ' + name", "    bad(query)", "    return name"]


def scan(repo, snippets=False, **files):
    """Write these modules, and report each line of any module that calls `bad`."""
    for name, lines in files.items():
        (repo.path / f"{name}.py").write_text("\n".join(lines) + "\n")
    return log(
        *(
            result(number, uri=file.name, snippet=line if snippets else None)
            for file in sorted(repo.path.glob("*.py"))
            for number, line in enumerate(file.read_text().split("\n"), 1)
            if "bad(" in line
        )
    )


def commit(repo):
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Code")


def create(repo, given, session=SESSION):
    return repo.call("oboe_create", title="Scan", session_file=session, items=given)


def merge(repo, given, session=SESSION, **more):
    return repo.call("oboe_merge_items", session_file=session, items=given, **more)


def items(repo, session=SESSION):
    found = repo.call("oboe_list_items", session_file=session, limit=0)["items"]
    return sorted(found, key=lambda item: item["id"])


def verdicts(repo, session):
    return {(item["file"], item["line"]): item["approval_status"] for item in items(repo, session)}


def decide(repo, item_id=1, verdict="denied", session=SESSION):
    arguments = {"item_id": item_id, "approval_status": verdict, "approval_note": "It is constant"}
    repo.call("oboe_set_approval", session_file=session, **arguments)


def test_a_finding_that_is_gone_is_marked_passed_over_and_unmarked_when_it_is_back(repo):
    create(repo, scan(repo, a=["bad(1)"], b=["bad(2)"]))
    decide(repo, verdict="approved")
    reply = merge(repo, scan(repo, a=["good(1)"]))
    gone, kept = items(repo)
    assert (reply["merged_count"], reply["known_findings"], reply["absent_findings"]) == (0, 1, 1)
    assert ("absent_since" in gone["oboe"], "absent_since" in kept.get("oboe", {})) == (True, False)
    assert (gone["status"], gone["approval_stale"]) == ("pending", False)
    assert repo.call("oboe_next", session_file=SESSION)["id"] == 2
    assert "no longer found" in repo.oboe("list").out
    tip = repo.tip
    assert (merge(repo, scan(repo))["absent_findings"], repo.tip) == (1, tip)
    assert merge(repo, scan(repo, a=["bad(1)"]))["reopened_findings"] == 1
    assert "absent_since" not in items(repo)[0].get("oboe", {})
    assert repo.oboe("verify").code == 0


def test_a_finding_that_is_gone_needs_no_review(repo):
    create(repo, scan(repo, a=["bad(1)"], b=["bad(2)"]))
    assert "2 items" in repo.oboe("inbox").out
    merge(repo, scan(repo, a=["good(1)"]))
    assert "1 item" in repo.oboe("inbox").out


@pytest.mark.parametrize(
    "change",
    [
        {"tool": {"driver": {"name": "another"}}},
        {"automationDetails": {"id": "tests/1"}},
        {"invocations": [{"executionSuccessful": False}]},
        {"results": [result(uri="b.py"), "malformed"]},
    ],
    ids=["another tool", "another category", "failed", "a result was left out"],
)
def test_only_a_complete_scan_by_the_same_scanner_marks_or_closes(repo, change):
    create(repo, scan(repo, a=["bad(1)"], b=["bad(2)"]))
    before, later = items(repo), scan(repo, a=["good(1)"])
    later["runs"][0] |= change
    assert merge(repo, later, close_fixed=True)["absent_findings"] == 0
    assert [(item["status"], "absent_since" in item.get("oboe", {})) for item in items(repo)[:2]] == [
        (item["status"], False) for item in before
    ]


@pytest.mark.parametrize(("policy", "closed"), [("none", "completed"), ("human", "skipped")])
def test_fixed_findings_are_closed_as_the_policy_allows_and_reopen(repo, policy, closed):
    (repo.path / ".oboe.toml").write_text(f'[policy]\napproval = "{policy}"\n')
    create(repo, scan(repo, a=["bad(1)"]))
    said = repo.oboe("merge", "--close-fixed", "--items", json.dumps(scan(repo, a=["good(1)"]))).out
    (item,) = items(repo)
    assert "1 open finding is no longer found. Closed 1." in said
    assert (item["status"], item["resolution"] or item["skip_reason"]) == (closed, NO_LONGER_FOUND)
    assert merge(repo, scan(repo, a=["", "bad(1)"]))["reopened_findings"] == 1
    assert [item["status"] for item in items(repo)] == ["pending"]


def test_closing_leaves_anothers_work_and_needs_a_scan(repo):
    create(repo, scan(repo, a=["bad(1)"]))
    repo.call("oboe_mark_in_progress", session_file=SESSION, item_id=1, agent_name="builder")
    reply = merge(repo, scan(repo, a=["good(1)"]), close_fixed=True, agent_name="lead")
    assert (reply["absent_findings"], reply["closed_findings"]) == (1, 0)
    with pytest.raises(OboeError, match="Only a SARIF scan"):
        merge(repo, [{"title": "x"}], close_fixed=True)


def test_a_persons_denial_carries_with_a_pointer_and_is_not_a_persons_verdict(repo, monkeypatch):
    create(repo, scan(repo, a=SAFE))
    with monkeypatch.context() as patch:
        patch.setattr(terminal, "is_attended", lambda: True)
        assert repo.oboe("approve", 1, "denied", "--note", "It is constant").code == 0
    (first,) = items(repo)
    assert first["approval_channel"] == "terminal"
    for session in (LATER, LATEST):
        assert create(repo, scan(repo, a=["import os", *SAFE]), session)["carried_denials"] == 1
        (item,) = items(repo, session)
        pointer = item["oboe"]["earlier_denial"]
        assert (item["status"], item["approval_status"]) == ("skipped", "denied")
        assert (item["approval_channel"], item["approval_by"]) == ("carried", None)
        assert item["approval_note"] == "It is constant"
        assert (pointer["item_key"], pointer["by"]) == (first["item_key"], first["approval_by"])
        assert (pointer["channel"], pointer["carried"]) == ("terminal", True)
    assert f"carried over from item 1 of {SESSION}" in repo.oboe("show", "-s", LATEST, 1).out
    assert repo.oboe("verify").code == 0
    # An item that was read can be sent back, and that makes no verdict of it.
    repo.call("oboe_update_items", session_file=LATEST, items=[item | {"urgency": 1}])
    assert items(repo, LATEST)[0]["approval_channel"] == "carried"


@pytest.mark.parametrize("move", ["file renamed", "function moved"])
def test_a_denial_follows_its_code_to_another_file(repo, move):
    create(repo, scan(repo, a=["import os", "", *SAFE], b=["import re"]))
    commit(repo)
    create(repo, scan(repo), LATER)
    decide(repo, session=LATER)
    if move == "file renamed":
        repo.git("mv", "a.py", "c.py")
    later = scan(repo) if move == "file renamed" else scan(repo, a=["import os"], b=["import re", *SAFE])
    assert merge(repo, later, LATER)["merged_count"] == 0
    assert create(repo, later, LATEST)["carried_denials"] == 1


@pytest.mark.parametrize("snippets", [False, True])
def test_changed_code_is_a_new_finding_beside_the_denial(repo, snippets):
    create(repo, scan(repo, snippets, a=[*SAFE, "bad(2)"]))
    decide(repo)
    later = scan(repo, snippets, a=[*SAFE[:2], "    bad(query + input())", SAFE[3], "bad(2)"])
    assert [merge(repo, later)["changed_since_denial"] for _ in "12"] == [1, 0]
    assert create(repo, later, LATER)["changed_since_denial"] == 1
    for item in (items(repo)[2], items(repo, LATER)[0]):
        assert (item["line"], item["status"], item["approval_status"]) == (3, "pending", "unreviewed")
        assert item["oboe"]["earlier_denial"]["carried"] is False
        assert item["oboe"]["earlier_denial"]["note"] == "It is constant"


def test_a_change_to_any_line_of_the_region_ends_the_denial(repo):
    def spanning(*lines):
        given = scan(repo, a=lines)
        given["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]["endLine"] = 2
        return given

    create(repo, spanning("bad(", "'constant')"))
    decide(repo)
    assert create(repo, spanning("bad(", "    'constant')"), LATER)["carried_denials"] == 1
    assert create(repo, spanning("bad(", "input())"), LATEST)["carried_denials"] == 0


@pytest.mark.parametrize("snippets", [False, True])
def test_a_denial_does_not_pass_to_the_same_line_in_another_function(repo, snippets):
    create(repo, scan(repo, snippets, a=["import os", *SAFE, *OTHER]))
    decide(repo)
    create(repo, scan(repo, snippets, a=["import os", "", *OTHER]), LATER)
    assert verdicts(repo, LATER) == {("a.py", 5): "unreviewed"}


def test_findings_that_change_places_keep_their_own_verdicts(repo):
    create(repo, scan(repo, a=SAFE + OTHER))
    decide(repo)
    later = scan(repo, a=OTHER + SAFE)
    assert merge(repo, later)["merged_count"] == 0
    create(repo, later, LATER)
    assert verdicts(repo, LATER) == {("a.py", 3): "unreviewed", ("a.py", 7): "denied"}


def test_a_denial_is_of_the_code_as_the_last_scan_saw_it(repo):
    create(repo, scan(repo, a=SAFE))
    edited = scan(repo, a=[*SAFE[:2], "    bad(query, 2)", SAFE[3]])
    merge(repo, edited)
    decide(repo)
    assert (merge(repo, edited)["merged_count"], create(repo, edited, LATER)["carried_denials"]) == (0, 1)


def test_a_denial_about_a_whole_file_outlasts_its_first_line(repo):
    def about_the_file(*lines):
        scan(repo, a=lines)
        finding = result(uri="a.py")
        finding["locations"][0]["physicalLocation"]["region"] |= {"endLine": 1, "endColumn": 1}
        return log(finding)

    create(repo, about_the_file("import os"))
    decide(repo)
    assert create(repo, about_the_file("import re"), LATER)["carried_denials"] == 1


def test_without_the_code_only_the_scanners_snippet_carries_a_denial(repo):
    create(repo, log(result(1, uri="a.c"), result(1, uri="b.c", snippet="bad(1)")))
    decide(repo, 1)
    decide(repo, 2)
    later = log(result(1, uri="a.c"), result(9, uri="b.c", snippet="bad(1)"))
    assert merge(repo, later)["merged_count"] == 0
    create(repo, later, LATER)
    assert verdicts(repo, LATER) == {("a.c", 1): "unreviewed", ("b.c", 9): "denied"}


def test_pointing_a_denied_item_at_other_code_carries_nothing(repo):
    create(repo, scan(repo, a=SAFE))
    decide(repo)
    later = scan(repo, a=[*SAFE[:2], "", "", *OTHER])
    repo.call("oboe_update_items", session_file=SESSION, items=[{"id": 1, "line": 7}])
    assert create(repo, later, LATER)["carried_denials"] == 0


def test_a_caller_cannot_write_a_carried_denial(repo):
    pointer = {"earlier_denial": {"by": "Ada", "channel": "signed", "carried": True}, "absent_since": "2027"}
    forged = {"title": "x", "approval_status": "denied", "approval_channel": "carried", "oboe": pointer}
    create(repo, [forged | {"finding": {"group": "g"}}])
    assert items(repo)[0]["approval_channel"] == "agent"
    assert "finding" not in repo.records("items")[0]
    assert "carried over" not in repo.oboe("show", 1).out


def test_the_latest_verdict_on_a_finding_counts(repo):
    given = scan(repo, a=SAFE)
    create(repo, given)
    decide(repo)
    create(repo, given, LATER)
    decide(repo, verdict="unreviewed", session=LATER)
    assert create(repo, given, LATEST)["carried_denials"] == 0


def test_a_carried_denial_ends_with_the_one_that_it_points_at(repo):
    given = scan(repo, a=SAFE)
    create(repo, given)
    decide(repo)
    create(repo, given, LATER)
    decide(repo, verdict="approved")
    assert merge(repo, given, LATER)["reopened_findings"] == 1
    assert [(item["status"], item["approval_status"]) for item in items(repo, LATER)] == [
        ("pending", "unreviewed")
    ]


def test_the_reason_of_a_private_denial_stays_private(repo):
    given = scan(repo, a=SAFE)
    repo.call("oboe_create", title="Scan", session_file=SESSION, items=given, private=True)
    decide(repo)
    create(repo, given, LATER)
    assert items(repo, LATER)[0]["oboe"]["private"] is True


def test_a_purge_of_the_reason_takes_its_carried_copy(repo):
    given = scan(repo, a=SAFE)
    create(repo, given)
    decide(repo)
    create(repo, given, LATER)
    done = repo.oboe("purge", items(repo)[0]["item_key"], "--field", "approval_note", "--yes")
    assert done.code == 0, done.err
    assert "It is constant" not in json.dumps(repo.records("items"))


@pytest.mark.slow
def test_two_clones_that_take_the_same_scan_and_checklist_have_no_conflict(repo, tmp_path):
    create(repo, scan(repo, a=SAFE))
    decide(repo)
    create(repo, scan(repo, a=[], b=["bad(2)"]), LATER)
    given = scan(repo, a=SAFE, b=[])
    (repo.path / "TODO.md").write_text("- [ ] One\n")
    commit(repo)
    repo.git("clone", "-q", "--bare", ".", tmp_path / "hub")
    repo.git("remote", "add", "origin", tmp_path / "hub")
    repo.git("clone", "-q", tmp_path / "hub", tmp_path / "other")
    clones = [repo, Repository(tmp_path / "other")]
    for clone in clones:
        assert clone.oboe("sync", "--remote", "origin").code == 0
    for clone in clones:
        assert merge(clone, given, LATER)["carried_denials"] == 1
        clone.call("oboe_import", path="TODO.md")
    for clone in (*clones, repo):
        assert clone.oboe("sync").code == 0
    assert (len(repo.records("items")), repo.records("conflicts")) == (4, [])
