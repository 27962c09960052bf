"""Looking for purged text wherever git or gitobo could have kept it."""

import subprocess

from support import Repository

SECRET = "plum" + "trombone" + "harbour"


def traces(*repos, text=SECRET[:5]):
    """Where the text still is after a gc. Reflogs are not expired first: a purge must clear its own."""
    Repository.close_all()
    found = []
    for repo in repos:
        repo.git("gc", "-q", "--prune=now")
        stored = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=repo.path)
        found += [f"an object of {repo.path.name}"] * (text.encode() in stored)
        found += [
            str(file)
            for file in repo.path.rglob("*")
            if file.is_file() and text.encode() in file.read_bytes()
        ]
    return found


def purge(repo, **what):
    return repo.call("oboe_purge", **what or {"text": SECRET})


def findings(repo):
    return repo.oboe("verify", "--json").json["findings"]
