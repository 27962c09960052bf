"""Context files and bootstrap: what they read, and what they must not."""

import os

import pytest
from members import Member, commit, entries, join, refused, statuses

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs symlinks and pipes")


@pytest.fixture
def docs(repo, monkeypatch):
    for name, text in {
        "docs/deep/plan.md": "The plan",
        "docs/.env": "PRIVATE",
        "private.md": "PRIVATE",
    }.items():
        commit(repo, name, text)
    monkeypatch.setenv("AGENT_MEM_CONTEXT_DIRS", os.pathsep.join(["absent", "docs"]))
    return repo.path / "docs"


def read(repo, name, **more):
    return repo.call("memory_context_read", filename=name, **more)


def test_no_context_folder(repo):
    assert repo.call("memory_context_dirs")["folders"] == {}
    with refused(repo, "AGENT_MEM_CONTEXT_DIRS"):
        read(repo, "plan.md")


def test_a_file_is_found_by_path_or_base_name_and_cut(repo, docs):
    assert read(repo, "deep/plan.md")["message"] == read(repo, "plan.md")["message"] == "The plan"
    (docs / "long.md").write_text("é" * 3001, encoding="utf-8")
    assert read(repo, "long.md").items() >= {"message": "é" * 3000, "truncated": True}.items()
    assert not read(repo, "long.md", max_chars=3001)["truncated"]
    (docs / "saved.md").write_bytes(b"\xef\xbb\xbfOne\r\nTwo \xff")
    assert read(repo, "saved.md")["message"] == "One\nTwo \ufffd"


@on_posix
def test_nothing_outside_or_hidden_is_listed_or_read(repo, docs):
    for name, target in {"out.md": "../private.md", "up": "..", "loop": "loop", "env.md": ".env"}.items():
        (docs / name).symlink_to(target)
    (docs / "alias.md").symlink_to("deep/plan.md")
    os.mkfifo(docs / "pipe.md")
    assert repo.call("memory_context_dirs")["folders"][str(docs)] == ["alias.md", "deep/plan.md"]
    outside = ["../private.md", "deep/../../private.md", str(repo.path / "private.md"), "private.md"]
    for name in [
        *outside,
        "out.md",
        "up/private.md",
        "loop",
        ".env",
        "env.md",
        "pipe.md",
        "deep",
        "a\0b",
        "n" * 400,
    ]:
        with refused(repo, "There is no file"):
            read(repo, name)


def seeds(repo, **arguments):
    Member(repo, "ada").bootstrap(description="A shop", **arguments)
    return {each["title"]: each for each in entries(repo)}


def test_bootstrap_seeds_memory_in_one_commit(repo):
    for name in ("README.de.md", "README.md", "pyproject.toml", "src/shop/cart.py"):
        commit(repo, name, f"Text of {name}")
    found = seeds(repo, extra_context="Old code", current_task="Port it", known_warnings=["No tests"])
    assert {title: (each["memory_type"], each["priority"]) for title, each in found.items()} == {
        "Contents of README.md": ("context", 1),
        "Contents of pyproject.toml": ("context", 1),
        "Files of the project": ("context", 1),
        "Recent commits": ("context", 1),
        "Background": ("context", 1),
        "Stack: Python": ("decision", 2),
        "No tests": ("warning", 2),
        "Port it": ("todo", 2),
        "Memory was bootstrapped": ("checkpoint", 2),
    }
    assert all(each["tags"] == ["bootstrap"] and not each["pinned"] for each in found.values())
    assert found["Recent commits"]["content"].startswith("- Add src/shop/cart.py\n")
    assert repo.git("rev-list", "--count", "refs/oboe/state") == "1"
    with refused(repo, "already has memory"):
        seeds(repo)


def test_bootstrap_keeps_agents_and_state_and_scans_only_what_is_asked(repo):
    commit(repo, "README.md")
    repo.call("memory_init", description="First")
    join(repo, "early").update_state(key="phase", value="beta")
    off = dict.fromkeys(["scan_readme", "scan_git", "scan_structure", "scan_config"], False)
    assert list(seeds(repo, **off)) == ["Memory was bootstrapped"]
    assert statuses(repo) == {"early": "active", "ada": "active"}
    message = repo.call("memory_get_briefing")["message"]
    assert "phase: beta" in message and "ada (main" in message and "## Project\nFirst" in message


@on_posix
def test_bootstrap_skips_ignored_files_and_links_that_lead_to_them_or_out(repo):
    commit(repo, ".gitignore", "private*\npackage.json\nCargo.toml\n")
    commit(repo, "Cargo.toml", "PRIVATE")  # tracked, and ignored all the same
    for path in (repo.path / "package.json", repo.path / "private.txt", repo.path.parent / "outside"):
        path.write_text("PRIVATE")
    for name, target in {
        "README.md": "../outside",
        "go.mod": "private.txt",
        "Gemfile": ".git/config",
    }.items():
        (repo.path / name).symlink_to(target)
    found = seeds(repo)
    assert set(found) == {"Files of the project", "Recent commits", "Memory was bootstrapped"}
    assert found["Files of the project"]["content"].split() == [
        ".gitignore",
        "Gemfile",
        "README.md",
        "go.mod",
    ]
