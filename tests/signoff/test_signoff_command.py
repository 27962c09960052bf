"""What `git oboe signoff` shows, and when it counts as a person's."""

import pytest
from approval_support import Person, on_posix
from signoff_support import LIMITS, Team, app

from gitobo.signoff import giving

HUMAN = 'code_approval = "human"\nself_approval = true'


def test_the_diff_is_shown_beside_the_work_that_it_names(repo):
    team = Team(repo)
    repo.oboe("add", "Fix the typo", "--description", "It says teh.")
    key = repo.records("items")[0]["key"]
    team.commit(f"Fix\n\nOboe-Item: {key}", {"limits.py": None, "run.sh": "go\n"})
    shown = team.reads()
    assert "Fix the typo (no approval)\n  │ It says teh.\n" in shown and "Raise the third setting" in shown
    assert shown.endswith(
        "── app.py\n@@ -1,6 +1,6 @@\n n1 = 1\n n2 = 2\n-n3 = 3\n+n3 = 300\n n4 = 4\n n5 = 5\n n6 = 6\n\n"
        "── run.sh (new)\n@@ -0,0 +1 @@\n+go\n\n"
    )


def test_after_a_rebase_and_more_commits_only_what_is_new_to_this_person_is_shown(repo):
    team = Team(repo, people=("lead", "second"))
    team.commit("Add a third file", {"third.py": "three\n"})
    team.signoff()
    team.advance_main(app(n25=2500))
    team.git("rebase", "-q", "main")
    team.commit("More", app(n3=300, n10=1000, n25=2500) | {"third.py": None})
    changed = [line for line in team.reads().splitlines() if line.startswith(("+", "-", "─", "As"))]
    assert changed == [
        "As you signed them off: limits.py",
        "── app.py (since your sign-off)",
        "-n10 = 10",
        "+n10 = 1000",
        "── third.py (the change that you signed off is no longer made; deleted)",
        "-three",
    ]
    assert "+n3 = 300" in team.reads("--all")
    team.use("second")
    assert "+n3 = 300" in team.reads() and "+def allowed" in team.reads()


def test_a_renamed_file_shows_only_what_else_has_changed(repo):
    team = Team(repo, files={"same.py": "same\n"})
    moves = {"app.py": None, "src/app.py": app(n3=300)["app.py"], "same.py": None, "other.py": "same\n"}
    team.commit("Move", moves | {"limits.py": None})
    assert [line for line in team.reads().splitlines() if line.startswith(("+", "-", "─"))] == [
        "── app.py (renamed to src/app.py)",
        "── other.py (renamed from same.py)",
        "── same.py (renamed to other.py)",
        "── src/app.py (renamed from app.py)",
        "-n3 = 3",
        "+n3 = 300",
    ]


def test_nothing_in_a_branch_can_hide_from_the_reader(repo):
    team = Team(repo)
    files = {".gitattributes": "* -diff\n", "run.sh": "# harmless \0\nrm -rf data\n"}
    files |= {"a\nb.py": "ok = 1 \u202e# \x1b[2K\rhidden\n", "logo.png": bytes(range(256))}
    team.commit("Hide", files)
    shown = team.reads()
    assert "+rm -rf data" in shown and "── a\\nb.py" in shown
    assert "+ok = 1 \\u202e# \\x1b[2K\\rhidden" in shown
    assert "logo.png (new; binary or too large to show: 256 bytes" in shown


def test_with_neither_a_terminal_nor_a_key_it_does_not_count(repo):
    team = Team(repo, HUMAN, people=())
    assert "no terminal to ask at" in repo.oboe("signoff").err and repo.tip is None
    assert "does not count: no person gave it" in repo.oboe("signoff", "--yes").out
    assert "no person gave it" in team.problems()["signoff_void"]


def test_a_signed_policy_asks_for_a_key_before_the_reading(repo):
    team = Team(repo)
    team.git("config", "--unset", "oboe.signingKey")
    outcome = repo.oboe("signoff")
    assert (outcome.code, outcome.out) == (1, "") and "oboe.signingKey is not set" in outcome.err


def test_bad_input_names_its_cause_and_records_nothing(repo, monkeypatch):
    team = Team(repo)

    def refused(*arguments):
        outcome = repo.oboe("signoff", "--yes", *arguments)
        assert outcome.code in (1, 2) and repo.tip is None and "hint:" in outcome.err
        return outcome.err

    assert "changes no file" in refused("topic")
    assert "not a commit or branch" in refused("main..nothing")
    assert "do not go together" in refused("--withdraw", "--reject", "No")
    assert "needs a reason" in refused("--reject", "")
    assert "may have 5,000" in refused("--reject", "x" * 5001)
    team.commit("Leak", {"ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2kL4": ""})
    assert "looks like a secret" in refused()
    monkeypatch.setattr(giving, "MOST_FILES", 2)
    assert "changes 3 files; the limit" in refused()


@on_posix
@pytest.mark.slow
def test_a_person_reads_in_gits_pager_and_signs_off_what_they_read(repo, tmp_path):
    team = Team(repo, HUMAN, people=())
    team.git("config", "core.pager", f"tee {tmp_path / 'paged'}")
    with Person(repo, "signoff") as person:
        person.answers("[y/N]", "n\n")
        assert (person.ends(), repo.tip) == (1, None)
    assert "\x1b[32m+n3 = 300" in (tmp_path / "paged").read_text("utf-8")
    with Person(repo, "signoff") as person:
        person.sees("Sign off the whole diff of main..topic (2 files)?")
        team.commit("Slip", {"limits.py": LIMITS + "deny = None\n"})
        person.answers("[y/N]", "y\n")
        assert person.ends() == 0
    assert team.stored()["channel"] == "terminal"
    assert not team.passes() and team.passes("main..topic~")
    with Person(repo, "signoff", "--yes", "--agent", "coder") as person:
        assert person.ends() == 0
    assert not team.passes()
