"""Commits as a person makes them, and a look at what the hooks did."""

import os
import shutil
import subprocess

from support import SESSION, Outcome


def git(repo, *arguments, **env):
    """Git, which may fail, with what the hooks said."""
    done = subprocess.run(
        ["git", *map(str, arguments)],
        cwd=repo.path,
        env=os.environ | {name: str(value) for name, value in env.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=120,
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def stage(repo, name="app.py", line=None):
    path = repo.path / name
    path.parent.mkdir(exist_ok=True)
    old = path.read_text() if path.exists() else ""
    path.write_text(old + (line or f"{name} {len(old)}") + "\n")
    repo.git("add", name)


def commit(repo, message="Change", name="app.py", line=None, **env):
    stage(repo, name, line)
    done = git(repo, "commit", "-qm", message, **env)
    assert done.code == 0, done.err
    return done


def head(repo, revision="HEAD"):
    return repo.git("rev-parse", revision)


def trailers(repo, revision="HEAD"):
    """As git itself reads them."""
    lines = repo.git("log", "-1", "--format=%(trailers:only)", revision).splitlines()
    return [line for line in lines if line.startswith("Oboe-")]


def linked(repo, revision="HEAD"):
    wanted = head(repo, revision)
    return {
        link["work"]
        for link in repo.records("links")
        if link["commit"] == wanted and not link.get("unlinked")
    }


def session(repo, *titles, name=SESSION):
    """The keys of a new session's items, whose ids are 1, 2, …"""
    before = {item["key"] for item in repo.records("items")} if repo.tip else set()
    items = [{"title": title} for title in titles]
    repo.call("oboe_create", session_file=name, title="Review", description="", items=items)
    return [
        item["key"]
        for item in sorted(repo.records("items"), key=lambda i: i["id"])
        if item["key"] not in before
    ]


def ok(repo, *arguments):
    done = repo.oboe(*arguments)
    assert done.code == 0, done.err
    return done


def script(path, body, shebang="#!/bin/sh"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{shebang}\n{body}\n")
    path.chmod(0o755)
    return path


def watch_program(folder, monkeypatch, *, passes_on=True):
    """Put a git-oboe first on PATH that logs its calls. Returns a function that takes those logged."""
    log, real = folder / "calls", shutil.which("git-oboe")
    log.touch()
    then = f'exec "{real}" "$@"' if passes_on else ""
    script(folder / "watch" / "git-oboe", f'echo "$*" >>"{log}"\n{then}')
    monkeypatch.setenv("PATH", str(folder / "watch"), prepend=os.pathsep)

    def calls():
        lines = log.read_text().splitlines()
        log.write_text("")
        return lines

    return calls


def files(*folders):
    """Everything that an install may touch: the content and mode of each file, or the target of each link."""
    return {
        str(path): os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)
        for folder in folders
        for path in folder.rglob("*")
        if (path.is_symlink() or path.is_file())
        and not {"oboe", "objects", "logs", "refs", "index"} & set(path.parts)
    }
