"""Ctrl-C during a large import."""

import json

import pytest
from support import SESSION

from gitobo.git.command import Git


def test_an_import_that_is_interrupted_while_writing_leaves_nothing(repo, monkeypatch):
    (repo.path / SESSION).write_text(json.dumps({"items": [{"title": str(n)} for n in range(70)]}))
    objects, run = repo.path / ".git/objects", Git.run
    before = sorted(objects.rglob("*"))

    def interrupted(self, *arguments, **options):
        output = run(self, *arguments, **options)
        if "fast-import" in arguments:
            raise KeyboardInterrupt
        return output

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Git, "run", interrupted)
        repo.call("oboe_import", path=SESSION)
    assert (sorted(objects.rglob("*")), repo.tip) == (before, None)
    assert repo.call("oboe_import", path=SESSION)["added"] == 71
