"""The text of private work reaches no trailer, annotation, report or audit."""

import pytest
from approval_support import ok, on_item, stored
from gate_support import commit, follow_advice, handed_over, on_ticket, problems, team, work_on
from support import SESSION

# Every piece of the work's text holds this word.
WORD = "overrun"
ITEM = {
    "id": f"{WORD}-1",
    "title": f"An {WORD}",
    "description": f"The {WORD} is here",
    "file": "app.py",
    "line": 1,
}


@pytest.fixture
def project(repo):
    team(repo, "any", items=[ITEM, {"title": f"Another {WORD}", "file": "app.py", "line": 1}])
    ok(repo.oboe("hooks", "install"))
    return repo


def published(repo, monkeypatch, tmp_path):
    """All that CI would print, post or attach."""
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := tmp_path / "summary.md"))
    commands = [["check"], ["check", "--json"], ["audit", "main..fix"], ["audit", "main..fix", "--json"]]
    commands += [["report", "--full", "--format", each] for each in ("markdown", "html", "json")]
    commands += [["audit", "main..fix", "--format", each] for each in ("csv", "html")]
    commands += [["report", "--full", "-s", SESSION]]
    outcomes = [repo.oboe(*command) for command in commands]
    assert all(each.out for each in outcomes)
    outputs = [each.out + each.err for each in outcomes]  # annotations go to standard error
    return "\n".join([*outputs, summary.read_text(), repo.git("log", "main..fix")])


@pytest.mark.slow
@pytest.mark.parametrize("private", [SESSION, None])
def test_only_the_key_and_verdict_of_a_private_item_are_shown(project, monkeypatch, tmp_path, private):
    if private:
        project.call("oboe_set_private", id=private)
    on_item(project, "mark_in_progress", ITEM["id"])
    commit(project, "Check the length", {"app.py": "two\n"})
    on_item(project, "set_approval", ITEM["id"], approval_status="denied", approval_note=f"No {WORD}")
    on_item(project, "mark_skip", 1, reason=f"The same {WORD}")
    shown = published(project, monkeypatch, tmp_path)
    assert (WORD in shown) == (not private)
    assert f"Oboe-Item: {stored(project, ITEM['id'])['key']}" in shown and "denied" in shown
    follow_advice(project)
    assert problems(project) == []


@pytest.mark.slow
def test_a_ticket_from_a_private_item_and_its_memories_are_private(project, monkeypatch, tmp_path):
    for item in (ITEM["id"], 1):
        project.call("oboe_set_private", id=item)
    ticket = handed_over(project, ITEM["id"])
    commit(project, "Check the length", {"app.py": "two\n"})
    on_ticket(project, "submit", ticket, f"No more {WORD}", "--file", "app.py", "--stay-active")
    on_ticket(project, "review", ticket, "reject", f"The {WORD} remains", agent="lead")
    shown = published(project, monkeypatch, tmp_path)
    assert f"Oboe-Ticket: {ticket}" in shown and WORD not in shown


@pytest.mark.slow
def test_a_trailer_loses_its_title_once_the_work_is_private(project):
    on_item(project, "mark_in_progress", ITEM["id"])
    commit(project, "Begin", {"app.py": "two\n"})
    assert WORD in project.git("log", "-1")
    project.call("oboe_set_private", id=SESSION)
    commit(project, "Go on", {"app.py": "three\n"})
    assert "Oboe-Item" in project.git("log", "-1") and WORD not in project.git("log", "-1")


def test_a_ticket_is_not_made_private_while_its_public_item_shows_the_same_text(repo):
    ticket = handed_over(team(repo))
    created = repo.oboe("ticket", "create", "--from-item", 2, "--private", "--agent", "lead")
    assert (created.code, len(repo.records("tickets"))) == (1, 1)
    refused = repo.oboe("private", ticket)
    assert refused.code == 1 and f"`git oboe private {stored(repo)['key']}`" in refused.err
    ok(repo.oboe("private", stored(repo)["key"]))
    assert repo.oboe("ticket", "show", ticket, "--json").json["private"]


def test_the_approver_reads_private_work_beside_its_diff(repo):
    work_on(team(repo, items=[{"title": f"An {WORD}", "description": f"The {WORD} is here"}]))
    repo.call("oboe_set_private", id=1)
    shown = repo.oboe("signoff").out
    assert f"Item 1: An {WORD}" in shown and f"The {WORD} is here" in shown


def test_an_export_says_that_it_holds_private_records(project, tmp_path):
    assert "private" not in project.oboe("export", tmp_path / "before").err
    project.call("oboe_set_private", id=1)
    assert "The files hold private records" in project.oboe("export", tmp_path / "after").err
