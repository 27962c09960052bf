"""A clone of a real project, and ruff's findings in it with all rules on."""

import argparse
import subprocess

from support import Repository

RUFF = ["ruff", "check", "--isolated", "--no-cache", "--exit-zero", "--select=ALL", "--output-format=sarif"]


def parse_options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("repository")
    parser.add_argument("path")
    return parser.parse_args()


def clone(source, folder):
    repo = Repository(folder / "project")
    subprocess.run(["git", "clone", "-q", source, repo.path], check=True)
    repo.git("config", "user.name", "Tester")
    repo.git("config", "user.email", "tester@example.com")
    return repo


def scan(repo, path):
    """Returns the name of the SARIF log."""
    log = repo.path.parent / "scan.sarif"
    subprocess.run([*RUFF, "-o", log, path], cwd=repo.path, check=True, capture_output=True)
    return str(log)
