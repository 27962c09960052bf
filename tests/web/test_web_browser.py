"""The page in a real browser: Chromium from PATH, driven by Playwright."""

import asyncio
import json
import shlex
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import types
from members import earlier
from sdk_client import both_generations, call, connect
from support import SESSION
from web_support import (
    HOSTILE,
    VIEWS,
    Site,
    add_conflict,
    add_session,
    add_ticket,
    edit_item,
    item,
    join,
    second_clone,
    set_policy,
    submit,
    submitted_ticket,
)
from wire import Server

api = pytest.importorskip("playwright.sync_api", reason="the browser tests need `pip install playwright`")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="the browser tests need chromium on PATH"),
]
expect = api.expect
# Generous, but shorter than the 15 s after which a page refreshes with no change.
expect.set_options(timeout=12_000)


@pytest.fixture(scope="module")
def browser():
    flags = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def site(repo):
    with Site(repo.path) as running:
        yield running


@pytest.fixture
def page(browser, site):
    """Fails the test on a script error, a breach of the content policy, or a request to anywhere else."""
    faults = []
    with browser.new_context(viewport={"width": 1000, "height": 600}) as context:
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        opened.on("request", lambda sent: sent.url.startswith(site.origin) or faults.append(sent.url))
        opened.on(
            "request", lambda sent: site.root in sent.headers.get("referer", "") and faults.append(sent)
        )
        yield opened
    assert faults == []


def visit(page, site, path=""):
    page.goto(site.url + path)
    expect(page.locator("#connection")).to_have_text("live")


def test_a_write_from_another_process_shows_without_a_reload(repo, site, page):
    visit(page, site)
    page.evaluate("window.marker = 'same document'")
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    add_session(repo, "First", "Second")
    written = time.monotonic()
    expect(page.get_by_text("0 of 2 closed")).to_be_visible()
    assert time.monotonic() - written < 10
    repo.call("oboe_mark_skip", session_file=SESSION, item_id=1)
    expect(page.get_by_text("1 of 2 closed")).to_be_visible()
    assert page.evaluate("window.marker") == "same document"
    assert site.interrupt() == ("", 0)
    expect(page.get_by_text("The server does not answer")).to_be_visible()


def test_an_update_keeps_focus_place_open_details_and_typing(repo, site, page):
    session, keys = add_session(repo, *(f"Item {n}" for n in range(25)))
    visit(page, site, session)
    row = page.locator(f"#item-{keys[19]}")
    row.locator("summary").click()
    note = row.get_by_label("Note")
    note.fill("half typed")
    page.keyboard.press("ArrowLeft")
    top = note.bounding_box()["y"]
    assert page.evaluate("scrollY") > 0

    def check_undisturbed():
        expect(note).to_be_focused()
        assert (note.input_value(), note.bounding_box()["y"]) == ("half typed", pytest.approx(top, abs=2))

    # New items push it off this page, others pass it in both directions, and then it leaves the filter.
    urgent = [{"title": f"Urgent {n}", "urgency": 5} for n in range(10)]
    repo.call("oboe_merge_items", session_file=SESSION, items=urgent)
    expect(page.get_by_text("Urgent 9")).to_be_attached()
    check_undisturbed()
    edit_item(repo, "urgency", 4, item_id=20)
    expect(row.get_by_text("urgency 4")).to_be_visible()
    check_undisturbed()
    repo.call("oboe_mark_skip", session_file=SESSION, item_id=20)
    expect(row.get_by_text("skipped")).to_be_visible()
    check_undisturbed()
    page.keyboard.type("!")
    assert note.input_value() == "half type!d"


def test_an_approval_by_keyboard_reaches_a_waiting_agent(repo, site, page):
    add_session(repo, "Fix the query")
    visit(page, site)
    with Server(repo.path) as agent:
        asking = {"session_file": SESSION, "item_id": 1}
        agent.call("oboe_request_approval", **asking)
        waiting = agent.start("oboe_request_approval", **asking)
        expect(page.get_by_text("agent is waiting")).to_be_visible()
        page.reload()  # which opens the question that an agent waits on
        expect(page.locator("#connection")).to_have_text("live")
        page.get_by_label("Note").focus()
        page.keyboard.type("Go\non")
        assert not agent.is_answered(waiting)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        reply = agent.finish(waiting).json
    assert (reply["outcome"], reply["approval_channel"], reply["approval_note"]) == (
        "approved",
        "web",
        "Go\non",
    )
    expect(page.get_by_text("Item 1 is approved.")).to_be_visible()
    expect(page.get_by_text("agent is waiting")).to_have_count(0)
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    expect(page.locator("#view")).to_be_focused()


