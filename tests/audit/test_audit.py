"""`git oboe audit`: each landed change, judged by the policy, keys and records of its time."""

import csv
import io
import json
import signal
from shutil import which

import pytest
from approval_support import Person, ok, on_item, on_posix, stored
from past_support import SIGNED, SIGNED_CODE, SIGNERS, Team
from support import REF, SESSION, Repository
from test_verify import by_hand, event, path_of


@pytest.fixture
def team(repo, monkeypatch):
    return Team(repo, monkeypatch)


@pytest.mark.slow
def test_what_happened_after_the_landing_changes_no_verdict(team):
    team.sign(1)
    team.change("approved", 1)
    team.change("unapproved", 2)
    team.change("unnamed")
    expected = [("unnamed", "unlinked"), ("unapproved", "unapproved"), ("approved", "passed")]
    assert team.verdicts() == expected
    team.sign(2)
    team.oboe("link", 2, "HEAD^2")
    team.oboe("update", 1, "title", "Something else")
    team.sign(1, "denied")
    assert team.verdicts() == expected
    approved = team.audit()[-1]
    assert [each["title"] for each in approved["work"]] == ["Validate"]
    assert [(each["name"], each["counts_as"]) for each in approved["approvers"]] == [
        ("lead@example.com", "signed")
    ]


def test_a_change_is_held_to_the_policy_and_keys_of_its_base(team):
    team.sign(1)
    team.sign(2)
    rotated = team.use_key("next")
    team.change("rotate", 1, {SIGNERS: rotated})
    team.change("old key", 2)
    team.change("relax", files={".oboe.toml": "[policy]\n"})
    team.change("free")
    assert team.verdicts() == [
        ("relax", "unlinked"),
        ("old key", "weak"),
        ("free", "unchecked"),
        ("rotate", "passed"),
    ]
    assert "Tester (unverified signature)" in team.repo.oboe("audit").out


def test_a_key_counts_until_the_date_that_the_list_gives_it(team):
    dated = team.use_key("lead").replace(" ", ' valid-before="20250310Z" ', 1)
    for item in (1, 2, 3):
        team.sign(item)
    team.change("limit", 1, {SIGNERS: dated})
    team.change("in time", 2)
    team.wait(days=30)
    team.change("too late", 3)
    assert team.verdicts() == [("too late", "weak"), ("in time", "passed"), ("limit", "passed")]


def test_an_event_dated_back_does_not_make_a_signature_earlier(team):
    team.change("unapproved", 1)
    before = team.repo.tip
    team.sign(1)
    item = stored(team.repo)
    team.repo.git("update-ref", REF, before)
    earlier = event("item.approve")["event.json"] | {"at": "2025-03-01T02:30:00+00:00"}
    by_hand(team.repo, {path_of(item): item, "event.json": earlier})
    assert team.verdicts() == [("unapproved", "unapproved")]


@pytest.mark.parametrize(
    ("other", "verdict"), [("update 1 urgency 5", "passed"), ("approve 1 denied", "denied")]
)
def test_actions_in_clones_that_had_not_synced_count_as_a_sync_joins_them(team, tmp_path, other, verdict):
    team.repo.git("init", "-q", "--bare", tmp_path / "hub")
    second = Repository.create(tmp_path / "second")
    for clone in (team.repo, second):
        clone.git("remote", "add", "hub", tmp_path / "hub")
        ok(clone.oboe("sync", "--remote", "hub"))
    steps = [lambda: team.sign(1), lambda: (team.wait(), ok(second.oboe(*other.split())))]
    for step in steps if verdict == "passed" else reversed(steps):  # the losing version is the later one
        step()
    team.change("change", 1)
    team.wait()
    ok(second.oboe("sync"))
    team.oboe("sync")
    assert team.verdicts() == [("change", verdict)]


