"""Naming a session by its title, a record by the start of its key, and a date as git would."""

from datetime import UTC, datetime, timedelta

import pytest
from session_support import CHILD, Queue, refusal, start
from support import SESSION

from gitobo.git.dates import parse_date


def titled(repo, name, title, *items):
    repo.call("oboe_create", session_file=name, title=title, items=list(items or [{}]))
    return Queue(repo, name)


def with_keys(monkeypatch, *keys):
    waiting = iter(keys)
    monkeypatch.setattr("gitobo.store.snapshot.random_key", lambda: next(waiting))


@pytest.mark.parametrize("title", ["Speed", "Lint src/app", "Straße ../x"])
def test_a_session_goes_by_its_title_in_any_case(repo, title):
    titled(repo, SESSION, "Security")
    titled(repo, CHILD, title)
    assert repo.oboe("status", "--json", "-s", title.upper()).json["session_file"] == CHILD
    assert Queue(repo, title).get_session()["session_file"] == CHILD


def test_a_repeated_title_means_the_session_that_is_under_way(repo):
    old = titled(repo, SESSION, "Lint")
    titled(repo, CHILD, "Lint")
    assert "2 sessions are named Lint" in refusal(repo, Queue(repo, "Lint").get_session)
    old.mark_skip(1)
    assert Queue(repo, "Lint").get_session()["session_file"] == CHILD


def test_a_name_beats_a_title(repo):
    titled(repo, SESSION, "Lint")
    titled(repo, CHILD, SESSION)
    assert Queue(repo).get_session()["title"] == "Lint"


def test_a_key_can_be_shortened_while_it_stays_unique(repo, monkeypatch):
    with_keys(monkeypatch, "5e5500000000", "abcd10000000", "abcd20000000", "123456789000")
    queue = start(repo, {}, {}, {})
    assert [queue.get_item(text)["id"] for text in ("abcd1", "ABCD20", "1234567")] == [1, 2, 3]
    assert Queue(repo, "5e55").get_session()["session_file"] == SESSION
    assert "2 keys start with abcd" in refusal(repo, queue.get_item, "abcd")
    for mistyped in (1234, "abc"):
        assert "There is no item" in refusal(repo, queue.mark_skip, mistyped)


def test_a_key_needs_no_session_on_the_command_line(repo):
    titled(repo, SESSION, "Security")
    key = titled(repo, CHILD, "Speed", {"title": "Add an index"}).get_item(1)["item_key"]
    assert repo.oboe("show", key[:8], "--json").json["title"] == "Add an index"
    assert repo.oboe("show", 1).code == 2


def test_tickets_and_memories_go_by_a_prefix(repo):
    ticket = repo.oboe("ticket", "create", "Fix the login", "--json").json["id"]
    memory = repo.oboe("memory", "create", "Retry three times", "--json").json["id"]
    assert repo.oboe("ticket", "show", ticket[:7], "--json").json["id"] == ticket
    assert repo.oboe("memory", "show", memory[:4], "--json").json["id"] == memory
    assert repo.oboe("ticket", "show", ticket[:4]).code == 1


@pytest.mark.parametrize(
    ("text", "days"), [("1 week ago", 7), ("2.days.ago", 2), ("Yesterday", 1), ("now", 0)]
)
def test_a_relative_date_is_read_as_git_reads_it(text, days):
    assert abs(datetime.now(UTC) - timedelta(days) - parse_date(text)) < timedelta(minutes=5)


@pytest.mark.parametrize(
    "text", ["3 March 2021", "Wed, 3 Mar 2021 10:00:00 +0000", "2021/03/03", "2021-03-03"]
)
def test_an_absolute_date_may_have_any_of_gits_spellings(text):
    assert f"{parse_date(text):%F}" == "2021-03-03"


@pytest.mark.parametrize(
    "text", ["3 dayz ago", "soon", "2021-13-45", "ago", "-", "a\0b", "1 week\nago", "9" * 500]
)
def test_what_git_would_only_guess_at_is_refused(text):
    with pytest.raises(ValueError, match="is not a date"):
        parse_date(text)


def test_every_command_with_a_date_takes_those(repo):
    queue = start(repo, {})
    assert [
        repo.oboe("log", flag, "1 week ago", "--json").json["total"] for flag in ("--since", "--until")
    ] == [1, 0]
    assert repo.oboe("trim-sessions", "--before", "last friday", "--json").json["total_retained"] == 1
    assert "a date, a time or now" in refusal(repo, repo.call, "oboe_trim_sessions", before="last friday")
    assert queue.mark_deferred(1, deferred_until="1 March 2037")["deferred_until"].startswith("2037-03-01")
    assert "as git reads dates, that is" in refusal(repo, queue.mark_deferred, 1, deferred_until="2 weeks")
