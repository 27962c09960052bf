"""Which changes to a signed branch keep its sign-off, and which need a new one."""

import os
import sys

import pytest
from signoff_support import LIMITS, SIGNERS, Team, app
from support import Repository


@pytest.fixture
def team(repo):
    team = Team(repo)
    team.signoff()
    return team


def new_clone(team, name, *options):
    path = team.repo.path.parent / name
    team.git("config", "uploadpack.allowFilter", "true")
    team.git("clone", "-q", *options, team.repo.path.as_uri(), path)
    clone = Repository(path)
    assert clone.oboe("sync", "--fetch-only", "--remote", "origin").code == 0
    return clone


def test_a_signed_branch_passes_with_no_items_and_no_warning(team):
    document = team.check()
    assert (document["verdict"], document["attention"]) == ("passed", [])
    assert document["summary"] == "lead@example.com signed off the changes to 2 files."


@pytest.mark.parametrize("options", [(), ("--filter=blob:none",)])
def test_a_rebase_passes_in_a_clone_that_lacks_the_signed_blob(team, options):
    signed = team.git("rev-parse", "HEAD:app.py")
    team.advance_main(app(n25=2500))
    team.git("rebase", "-q", "main")
    clone = new_clone(team, "ci", *options)
    assert clone.oboe("check", "origin/main..origin/topic").code == 0
    assert signed not in clone.git("cat-file", "--batch-all-objects", "--batch-check")


def test_a_rebase_passes_in_any_encoding_and_with_any_git(repo, each_git):
    def latin(**changes):
        return {"old.txt": app(n1="é", **changes)["app.py"].replace("\n", "\r\n").encode("latin-1")}

    team = Team(repo, files=latin())
    team.commit("Translate", latin(n3="ü"))
    team.signoff()
    team.advance_main(latin(n25="ß"))
    team.git("rebase", "-q", "main")
    assert team.passes()


def test_the_same_lines_in_another_place_are_not_covered(repo):
    team = Team(repo, files={"steps.py": "check()\n1\n2\n3\n4\nrun()\n5\n6\n7\n8\nend()\n"})
    team.commit("Log", {"steps.py": "check()\nlog()\n1\n2\n3\n4\nrun()\n5\n6\n7\n8\nend()\n"})
    team.signoff()
    team.commit("Move", {"steps.py": "check()\n1\n2\n3\n4\nrun()\nlog()\n5\n6\n7\n8\nend()\n"})
    assert "for steps.py. Other files are as they were signed off" in team.problems()["uncovered"]


def test_undoing_the_bases_change_is_not_covered_whatever_the_attributes_say(team):
    team.advance_main(app(n25=2500) | {".gitattributes": "* merge=union -diff\n"})
    team.git("reset", "-q", "--soft", "main")
    team.git("checkout", "main", "--", ".gitattributes")
    team.git("commit", "-qm", "Squash")
    assert "for app.py." in team.problems()["uncovered"]


def test_a_dropped_file_is_named(team):
    team.git("reset", "-q", "--hard", "HEAD~")
    assert "no longer changes limits.py" in team.problems()["uncovered"]


def test_two_signoffs_cannot_be_mixed(team):
    team.commit("Second try", app(n3=3000) | {"limits.py": "none = True\n"})
    team.signoff()
    team.git("reset", "-q", "--hard", "main")
    team.commit("Half of each", app(n3=300) | {"limits.py": "none = True\n"})
    assert "uncovered" in team.problems()


def test_a_file_that_the_base_has_taken_over_is_left_aside(team):
    team.advance_main({"limits.py": LIMITS})
    assert team.passes()
    team.git("rebase", "-q", "main")
    assert team.passes()


def test_exempt_paths_may_change_after_signing_but_never_the_rules(repo):
    team = Team(repo, 'code_approval = "signed"\nexempt_paths = ["docs/", ".*"]\nexempt_authors = ["Tester"]')
    assert "uncovered" in team.problems()
    team.signoff()
    team.commit("Explain", {"docs/limits.md": "Three hundred.\n"})
    assert team.passes()
    team.commit("List another", {SIGNERS: team.listing("lead") + "# more\n"})
    assert f"for {SIGNERS}." in team.problems()["uncovered"]