def test_text_that_changes_under_the_reader_must_be_read_again(repo, site, page):
    session, (key,) = add_session(repo, "Fix a typo")
    visit(page, site, f"{session}?items={key}")
    edit_item(repo, "description", "And drop the database")
    expect(page.get_by_text("And drop the database")).to_be_visible()
    approve = page.get_by_role("button", name="Approve", exact=True)
    approve.click()
    expect(page.get_by_text("changed while it was being read")).to_be_visible()
    assert item(repo)["approval_status"] == "unreviewed"
    page.get_by_role("button", name="I have read it again").click()
    approve.click()
    expect(page.get_by_text("Item 1 is approved.")).to_be_visible()
    assert item(repo)["approval_status"] == "approved"


def test_a_ticket_is_reviewed_and_a_half_written_review_is_never_lost(repo, site, page):
    ticket, _ = submitted_ticket(repo)
    visit(page, site, "tickets")
    page.get_by_role("link", name="Limit uploads").click()
    expect(page.locator("#connection")).to_have_text("live")
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_text("A rejection needs a reason.")).to_be_visible()
    notes = page.get_by_label("Notes")
    notes.fill("No test")
    verdict = {"verdict": "reject", "review_notes": "Too slow"}
    repo.call("memory_review_ticket", agent_name="lead", ticket_id=ticket, **verdict)
    expect(page.get_by_text("Too slow")).to_be_visible()
    expect(notes).to_have_value("No test")
    repo.call("memory_claim_ticket", agent_name="coder", ticket_id=ticket)
    submit(repo, ticket, "Faster")
    page.get_by_role("button", name="I have read it again").click()
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_text("rejected (attempt 2)")).to_be_visible()
    expect(notes).to_have_count(0)
    assert repo.records("tickets")[0]["reviews"][1]["notes"] == "No test"


def test_a_search_being_typed_and_an_open_memory_outlast_updates(repo, site, page):
    def remember(title):
        repo.call(
            "memory_write", agent_name="lead", memory_type="context", title=title, content=f"On {title}"
        )

    join(repo, "lead")
    remember("buckets")
    visit(page, site, "memory")
    page.get_by_text("buckets", exact=True).click()
    page.keyboard.type("/buck")
    for n in range(25):
        remember(f"fact {n}")
    expect(page.get_by_text("fact 24", exact=True)).to_be_attached()
    expect(page.locator("details[open]")).to_contain_text("On buckets")
    page.keyboard.type("et\n")
    expect(page.locator("details")).to_have_count(1)
    expect(page.get_by_role("searchbox")).to_have_value("bucket")


def test_hostile_titles_stay_text_and_fit_a_narrow_window(repo, site, page):
    visit(page, site)
    title = HOSTILE + "W" * 80
    session, (key,) = add_session(repo, title, title=title)
    ticket = submitted_ticket(repo, title)[1]
    join(repo, HOSTILE, task_focus=title)
    repo.call("memory_write", agent_name="lead", memory_type="todo", title=title, content=title)
    add_conflict(repo, title, "Theirs")
    expect(
        page.locator("#under-way").get_by_role("link", name=title)
    ).to_be_visible()  # this one came in an update
    assert page.locator("img").count() == 0
    page.set_viewport_size({"width": 320, "height": 600})
    for path in [*VIEWS, f"{session}?items={key}", ticket]:
        visit(page, site, path)
        assert HOSTILE in page.locator("#view").inner_text()
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path


def test_no_token_and_a_form_from_another_origin_are_refused(repo, site, page):
    session, (key,) = add_session(repo, "Fix it")
    tip = repo.tip
    assert page.goto(f"{site.origin}/{session}").status == 403
    expect(page.get_by_text("The token is missing")).to_be_visible()
    page.goto("about:blank")
    page.set_content(
        f"""<form method="post" action="{site.url}items/{key}/verdict">
        <input name="digest" value="{site.get(session).digest}"><button name="answer" value="approved">"""
    )
    page.get_by_role("button").click()
    expect(page.get_by_text("did not come from the page itself")).to_be_visible()
    assert repo.tip == tip


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def run_command(repo, shown):
    assert repo.oboe(*shlex.split(shown.inner_text())[2:]).code == 0


