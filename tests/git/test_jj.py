"""Workspaces made by the real jj, which have no `.git`."""

import json
import shutil
import subprocess

import pytest
from support import REF, Repository

pytestmark = pytest.mark.skipif(not shutil.which("jj"), reason="needs jj")


def jj(*arguments):
    identity = ("--config", "user.name=Tester", "--config", "user.email=tester@example.com")
    subprocess.run(["jj", *identity, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize("kind", ["--colocate", "--no-colocate"])
@pytest.mark.parametrize("parent", [".", "project", "main"], ids=["alone", "in another", "in its own"])
def test_workspaces_share_a_state_and_each_is_a_place_with_its_own_policy(repo, tmp_path, kind, parent):
    main, side = Repository(tmp_path / "main"), Repository(tmp_path / parent / "side/src")
    jj("git", "init", kind, main.path)
    jj("-R", main.path, "workspace", "add", side.path.parent)
    side.path.mkdir()
    assert main.oboe("add", "One").code == side.oboe("add", "Two").code == 0
    assert [item["title"] for item in main.oboe("list", "--json").json["items"]] == ["One", "Two"]
    assert repo.tip is None
    git_dir = main if kind == "--colocate" else Repository(main.path / ".jj/repo/store/git")

    places = [json.loads(git_dir.git("show", f"{REF}{back}:event.json"))["by"]["place"] for back in ("~", "")]
    assert places[1] == f"{places[0]}/jj-side"
    (side.path.parent / ".oboe.toml").write_text('[policy]\napproval = "any"\n')
    assert "approval" in side.oboe("complete", "1", "Done").err


def test_a_ceiling_directory_hides_a_workspace(tmp_path, monkeypatch):
    jj("git", "init", "--no-colocate", tmp_path / "main")
    (tmp_path / "main/src").mkdir()
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path / "main"))
    assert "is not in a git repository" in Repository(tmp_path / "main/src").oboe("add", "One").err
