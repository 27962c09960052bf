"""pre-push and post-merge on a client, and pre-receive on a server."""

import pytest
from hook_support import commit, git, head, ok, script, session, watch_program
from support import REF, Repository


@pytest.fixture
def server(repo, tmp_path):
    repo.git("init", "-q", "--bare", "-b", "main", tmp_path / "server")
    repo.git("remote", "add", "origin", tmp_path / "server")
    session(repo, "Validate input")
    return Repository(tmp_path / "server")


@pytest.mark.slow
def test_a_push_carries_the_state_and_a_pull_fetches_it(repo, server, tmp_path):
    ok(repo, "hooks", "install")
    ok(repo, "sync", "--remote", "origin")
    repo.git("push", "-q", "origin", "main")
    repo.git("clone", "-q", server.path, tmp_path / "clone")
    clone = Repository(tmp_path / "clone")
    ok(clone, "hooks", "install")
    ok(clone, "sync", "--remote", "origin")
    commit(repo, "Fix\n\nOboe-Closes: 1")
    assert git(repo, "push", "-q", "origin", "main").err == ""
    assert server.tip == repo.tip != clone.tip
    assert git(clone, "pull", "-q").err == ""
    assert clone.tip == repo.tip


@pytest.mark.slow
def test_only_code_that_goes_to_the_chosen_remote_syncs(repo, server, tmp_path, monkeypatch):
    ok(repo, "hooks", "install")
    repo.git("init", "-q", "--bare", tmp_path / "public")
    calls = watch_program(tmp_path, monkeypatch, passes_on=False)

    def syncs(*arguments):
        done = git(repo, *arguments)
        assert done.code == 0, done.err
        return len(calls())

    assert syncs("push", "origin", "main:before-choosing") == 0
    repo.git("config", "oboe.remote", "origin")
    repo.git("config", "alias.try", "push --dry-run")
    assert syncs("push", tmp_path / "public", "main") == 0
    for dry in (["push", "--dry-run"], ["push", "-vn"], ["try"]):
        assert syncs(*dry, "origin", "main") == 0
    assert syncs("push", "origin", ":before-choosing") == 0
    assert syncs("push", "origin", f"{REF}:refs/heads/state") == 0
    assert syncs("push", "origin", "main:with-state", REF) == 0
    assert syncs("push", "--no-thin", "origin", "main") == 1
    assert syncs("push", "origin", "main") == 0
    assert syncs("push", server.path, "main:by-url") == 1


@pytest.mark.slow
def test_a_sync_that_fails_warns_and_the_push_goes_on(repo, server):
    ok(repo, "hooks", "install")
    ok(repo, "sync", "--remote", "origin")
    script(server.path / "hooks/update", "case $1 in refs/oboe/*) exit 1 ;; esac")
    ok(repo, "add", "More")
    done = git(repo, "push", "origin", "main")
    assert done.code == 0 and "state was not synced" in done.err
    assert head(server, "main") == head(repo)


@pytest.mark.slow
def test_the_server_refuses_to_rewrite_or_delete_the_state(repo, server, tmp_path):
    script(server.path / "hooks/pre-receive", f"cat >>{tmp_path}/seen")
    ok(server, "hooks", "install", "--server")
    assert ok(server, "hooks", "status", "--server", "--json").json["installed"]
    server.git("config", "oboe.branch", "state")
    ok(repo, "add", "More")
    commit(repo)
    for ref in (REF, "refs/heads/state"):
        repo.git("push", "origin", f"{REF}~:{ref}")
        repo.git("push", "origin", f"{REF}:{ref}")
        for source, verb in ((f"{REF}~", "rewrite"), ("main", "rewrite"), ("", "delete")):
            refused = git(repo, "push", "--force", "origin", f"{source}:{ref}")
            assert refused.code == 1 and f"would {verb} {ref}" in refused.err
        assert head(server, ref) == repo.tip
    for source in ("main", "main~", ""):
        repo.git("push", "--force", "origin", f"{source}:refs/heads/stated")
    assert len((tmp_path / "seen").read_text().splitlines()) == 7
