"""How many files a call reads. The benchmark has the times."""

import pytest
from code_support import commit, findings, located

from gitobo.git.files import Files


def module(number):
    return f"def task_{number}():\n    start_{number}()\n    log()\n    return None\n"


@pytest.fixture
def reads(repo, monkeypatch):
    commit(repo, {f"m{number}.py": module(number) for number in range(6)})
    paths, read = [], Files.read
    monkeypatch.setattr(Files, "read", lambda files, path: paths.append(path) or read(files, path))
    return paths


def test_a_batch_reads_each_file_once_in_whatever_order_it_names_them(repo, reads, monkeypatch):
    monkeypatch.setattr("gitobo.code.texts._MOST_KEPT", 2)
    findings(repo, *((f"m{number}.py", line) for line in (2, 3) for number in range(6)))
    assert reads == [f"m{number}.py" for number in range(6)]


def test_lines_that_many_files_share_do_not_make_one_files_context_read_them_all(repo, reads):
    findings(repo, *((f"m{number}.py", 4) for number in range(6)))
    commit(repo, {"m0.py": module(0) + "\n\ndef later():\n    pause()\n    log()\n    return None\n"})
    reads.clear()
    assert located(repo, "m0.py") == {"1": "current m0.py:4"}
    assert reads == ["m0.py"]
