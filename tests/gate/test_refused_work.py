"""Work that was refused or set aside must not pass. Each test then follows the advice that it is given."""

import shlex
import time

import pytest
from approval_support import Person, ok, on_item, on_posix, stored, submitted_ticket
from gate_support import (
    bare,
    commit,
    follow_advice,
    forge,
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


@pytest.fixture
def ticket(repo):
    """It has a commit and is submitted, and passes by its item's signature."""
    sign(team(repo))
    ticket = handed_over(repo)
    commit(repo, f"Parse\n\nOboe-Ticket: {ticket}", {"parser.py": "p"}, seconds=-60)
    on_ticket(repo, "submit", ticket, "Done")
    assert "(submitted; its item is signed)" in repo.oboe("report").out
    return ticket


def submit_again(repo, ticket):
    on_ticket(repo, "claim", ticket)
    on_ticket(repo, "submit", ticket, "Again")


@pytest.mark.slow
def test_a_signed_rejection_holds_until_a_signature_answers_it(repo, ticket):
    sign_review(repo, ticket, "reject")
    assert judged(repo)["attention"][0]["hint"].startswith("Once it is claimed and submitted,")
    submit_again(repo, ticket)
    assert problems(repo) == ["denied"]
    for scope in ((), ("-s", SESSION)):
        report = repo.oboe("report", *scope).out
        assert "(submitted; rejected)" in report and "Rejected by Tester" in report
    assert 'badge good">' not in repo.oboe("report", "--format", "html").out
    assert f"{ticket} (rejected): Validate" in repo.oboe("blame", "parser.py").out
    on_ticket(repo, "review", ticket, "approve", "Fine by me", agent="lead")
    assert problems(repo) == ["denied"]
    follow_advice(repo)
    assert problems(repo) == []


@pytest.mark.slow
def test_a_signed_rejection_that_is_erased_from_the_record_still_holds(repo, ticket):
    [before] = repo.records("tickets")
    sign_review(repo, ticket, "reject")
    forge(repo, "tickets", before)
    assert problems(repo) == ["denied"]


@pytest.mark.slow
def test_an_agents_rejection_is_answered_by_an_agents_approval(repo, ticket):
    on_ticket(repo, "review", ticket, "reject", "No", agent="lead")
    submit_again(repo, ticket)
    assert problems(repo) == ["denied"]
    on_ticket(repo, "review", ticket, "approve", "Better", agent="lead")
    assert problems(repo) == []


@pytest.mark.slow
@pytest.mark.parametrize("field", ["--title", "--description"])
def test_a_ticket_with_other_text_than_its_item_needs_its_own_review(repo, ticket, field):
    on_ticket(repo, "update", ticket, field, "Remove the login", agent="lead")
    assert problems(repo) == ["unapproved"]
    assert "another title or description" in judged(repo)["attention"][0]["message"]
    follow_advice(repo)
    assert problems(repo) == []


def test_a_ticket_that_is_created_with_other_text_needs_its_own_review(repo):
    sign(team(repo))
    commit(repo, f"Parse\n\nOboe-Ticket: {submitted_ticket(repo, '--from-item', '1')}", {"parser.py": "p"})
    assert problems(repo) == ["unapproved"]


def test_a_ticket_does_not_rest_on_an_item_that_was_skipped(repo, ticket):
    on_item(repo, "mark_skip", reason="Not now")
    assert problems(repo) == ["unapproved"]


@pytest.mark.slow
def test_the_denial_of_a_tickets_item_is_answered_on_the_item(repo, ticket):
    on_item(repo, "set_approval", approval_status="denied")
    assert problems(repo) == ["denied"]
    follow_advice(repo)
    assert problems(repo) == []


@pytest.mark.slow
@pytest.mark.parametrize("move", ["cancel", "terminate"])
def test_an_ended_ticket_covers_nothing_and_its_commits_can_go_to_other_work(repo, ticket, move):
    on_ticket(repo, move, ticket, "The wrong approach", agent="lead")
    assert problems(repo) == ["set_aside"]
    follow_advice(repo)
    assert problems(repo) == ["unlinked"]
    follow_advice(repo, ID=1)
    assert (problems(repo), problems(repo, level="warning")) == ([], ["withdrawn"])


@pytest.mark.slow
def test_a_rejection_outlasts_the_end_of_its_ticket(repo, ticket):
    sign_review(repo, ticket, "reject")
    submit_again(repo, ticket)
    on_ticket(repo, "terminate", ticket, "Enough", agent="lead")
    assert judged(repo)["attention"][0]["message"] == "It was rejected by Tester, and is now terminated."
    for _ in ("unlink", "link", "approve the item afresh"):
        assert problems(repo)[0] == "denied"
        follow_advice(repo, ID=1)
    assert problems(repo) == []


@pytest.mark.slow
@pytest.mark.parametrize("named", ["its item", "a second ticket"])
def test_rejected_commits_do_not_pass_by_naming_other_work_of_the_same_item(repo, ticket, named):
    sign_review(repo, ticket, "reject")
    on_ticket(repo, "cancel", ticket, "Start again", agent="lead")
    trailer = f"Oboe-Item: {stored(repo)['key']}"
    if named == "a second ticket":
        second = handed_over(repo)
        trailer = f"Oboe-Ticket: {second}"
    repo.git("commit", "-q", "--amend", "-m", f"Parse\n\n{trailer}")
    if named == "a second ticket":
        on_ticket(repo, "submit", second, "Done")
    [problem] = judged(repo)["attention"]
    assert problem["level"] == "error" and ticket in problem["message"]
    assert "rejected by Tester" in problem["message"]
    assert 'badge good">' not in repo.oboe("report", "--format", "html").out
    follow_advice(repo)
    assert problems(repo) == []


@pytest.mark.parametrize("erased_by", ["unreviewed", "approved"])
def test_an_agent_cannot_clear_a_signed_denial_and_then_unlink(repo, erased_by):
    work_on(team(repo), 2)
    sign(repo)
    ok(repo.oboe("approve", "--sign", "-s", SESSION, 2, "denied"))
    on_item(repo, "set_approval", 2, approval_status=erased_by)
    assert problems(repo, level="warning") == ["overruled"]
    ok(repo.oboe("unlink", "-s", SESSION, 2))
    ok(repo.oboe("link", 1))
    assert problems(repo) == ["denied"]
    follow_advice(repo)
    assert problems(repo) == []


@pytest.mark.slow
def test_an_agent_cannot_clear_a_signed_rejection_and_then_unlink(repo, ticket):
    sign(repo, 2)
    sign_review(repo, ticket, "reject")
    submit_again(repo, ticket)
    on_ticket(repo, "review", ticket, "approve", "Fine by me", agent="lead")
    ok(repo.oboe("unlink", ticket))
    ok(repo.oboe("link", 2))
    assert problems(repo) == ["denied"]


@pytest.mark.slow
def test_an_agent_cannot_clear_the_signed_denial_of_a_tickets_item(repo, ticket):
    sign_review(repo, ticket, "approve")
    ok(repo.oboe("approve", "--sign", "-s", SESSION, 1, "denied"))
    on_item(repo, "set_approval", approval_status="approved")
    assert problems(repo) == ["denied"]
    follow_advice(repo)
    assert judged(repo)["attention"] == []


@pytest.mark.slow
def test_where_any_approval_counts_the_report_still_shows_what_a_person_refused(repo):
    team(repo, "any")
    ticket = submitted_ticket(repo)
    commit(repo, f"Parse\n\nOboe-Ticket: {ticket}", {"parser.py": "p"}, seconds=-60)
    sign_review(repo, ticket, "reject")
    submit_again(repo, ticket)
    on_ticket(repo, "review", ticket, "approve", "Fine by me", agent="lead")
    assert (problems(repo), problems(repo, level="warning")) == ([], ["overruled"])
    assert "It was rejected by Tester, and only a weaker verdict has followed." in repo.oboe("report").out


@pytest.mark.parametrize("words", [("defer", 1, "Later"), ("skip", 1, "No")])
def test_an_approved_item_that_is_set_aside_covers_nothing(repo, words):
    sign(team(repo))
    work_on(repo)
    ok(repo.oboe(*words, "-s", SESSION))
    assert problems(repo) == ["set_aside"]
    follow_advice(repo)
    assert problems(repo) == []


@pytest.mark.slow
def test_a_cancelled_sessions_item_covers_nothing_unless_it_was_completed(repo):
    team(repo)
    for item in (1, 2):
        sign(repo, item)
        work_on(repo, item)
    on_item(repo, "mark_complete", resolution="Done")
    ok(repo.oboe("cancel-session", "Dropped", "-s", SESSION))
    assert problems(repo) == ["set_aside"]
    follow_advice(repo)
    follow_advice(repo, ID=stored(repo)["key"])
    assert problems(repo) == []


def test_unlinking_from_denied_work_needs_an_approval_that_comes_after(repo):
    work_on(team(repo), 2)
    on_item(repo, "set_approval", 2, approval_status="denied")
    sign(repo)
    ok(repo.oboe("unlink", 2))
    ok(repo.oboe("link", 1))
    assert problems(repo) == ["denied"]
    follow_advice(repo)
    [warning] = judged(repo)["attention"]
    assert (warning["level"], "which was denied by Tester" in warning["message"]) == ("warning", True)


def test_unlinking_from_denied_work_fails_even_where_unlinked_commits_only_warn(repo):
    work_on(team(repo, more='unlinked_commits = "warn"'))
    on_item(repo, "set_approval", approval_status="denied")
    ok(repo.oboe("unlink", 1))
    assert problems(repo) == ["denied"]


@pytest.mark.slow
def test_commits_after_a_review_are_marked_and_rebased_ones_are_not(repo, ticket):
    sign_review(repo, ticket, "approve")
    repo.git("switch", "-q", "main")
    commit(repo, "Other work", {"other.py": "o"})
    repo.git("rebase", "-q", "main", "fix")
    assert judged(repo)["attention"] == []
    late = commit(repo, f"One more thing\n\nOboe-Ticket: {ticket}", {"late.py": "x"})
    document = judged(repo)
    assert [each["after_review"] for each in document["work"][0]["commits"]] == [False, True]
    assert [(each["code"], late[:10] in each["message"]) for each in document["attention"]] == [
        ("after_review", True)
    ]
    for form in ("markdown", "html"):
        assert "made after the review" in repo.oboe("report", "--format", form).out
    time.sleep(1 - time.time() % 1)  # a commit's time has only whole seconds
    follow_advice(repo)
    assert judged(repo)["attention"] == []


def test_stale_text_is_put_right_by_the_advice(repo):
    sign(team(repo))
    work_on(repo)
    on_item(repo, "update_field", field="description", value="And more.")
    assert problems(repo) == ["stale"]
    follow_advice(repo)
    assert problems(repo) == []


@on_posix
@pytest.mark.slow
def test_merged_work_is_approved_again_by_a_person_even_where_any_approval_counts(repo):
    on_item(team(repo, "any"), "set_approval", approval_status="approved")
    old = stored(repo)
    forge(repo, "items", old | {"approval": old["approval"] | {"at": "2001-01-01T00:00:00+00:00"}})
    work_on(repo, seconds=-60)
    repo.git("branch", "-f", "main")
    work_on(repo, files={"more.py": "x"})
    [problem] = judged(repo)["attention"]
    assert (problem["code"], "a person at a terminal" in problem["hint"]) == ("merged", True)
    with Person(repo, *shlex.split(problem["command"])[2:]) as person:
        assert person.ends() == 0
    assert problems(repo) == []


def test_a_self_review_is_put_right_by_the_advice(repo):
    sign(team(repo, more="self_review = false"))
    ticket = handed_over(repo)
    commit(repo, f"Parse\n\nOboe-Ticket: {ticket}", {"parser.py": "p"}, seconds=-60)
    (repo.path / ".oboe.toml").unlink()
    ok(repo.oboe("agent", "join", "worker", "--role", "reviewer"))
    on_ticket(repo, "submit", ticket, "Done")
    on_ticket(repo, "review", ticket, "approve", "Mine", "--allow-self-review")
    assert problems(repo) == ["self_review"]
    follow_advice(repo)
    assert problems(repo) == []


def test_a_damaged_record_is_put_right_by_the_advice(repo):
    on_item(team(repo, "any"), "set_approval", approval_status="approved")
    work_on(repo)
    forge(repo, "items", stored(repo) | {"status": 7})
    assert problems(repo) == ["missing"]
    follow_advice(repo)
    assert problems(repo) == []


@pytest.mark.slow
def test_a_record_that_was_not_published_is_put_right_by_the_advice(repo, tmp_path):
    remote = bare(tmp_path / "remote.git")
    team(repo).git("remote", "add", "origin", remote.path)
    ok(repo.oboe("sync", "--remote", "origin"))
    ok(repo.oboe("add", "Later"))
    sign(repo, 4)
    work_on(repo, 4)
    repo.git("push", "-q", "origin", "main", "fix")
    [problem] = judged(remote, "main..fix")["attention"]
    assert problem["code"] == "missing"
    ok(repo.oboe(*shlex.split(problem["command"])[2:]))
    assert judged(remote, "main..fix")["verdict"] == "passed"
