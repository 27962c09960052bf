"""On Board's folder in, and the board as JSON out and in again."""

import json
import os
import subprocess
from contextlib import suppress

import pytest
from support import REF, SESSION, Repository

from gitobo.board.ticket import Ticket

KEY = "aaaaaaaaaaaa"
TICKET = f"TK-{KEY}"
INDEX = "tickets/_index.json"
AT = "2027-03-01T09:00:00.250000+05:30"
KINDS = ("memories", "tickets", "agents")
SECRET = "ghp_" + "a1" * 18


def memory(number, **more):
    said = {"agent_name": "gardener", "memory_type": "decision", "title": f"Bed {number}", "content": "Dig é"}
    return {"id": f"{number:012x}", **said, "priority": 1, "pinned": False, "created_at": AT, **more}


def ticket(**more):
    said = {"title": "Mend the hose", "description": "It leaks.", "priority": "high", "status": "open"}
    return {"id": TICKET, **said, "created_by": "gardener", "created_at": AT, "updated_at": AT, **more}


def paper(verb, by, minute, body):
    at = f"2027-03-01T10:{minute:02}:00+01:00"
    return f"# Hose\n**Ticket**: `{TICKET}`\n**{verb} by**: `{by}`\n**{verb} at**: {at}\n\n{body}"


def submitted(minute, summary, by="digger"):
    body = f"## Files Changed\n- `hose.py`\n\n## Summary\n{summary}\n\n## Notes\nUntested"
    return paper("Submitted", by, minute, body)


def rejected(minute, notes):
    body = f"## What went wrong\n{notes}\n\n## How to fix\nUse tape\n\n---\n*Re-claim this ticket and go on.*"
    return paper("Rejected", "gardener", minute, body)


def rejected_round(folder, minute):
    return {
        f"tickets/{folder}/{TICKET}-submit.md": submitted(minute, f"Try {minute}"),
        f"tickets/{folder}/{TICKET}-rejected.md": rejected(minute + 1, f"Drips {minute}"),
    }


def full_board():
    verdict = {"reviewed_by": "gardener", "review_notes": "Dry", "rejection_count": 2}
    session = {"agent_name": "digger", "agent_platform": "codex", "joined_at": AT}
    return {
        "project.json": {"description": "A garden", "tech_stack": "Spades", "project_root": "/srv/garden"},
        "memories.json": {"entries": [memory(1, mood="sunny", timestamp=1803871800.25)]},
        "archive.json": {"entries": [memory(2)]},
        "digests.json": {
            "digests": [{"id": "d" * 12, "agent_name": "digger", "summary": "Dug", "period": "May"}]
        },
        "state.json": {"season": {"value": "spring", "updated_by": "gardener", "updated_at": AT}},
        "agents.json": {
            "b": session | {"agent_role": "coder", "status": "completed", "last_activity": 1803900000},
            "a": session | {"agent_role": "lead", "status": "kia", "last_activity": 1803880000},
        },
        INDEX: {
            "tickets": [ticket(status="closed", claimed_by="digger", claimed_at=1803871800.5, **verdict)]
        },
        **rejected_round(f"rejected/{TICKET}/attempt-10", 20),
        **rejected_round(f"rejected/{TICKET}/attempt-9", 10),
        f"tickets/closed/{TICKET}-submit.md": submitted(30, "Taped\n\n## Why\nCheap"),
        f"tickets/closed/{TICKET}-review.md": paper("Reviewed", "gardener", 31, "## Review Notes\nDry"),
    }


def save(folder, files, spell=str.encode):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(
            spell(content if isinstance(content, str) else json.dumps(content, indent=1))
        )
    return folder


def take(repo, files, *flags):
    return repo.oboe("import", save(repo.path / ".agent-mem", files), "--json", *flags).json


def records(repo):
    """Every record's path and blob."""
    return [line for line in repo.git("ls-tree", "-r", REF).splitlines() if "/" in line]


def values(repo):
    (folder,) = {line.split("\t")[1].partition("/")[0] for line in records(repo)} - set(KINDS)
    return {(each["space"], each["name"]): each for each in repo.records(folder)}


