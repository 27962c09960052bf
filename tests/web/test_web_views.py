"""What each view shows, as HTML from the real process."""

import re
import shlex
from html import unescape

import pytest
from support import SESSION
from web_support import (
    HOSTILE,
    VIEWS,
    Site,
    add_conflict,
    add_session,
    add_ticket,
    join,
    set_policy,
    submitted_ticket,
)


def remember(repo, title, kind="discovery", **more):
    repo.call("memory_write", agent_name="lead", memory_type=kind, title=title, **{"content": "Text"} | more)


def walk(site, view, pattern, query=""):
    """What matches on each page, following the links to the next."""
    pages = []
    while query is not None:
        html = site.get(view + query).html
        pages.append(re.findall(pattern, html))
        link = re.search(r'id="next" href="(.*?)"', html)
        query = link and unescape(link[1])
    assert len({each for page in pages for each in page}) == sum(map(len, pages))
    return [len(page) for page in pages]


@pytest.mark.slow
def test_empty_views_say_so_and_create_no_state(repo):
    words = [
        "Nothing waits for you",
        "Nothing matches",
        "No sessions",
        "No tickets",
        "No agent",
        "Nothing is remembered",
        "No conflicts",
        "Nothing is rec",
    ]
    with Site(repo.path) as site:
        for view, said in zip(VIEWS, words, strict=True):
            assert said in site.get(view).text
    assert repo.tip is None


@pytest.mark.slow
def test_each_view_shows_its_records(repo):
    session, _ = add_session(repo, "First", "Second", {"title": "Th\u202eird", "file": "app.py"})
    repo.call("oboe_mark_complete", session_file=SESSION, item_id=2, resolution="Bound the query")
    page = submitted_ticket(repo)[1]
    remember(repo, "Uploads go to the bucket", content="Never to the disk", priority=3)
    remember(repo, "Use WAL", "decision")
    add_conflict(repo, "Ours", "Theirs")
    with Site(repo.path) as site:
        for path, present, absent in [
            ("", ["Tickets to review 1 Limit uploads", "2 items need a verdict", "1 of 3 closed"], "Second"),
            (
                "sessions",
                ["Review active", "1 of 3 closed", "2 pending", "Tickets 1 to review", "Conflicts 1"],
                "First",
            ),
            (session, ["First", "Th\\u202eird", "app.py (location unknown"], "Second"),
            (f"{session}?show=completed", ["Second", "Bound the query"], "First"),
            ("tickets", ["Open 0", "To review 1 Limit uploads"], "No tickets"),
            (page, ["Limit uploads submitted", "Held by coder", "Done", "Your verdict"], "rejected"),
            ("agents", ["lead active", "coder active", "Submitted Limit uploads"], "another clone"),
            ("memory", ["Use WAL", "Uploads go to the bucket"], "Nothing"),
            ("memory?q=disk", ["Uploads go to the bucket"], "WAL"),
            ("memory?q=%22+OR+%28*", ["Cannot read the filter at", "a quote is not closed"], "WAL"),
            ("memory?q=sqlite", ["No memory matches"], "WAL"),
            ("memory?q=where+is+the+buck", ["These come closest", "bucket"], "WAL"),
            ("search?q=-kind:item+uploads", ["All 2 Tickets 1 Memories 1 Items 0", "Limit uploads"], "WAL"),
            ("memory?show=decision", ["Use WAL"], "bucket"),
            ("memory?show=pinned", ["bucket"], "WAL"),
            (
                "conflicts",
                ["changed this item's description", "Ours", "Theirs", "current", "an unnamed agent"],
                "No conflicts",
            ),
            ("timeline", ["item 2: completed (Second)", "status pending → completed"], "closed_at"),
            ("timeline?q=coder", ["submitted (Limit uploads)"], "Second"),
        ]:
            text = site.get(path).text
            assert [each for each in present if each not in text] == [], text
            assert absent not in text
        command = re.search(r'<code class="command">(.*?)</code>', site.get("conflicts").html)[1]
        assert repo.oboe(*shlex.split(command)[2:]).code == 0
        assert "No conflicts" in site.get("conflicts").text


@pytest.mark.slow
def test_long_lists_are_paged_without_gap_or_repeat(repo):
    session, keys = add_session(repo, *(f"Item {n}" for n in range(51)))
    join(repo, "lead", "lead")
    for n in range(26):
        remember(repo, f"Fact {n}")
        add_ticket(repo, f"Ticket {n}")
    with Site(repo.path) as site:
        assert walk(site, session, r'id="item-(\w+)"') == [25, 25, 1]
        assert walk(site, "memory", r'id="memory-(\w+)"') == [25, 1]
        assert walk(site, "memory", r'id="memory-(\w+)"', "?q=fact") == [25, 1]
        assert walk(site, "tickets", r'id="TK-(\w+)"') == [10]
        assert walk(site, "tickets", r'id="TK-(\w+)"', "?show=open") == [25, 1]
        assert walk(site, "timeline", r'id="commit-(\w+)"') == [25, 25, 4]
        assert f'id="item-{keys[50]}"' in site.get(f"{session}?items={keys[50]}").html
        for view in [*VIEWS, session]:
            assert site.get(f"{view}?page=1000000").status == 200
        assert "ends before this page" in site.get("memory?page=9").text


@pytest.mark.slow
def test_stored_text_stays_text_in_every_view(repo):
    session, _ = add_session(repo, {"title": HOSTILE, "category": HOSTILE, HOSTILE: HOSTILE}, title=HOSTILE)
    page = submitted_ticket(repo, HOSTILE)[1]
    join(repo, HOSTILE, task_focus=HOSTILE)
    remember(repo, HOSTILE, content=HOSTILE, tags=[HOSTILE])
    add_conflict(repo, HOSTILE, f"`{HOSTILE}`")
    with Site(repo.path) as site:
        for path in [*VIEWS, session, page, "memory?q=%22%3E%3Cimg+src", "tickets/`%3Cimg%20src=x%3E`"]:
            answer = site.get(path)
            assert "<img" not in answer.html
            assert "<img src" in answer.text


@pytest.mark.slow
def test_a_bad_address_or_policy_file_is_explained(repo):
    session, _ = add_session(repo, "Fix it")
    with Site(repo.path) as site:
        for path, status, words in [
            ("nowhere", 404, "no such page"),
            ("sessions/none", 404, "no session"),
            ("sessions/%00%ff", 404, "no session"),
            ("tickets/%00", 404, "no ticket"),
            ("memory?page=0", 400, "page must be"),
            ("memory?page=two", 400, "page must be"),
            ("memory?q=" + "a" * 1001, 400, "may have 1,000"),
            ("tickets?show=lost", 400, "Use one of: open"),
            (f"{session}?items=%00,x&page=", 200, "Fix it"),
        ]:
            answer = site.get(path)
            assert (answer.status, words in answer.text) == (status, True), answer.text
        set_policy(repo, "humans")
        assert ".oboe.toml: policy.approval must be" in site.get(session).text
