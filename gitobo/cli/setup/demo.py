"""`git oboe demo`: a short review, played through the real commands in a repository that is then removed."""

import io
import json
import os
import shlex
import tempfile
from contextlib import chdir, nullcontext, redirect_stdout
from pathlib import Path

from gitobo.cli import main
from gitobo.cli.declare import command
from gitobo.cli.run import Run
from gitobo.cli.terminal import bold, dim, say
from gitobo.errors import StorageError
from gitobo.git.command import Git, GitFailed

_SEARCH = """\
def search(db, text):
    return db.execute(f"select * from pages where body like '%{text}%'")
"""
_SETTINGS = """\
def settings():
    path = os.environ.get("SETTINGS", "settings.json")
    with open(path) as file:
        return json.load(file)
"""
_CODE = {"app.py": f"{_SEARCH}\n\n{_SETTINGS}"}
_REFACTORED = {"app.py": _SEARCH, "config.py": f"import json\nimport os\n\n\n{_SETTINGS}"}
_FILES = {
    "findings.json": [
        {
            "title": "Search builds SQL from user input",
            "category": "Security",
            "description": "search() formats the query text into its statement. Bind it as a parameter.",
            "urgency": 5,
            "importance": 5,
            "effort": 2,
            "file": "app.py",
            "line": 2,
        },
        {"title": "Uploads have no size limit", "category": "Security", "urgency": 4, "importance": 4},
        {"title": "Add a test for hostile search text", "category": "Tests", "effort": 1, "depends_on": [1]},
        {"title": "Log slow queries", "category": "Speed", "urgency": 2},
        {"title": "Cache the settings", "category": "Speed", "importance": 1, "file": "app.py", "line": 7},
    ],
    "detour.json": [{"title": "Read limits from the settings file"}],
}
# A step is a command line, or files to commit.
_STORY: dict[str, list[str | dict[str, str]]] = {
    "An agent has reviewed a change and found five problems.": [
        "create --title 'Review of the search feature' -i findings.json --agent reviewer",
        "list",
    ],
    "You decide on them one at a time, and the agent does the work.": [
        "next",
        "approve 1",
        "in-progress 1 --agent coder",
        "complete 1 'Bound the query as a parameter' --agent coder",
    ],
    "Item 2 needs something else first. A child session pauses the review.": [
        "approve 2",
        "create-child --title 'Configurable limits' --parent-item-id 2 -i detour.json --agent coder",
        "complete 1 'Added max_upload_mb' --agent coder",
        "complete-child 'Limits are configurable' --agent coder",
        "complete 2 'Uploads stop at max_upload_mb' --agent coder",
    ],
    "Not everything is done today.": [
        "approve 3",
        "approve 4 --approval-mode delayed",
        "approve 5 denied --lifecycle-status skipped --approval-note 'Operators edit that file while we run'",
        "status",
    ],
    "A refactor moves settings() from app.py to config.py.": [_REFACTORED],
    "Another agent opens config.py, and is told of the denial. With a client's hook, it need not ask.": [
        "context config.py --agent newcomer",
    ],
    "Each of gitobo's steps is a commit on refs/oboe/state, and touches no file or branch of yours.": [
        "log --item 1",
        "log --oneline",
    ],
}


def _commit(git: Git, files: dict[str, str], subject: str) -> str:
    """Returns git's summary. The user's hooks, signing and ignore rules have no say here."""
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")
    own = (
        "user.name=Demo",
        "user.email=demo@example.com",
        "commit.gpgSign=false",
        f"core.hooksPath={os.devnull}",
    )
    options = [word for setting in own for word in ("-c", setting)]
    git.run(*options, "add", "--force", *files)
    git.run(*options, "commit", "--quiet", "--message", subject)
    return git.run("diff-tree", "--root", "--no-commit-id", "--stat", "HEAD")


def _play(line: str) -> None:
    say(bold(f"$ git oboe {line}"))
    if code := main.run(shlex.split(line)):
        raise SystemExit(code)
    say()


@command("demo")
def demo(run: Run) -> None:
    """Watch a short review in a temporary repository.

    This runs real commands and prints their output. It touches none of your repositories.

    Example:
        git oboe demo
    """
    for variable in [name for name in os.environ if name.startswith("OBOE_")] + ["GIT_DIR", "GIT_WORK_TREE"]:
        os.environ.pop(variable, None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        try:
            git = Git(Path(folder))
            git.run("init", "--initial-branch=main", "--object-format=sha1")
            _commit(git, _CODE, "Add search")
        except (OSError, GitFailed) as error:
            raise StorageError(f"`git init` failed: {error}.", "Put git 2.39 or later on PATH.") from error
        for name, items in _FILES.items():
            Path(name).write_text(json.dumps(items), encoding="utf-8")
        with redirect_stdout(io.StringIO()) if run.as_json else nullcontext():
            for remark, steps in _STORY.items():
                say(dim(f"# {remark}"))
                for step in steps:
                    if isinstance(step, str):
                        _play(step)
                    else:
                        say(bold("$ git commit"), "\n", _commit(git, step, "Move the settings"), "\n")
            say('That repository is now removed. Start in your own with `git oboe add "A title"`.')
        if run.as_json:
            main.run(["log", "--json"])