def test_a_board_comes_in_whole_and_only_once(repo):
    report = take(repo, full_board())
    assert (report["added"], report["notes"], repo.git("rev-list", "--count", REF)) == (8, [], "1")
    live, archived = repo.records("memories")
    assert (live["key"], live["created_at"], archived["archived"]) == ("000000000001", AT, True)
    assert live["extra"] == {"mood": "sunny", "timestamp": 1803871800.25}
    (agent,) = repo.records("agents")
    assert (agent["role"], agent["handed_off_at"]) == ("worker", "2027-03-01T11:20:00.000000+00:00")
    assert agent["extra"]["sessions"] == full_board()["agents.json"]
    held = values(repo)
    assert held["digest", "digger"]["extra"] == {"period": "May"}
    assert held["project", "description"]["extra"] == {"project_root": "/srv/garden"}
    assert (held["state", "season"]["value"], held["state", "season"]["by"]) == ("spring", "gardener")
    tip = repo.tip
    assert (take(repo, {})["same"], repo.tip) == (8, tip)


def test_every_round_is_kept_in_order(repo):
    take(repo, full_board())
    (stored,) = map(Ticket.model_validate, repo.records("tickets"))
    assert [each.summary for each in stored.submissions] == ["Try 10", "Try 20", "Taped\n\n## Why\nCheap"]
    assert {(each.notes, *each.files_changed) for each in stored.submissions} == {("Untested", "hose.py")}
    assert [(each.verdict, each.notes, each.fix_instructions) for each in stored.reviews] == [
        ("rejected", "Drips 10", "Use tape"),
        ("rejected", "Drips 20", "Use tape"),
        ("approved", "Dry", ""),
    ]
    for submission, review in zip(stored.submissions, stored.reviews, strict=True):
        assert (review.submission, review.digest) == (submission.id, stored.digest(submission))
        assert (review.channel, review.self_reviewed) == ("imported", False)
    assert (stored.latest_submission, stored.latest_review) == (stored.submissions[-1], stored.reviews[-1])


def test_an_old_flat_board_keeps_its_last_round_and_its_count(repo):
    entry = ticket(claimed_by="digger", rejection_count=3, reviewed_by="gardener", review_notes="Drips 5")
    take(repo, {INDEX: {"tickets": [entry]}, **rejected_round("rejected", 5)})
    (stored,) = map(Ticket.model_validate, repo.records("tickets"))
    assert (stored.rejections, stored.hold, stored.extra["claimed_by"]) == (3, None, "digger")
    assert (stored.latest_review.notes, stored.latest_review.submission) == ("Drips 5", stored.submission)


def test_spaces_at_the_ends_of_lines_do_not_hide_the_layout(repo):
    files = {path: text.replace("\n", "  \n") for path, text in rejected_round("rejected", 5).items()}
    assert take(repo, {INDEX: {"tickets": [ticket()]}, **files})["notes"] == []
    (review,) = repo.records("tickets")[0]["reviews"]
    assert (review["by"], review["notes"], review["fix_instructions"]) == ("gardener", "Drips 5", "Use tape")


def test_the_index_alone_gives_the_last_verdict_and_its_stamp(repo):
    verdict = {
        "reviewed_by": "gardener",
        "review_notes": "Fine",
        "review_permission": "owner (SELF-REVIEWED)",
    }
    take(repo, {INDEX: {"tickets": [ticket(status="closed", **verdict)]}})
    (review,) = repo.records("tickets")[0]["reviews"]
    assert (review["verdict"], review["notes"], review["self_reviewed"]) == ("approved", "Fine", True)


def test_what_cannot_be_parsed_or_placed_is_kept_whole(repo):
    odd, stray = f"tickets/review/{TICKET}-submit.md", "tickets/closed/TK-gone-review.md"
    files = {INDEX: {"tickets": [ticket(status="submitted"), 7], "next": 3}, odd: "I did it.", stray: "Good."}
    assert len(take(repo, files)["notes"]) == 3
    (stored,) = repo.records("tickets")
    assert (stored["extra"]["imported_files"], stored["submissions"][0]["summary"]) == (
        {odd: "I did it."},
        "I did it.",
    )
    assert values(repo)["imported", stray]["value"] == "Good."
    assert values(repo)["imported", INDEX]["extra"] == {"tickets": [7], "next": 3}


