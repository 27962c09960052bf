"""Which work a commit is taken to be for, when its message does not simply say."""

import pytest
from approval_support import ok, on_item, stored
from gate_support import (
    commit,
    follow_advice,
    handed_over,
    judged,
    on_ticket,
    problems,
    sign,
    sign_review,
    team,
    work_on,
)
from support import SESSION

OTHER_SESSION = "session_20270202_090000.json"


def traced(repo, *arguments):
    """For each commit, how it came to each piece of its work."""
    return [[work["how"] for work in each["work"]] for each in judged(repo, *arguments)["commits"]]


def linked(repo, files, item=1):
    commit(repo, "No trailer", files)
    ok(repo.oboe("link", "-s", SESSION, item))


@pytest.mark.slow
@pytest.mark.parametrize("shared", [{"auth/__init__.py": ""}, {"app.py": None}, {"LICENSE": "The same\n"}])
def test_one_shared_file_does_not_make_other_code_a_squash(repo, shared):
    sign(team(repo))
    linked(repo, shared | {"auth/rules.py": "admins only\n"})
    repo.git("switch", "-qc", "other", "main")
    commit(repo, "Let everyone in", shared | {"auth/rules.py": "everyone\n"})
    assert problems(repo) == ["unlinked"]


@pytest.mark.slow
@pytest.mark.parametrize(("base_moved", "expected"), [(True, []), (False, ["unlinked"])])
def test_a_squashs_file_may_differ_from_the_links_only_if_the_base_changed_it(repo, base_moved, expected):
    sign(team(repo))
    linked(repo, {"app.py": "one\ntwo\n"})
    linked(repo, {"new.py": "new\n"})
    repo.git("switch", "-q", "main")
    commit(repo, "Other work", {"app.py" if base_moved else "other.py": "zero\none\n"})
    repo.git("switch", "-qc", "squashed")
    commit(repo, "Only a title", {"app.py": "zero\none\ntwo\n", "new.py": "new\n"})
    assert (traced(repo), problems(repo)) == ([["squash"]], expected)


@pytest.mark.slow
def test_a_squash_that_only_deletes_is_traced(repo):
    sign(team(repo))
    linked(repo, {"app.py": None})
    linked(repo, {"empty.py": ""})
    repo.git("switch", "-qc", "squashed", "main")
    commit(repo, "Only a title", {"app.py": None, "empty.py": ""})
    assert (traced(repo), problems(repo)) == ([["squash"]], [])


@pytest.mark.slow
@pytest.mark.parametrize("spelling", ["{key}", "{key} Escape the query", "2", "#1, 2"])
def test_oboe_closes_names_work_without_any_hook(repo, spelling):
    sign(team(repo))
    sign(repo, 2)
    commit(repo, f"Escape\n\nOboe-Closes: {spelling.format(key=stored(repo, 2)['key'])}", {"a.py": "a"})
    assert judged(repo)["verdict"] == "passed"
    on_item(repo, "set_approval", 2, approval_status="denied")
    assert problems(repo) == ["denied"]


def test_oboe_closes_spends_an_approval(repo):
    sign(team(repo))
    commit(repo, "Validate\n\nOboe-Closes: 1", {"a.py": "a"})
    repo.git("branch", "-f", "main")
    work_on(repo)
    assert problems(repo) == ["merged"]


@pytest.mark.slow
def test_a_closed_id_that_two_sessions_have_is_not_guessed(repo):
    sign(team(repo))
    key = stored(repo)["key"]
    repo.call("oboe_create", session_file=OTHER_SESSION, title="More", description="", items=[{"title": "T"}])
    commit(repo, "Validate\n\nOboe-Closes: 1", {"a.py": "a"})
    assert problems(repo) == ["missing"]
    follow_advice(repo, KEY=key)
    assert judged(repo)["verdict"] == "passed"


@pytest.mark.parametrize("subject", ["fixup! Fix item 1", "squash! fixup! Fix it", "amend! {id}"])
def test_a_fixup_belongs_to_the_work_of_the_commit_that_it_fixes(repo, subject):
    sign(team(repo))
    commit(repo, subject.format(id=work_on(repo)[:8]), {"fix1.py": "better\n"})
    assert (traced(repo), problems(repo)) == ([["trailer"], ["fixup"]], [])
    commit(repo, "fixup! Add the policy", {"evil.py": "x"})
    assert problems(repo) == ["unlinked"]


def test_a_revert_of_a_commit_of_the_same_range_belongs_to_its_work(repo):
    sign(team(repo))
    work_on(repo)
    repo.git("revert", "--no-edit", "HEAD")
    assert (traced(repo), problems(repo)) == ([["trailer"], ["revert"]], [])


def test_a_submission_names_its_commits_without_any_hook(repo):
    commit(team(repo), "Before the claim", {"before.py": "b"})
    ticket = handed_over(repo)
    commit(repo, "Parse", {"parser.py": "p"}, seconds=-60)
    commit(repo, "Test", {"test_parser.py": "t"}, seconds=-60)
    on_ticket(repo, "submit", ticket, "Done")
    commit(repo, "After the submission", {"after.py": "a"})
    assert traced(repo) == [[], ["submission"], ["submission"], []]
    assert problems(repo, "fix~3..fix~1") == ["unapproved"]
    sign_review(repo, ticket, "approve")
    assert judged(repo, "fix~3..fix~1")["attention"] == []
    in_session = repo.oboe("report", "-s", SESSION, "--json").json
    assert [each["subject"] for each in in_session["commits"]] == ["Parse", "Test"]


def test_naming_the_item_does_not_pass_over_the_rejection_of_its_ticket(repo):
    sign(team(repo))
    ticket = handed_over(repo)
    work_on(repo)
    on_ticket(repo, "submit", ticket, "Done")
    assert problems(repo) == []
    sign_review(repo, ticket, "reject")
    assert problems(repo) == ["denied"]
