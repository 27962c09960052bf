"""From an agent's session to a merged pull request, with real git, real hooks and the shipped workflows."""

import shutil
import subprocess
import sys

import pytest
from approval_support import ok, on_item, stored
from ci_support import CHECK, COMMENT, GITHUB, GITLAB, SOURCE, Runner, host_api, open_request
from gate_support import bare, clone, commit, judged, problems, sign, team, work_on
from support import SESSION

from gitobo.errors import InvalidInput
from gitobo.templates.ci import workflows

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The workflows run on Linux")


@pytest.fixture
def upstream(repo, tmp_path):
    remote = bare(tmp_path / "upstream.git")
    repo.git("remote", "add", "origin", remote.path.as_uri())
    return remote


def published(repo, upstream):
    repo.git("push", "-q", "origin", "main", "fix")
    ok(repo.oboe("sync", "--remote", "origin"))
    return open_request(upstream, repo, "fix")


def trail(document):
    return {work["title"]: {each["how"] for each in work["commits"]} for work in document["work"]}


@pytest.mark.slow
def test_the_whole_story(repo, upstream, tmp_path):
    team(repo).git("push", "-q", "origin", "main")
    ok(repo.oboe("hooks", "install"))
    ok(repo.oboe("sync", "--remote", "origin"))
    # Both items edit app.py, so no blob of the first is left in a squash.
    for item in (1, 2):
        on_item(repo, "mark_in_progress", item)
        ok(repo.run("approve", "--sign", item))
        commit(repo, f"Fix {item}", {"app.py": f"version {item}\n"})
        on_item(repo, "mark_complete", item, resolution="Done")
    assert f"Oboe-Item: {stored(repo, 2)['key']} Escape the query" in repo.git("log", "-1", "--format=%B")
    repo.git("push", "-q", "origin", "fix")
    assert upstream.tip == repo.tip

    runner = Runner(upstream)
    assert runner.check(open_request(upstream, repo, "fix")) == 0, runner.log
    assert runner.read("installed") == f"install {SOURCE}\n"  # before any file was checked out
    assert "2 items each have a signed approval" in runner.read("summary")
    assert "Signed by lead@example.com" in runner.read("oboe-report.html")
    assert "admin page" not in runner.read("summary") + runner.read("oboe-report.html") + runner.log

    # The host rebases and squashes, where no hook runs.
    host = clone(upstream, tmp_path / "host")
    commit(host, "Other work", {"other.py": "other\n"})
    host.git("push", "-q", "origin", "main")
    host.git("switch", "-q", "fix")
    host.git("rebase", "-q", "main")
    runner = Runner(upstream)
    assert runner.check(open_request(upstream, host, "fix")) == 0, runner.log
    assert "2 items each have a signed approval" in runner.log

    host.git("switch", "-q", "main")
    host.git("merge", "-q", "--squash", "fix")
    commit(host, "Harden the API (#7)")
    host.git("push", "-q", "origin", "main", ":fix")
    later = clone(upstream, tmp_path / "later")
    ok(later.oboe("sync", "--fetch-only"))
    document = judged(later, "main~1..main")
    assert document["verdict"] == "passed"
    assert trail(document) == {"Validate the input": {"squash"}, "Escape the query": {"squash"}}

    commit(later, "Harden the API (#7)", {"evil.py": "x"}, "--amend")
    assert problems(later, "main~1..main") == ["unlinked"]


def test_a_link_follows_its_patch_and_a_squash_keeps_indented_trailers(repo):
    sign(team(repo))
    commit(repo, "No trailer", {"a.py": "a\n", "logo.bin": "\0\1"})
    ok(repo.oboe("link", "-s", SESSION, 1, "HEAD"))
    commit(repo, "Reworded", None, "--amend")
    assert trail(judged(repo)) == {"Validate the input": {"patch"}}
    work_on(repo, 2)
    repo.git("switch", "-qc", "squashed", "main")
    repo.git("merge", "-q", "--squash", "fix")
    repo.git("commit", "-q", "--no-edit")
    assert trail(judged(repo))["Escape the query"] == {"trailer"}


@pytest.mark.slow
def test_the_workflow_fails_with_annotations_and_reads_a_state_branch_from_the_base(repo, upstream):
    team(repo, more='[sync]\nbranch = "oboe-state"')
    work_on(repo)
    published(repo, upstream)
    work_on(repo, files={".oboe.toml": '[sync]\nbranch = "forged"\n'})
    runner = Runner(upstream)
    assert runner.check(open_request(upstream, repo, "fix")) == 1
    assert "::error title=gitobo::Item 1: Validate the input — It has no approval" in runner.log
    assert "gitobo: Failed" in runner.read("summary")


@pytest.mark.slow
def test_the_workflow_fails_when_no_state_was_published(repo, upstream):
    sign(team(repo))
    work_on(repo)
    repo.git("push", "-q", "origin", "main")
    runner = Runner(upstream)
    assert runner.check(open_request(upstream, repo, "fix")) == 1
    assert "This clone has no state." in runner.log


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("gh"), reason="needs gh")
def test_github_keeps_one_comment_up_to_date(repo, upstream):
    work_on(team(repo))
    head = published(repo, upstream)
    with host_api(head) as (api, comments):
        for verdict in ("Failed", "Passed"):
            runner = Runner(upstream)
            assert runner.comment(head, api) == 0, runner.log
            assert [verdict in each["body"] for each in comments] == [False, True]
            sign(repo)
            ok(repo.oboe("sync"))
        upstream.git("update-ref", "-d", "refs/pull/7/head")
        assert Runner(upstream).comment(head, api) != 0
        assert "could not write a report" in comments[1]["body"]


@pytest.mark.slow
def test_gitlab_checks_and_keeps_one_note_up_to_date(repo, upstream):
    work_on(team(repo))
    head = published(repo, upstream)
    ids = ("PROJECT_ID", "MERGE_REQUEST_PROJECT_ID", "MERGE_REQUEST_SOURCE_PROJECT_ID", "MERGE_REQUEST_IID")
    env = {f"CI_{name}": "7" for name in ids} | {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
    env |= {"CI_REPOSITORY_URL": upstream.path.as_uri(), "CI_COMMIT_SHA": head, "CI_PIPELINE_URL": "url"}
    with host_api(head) as (api, notes):
        for code, verdict in ((1, "Failed"), (0, "Passed")):
            runner = Runner(upstream, **env, CI_API_V4_URL=api, OBOE_COMMENT_TOKEN="t", no_proxy="127.0.0.1")
            clone(upstream, runner.repo.path, "--no-checkout")
            codes = [runner.shell(*job["script"], runner.env | job["variables"]) for job in GITLAB.values()]
            assert codes == [code, 0], runner.log
            assert [verdict in each["body"] for each in notes] == [False, True]
            sign(repo)
            ok(repo.oboe("sync"))


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_accepts_the_workflows(repo):
    commit(repo, "Add the workflows", GITHUB)
    done = subprocess.run(["actionlint"], cwd=repo.path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_expression_reaches_a_shell():
    steps = [step for flow in (CHECK, COMMENT) for job in flow["jobs"].values() for step in job["steps"]]
    scripts = [step["run"] for step in steps if "run" in step]
    assert scripts
    assert [script for script in scripts if "${{" in script] == []


@pytest.mark.parametrize("source", ["gitobo", ".", "/src", "", "https://a\nb", "https://a/${{github.token}}"])
def test_gitobo_comes_only_from_a_url(source):
    with pytest.raises(InvalidInput, match="CI cannot install gitobo from"):
        workflows("github", source)