def test_a_digest_covers_the_text_without_its_secrets(repo):
    files = full_board() | {f"tickets/closed/{TICKET}-submit.md": submitted(30, SECRET)}
    files[INDEX]["tickets"][0]["description"] = SECRET
    files["state.json"][SECRET] = {"value": SECRET}
    assert take(repo, files)["redacted"] == ["github-token"]
    (stored,) = map(Ticket.model_validate, repo.records("tickets"))
    assert stored.latest_review.digest == stored.digest(stored.latest_submission)
    assert SECRET not in repo.git("log", "-p", REF)
    assert take(repo, {})["same"] == 9


def test_odd_statuses_become_ours(repo):
    meant = {
        "in_progress": ("claimed", True, "digger"),
        "creating_report": ("claimed", True, "digger"),
        "TicketStatus.CLAIMED": ("claimed", False, "digger"),
        "In Review": ("submitted", False, "digger"),
        "rejected": ("open", False, None),
        "cancelled": ("canceled", False, "digger"),
        "wilted": ("open", False, None),
    }
    entries = [ticket(id=f"TK-{n:012x}", status=word, claimed_by="digger") for n, word in enumerate(meant)]
    take(repo, {INDEX: {"tickets": [*entries, ticket(status="claimed")]}})
    found = [Ticket.model_validate(each) for each in repo.records("tickets")]
    assert [(each.status, each.started, each.holder) for each in found] == [
        *meant.values(),
        ("open", False, None),
    ]
    assert [each.extra["imported_status"] for each in found[3:]] == [*list(meant)[3:], "claimed"]
    assert found[0].hold.place == "imported"


@pytest.mark.parametrize(
    ("given", "named"), [(TICKET, [TICKET]), (TICKET, []), ("T-7", ["T-7"]), ("T-7", [])]
)
def test_a_rejection_warning_is_unpinned_when_its_ticket_ends(repo, given, named):
    fields = {"memory_type": "warning", "pinned": True, "tags": ["auto-rejection"], "related_tickets": named}
    warning = memory(1, title=f"Rejected {given}: hose", **fields)
    take(repo, {INDEX: {"tickets": [ticket(id=given)]}, "memories.json": {"entries": [warning]}})
    assert repo.oboe("agent", "join", "boss", "--json").json
    key = repo.records("tickets")[0]["key"]
    assert repo.oboe("ticket", "cancel", f"TK-{key}", "--agent", "boss").code == 0
    (stored,) = repo.records("memories")
    assert (stored.get("pinned"), stored["resolved"]) == (None, "canceled")


def test_odd_missing_and_shared_ids_lose_no_entry(repo):
    entries = [
        memory(1, id="m1"),
        memory(2, retracts="m1"),
        memory(2, title="Other"),
        {"title": "Bare"},
        None,
    ]
    take(repo, {"memories.json": {"entries": entries}, "archive.json": {"entries": entries[:1]}})
    found = {each["title"]: each for each in repo.records("memories")}
    assert sorted(found) == ["Bare", "Bed 1", "Bed 2", "Other"]
    assert (found["Bed 2"]["retracts"], found["Bed 1"]["extra"]) == (
        found["Bed 1"]["key"],
        {"imported_id": "m1"},
    )
    assert not any(each.get("archived") for each in found.values())


@pytest.mark.parametrize("wrong", [{"a": 1}, [[]], 10**30])
def test_a_wrong_type_in_any_field_is_kept(repo, wrong):
    files = full_board() | {"archive.json": {}}
    lists = {"memories.json": "entries", INDEX: "tickets", "digests.json": "digests"}
    for file, key in lists.items():
        entry = files[file][key][0]
        files[file][key] = [entry | {"id": f"x{name}", name: wrong} for name in entry]
    files["state.json"] = {name: {name: wrong} for name in ("value", "updated_at", "updated_by")} | {
        "x": wrong
    }
    session = files["agents.json"]["a"]
    files["agents.json"] = {name: session | {"agent_name": name, name: wrong} for name in session}
    notes = take(repo, files)["notes"]
    assert any("title should be text" in note and "imported_title" in note for note in notes)
    for record in repo.records("memories") + repo.records("tickets") + repo.records("agents"):
        assert json.dumps(wrong) in json.dumps(record["extra"])
    assert repo.oboe("brief", "--mode", "deep").code == 0


