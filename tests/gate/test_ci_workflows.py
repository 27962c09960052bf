"""The shipped workflows in a merge queue, with a private state repository, and among GitLab's stages."""

import base64
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from approval_support import ok
from ci_support import CHECK, COMMENT, GITLAB, Runner, open_request
from gate_support import bare, clone, sign, team, work_on

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The workflows run on Linux")


@pytest.fixture
def upstream(repo, tmp_path):
    remote = bare(tmp_path / "upstream.git")
    repo.git("remote", "add", "origin", remote.path.as_uri())
    return remote


@pytest.mark.slow
def test_a_merge_queue_is_checked_with_all_that_is_ahead_in_it(repo, upstream):
    queue = "gh-readonly-queue/main/pr-8"
    work_on(team(repo), 1)
    repo.git("switch", "-qc", "second", "main")
    work_on(repo, 2)
    repo.git("switch", "-qc", queue, "main")
    for branch in ("fix", "second"):
        repo.git("merge", "-q", "--no-ff", "-m", f"Merge {branch}", branch)
    repo.git("push", "-q", "origin", "main", queue)
    event = {
        "BASE": "refs/heads/main",
        "HEAD": repo.git("rev-parse", "HEAD"),
        "HEAD_REF": f"refs/heads/{queue}",
    }
    for item, code in ((2, 1), (1, 0)):
        sign(repo, item)
        ok(repo.oboe("sync", "--remote", "origin"))
        runner = Runner(upstream)
        assert runner.github(CHECK, **event, FORK="") == code, runner.log


def basic(token):
    return "Basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode()


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Serves tmp_path's repositories on loopback, to a request that has the state's token and no other."""

    class Backend(BaseHTTPRequestHandler):
        def serve(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers.get_all("Authorization") != [basic("state-token")]:
                self.wfile.write(b"HTTP/1.0 404 Not Found\r\n\r\n")
                return
            path, _, query = self.path.partition("?")
            cgi = {"GIT_PROJECT_ROOT": str(tmp_path), "GIT_HTTP_EXPORT_ALL": "1", "PATH_INFO": path}
            cgi |= {"REQUEST_METHOD": self.command, "QUERY_STRING": query}
            cgi["CONTENT_TYPE"] = self.headers.get("Content-Type", "")
            done = subprocess.run(
                ["git", "http-backend"], input=body, env=os.environ | cgi, capture_output=True
            )
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

        do_GET = do_POST = serve

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.slow
def test_the_state_comes_from_the_bases_private_url_despite_the_checkouts_token(
    repo, upstream, tmp_path, host
):
    sign(team(repo, more=f'[sync]\nurl = "{host}/state.git"'))
    work_on(repo)
    repo.git("push", "-q", "origin", "main", "fix")
    repo.git("push", "-q", bare(tmp_path / "state.git").path, "refs/oboe/state")
    head = open_request(upstream, repo, "fix")
    # As actions/checkout leaves it: for the whole host, in a file that `git config --unset` does not reach.
    repo.git("config", "--global", f"http.{host}/.extraheader", f"Authorization: {basic('job-token')}")
    for token, code in (("", 1), ("state-token", 0)):
        runner = Runner(upstream)
        runner.state_token = token
        assert runner.check(head) == code, runner.log
    assert "state-token" not in runner.log + (runner.repo.path / ".git/config").read_text()

    ids = ("PROJECT_ID", "MERGE_REQUEST_PROJECT_ID", "MERGE_REQUEST_SOURCE_PROJECT_ID")
    env = {f"CI_{name}": "7" for name in ids} | {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
    env |= {
        "CI_REPOSITORY_URL": upstream.path.as_uri(),
        "CI_COMMIT_SHA": head,
        "OBOE_STATE_TOKEN": "state-token",
    }
    runner, job = Runner(upstream, **env), GITLAB["oboe check"]
    clone(upstream, runner.repo.path, "--no-checkout")
    assert runner.shell(*job["script"], runner.env | job["variables"]) == 0, runner.log


def test_both_github_workflows_fetch_the_state_in_the_same_way():
    steps = [step for flow in (CHECK, COMMENT) for job in flow["jobs"].values() for step in job["steps"]]
    of_check, of_comment = (step for step in steps if step.get("name") == "Fetch the state")
    assert of_check == of_comment


@pytest.mark.parametrize(
    ("theirs", "stage"),
    [
        ("build:\n  script: [make]\n", "test"),
        ("stages: [build, test]\n", "test"),
        ("stages: [.pre, 'build it',\n  deploy]  # not test\n", "build it"),
        (
            "\ufeffstages:\r\n  # test\r\n  - .pre\r\n\r\n  - lint # first\r\ntest:\r\n  - test\r\n",
            "lint",
        ),
        ('image: python\nstages:\n- "1"\n- deploy', "1"),
    ],
)
def test_the_gitlab_jobs_get_a_stage_that_the_project_has(repo, theirs, stage):
    (repo.path / ".gitlab-ci.yml").write_bytes(theirs.encode())
    assert "merge_request_event" in ok(repo.oboe("init", "--ci", "gitlab")).err
    jobs = yaml.safe_load((repo.path / ".gitlab/oboe.yml").read_text())
    assert [job["stage"] for job in jobs.values()] == [stage, stage]
