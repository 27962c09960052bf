"""Who must sign off what: code_approval, rules by path, self_approval and override."""

import shlex

import pytest
from approval_support import new_session, ok
from signoff_support import SIGNERS, Team, app
from support import SESSION

from gitobo.errors import InvalidInput
from gitobo.policy import check_team_file, parse_team_file

RULES = """code_approval = "signed"
[[policy.paths]]
paths = ["db/"]
approvers = ["DBA@example.com", "lead@example.com", "ops@example.com"]
count = 2
[[policy.paths]]
paths = ["db/*.md"]
count = 0
"""


def policy(text):
    return parse_team_file(f"[policy]\n{text}".encode()).policy


@pytest.mark.slow
def test_check_names_each_file_who_may_cover_it_and_a_command_that_does(repo):
    team = Team(repo, RULES, people=("dev", "dba", "lead"))
    team.commit("Migrate", {"db/1.sql": "DROP TABLE t;\n", "db/notes.md": "Why.\n"})
    team.signoff("--reject", "Starts the state", "HEAD~2..HEAD~")
    errors = [each for each in team.check()["attention"] if each["level"] == "error"]
    assert [each["message"] for each in errors] == [
        f"The diff needs 1 sign-off from anyone in {SIGNERS} for app.py, limits.py.",
        "The diff needs 2 sign-offs from DBA@example.com or lead@example.com or ops@example.com "
        "for db/1.sql.",
    ]
    command = shlex.split(errors[1]["command"])
    assert command[:3] == ["git", "oboe", "signoff"]
    for form in ("markdown", "html"):
        report = repo.oboe("report", "--format", form).out
        assert "db/1.sql" in report and errors[1]["command"] in report
    assert [each["path"] for each in team.signoff(*command[3:], by="dev")["uncovered"]] == ["db/1.sql"]
    assert team.signoff(*command[3:], by="dba")["lacking"] == [
        "Needs 1 more sign-off from lead@example.com or ops@example.com "
        "(dba@example.com has signed) for db/1.sql."
    ]
    assert not team.passes()
    assert team.signoff(*command[3:], by="lead")["covered"] and team.passes()
    team.commit("Tidy", app(n3=301))
    team.signoff(by="dev")
    assert "has changed in other files, so it needs 2 sign-offs" in team.problems()["uncovered"]


def test_one_person_counts_once_with_two_keys_or_two_names(repo):
    team = Team(
        repo, 'code_approval = "signed"\n[[policy.paths]]\npaths = ["*"]\ncount = 2', ("lead", "spare")
    )
    lines = [team.listing("lead"), team.listing("lead").replace("lead@", "alias@", 1)]
    team.advance_main({SIGNERS: "".join(lines) + team.listing("spare").replace("spare@", "alias@", 1)})
    team.signoff(by="lead")
    team.signoff(by="spare")
    assert "1 more sign-off" in team.problems()["uncovered"]


@pytest.mark.parametrize("variable", ["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"])
def test_an_author_or_committer_approves_only_under_self_approval(repo, monkeypatch, variable):
    team = Team(repo)
    with monkeypatch.context() as patch:
        patch.setenv(variable, "Lead@example.com")
        team.commit("Help out", app(n3=301))
    assert "This will not count: lead@example.com wrote or committed" in team.reads()
    assert not team.signoff()["covered"]
    assert "self_approval is false" in team.problems()["signoff_void"]
    team.advance_main({".oboe.toml": '[policy]\ncode_approval = "signed"\nself_approval = true\n'})
    assert team.passes()


def test_an_approver_may_bring_the_base_into_the_branch(repo):
    team = Team(repo)
    team.signoff()
    team.advance_main(app(n25=2500))
    team.git("-c", "user.email=lead@example.com", "merge", "-q", "--no-edit", "main")
    assert team.passes()


def test_a_key_that_the_base_does_not_list_counts_for_nothing(repo):
    team = Team(repo)
    reply = team.signoff(by="stranger")
    assert reply["signoff"]["doubt"] == "its key is not among the base branch's signers"
    assert "not among the base branch's signers" in team.problems()["signoff_void"]


def test_an_override_waives_signoffs_and_approvals_for_that_diff_alone(repo):
    rules = 'code_approval = "signed"\napproval = "signed"\noverride = ["oncall@example.com"]'
    team = Team(repo, rules, people=("lead", "oncall"))
    assert "does not name lead@example.com" in team.signoff("--override", "Outage")["signoff"]["doubt"]
    assert {"uncovered", "unlinked"} <= team.problems().keys()
    team.signoff("--override", "The site is down", by="oncall")
    document = team.check()
    assert document["verdict"] == "passed" and "oncall@example.com overrode" in document["summary"]
    assert document["attention"][0]["message"] == "Overridden by oncall@example.com: The site is down."
    team.commit("And this", app(n3=301))
    assert {"uncovered", "unlinked"} <= team.problems().keys()


def test_an_override_works_where_only_approvals_are_asked_for_and_its_reason_is_signed(repo):
    team = Team(repo, 'approval = "signed"\noverride = ["lead@example.com"]')
    assert "needs a reason" in repo.oboe("signoff", "--yes", "--override", " ").err
    team.signoff("--override", "The site is down")
    assert team.passes()
    record = team.stored("overridden")
    team.forge(record["key"], record | {"reason": "Routine"})
    assert "unlinked" in team.problems()


