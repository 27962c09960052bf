"""Verdicts given through the page's forms."""

import re
import shlex
from html import unescape

import pytest
from support import SESSION, ssh_key, until
from web_support import Site, add_session, edit_item, item, set_policy, submit, submitted_ticket
from wire import Server


def answer_item(site, session, key, answer, **more):
    html = site.get(f"{session}?items={key}").html.partition(f'id="verdict-{key}"')[2]
    digest = re.search(r'name="digest" value="(\w+)"', html)[1]
    return site.post(f"items/{key}/verdict", {"answer": answer, "digest": digest, **more})


@pytest.mark.slow
def test_the_three_answers_are_the_persons_though_an_agents_name_is_inherited(repo):
    session, keys = add_session(repo, "Now", "Later", "Never")
    set_policy(repo, "human")
    with Site(repo.path, env={"OBOE_AGENT": "coder"}) as site:
        said = [
            answer_item(site, session, key, answer, note="Zoë:\r\nwhy").text
            for key, answer in zip(keys, ["approved", "approved_for_later", "denied"], strict=True)
        ]
    assert "Item 2 is approved for later." in said[1]
    names = ("status", "approval_status", "approval_mode", "approval_channel", "approval_by", "approval_note")
    assert [[item(repo, n)[name] for name in names] for n in (1, 2, 3)] == [
        ["pending", "approved", "immediate", "web", "Tester", "Zoë:\nwhy"],
        ["deferred", "approved", "delayed", "web", "Tester", "Zoë:\nwhy"],
        ["skipped", "denied", None, "web", "Tester", "Zoë:\nwhy"],
    ]
    event = repo.call("oboe_history", limit=1)["events"][0]
    assert (event["action"], event["via"], event["agent"]) == ("item.deny", "web", None)
    repo.call("oboe_mark_complete", session_file=SESSION, item_id=1, resolution="The policy is met")


@pytest.mark.slow
def test_a_verdict_on_changed_text_and_a_malformed_one_make_no_commit(repo):
    session, (key,) = add_session(repo, "Fix a typo")
    ticket, page = submitted_ticket(repo)
    with Site(repo.path) as site:
        on_item, on_ticket = f"items/{key}/verdict", f"{page}/verdict"
        old_item, old_ticket = site.get(session).digest, site.get(page).digest
        edit_item(repo, "description", "And drop the database")
        submit(repo, ticket, "Something else")
        new_item, new_ticket, tip = site.get(session).digest, site.get(page).digest, repo.tip
        for path, form, status, words in [
            (on_item, {"answer": "approved", "digest": old_item}, 409, "changed while it was being read"),
            (on_item, {"answer": "denied", "digest": old_item}, 409, "changed while it was being read"),
            (on_ticket, {"answer": "approve", "digest": old_ticket}, 409, "changed while it was being read"),
            (on_item, {"answer": "approved"}, 400, "digest is required"),
            (on_ticket, {"answer": "approve"}, 400, "digest is required"),
            (on_item, {"answer": "maybe", "digest": new_item}, 400, "answer must be"),
            (on_item, {"answer": "denied", "digest": new_item, "note": "x" * 5001}, 400, "may have 5,000"),
            (on_ticket, {"answer": "reject", "digest": new_ticket, "note": " "}, 400, "needs a reason"),
            ("items/0/verdict", {"answer": "approved", "digest": new_item}, 404, "item 0"),
            ("tickets/0/verdict", {"answer": "approve", "digest": new_ticket}, 404, "no ticket"),
        ]:
            refusal = site.post(path, form)
            assert (refusal.status, words in refusal.text) == (status, True), refusal.text
        assert site.ask("POST", on_item, b"\xff=\xfe&%=%ff", Origin=site.origin).status == 400
        assert repo.tip == tip


@pytest.mark.slow
def test_a_person_rejects_and_then_approves_another_creators_ticket(repo):
    ticket, page = submitted_ticket(repo)
    with Site(repo.path, env={"OBOE_AGENT": "coder"}) as site:
        form = {"answer": "reject", "digest": site.get(page).digest, "note": "No test", "fix": "Add one"}
        assert "rejected (attempt 1)" in site.post(f"{page}/verdict", form).text
        assert "it is open" in site.post(f"{page}/verdict", form).text
        assert "Add one" in site.get(page).text
        repo.call("memory_claim_ticket", agent_name="coder", ticket_id=ticket)
        submit(repo, ticket, "With a test")
        form = {"answer": "approve", "digest": site.get(page).digest}
        assert "approved and closed" in site.post(f"{page}/verdict", form).text
        assert "<form" not in site.get(page).html
    reviews = repo.records("tickets")[0]["reviews"]
    assert [(each["verdict"], each["by"], each["channel"]) for each in reviews] == [
        ("rejected", "Tester", "web"),
        ("approved", "Tester", "web"),
    ]


