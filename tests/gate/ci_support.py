"""Run the shipped workflows' own commands, against bare repositories and a stand-in for the host's API."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml
from support import Repository

from gitobo.templates.ci import workflows

SOURCE = "git+https://example.com/gitobo.git@v1"
GITHUB = workflows("github", SOURCE)
CHECK, COMMENT = (yaml.safe_load(text) for text in GITHUB.values())
GITLAB = yaml.safe_load(workflows("gitlab", SOURCE)[".gitlab/oboe.yml"])


def open_request(upstream, source, branch):
    """What the host does for pull request 7: it keeps the commits under a ref of its own."""
    upstream.git("fetch", "-q", source.path, f"+{branch}:refs/pull/7/head")
    return upstream.git("rev-parse", "refs/pull/7/head")


class Runner:
    """A fresh machine. gitobo is installed already, so its installers only note what they were asked."""

    def __init__(self, upstream, **env):
        self.upstream = upstream
        self.temp = Path(tempfile.mkdtemp(dir=upstream.path.parent))
        self.repo, programs = Repository(self.temp / "work"), self.temp / "bin"
        for folder in (self.repo.path, programs):
            folder.mkdir()
        self.env = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"} | env
        self.env |= {"RUNNER_TEMP": str(self.temp), "GITHUB_STEP_SUMMARY": str(self.temp / "summary")}
        self.program("pipx", 'echo "$@" $(ls -A) > "$RUNNER_TEMP/installed"')
        self.log = self.state_token = ""

    def program(self, name, script):
        (self.temp / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
        (self.temp / "bin" / name).chmod(0o755)

    def read(self, name):
        return (self.temp / name).read_text(encoding="utf-8")

    def checkout(self, branch="main"):
        """As actions/checkout does with fetch-depth: 0, which brings no ref but branches and tags."""
        self.repo.git("init", "-q")
        self.repo.git("remote", "add", "origin", self.upstream.path.as_uri())
        refspecs = ("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
        self.repo.git("fetch", "-q", "--prune", "origin", *refspecs)
        self.repo.git("checkout", "-q", "--force", "-B", branch, f"refs/remotes/origin/{branch}")

    def shell(self, script, env):
        command = ["bash", "-e", "-o", "pipefail", "-c", script]
        done = subprocess.run(command, cwd=self.repo.path, env=env, capture_output=True, encoding="utf-8")
        self.log += done.stdout + done.stderr
        return done.returncode

    def github(self, workflow, **values):
        """Run the one job. `values` stand for the expressions, by the name of the variable that each sets."""
        [job] = workflow["jobs"].values()
        failed, values = 0, {"OBOE_STATE_TOKEN": self.state_token} | values
        for step in job["steps"]:
            if failed and "if" not in step:
                continue
            if step.get("uses", "").startswith("actions/checkout"):
                assert step["with"]["fetch-depth"] == 0
                self.checkout()
            elif "run" in step:
                given = workflow["env"] | job["env"] | step.get("env", {})
                env = {name: values[name] if "${{" in text else text for name, text in given.items()}
                failed = self.shell(step["run"], self.env | env | {"GITHUB_ACTIONS": "true"}) or failed
        return failed

    def check(self, head, fork=None):
        clone_url = fork.path.as_uri() if fork else ""
        return self.github(CHECK, HEAD_REF="refs/pull/7/head", BASE="main", HEAD=head, FORK=clone_url)

    def comment(self, head, api):
        """The real gh, given the stand-in's whole address in place of each path."""
        self.program("gh", f'exec {shutil.which("gh")} "${{@/#repos/{api}/repos}}"')
        self.env |= {"GITHUB_REPOSITORY": "team/app", "GITHUB_SERVER_URL": api, "GITHUB_RUN_ID": "1"}
        self.env |= {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false", "NO_PROXY": "127.0.0.1"}
        return self.github(COMMENT, HEAD=head, FORK="", GH_TOKEN="token", BRANCH="team:fix", REPORT_URL="")


@contextmanager
def host_api(head):
    """Pull request 7 and its comments, as GitHub and GitLab serve them. A stranger has copied our mark."""
    comments = [{"id": 1, "body": "<!-- gitobo report -->", "user": {"login": "x"}, "author": {"id": 2}}]

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            url, reply = urlsplit(self.path), comments
            sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            if url.path.endswith("/pulls"):
                reply = [{"number": 7, "head": {"sha": head}, "base": {"ref": "main"}}]
            elif url.path.endswith("/user"):
                reply = {"id": 1}
            elif self.command == "POST":
                ours = {"user": {"login": "github-actions[bot]"}, "author": {"id": 1}}
                comments.append({"id": len(comments) + 1, **sent, **ours})
            elif self.command != "GET":
                comments[int(re.search(r"\d+$", url.path)[0]) - 1].update(sent)
            elif parse_qs(url.query).get("page", ["1"]) != ["1"]:
                reply = []
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = do_PUT = do_PATCH = answer

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", comments
        finally:
            server.shutdown()