@both_generations
def test_an_agent_whose_client_shows_a_form_is_waiting_until_the_page_answers(repo, site, page, mode):
    session, (key,) = add_session(repo, "Add an index")
    visit(page, site, f"{session}?items={key}")
    answered = threading.Event()

    async def show(context, form):
        if mode == "legacy":
            await asyncio.Event().wait()  # the form stays open until the server takes it back
        await asyncio.to_thread(answered.wait, 60)
        return types.ElicitResult(action="cancel")  # on the new protocol, only the person can close it

    async def ask():
        async with connect(repo.path, mode, elicitation_callback=show) as client:
            return await call(client, "oboe_request_approval", session_file=SESSION, item_id=1)

    with ThreadPoolExecutor(1) as thread:
        reply = thread.submit(asyncio.run, asyncio.wait_for(ask(), 60))
        try:
            expect(page.get_by_text("agent is waiting")).to_be_visible()
            button(page, "Approve").click()
            expect(page.get_by_text("agent is waiting")).to_have_count(0)
        finally:
            answered.set()
        assert json.loads(reply.result())["outcome"] == "approved"


def test_an_agent_that_has_gone_is_not_shown_as_waiting(repo, site, page):
    visit(page, site, add_session(repo, "Add an index")[0])
    with Server(repo.path) as agent:
        agent.call("oboe_request_approval", session_file=SESSION, item_id=1)
        agent.start("oboe_request_approval", session_file=SESSION, item_id=1)
        expect(page.get_by_text("agent is waiting")).to_be_visible()
    expect(page.get_by_text("agent is waiting")).to_have_count(0)


def test_a_double_click_is_one_verdict_and_a_correction_drops_the_old_reason(repo, site, page):
    session, (key,) = add_session(repo, "Add an index")
    visit(page, site, f"{session}?items={key}")
    posts = []
    page.on("request", lambda sent: sent.method == "POST" and posts.append(sent))
    page.get_by_label("Note").fill("Too risky")
    button(page, "Deny").dblclick()
    expect(page.get_by_text("Item 1 is denied.")).to_be_visible()
    expect(page.locator(f"#item-{key}")).to_contain_text("Too risky")
    # The second click of a double click, which comes after the first has been recorded.
    button(page, "Deny").dispatch_event("click", {"detail": 2})
    assert item(repo)["approval_note"] == "Too risky"
    button(page, "Approve").click()
    expect(page.get_by_text("Item 1 is approved.")).to_be_visible()
    expect(page.get_by_text("Too risky")).to_have_count(0)
    expect(button(page, "Approve")).to_be_focused()
    assert len(posts) == 2


def test_an_update_does_not_move_what_is_open_on_an_unscrolled_page(repo, site, page):
    page.set_viewport_size({"width": 1000, "height": 1000})
    session, keys = add_session(repo, "First", "Second", "Third")
    visit(page, site, session)
    row = page.locator(f"#item-{keys[2]}")
    row.locator("summary").click()
    place = pytest.approx(button(row, "Approve").bounding_box()["y"], abs=2)
    assert page.evaluate("scrollY") == 0
    repo.call("oboe_mark_skip", session_file=SESSION, item_id=1)
    expect(page.locator(f"#item-{keys[0]}")).to_have_count(0)
    assert button(row, "Approve").bounding_box()["y"] == place
    repo.call("oboe_merge_items", session_file=SESSION, items=[{"title": "Urgent", "urgency": 5}] * 3)
    expect(page.get_by_text("Urgent", exact=True)).to_have_count(3)
    assert button(row, "Approve").bounding_box()["y"] == place


