"""Stories: commands, each with all of its stdout, then stderr marked `!`, then any exit code but 0."""

import re
import shlex

PROMPT = "$ git oboe "
_TIMES = {r"\d{4}-\d\d-\d\d \d\d:\d\d": "<time>"}


def replay(repo, story, stand_ins):
    """The story as its commands tell it now. `stand_ins` has a pattern and a word for what varies."""
    text = ""
    for line in story.splitlines():
        if line.startswith(PROMPT):
            done = repo.oboe(*shlex.split(line.removeprefix(PROMPT)))
            text += f"{line}\n{done.out}"
            text += "".join(f"! {each}" for each in done.err.splitlines(keepends=True))
            text += f"[exit {done.code}]\n" if done.code else ""
    for pattern, stand_in in (_TIMES | stand_ins).items():
        text = re.sub(pattern, stand_in, text)
    return text