@pytest.mark.parametrize("code_approval", ["none", "signed"])
def test_in_a_queue_an_override_waives_nothing_of_the_other_entries(repo, code_approval):
    team = Team(repo, f'approval = "any"\ncode_approval = "{code_approval}"\noverride = ["lead@example.com"]')
    team.signoff("--override", "The site is down")
    team.git("switch", "-qc", "second", "main")
    team.commit("Name no work", {"more.py": "more\n"})
    team.signoff()
    team.git("switch", "-qc", "queue", "main")
    for branch in ("second", "topic"):
        team.git("merge", "-q", "--no-ff", "--no-edit", branch)
    errors = [each for each in team.check()["attention"] if each["level"] == "error"]
    assert [(each["code"], each["commit"]) for each in errors] == [
        ("unlinked", team.git("rev-parse", "second"))
    ]


def test_an_override_is_refused_where_the_policy_has_none(repo):
    Team(repo)
    outcome = repo.oboe("signoff", "--yes", "--override", "Please")
    assert (outcome.code, repo.tip) == (1, None) and "lets nobody override" in outcome.err


@pytest.mark.slow
def test_an_unknown_key_fails_check_and_blocks_nothing_else(repo):
    team = Team(repo, 'code_approval = "signed"\nquorum = 3')
    repo.git("init", "-q", "--bare", repo.path.parent / "remote.git")
    repo.git("remote", "add", "origin", repo.path.parent / "remote.git")
    assert (
        'will fail: .oboe.toml on main has the unknown key "policy.quorum"' in repo.oboe("signoff", "-y").err
    )
    for command in (["add", "An item"], ["complete", 1, "Done"], ["sync", "--remote", "origin"], ["verify"]):
        assert repo.oboe(*command).code == 0, command
    assert list(team.problems()) == ["bad_policy"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[[policy.paths]]\npaths = ["a"]\naprovers = []', "Did you mean policy.paths.approvers?"),
        ('[[policy.paths]]\npaths = ["a"]\nself_approval = true', "Did you mean policy.self_approval?"),
        ('[[policy.paths]]\npaths = ["a"]', "apply only under code_approval"),
        ('[policy.paths]\npaths = ["a"]', "Begin each rule with [[policy.paths]]"),
        ("[[policy.paths]]\ncount = 1", "policy.paths[1].paths is missing or empty"),
        ('[[policy.paths]]\npaths = ["a"]\ncount = -1', "count must be greater than or equal to 0"),
        ("[[policy.paths]]\npaths = ['db\\x']", "must be a path from the top"),
        ('[[policy.paths]]\npaths = ["/"]', "must be a path from the top"),
        ('[[policy.paths]]\npaths = ["!docs"]', "must be a path from the top"),
        ('code_approval = "any"', "must be 'none', 'human' or 'signed'"),
        (
            'code_approval = "human"\n[[policy.paths]]\npaths = ["a"]\napprovers = ["x", "X"]\ncount = 2',
            "fewer approvers",
        ),
    ],
)
def test_a_policy_that_cannot_be_applied_says_why(text, said):
    with pytest.raises(InvalidInput) as raised:
        check_team_file(f"[policy]\n{text}".encode(), ".oboe.toml")
    assert said in f"{raised.value.message} {raised.value.hint}"


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("db/", ["db/a", "db/x/y"], ["db2/a", "app/db/a"]),
        ("/db", ["db", "db/a"], ["app/db"]),
        ("*.sql", ["a.sql", "x/y.sql"], ["a.sql/b"]),
        ("**/db/", ["db/a", "app/db/a"], ["app/adb/a"]),
    ],
)
def test_patterns(pattern, inside, outside):
    rules = policy(f'code_approval = "Signed"\n[[policy.paths]]\npaths = ["{pattern}"]\ncount = 3')
    assert [path for path in inside + outside if rules.requirement(path).number == 3] == inside


def test_no_rule_lets_the_rules_change_unsigned():
    rules = policy('code_approval = "signed"\n[[policy.paths]]\npaths = ["*"]\ncount = 0')
    assert [rules.requirement(path).number for path in ("a.py", ".oboe.toml", SIGNERS)] == [0, 1, 1]


def test_an_override_is_not_reported_as_an_ordinary_pass(repo):
    team = Team(repo, 'code_approval = "signed"\noverride = ["lead@example.com"]')
    team.signoff("--override", "The site is down")
    html = repo.oboe("report", "--format", "html").out
    assert all(
        "Passed by override" in each for each in (html, repo.oboe("check").out, repo.oboe("report").out)
    )
    assert "banner good" not in html and "badge good" not in html and "no work" not in html


def test_a_sessions_report_does_not_say_that_its_code_needs_no_signoff(repo):
    Team(repo)
    new_session(repo, {"title": "Add a limit"})
    ok(repo.oboe("link", 1))
    summary = repo.oboe("report", "-s", SESSION, "--json").json["summary"]
    assert "Sign-offs are judged only in a report on a range." in summary and "No file" not in summary