@pytest.mark.parametrize("way", ["merge", "squash", "rebase", "fast-forward"])
@pytest.mark.parametrize("policy", [SIGNED, SIGNED_CODE], ids=["work", "code"])
def test_a_branch_is_one_change_however_it_lands(repo, monkeypatch, policy, way):
    team = Team(repo, monkeypatch, policy)
    team.branch()
    team.commit("first", {"app.py": "one\n"}, 1)
    team.commit("second", {"app.py": "one\ntwo\n"}, 1)
    if policy == SIGNED:
        team.oboe("link", 1)
        team.sign(1)
    else:
        team.oboe("signoff", "--yes")
    team.land("first", way)
    team.commit("pushed")
    failed = "unlinked" if policy == SIGNED else "uncovered"
    assert team.verdicts() == [("pushed", failed), ("first", "passed")]
    change = team.audit()[1]
    assert (change["paths"], change["fast_forwarded"]) == (["app.py"], way == "fast-forward")
    assert [each["name"] for each in change["approvers"]] == ["lead@example.com"]
    assert repo.call("oboe_why", file="app.py", line=1)["landed"]["commit"] == change["commit"]


def test_an_approval_given_on_the_branch_after_a_fast_forward_is_too_late(team):
    team.branch()
    team.commit("change", item=1)
    team.oboe("link", 1)
    team.land("change", "fast-forward")
    team.sign(1)
    assert team.verdicts() == [("change", "unapproved")]


def test_an_approval_is_spent_by_a_merge_and_by_a_squash_that_says_so(team):
    team.sign(1)
    team.commit("first (#1)", item=1)
    team.commit("second (#2)", item=1)
    team.change("third", 1)
    assert team.verdicts() == [("third", "merged"), ("second (#2)", "merged"), ("first (#1)", "passed")]


def test_a_later_commit_does_not_hide_one_that_was_pushed_before_the_approval(team):
    team.commit("early", item=1)
    team.sign(1)
    team.commit("late", item=1)
    assert team.verdicts() == [("early", "unapproved"), ("late", "passed")]


@pytest.mark.slow
def test_every_format_shows_an_override_and_its_reason(repo, monkeypatch):
    team = Team(repo, monkeypatch, f'{SIGNED}{SIGNED_CODE}override = ["lead@example.com"]\n')
    team.branch()
    team.commit("hotfix")
    team.oboe("signoff", "--yes", "--override", "The <b>site</b> is down")
    team.land("hotfix")
    team.oboe("signoff", "HEAD~..HEAD", "--yes", "--reject", "On reflection, no")
    assert team.verdicts("--approver", "LEAD@example.com") == [("hotfix", "overridden")]
    said = "Overridden by lead@example.com: The <b>site</b> is down"
    for command in (["audit"], ["audit", "--format", "csv"], ["why", "hotfix.py:1"], ["blame", "hotfix.py"]):
        assert said in repo.oboe(*command).out
    assert said.replace("<", "&lt;").replace(">", "&gt;") in repo.oboe("audit", "--format", "html").out


@pytest.mark.slow
def test_filters_and_ranges(team, monkeypatch):
    team.sign(1)
    team.branch()
    team.commit("source", {"src/app.py": "one\n"}, 1)
    monkeypatch.setenv("OBOE_MODEL", "model-1")
    team.oboe("link", 1, "--agent", "builder")
    team.land("source")
    team.repo.git("tag", "v1")
    team.wait(days=40)
    team.change("docs", files={"docs/a.md": "A\n"})

    def subjects(*arguments):
        return [each["subject"] for each in team.audit(*arguments)]

    for only_source in (
        ["v1"],
        ["--until", "2025-04-01"],
        ["--path", "src"],
        ["--path", "app.py", "--repo", "src"],
        ["--agent", "builder"],
        ["--agent", "model-1"],
        ["--approver", "lead@example.com"],
    ):
        assert subjects(*only_source) == ["source"], only_source
    for only_docs in (
        ["v1..main"],
        ["v1.."],
        ["--since", "2025-04-01"],
        ["--path", "*.md"],
        ["--exceptions"],
    ):
        assert subjects(*only_docs) == ["docs"], only_docs
    assert subjects("--path", "src", "--path", "docs/") == subjects("--path", ".") == ["docs", "source"]
    assert "No change matches" in ok(team.repo.oboe("audit", "--agent", "nobody")).out