@pytest.mark.slow
def test_a_person_seconds_an_agents_approval_where_the_policy_asks(repo):
    ticket, page = submitted_ticket(repo)
    repo.call(
        "memory_review_ticket", agent_name="lead", ticket_id=ticket, verdict="approve", review_notes="Ok"
    )
    with Site(repo.path) as site:
        assert "<form" not in site.get(page).html
        set_policy(repo, "human")
        assert (
            site.post(f"{page}/verdict", {"answer": "approve", "digest": site.get(page).digest}).status == 200
        )
        assert "<form" not in site.get(page).html
    assert [each["channel"] for each in repo.records("tickets")[0]["reviews"]] == ["agent", "web"]


@pytest.mark.slow
def test_where_a_signature_is_wanted_the_page_gives_commands_that_work(repo, tmp_path):
    session, (key,) = add_session(repo, "Fix it")
    page = submitted_ticket(repo)[1]
    set_policy(repo, "signed")
    repo.git("config", "oboe.signingKey", ssh_key(tmp_path / "key"))
    with Site(repo.path) as site:
        for view, path, answer in ((session, f"items/{key}", "approved"), (page, page, "approve")):
            shown, tip = site.get(view), repo.tip
            assert f'value="{answer}"' not in shown.html
            command = unescape(re.search(r'<code class="command">(.*?)</code>', shown.html)[1])
            refusal = site.post(f"{path}/verdict", {"answer": answer, "digest": shown.digest})
            assert (refusal.status, command in refusal.text, repo.tip) == (409, True, tip)
            assert repo.oboe(*shlex.split(command)[2:]).code == 0
        assert (
            item(repo)["approval_channel"] == repo.records("tickets")[0]["reviews"][0]["channel"] == "signed"
        )
        assert answer_item(site, session, key, "denied").status == 200
    assert item(repo)["approval_status"] == "denied"


@pytest.mark.slow
def test_an_answer_reaches_the_agent_that_waits_for_it(repo):
    session, (key,) = add_session(repo, "Fix it")
    with Site(repo.path) as site, Server(repo.path) as agent:
        asking = {"session_file": SESSION, "item_id": 1}
        assert agent.call("oboe_request_approval", **asking).json["outcome"] == "cannot_ask"
        waiting = agent.start("oboe_request_approval", **asking)
        until(lambda: "for your answer · Review" in site.get().text)
        answer_item(site, session, key, "denied", note="Not now")
        reply = agent.finish(waiting).json
        assert (reply["outcome"], reply["approval_note"]) == ("denied", "Not now")
        assert "for your answer" not in site.get().text


@pytest.mark.slow
def test_a_group_is_approved_only_with_a_signature_where_the_policy_asks_for_one(repo, tmp_path):
    rule = 'it\'s "odd", too'
    session, _ = add_session(repo, *[{"title": "Finding", "rule": rule}] * 2, {"title": "Other", "rule": "B"})
    set_policy(repo, "signed")
    repo.git("config", "oboe.signingKey", ssh_key(tmp_path / "key"))
    with Site(repo.path) as site:
        shown, tip = site.get(f"{session}?group=rule"), repo.tip
        form = {"digest": shown.digest, "where": "approval:needed", "by": "rule", "name": rule}
        for changes, status in [
            ({"answer": "approve"}, 409),
            ({"answer": "deny", "name": "B"}, 409),
            ({}, 400),
        ]:
            assert site.post(f"{session}/verdict", form | changes).status == status
        assert (repo.tip, 'value="approve"' in shown.html) == (tip, False)
    command = unescape(re.search(r'<code class="command">(.*?)</code>', shown.html)[1])
    assert repo.oboe(*shlex.split(command)[2:], "--yes").code == 0
    assert [item(repo, n).get("approval_channel") for n in (1, 2, 3)] == ["signed", "signed", None]