def test_an_items_history_and_a_whole_batch_can_be_read_in_full(repo, site, page):
    session, keys = add_session(repo, *(f"Finding {n}" for n in range(1, 31)))
    long = "A long reason. " * 40 + "The end."
    edits = [{"id": n, "description": long} for n in range(1, 31)]
    repo.call("oboe_update_items", session_file=SESSION, items=edits)
    repo.call("oboe_mark_deferred", session_file=SESSION, item_id=2, reason="After the release")
    visit(page, site, f"{session}?items={keys[0]}")
    page.locator(f"#item-{keys[0]}").get_by_role("link", name="History").click()
    expect(page.locator("#history li")).to_have_count(2)
    expect(page.locator("#history")).to_contain_text("The end.")
    visit(page, site, "timeline")
    page.get_by_text("30 items updated").click()
    page.locator("details[open]").get_by_role("link", name="Show all 30 records").click()
    expect(page.get_by_text("The end.")).to_have_count(25)
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_text("The end.")).to_have_count(5)


def test_an_agents_approval_does_not_pass_for_the_developers(repo, site, page):
    session, keys = add_session(repo, "Unnamed", "Named", "Mine")
    for number, name in ((1, None), (2, "ada")):
        given = {"item_id": number, "approval_status": "approved", "agent_name": name}
        repo.call("oboe_set_approval", session_file=SESSION, **given)
    visit(page, site, f"{session}?items={','.join(keys)}")
    unnamed, named, mine = (page.locator(f"#item-{key}") for key in keys)
    button(mine, "Approve").click()
    expect(mine.locator(".badge.good")).to_have_text("approved")
    expect(mine).to_contain_text("by Tester (web)")
    for row, who in ((unnamed, "by an unnamed agent"), (named, "by ada (agent)")):
        expect(row.locator(".badge:not(.good)")).to_have_text("approved by an agent")
        expect(row).to_contain_text(who)
    visit(page, site, "search?q=approval:approved")
    expect(page.locator("#list .badge")).to_have_text([*["approved by an agent"] * 2, "approved"])
    expect(page.locator("#list li").first).to_contain_text("Item 1 of Review")
    visit(page, site, "timeline")
    for number, who in enumerate(["an unnamed agent", "ada", "Tester"], 1):
        expect(page.locator("summary", has_text=f"item {number}:")).to_contain_text(f"{who} ·")


def test_a_request_for_changes_and_its_revision_are_a_conversation(repo, site, page):
    session, (key,) = add_session(repo, {"title": "Add an index", "description": "On every order."})
    visit(page, site, f"{session}?items={key}")
    button(page, "Request changes").click()
    expect(page.get_by_text("must say what to change")).to_be_visible()
    page.get_by_label("Note").fill("Only the open ones")
    button(page, "Request changes").click()
    expect(page.locator(".comments")).to_contain_text("Tester (web) asked for changes")
    edit_item(repo, "description", "On every open order.")
    repo.call("oboe_comment", session_file=SESSION, item_id=1, text="Narrowed it", agent_name="ada")
    expect(page.locator(".revision ins")).to_have_text("open")
    expect(page.locator(".comments")).to_contain_text("Narrowed it")
    page.get_by_label("Note").fill("Thanks")
    button(page, "Comment").click()
    expect(page.locator(".comments li")).to_have_count(3)
    assert item(repo)["approval_status"] == "unreviewed"
    page.get_by_role("link", name="History").click()
    expect(page.locator("#history li").first).to_contain_text("commentThanks")


def test_keeping_an_approval_reopens_the_item_and_a_later_value_is_shown(repo, site, page):
    add_session(repo, "Add an index", "Validate input")
    other = second_clone(repo)
    verdicts = {
        other: {"approval_status": "denied", "lifecycle_status": "skipped"},
        repo: {"approval_status": "approved"},
    }
    for clone, verdict in verdicts.items():
        clone.call("oboe_set_approval", session_file=SESSION, item_id=1, **verdict)
        edit_item(clone, "description", f"From {clone.path.name}", item_id=2)
        clone.call("oboe_sync")
    edit_item(repo, "description", "Written later", item_id=2)
    visit(page, site, "conflicts")
    expect(page.locator(".later")).to_contain_text("Written later")
    run_command(repo, page.locator(".later .command"))
    assert item(repo)["status"] == "skipped"
    run_command(repo, page.locator(".side", has_text="approved").locator(".command"))
    expect(page.get_by_text("No conflicts")).to_be_visible()
    assert (item(repo)["approval_status"], item(repo)["status"]) == ("approved", "pending")
    assert item(repo, 2)["description"] == "Written later"