def test_a_binary_file_is_covered_only_as_it_was_signed(repo):
    def blob(**changes):
        return {"data.bin": b"\0\n" + app(**changes)["app.py"].encode()}

    team = Team(repo, files=blob())
    team.commit("Change the data", blob(n3=0))
    team.signoff()
    team.advance_main(blob(n25=0))
    assert team.passes()
    team.git("reset", "-q", "--soft", "main")
    team.commit("By hand", blob(n3=0, n25=0))
    assert "for data.bin." in team.problems()["uncovered"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows any bytes in a name")
def test_names_that_are_not_utf8_are_told_apart(team):
    first, second, spelt = os.fsdecode(b"a\xfe.py"), os.fsdecode(b"a\xff.py"), "a\\xfe.py"
    team.commit("Add", {first: "x\n"})
    team.signoff()
    assert team.passes()
    for other in (second, spelt):
        team.git("mv", first, other)
        team.commit("Rename", {})
        assert "uncovered" in team.problems()
        team.git("reset", "-q", "--hard", "HEAD~")


def test_a_submodule_or_a_link_is_bound_like_a_file(team):
    def point(mode, target):
        team.git("update-index", "--add", "--cacheinfo", f"{mode},{target},vendor")
        team.git("commit", "-qm", "Point")

    point("160000", "1" * 40)
    assert f"+Subproject commit {'1' * 40}" in team.reads()
    team.signoff()
    assert team.passes()
    point("160000", "2" * 40)
    assert "for vendor." in team.problems()["uncovered"]
    point("120000", team.git("hash-object", "-w", "--stdin", stdin="app.py"))
    assert "was a submodule, and is now a symbolic link" in team.reads()


@pytest.mark.parametrize("files", [app(n3=300) | {"limits.py": LIMITS}, app(n3=300, n20=0)])
def test_a_signoff_does_not_bring_back_what_landed_in_whole_or_part_and_was_reverted(team, files):
    team.advance_main(files)
    team.git("switch", "-q", "main")
    team.git("revert", "--no-edit", "HEAD")
    team.git("switch", "-q", "topic")
    assert "has landed once already" in team.problems()["signoff_void"]
    assert "+n3 = 300" in team.reads()
    team.signoff()
    assert team.passes()


def test_a_signoff_given_on_top_of_other_code_waits_for_that_code(team):
    team.git("switch", "-qc", "upper")
    team.commit("Drop the limit again", {"limits.py": None, "upper.py": "up\n"})
    team.signoff("topic..upper")
    team.advance_main({"other.py": "other\n"})
    team.git("switch", "-q", "main")
    team.git("merge", "-q", "--no-edit", "topic")
    assert team.passes("main..upper")
    team.git("reset", "-q", "--hard", "HEAD~")
    team.git("merge", "-q", "--squash", "topic")
    team.commit("Squash", {})
    team.git("rebase", "-q", "--onto", "main", "topic", "upper")
    assert "not on the base branch" in team.problems()["signoff_void"]


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_merge_queue_is_judged_one_landing_at_a_time(team, method):
    def land(branch):
        if method == "rebase":
            team.git("cherry-pick", f"main..{branch}")
        else:
            team.git("merge", "-q", "--no-edit", "--squash" if method == "squash" else "--no-ff", branch)
            if method == "squash":
                team.commit(branch, {})

    team.git("switch", "-qc", "second", "main")
    team.commit("Raise the last", app(n30=0))
    team.commit("Add more", {"more.py": "more\n"})
    team.git("switch", "-qc", "queue", "main")
    land("topic")
    land("second")
    assert "for app.py, more.py" in team.problems()["uncovered"]
    team.signoff("main..second")
    document = team.check()
    assert (document["verdict"], [each["files"] for each in document["signoffs"]]) == ("passed", [2, 2])
    team.commit("Slip", {"more.py": "less\n"}, "--amend")
    assert "more.py" in team.problems()["uncovered"]


def test_a_range_with_two_merge_bases_or_none_says_what_to_do(team):
    team.advance_main({"other.py": "other\n"})
    before = team.git("rev-parse", "topic")
    team.git("merge", "-q", "--no-edit", "main")
    team.git("switch", "-q", "main")
    team.git("merge", "-q", "--no-edit", before)
    team.git("switch", "-q", "topic")
    assert "2 merge bases" in team.problems()["merge_base"]
    assert "Merge the base into the branch" in team.repo.oboe("signoff", "--yes").err
    team.git("switch", "-q", "--orphan", "apart")
    team.commit("Start again", {"new.py": "new\n"})
    assert "no commit in common" in team.problems()["merge_base"]


@pytest.mark.parametrize("lost", ["HEAD:app.py", "HEAD^{tree}", "HEAD~"])
def test_a_missing_object_fails_and_says_how_to_fetch_it(team, lost):
    oid = team.git("rev-parse", lost)
    (team.repo.path / ".git/objects" / oid[:2] / oid[2:]).unlink()
    for command in (["check"], ["signoff", "--yes"]):
        outcome = team.repo.oboe(*command)
        assert outcome.code == 1 and oid in outcome.err and "git fetch --refetch" in outcome.err, outcome.err


def test_a_shallow_clone_neither_passes_nor_signs(team):
    clone = new_clone(team, "ci", "--depth=1", "--no-single-branch")
    for command in (["check"], ["signoff", "--yes"]):
        outcome = clone.oboe(*command, "origin/main..origin/topic")
        assert outcome.code == 1 and "git fetch --unshallow" in outcome.out + outcome.err