def test_the_bytes_depend_on_neither_time_zone_nor_how_the_files_were_saved(repo, tmp_path):
    files = full_board() | {"archive.json": {"entries": [{"id": "2" * 12, "timestamp": 86400}]}}
    take(repo, files)
    assert repo.records("memories")[1]["created_at"] == "1970-01-02T00:00:00.000000+00:00"
    other = Repository.create(tmp_path / "other")
    folder = save(tmp_path / "copy", files, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"))
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    assert other.run("import", folder, env={"TZ": "XXX-11"}).err == ""
    assert records(other) == records(repo)
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_a_name_with_very_many_sessions_keeps_them_all(repo):
    sessions = {
        f"s{n}": {"agent_name": "digger", "task_focus": "x" * 500, "last_activity": n} for n in range(2500)
    }
    take(repo, {"agents.json": sessions})
    parts = [each["extra"]["sessions"] for each in [*repo.records("agents"), *values(repo).values()]]
    assert "s2499" in parts[0]
    assert {name: each for part in parts for name, each in part.items()} == sessions


def test_update_takes_the_source_but_keeps_rounds_made_here(repo):
    files = {INDEX: {"tickets": [ticket()]}, **rejected_round(f"rejected/{TICKET}/attempt-1", 1)}
    assert (take(repo, files, "--dry-run")["added"], repo.tip) == (1, None)
    take(repo, files)
    assert repo.oboe("agent", "join", "boss", "--json").json
    assert repo.oboe("ticket", "claim", TICKET, "--agent", "boss", "--json").json
    repo.call("memory_submit_ticket", agent_name="boss", ticket_id=TICKET, summary="Glued")
    tip = repo.tip
    (difference,) = take(repo, {})["differences"]
    assert ("status" in difference["fields"], repo.tip) == (True, tip)
    assert take(repo, {}, "--update")["updated"] == 1
    (stored,) = repo.records("tickets")
    assert (stored["status"], [each["summary"] for each in stored["submissions"]]) == (
        "open",
        ["Try 1", "Glued"],
    )
    assert take(repo, {})["same"] == 1


def test_a_project_root_gives_both_tools_in_one_commit(repo):
    save(repo.path / ".agent-mem", full_board())
    save(repo.path, {f".github/oboe_sessions/{SESSION}": {"items": [{"title": "Weed"}]}, "project.json": "{"})
    report = repo.oboe("import", ".", "--json").json
    assert ([each["tool"] for each in report["sources"]], report["added"]) == (["oboe-mcp", "On Board"], 10)
    assert json.loads(repo.git("show", f"{REF}:event.json"))["action"] == "import"
    assert repo.git("rev-list", "--count", REF) == "1"
    assert repo.oboe("export", "out", "--json").json["written"] == [
        "gitobo_board.json",
        SESSION,
        "index.json",
    ]
    again = repo.oboe("import", "out", "--json").json
    assert (again["same"], again["notes"]) == (10, [])


def test_another_tools_project_file_is_not_a_board(repo):
    save(repo.path, {"project.json": {"description": "A web app"}, "main.js": ""})
    assert "holds nothing to import" in repo.oboe("import", ".").err


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("memories.json", '{"entries": [', "memories.json is not valid JSON"),
        ("memories.json", {"entries": "none"}, 'entries is "none", not a list'),
        ("state.json", [1], "state.json holds [1], not an object"),
        ("archive.json", "[" + '{"a":1},' * 100_000 + '{"a":1}]', "the limit is 100,000"),
        ("archive.json", [memory(9, content="x" * 2**20)], "memory 000000000009"),
        (f"tickets/review/{TICKET}-submit.md", "x" * 2**21, "larger than the limit"),
    ],
    ids=["cut off", "no list", "no object", "too many", "large entry", "large file"],
)
def test_a_bad_file_stops_the_import_and_is_named(repo, file, content, cause):
    outcome = repo.oboe("import", save(repo.path / "old", full_board() | {file: content}))
    assert (outcome.code, repo.tip) == (1, None)
    assert cause in outcome.err