def test_a_read_only_page_gives_the_commands_that_act(repo, browser):
    session, (key,) = add_session(repo, "Add an index")
    ticket = submitted_ticket(repo)[1]
    with Site(repo.path, "--read-only") as site, browser.new_context() as context:
        page = context.new_page()
        for path, command in (
            (f"{session}?items={key}", "git oboe approve"),
            (ticket, "git oboe ticket review"),
        ):
            visit(page, site, path)
            expect(page.locator("footer")).to_contain_text("without --read-only")
            expect(page.locator(".command")).to_contain_text(command)


def test_ids_of_tickets_and_memories_are_links(repo, site, page):
    ticket, _ = submitted_ticket(repo)
    note = {"agent_name": "lead", "memory_type": "decision", "related_tickets": [ticket]}
    wrong = repo.call("memory_write", title="Ten MB", content="Ten", **note)["id"]
    repo.call("memory_write", title="Five MB", content=f"See {ticket}.", retracts=wrong, **note)
    visit(page, site, "memory")
    page.get_by_text("Five MB").click()
    page.locator("details[open]").get_by_role("link", name=wrong).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("[RETRACTED] Ten MB")
    page.get_by_role("link", name=ticket).click()
    page.get_by_role("link", name="Five MB").click()
    expect(page.locator("#text > .prose").get_by_role("link")).to_have_text(ticket)


def test_abandoned_claims_come_first_and_all_that_an_agent_holds_can_be_seen(repo, site, page):
    add_session(repo, "Half done", "Nobody's")
    with earlier(repo, hours=1):
        join(repo, "gone")
        for n in range(3):  # as many as the list shows of one agent
            done = add_ticket(repo, f"Handed in {n}", by="gone")
            repo.call("memory_claim_ticket", agent_name="gone", ticket_id=done)
            submit(repo, done, by="gone")
        left = add_ticket(repo, "Left behind", by="gone", priority="low")
        repo.call("memory_claim_ticket", agent_name="gone", ticket_id=left)
    join(repo, "lead", "lead")
    for n in range(11):
        repo.call("memory_claim_ticket", agent_name="lead", ticket_id=add_ticket(repo, f"Busy {n}"))
    repo.call("oboe_mark_in_progress", session_file=SESSION, item_id=1, agent_name="lead")
    repo.call("oboe_mark_in_progress", session_file=SESSION, item_id=2)
    visit(page, site, "tickets")
    expect(page.locator("#in_progress li").first).to_contain_text("Left behind")
    visit(page, site, "agents")
    expect(page.locator("#list > li").first).to_contain_text("Left behind abandoned")
    expect(page.locator("#list > li", has_text="Unnamed agents")).to_contain_text("Holds item Nobody's")
    page.get_by_role("link", name="Show all 12").click()
    expect(page.locator("#list > li")).to_have_count(12)
    expect(page.locator("#list")).to_contain_text("Holds item Half done")


def test_a_ticket_is_finished_only_once_a_person_has_approved_it_and_then_comes_first(repo, site, page):
    ticket, _ = submitted_ticket(repo)
    for n in range(10):
        repo.call("memory_cancel_ticket", agent_name="lead", ticket_id=add_ticket(repo, f"Newer {n}"))
    repo.call(
        "memory_review_ticket", agent_name="lead", ticket_id=ticket, verdict="approve", review_notes="Ok"
    )
    set_policy(repo, "human")
    page.set_viewport_size({"width": 375, "height": 700})
    visit(page, site, "tickets")
    expect(page.locator("#to_review li")).to_contain_text("needs your approval")
    expect(page.locator("#finished .badge.good")).to_have_count(0)
    assert page.locator("#to_review").bounding_box()["y"] < page.locator("#open").bounding_box()["y"]
    page.get_by_role("link", name="Limit uploads").click()
    expect(page.locator("#connection")).to_have_text("live")
    button(page, "Approve").press("Enter")
    expect(page.locator("#heading .badge.good")).to_have_text("closed")
    expect(page.locator("#view")).to_be_focused()
    expect(page.locator("#text")).to_contain_text("Done bycoder")
    expect(page.get_by_text("Held by")).to_have_count(0)
    visit(page, site, "tickets")
    expect(page.locator("#finished li").first).to_contain_text("Limit uploads")


def test_the_first_tab_stop_skips_the_navigation(repo, site, page):
    add_session(repo, "Fix it")
    visit(page, site, "agents")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.locator("#view")).to_be_focused()


