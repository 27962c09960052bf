"""The CI workflows that gitobo ships."""

import json
import re
from importlib.resources import files
from typing import Literal

from gitobo.errors import InvalidInput
from gitobo.text import quoted

Host = Literal["github", "gitlab"]
_FILES: dict[Host, dict[str, str]] = {
    "github": {
        ".github/workflows/oboe.yml": "github-check.yml",
        ".github/workflows/oboe-comment.yml": "github-comment.yml",
    },
    "gitlab": {".gitlab/oboe.yml": "gitlab.yml"},
}
_UNSET = 'GITOBO_SOURCE: ""'
# A bare name would be looked up on PyPI, and a path could lie in the code that is being judged.
_URL = re.compile(r"(git\+)?(https|ssh)://[!-~]+")


def workflows(host: Host, source: str | None = None, stage: str = "test") -> dict[str, str]:
    """Each file's text, by its path from the top of the work tree.

    `source` is the URL that pip installs gitobo from. Without it, the jobs fail until it is filled in.
    `stage` is the stage of GitLab's jobs.
    """
    if source is not None and (not _URL.fullmatch(source) or "${{" in source):
        raise InvalidInput(
            f"CI cannot install gitobo from {quoted(source)}.",
            "Give the URL of a wheel, or of a repository as git+https://HOST/gitobo.git@TAG.",
        )
    filled = f"GITOBO_SOURCE: {json.dumps(source or '')}"
    texts = {path: files(__name__).joinpath(name).read_text("utf-8") for path, name in _FILES[host].items()}
    return {
        path: text.replace(_UNSET, filled).replace('stage: "test"', f"stage: {json.dumps(stage)}")
        for path, text in texts.items()
    }
