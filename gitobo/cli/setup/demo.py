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

_FILES = {
    "findings.json": [
        {
            "title": "Search builds SQL from user input",
            "category": "Security",
            "description": "search() formats the query text into its statement. Bind it as a parameter.",
            "urgency": 5,
            "importance": 5,
            "effort": 2,
        },
        {"title": "Uploads have no size limit", "category": "Security", "urgency": 4, "importance": 4},
        {"title": "Add a test for hostile search text", "category": "Tests", "effort": 1, "depends_on": [1]},
        {"title": "Cache the settings file", "category": "Speed", "urgency": 2},
        {"title": "Rename utils.py", "category": "Style", "urgency": 1, "importance": 1},
    ],
    "detour.json": [{"title": "Read limits from the settings file"}],
}
_STORY = {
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
        "approve 5 denied --lifecycle-status skipped --approval-note 'Not worth the churn'",
        "status",
    ],
    "Each step is a commit on refs/oboe/state. No file in the work tree has changed.": [
        "log --item 1",
        "log --oneline",
    ],
}


def _play(line: str) -> None:
    say(bold(f"$ git oboe {line}"))
    if code := main.run(shlex.split(line)):
        raise SystemExit(code)
    say()


@command("demo")
def demo(run: Run) -> None:
    """Play a short review in a temporary repository."""
    for variable in [name for name in os.environ if name.startswith("OBOE_")] + ["GIT_DIR", "GIT_WORK_TREE"]:
        os.environ.pop(variable, None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        try:
            Git(Path(folder)).run("init", "--initial-branch=main", "--object-format=sha1")
        except (OSError, GitFailed) as error:
            raise StorageError(f"`git init` failed: {error}.", "Put git 2.39 or later on PATH.") from error
        for name, items in _FILES.items():
            Path(name).write_text(json.dumps(items), encoding="utf-8")
        with redirect_stdout(io.StringIO()) if run.as_json else nullcontext():
            for remark, lines in _STORY.items():
                say(dim(f"# {remark}"))
                for line in lines:
                    _play(line)
            say('That repository is now removed. Start in your own with `git oboe add "A title"`.')
        if run.as_json:
            main.run(["log", "--json"])