def findings(**counts):
    return [
        {"title": f"{rule} finding {n}", "rule": rule, "file": f"module{n % 2}.py"}
        for rule, count in counts.items()
        for n in range(count)
    ]


def test_the_inbox_leads_to_findings_by_rule_and_a_group_is_one_decision(repo, site, page):
    add_session(repo, *findings(E501=30, D100=4, D101=3, S608=2), title="Scan")
    submitted_ticket(repo)
    visit(page, site)
    expect(page.locator("#submissions")).to_contain_text("Limit uploads")
    page.locator("#approvals").get_by_role("link", name="Scan").click()
    expect(page.locator("#connection")).to_have_text("live")
    before, group = repo.tip, page.locator("#group-E501")
    group.locator("summary").click()
    group.get_by_label("Note").fill("Not our style")
    button(group, "Deny 30").click()
    expect(group).to_have_count(0)
    expect(page.locator("#group-D100 summary")).to_be_focused()
    assert (repo.git("rev-parse", f"{repo.tip}^"), item(repo, 30)["approval_note"]) == (
        before,
        "Not our style",
    )
    assert (item(repo, 30)["approval_channel"], item(repo, 31)["approval_status"]) == ("web", "unreviewed")

    page.get_by_role("searchbox").fill("rule:D*")
    page.keyboard.press("Enter")
    page.get_by_text("Decide all 7 matching items").click()
    expect(page.locator("#connection")).to_have_text("live")
    edit_item(repo, "description", "Changed under the reader", item_id=31)
    expect(page.locator("#matched").get_by_text("This changed while it was open")).to_be_visible()
    button(page, "Approve 7").click()
    expect(page.get_by_text("none of them was decided")).to_be_visible()
    button(page, "I have read it again").click()
    button(page, "Approve 7").click()
    expect(page.get_by_text("7 items are approved.")).to_be_visible()
    page.get_by_role("searchbox").fill("")
    page.keyboard.press("Enter")
    expect(page.locator("#show-to_review")).to_have_text("To review 2")
    page.get_by_role("link", name="File", exact=True).click()
    expect(page.locator("#list summary .strong")).to_have_text(["module0.py", "module1.py"])


def test_deciding_items_lets_no_unreviewed_one_slip_to_the_page_before(repo, site, page):
    session, keys = add_session(repo, *(f"Finding {n}" for n in range(1, 31)))
    visit(page, site, f"{session}?show=to_review")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#connection")).to_have_text("live")
    repo.call("oboe_triage", session_file=SESSION, action="deny", item_ids=[1, 2, 3, 25])
    expect(page.locator("#show-to_review")).to_have_text("To review 26")
    assert [row.get_attribute("data-item") for row in page.locator("#list > details").all()] == keys[25:]
    expect(page.locator("#pages")).to_contain_text("22–26 of 26")


def test_a_search_keeps_the_type_counts_its_matches_and_points_to_the_archive(repo, site, page, monkeypatch):
    def remember(title, kind):
        repo.call("memory_write", agent_name="lead", memory_type=kind, title=title, content="Text")

    def search(text):
        page.get_by_role("searchbox").fill(text)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    join(repo, "lead", "lead")
    remember("The old queue", "context")
    monkeypatch.setenv("AGENT_MEM_MAX_HOT", "0")
    repo.call("memory_compact")
    for title, kind in (
        ("Cache in Redis", "decision"),
        ("Cache is cold", "warning"),
        ("Use WAL", "decision"),
    ):
        remember(title, kind)
    visit(page, site, "memory?show=decision")
    search("cache")
    expect(page.locator("#filters a")).to_have_text(["All 2", "Decision 1", "Warning 1"])
    expect(page.locator("#list summary .strong")).to_have_text(["Cache in Redis"])
    search("queue")
    page.get_by_role("link", name="Show 1 match in the archive").click()
    expect(page.locator("#list summary .strong")).to_have_text(["The old queue"])

    for title, tags in (("Warm the cache", ["speed"]), ("Clear the cache", []), ("Write docs", ["speed"])):
        add_ticket(repo, title, tags=tags)
    visit(page, site, "tickets")
    search("cache tga:speed")
    expect(page.get_by_text("Did you mean tag:?")).to_be_visible()
    search("cache tag:speed")
    expect(page.locator(".ticket > a")).to_have_text(["Warm the cache"])