def test_a_spreadsheet_reads_every_cell_as_text(repo):
    risky = ["=1+1", "+cmd|' /C calc'!A0", "-2", "@SUM(A1)", "007", "1/2", "1e5", "Mar 1", "TRUE", "#N/A"]
    plain = ['Say "héllo", twice', "Fix 2 bugs", "#12 is fixed"]
    for subject in [*risky, "a;=1+1", *plain]:
        repo.git("commit", "-q", "--allow-empty", "--cleanup=verbatim", "-m", subject)
    ok(repo.oboe("audit", "-o", repo.path / "out.CSV"))
    data = (repo.path / "out.CSV").read_bytes()
    assert data.startswith(b'\xef\xbb\xbf"verdict",') and data.endswith(b"\r\n")
    subjects = [row["subject"] for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig")))]
    assert subjects[::-1] == ["Start", *(f"'{each}" for each in risky), "a;'=1+1", *plain]


def test_bad_input_names_its_cause(team, tmp_path):
    team.change("change", 1)
    for arguments, code, cause in [
        (["nowhere"], 1, "not a commit or branch"),
        (["--since", "some day"], 1, "some day"),
        (["--since", "2025-03-02", "--until", "2025-03-02"], 1, "period is empty"),
        (["--path", "../outside"], 1, "outside the work tree"),
        (["-o", "audit.txt"], 2, ".csv, .html or .json"),
        (["--json", "--format", "csv"], 2, "cannot both be printed"),
    ]:
        refused = team.repo.oboe("audit", *arguments)
        assert refused.code == code and cause in refused.err, arguments
    for name, flags, cause in (("shallow", ["--depth=1"], "--unshallow"), ("bare", [], "--fetch-only")):
        team.repo.git("clone", "-q", *flags, team.repo.path.as_uri(), tmp_path / name)
        assert cause in Repository(tmp_path / name).oboe("audit").err


@pytest.mark.slow
def test_why_and_blame_name_the_agent_and_who_had_approved_when_the_line_landed(team, monkeypatch):
    repo = team.repo
    team.sign(1)
    team.branch()
    team.commit("first", {"app.py": "one\ntwo\n"}, 1)
    monkeypatch.setenv("OBOE_MODEL", "model-1")
    team.oboe("link", 1, "--agent", "builder")
    team.land("first")
    team.change("second", 2, {"app.py": "one\ntwo\nthree\n"})
    team.sign(2)
    team.sign(1, "denied")
    team.branch()
    team.use_key("stranger")
    team.sign(3)
    team.commit("third", {"app.py": "one\ntwo\nthree\nfour\n"}, 3)
    (repo.path / "app.py").write_bytes(b"one\ntwo\nthree\nfour\nf\xfcnf\x1b[31m\n")
    runs = repo.call("oboe_blame", file="app.py")["runs"]
    assert [
        (
            (run["start"], run["end"]),
            [each["title"] for each in run["work"]],
            [(each["name"], each["counts_as"]) for each in run["approvers"]],
            run["landed"] and run["landed"]["verdict"],
        )
        for run in runs
    ] == [
        ((1, 2), ["Validate"], [("lead@example.com", "signed")], "passed"),
        ((3, 3), ["Cache"], [], "failed"),
        ((4, 4), ["Document"], [("Tester", "any")], None),
        ((5, 5), [], [], None),
    ]
    shown = ok(repo.oboe("blame", "app.py")).out
    assert "by builder (model-1)" in shown and "not committed" in shown and "\x1b" not in shown
    assert [run["lines"] for run in repo.oboe("blame", "app.py", "-L2,3", "--json").json["runs"]] == [
        ["two"],
        ["three"],
    ]
    assert "\n4 " in ok(repo.oboe("blame", "app.py", "-L", "4", "--oneline")).out
    first, second, third = (repo.call("oboe_why", file="app.py", line=n)["work"][0] for n in (1, 3, 4))
    assert (first["approval"]["signer"], first["approval_now"]["verdict"]) == ("lead@example.com", "denied")
    assert (second["approval"], second["approval_now"]["verdict"]) == (None, "approved")
    assert third["approval"]["signer"] is None and "approval_now" not in third
    assert "its key is not among" in ok(repo.oboe("why", "app.py:4")).out
    for arguments, code, cause in [
        (["gone.py"], 1, "no such path"),
        (["app.py", "-L", "9"], 1, "has only 5 lines"),
        (["app.py", "-L", "3,2"], 1, "comes before"),
        (["app.py", "-L", "x"], 2, "not a range"),
    ]:
        refused = repo.oboe("blame", *arguments)
        assert refused.code == code and cause in refused.err


@pytest.mark.slow
def test_verify_holds_a_signature_against_the_keys_of_the_moment_when_its_work_landed(team):
    def findings():
        reply = json.loads(team.repo.oboe("verify", "--json").out)
        ids = {path_of(item): item["id"] for item in team.repo.records("items")}
        return {ids[each["path"]]: f"{each['level']}: {each['message']}" for each in reply["findings"]}

    for item in (1, 2):
        team.sign(item)
    rotated = team.use_key("next")
    team.change("rotate", 1, {SIGNERS: rotated})
    [(item, note)] = findings().items()
    assert item == 2 and note.startswith("note") and "It was once" in note
    team.change("old key", 2)
    assert findings()[2].startswith("failure") and "not listed when its work landed" in findings()[2]
    early = team.use_key("early")
    team.sign(3)
    team.change("list oneself", 3, {SIGNERS: rotated + early})
    assert findings()[3].startswith("note") and "The key is listed now" in findings()[3]
    on_item(team.repo, "mark_skip", 1)
    assert 1 not in findings()


def test_a_revert_is_an_exception_unless_it_was_signed_off(team):
    for item, is_signed_off in ((1, False), (2, True)):
        team.sign(item)
        team.commit(f"change {item}", item=item)
        team.branch()
        team.git("revert", "--no-edit", "HEAD")
        if is_signed_off:
            team.oboe("signoff", "--yes")
        team.land(f"revert {item}", "rebase")
    reverts = [each for each in team.audit() if each["subject"].startswith("Revert")]
    assert [(each["verdict"], [a["name"] for a in each["approvers"]]) for each in reverts] == [
        ("failed", []),
        ("passed", ["lead@example.com"]),
    ]


def test_a_ticket_is_judged_with_the_item_that_it_was_made_from(team):
    team.sign(1)
    team.oboe("agent", "join", "builder")
    ticket = team.oboe("ticket", "create", "--from-item", 1, "--agent", "builder", "--json").json["id"]
    team.oboe("ticket", "claim", ticket, "--agent", "builder")
    team.branch()
    team.commit("no trailer")
    team.oboe("ticket", "submit", ticket, "Done", "--agent", "builder")
    team.land("no trailer")
    team.oboe("ticket", "review", ticket, "reject", "Too slow", "--sign")
    [change] = team.audit("--agent", "builder", "--approver", "lead@example.com")
    assert (change["verdict"], [each["name"] for each in change["work"]]) == ("passed", [ticket])
    [run] = team.repo.call("oboe_blame", file="no trailer.py")["runs"]
    assert (run["agents"], run["approvers"]) == (change["agents"], change["approvers"])


def test_work_that_was_made_private_later_stays_out_of_the_audit(team):
    team.change("change", 1)
    assert "Validate" in team.repo.oboe("audit", "--json").out
    team.repo.call("oboe_set_private", id="1")
    assert "Validate" not in team.repo.oboe("audit", "--json").out


@on_posix
@pytest.mark.slow
@pytest.mark.parametrize(("command", "stage"), [("audit", "Auditing"), ("verify", "Verifying")])
def test_a_long_run_shows_progress_and_ctrl_c_ends_it_cleanly(repo, tmp_path, monkeypatch, command, stage):
    files = {"format.json": {"version": 1}, **event("state.repair")}
    stream = []
    for n in range(600):
        for ref in (REF, "refs/heads/long"):
            stream.append(f"commit {ref}\ncommitter A <a@example.com> {n + 1} +0000\ndata 0\n")
            for path, document in files.items():
                text = json.dumps(document | {"n": n} if path == "event.json" else document)
                stream.append(f"M 644 inline {path}\ndata {len(text)}\n{text}\n")
    repo.git("fast-import", "--quiet", stdin="".join(stream))
    ok(repo.oboe("log", "-n", 1))
    # This git never answers, so that the interrupt comes in the middle however fast the machine is.
    (tmp_path / "bin").mkdir()
    slow_git = tmp_path / "bin/git"
    slow_git.write_text(
        f'#!/bin/sh\ncase "$*" in *diff-tree*) exec sleep 100;; esac\nexec {which("git")} "$@"\n'
    )
    slow_git.chmod(0o755)
    (tmp_path / "bin/git-oboe").write_text(
        f'#!/bin/sh\nPATH={tmp_path}/bin:$PATH exec {which("git-oboe")} "$@"\n'
    )
    (tmp_path / "bin/git-oboe").chmod(0o755)
    before = repo.tip
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
        with Person(repo, command, *(["long"] if command == "audit" else [])) as person:
            assert person.interrupts(stage) in (130, -signal.SIGINT)
            assert person.raw.rfind(b"\x1b[?25h") > person.raw.rfind(b"\x1b[?25l")  # the cursor is back
    assert repo.tip == before and not list((repo.path / ".git").rglob("tmp_*"))


def test_a_clone_without_the_state_is_told_to_fetch_it_where_only_signoffs_are_asked_for(repo, monkeypatch):
    team = Team(repo, monkeypatch, SIGNED_CODE)
    team.change("Fix")
    repo.git("clone", "-q", ".", "../fresh")
    fresh = Repository(repo.path.parent / "fresh")
    outcome = fresh.oboe("audit")
    assert (outcome.code, outcome.out) == (1, "") and "sync --fetch-only" in outcome.err
    assert "This clone has no state." in fresh.oboe("why", "Fix.py:1").out


@pytest.mark.slow
def test_items_of_two_sessions_have_different_names(repo, monkeypatch):
    team, other = Team(repo, monkeypatch), "session_20270202_090000.json"
    team.change("One", 1, {"app.py": "one\n"})
    repo.call("oboe_create", session_file=other, title="Next", description="", items=[{"title": "Log"}])
    team.change("Two", None, {"app.py": "one\ntwo\n"})
    team.oboe("link", "-s", other, 1, "topic")
    names = [
        work["name"] for run in team.oboe("blame", "app.py", "--json").json["runs"] for work in run["work"]
    ]
    assert names == [f"Item 1 of {SESSION}", f"Item 1 of {other}"]
    key = next(item["key"] for item in repo.records("items") if item["title"] == "Log")
    team.change(f"Three\n\nOboe-Item: {key}", None, {"log.py": "x"})
    assert {work["name"] for change in team.audit() for work in change["work"]} == set(names)


def test_an_override_is_listed_with_what_it_waived(repo, monkeypatch):
    team = Team(repo, monkeypatch, 'approval = "signed"\noverride = ["lead@example.com"]\n')
    team.branch()
    team.commit("Hotfix")
    team.oboe("signoff", "--override", "The site is down", "--yes")
    team.land("Hotfix")
    [change] = team.audit()
    assert (change["verdict"], [each["code"] for each in change["problems"]]) == ("overridden", ["unlinked"])