def test_one_file_of_a_board_points_to_its_folder(repo):
    folder = save(repo.path / ".agent-mem", full_board())
    for file in ("memories.json", INDEX):
        assert f"`git oboe import {folder}`" in repo.oboe("import", folder / file).err


def test_a_link_among_the_tickets_is_not_followed(repo):
    folder = save(repo.path / ".agent-mem", full_board())
    (folder / "tickets/TK-1.md").symlink_to(save(repo.path, {"diary": "private"}) / "diary")
    assert "left out" in take(repo, {})["notes"][0]
    assert "private" not in repo.git("log", "-p", REF)


def test_an_export_gives_the_same_board_elsewhere_and_adds_nothing_here(repo, tmp_path):
    take(repo, full_board())
    assert repo.oboe("agent", "join", "boss", "--json").json
    repo.call("memory_write", agent_name="boss", memory_type="todo", title="Water", content="At dusk")
    report = repo.oboe("export", tmp_path / "out", "--json").json
    assert (report["written"], report["board"]["memories"], report["notes"]) == (["gitobo_board.json"], 3, [])
    assert repo.oboe("export", tmp_path / "out", "--json").json["unchanged"] == ["gitobo_board.json"]
    assert repo.oboe("import", tmp_path / "out", "--json").json["same"] == 10
    other = Repository.create(tmp_path / "other")
    assert other.oboe(
        "import", (tmp_path / "out/gitobo_board.json").rename(tmp_path / "renamed"), "--json"
    ).json
    assert records(other) == records(repo)


def exported(repo):
    take(repo, full_board())
    assert repo.oboe("export", "out", "--json").json
    return json.loads((repo.path / "out/gitobo_board.json").read_text())


def test_a_file_cannot_say_that_a_person_approved(repo):
    document = exported(repo)
    document["tickets"][0]["reviews"][-1]["channel"] = "terminal"
    report = repo.oboe(
        "import", save(repo.path / "out", {"gitobo_board.json": document}), "--update", "--json"
    ).json
    review = repo.records("tickets")[0]["reviews"][-1]
    assert (review["channel"], review["imported_channel"], len(report["notes"])) == (
        "imported",
        "terminal",
        1,
    )


def test_a_bad_export_is_refused_by_entry_and_field(repo):
    document = exported(repo)
    first, tip = document["memories"][0], repo.tip
    for change, cause in [
        ({"gitobo_board": 2}, "Upgrade gitobo"),
        ({"tickets": {}}, "tickets is {}, not a list"),
        ({"memories": [first | {"priority": "high"}]}, "entry 1 of memories, priority"),
        ({"memories": [first | {"priority": 10**30}]}, "entry 1 of memories"),
        ({"memories": [first | {"key": "../format"}]}, "12 hex digits"),
        ({"memories": [first, first]}, "entry 2 of memories"),
    ]:
        outcome = repo.oboe("import", save(repo.path / "out", {"gitobo_board.json": document | change}))
        assert (outcome.code, cause in outcome.err, repo.tip) == (1, True, tip), outcome.err


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_sees_each_counted_stage_and_standard_output_only_the_report(repo):
    ours, theirs = os.openpty()
    entries = [{"id": f"{n:012x}", "title": f"Note {n}", "content": "Text"} for n in range(600)]
    folder = save(repo.path / "old", {"memories.json": {"entries": entries}})
    command = ["git", "oboe", "import", folder, "--json"]
    environment = os.environ | {"TERM": "xterm"}
    drawn = b""
    with subprocess.Popen(
        command, cwd=repo.path, env=environment, stdout=subprocess.PIPE, stderr=theirs
    ) as process:
        os.close(theirs)
        with suppress(OSError):  # Linux ends a pseudo-terminal with an error
            while chunk := os.read(ours, 4096):
                drawn += chunk
        assert json.load(process.stdout)["added"] == 600
    os.close(ours)
    assert all(stage in drawn for stage in (b"Importing", b"Indexing"))
