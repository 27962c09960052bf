"""A long history is diffed by git, and a short one by us. Both ways must fill the same tables."""

import io
import json
import random
import shutil
from contextlib import closing, contextmanager, nullcontext
from types import SimpleNamespace

import pytest
from support import REF, Repository

from gitobo import progress
from gitobo.errors import StorageError
from gitobo.git.command import Git
from gitobo.git.objects import ObjectReader
from gitobo.store import Caller, Store, bulk, discover, loose, objects, path_of
from gitobo.store.repo import StateRepo

PATHS = [path_of(folder, f"{a:02x}{b:010}") for folder in ("items", "links") for a in (1, 2) for b in (1, 2)]
ODD_PATHS = ["items/01/not-a-key.json", "notes é.txt", '"items/a\\nb\\t:c"', f'"{PATHS[0]}\\n"', "a/b/c/d"]
EVENT = "event.json"


def put(path, text, mode=100644):
    return f"M {mode} inline {path}\ndata {len(text.encode())}\n{text}\n"


def event(rng):
    by = {"agent": rng.choice([None, "ann", "bob"]), "place": rng.choice(["", "abc/tree"])}
    at = rng.choice(["2027-01-01T10:00:00+02:00", "2001-01-01T00:00:00.000001+00:00", "noon"])
    return put(EVENT, json.dumps({"action": f"a.{rng.random()}", "at": at, "by": by}))


def by_hand(rng):
    path = rng.choice([*PATHS, EVENT])
    return rng.choice(
        [
            "",
            f"D {path}\n",
            f"D {path.partition('/')[0]}\n",
            put(path, "{"),
            put(path, "1", rng.choice([100755, 120000])),
            put(f"{path}/below", "1"),
            put(path.rpartition("/")[0] or "items", "1"),
            f"M 160000 {'1' * 40} {path}\n",
            put(rng.choice(ODD_PATHS), str(rng.random())),
        ]
    )


def grow(repo, seed, length=150, *, packed=True):
    """Merges, octopuses, unrelated roots and values that come back, under a clock that jumps about."""
    rng, stream, heads = random.Random(seed), [], []
    for mark in range(1, length + 1):
        wanted = len(heads) if mark == length else rng.choices([0, 1, 2, 3], [1, 20, 5, 1])[0]
        parents = rng.sample(heads, min(wanted, len(heads)))
        if mark > 1 and mark < length and rng.random() < 0.15:
            parents = [rng.randrange(1, mark)]
        heads = [head for head in heads if head not in parents] + [mark]
        who = f"{rng.choice(['Tess', 'Zoë Q.'])} <t@example.com> {rng.randrange(2**31)} +0000"
        stream += f"reset {REF}\ncommit {REF}\nmark :{mark}\ncommitter {who}\ndata 0\n"
        stream += (f"{'merge' if n else 'from'} :{parent}\n" for n, parent in enumerate(parents))
        stream += put("format.json", '{"version": 1}')
        if rng.random() < 0.25:
            stream += by_hand(rng)
        else:
            stream += event(rng)
            stream += (put(path, str(rng.randrange(3))) for path in rng.sample(PATHS, rng.randrange(3)))
    limit = f"fastimport.unpackLimit={0 if packed else 100_000}"
    repo.git("-c", limit, "fast-import", "--quiet", "--force", stdin="".join(stream))
    return repo


def line(repo):
    """Five commits such as we write, as loose objects."""
    rng, stream = random.Random(0), ""
    for n in range(5):
        stream += f"commit {REF}\ncommitter T <t@example.com> 1 +0000\ndata 0\n{event(rng)}"
        stream += put("format.json", '{"version": 1}') + put(PATHS[0], str(n)) + put(PATHS[n + 1], "same")
    repo.git("fast-import", "--quiet", stdin=stream)
    return repo


def tables(repo, *, by_git, stops=()):
    """The history as a new index has it, after the ref has stood at each of `stops`."""

    def look(view):
        return [view.query(f"SELECT * FROM {name}").fetchall() for name in ("commits", "changes")]

    shutil.rmtree(repo.path / ".git/oboe", ignore_errors=True)
    with pytest.MonkeyPatch.context() as patch, closing(Store(discover(repo.path), [])) as store:
        patch.setattr(bulk, "_GIT_FROM", 0 if by_git else 10**9)
        for stop in stops:
            repo.git("update-ref", REF, stop)
            store.read(Caller("api"), look, history=True)
        return store.read(Caller("api"), look, history=True)


def outcome(repo, *, by_git):
    try:
        return tables(repo, by_git=by_git)
    except StorageError as error:
        return error.message, error.hint


@pytest.fixture
def own_diffs(monkeypatch):
    """The pairs of root trees that we have compared ourselves."""
    made, diff = [], ObjectReader.diff

    def noting(reader, old, new, *rest):
        made.extend([] if rest else [(old, new)])
        return diff(reader, old, new, *rest)

    monkeypatch.setattr(ObjectReader, "diff", noting)
    return made


def object_file(repo, name):
    oid = repo.git("rev-parse", name)
    return repo.path / ".git/objects" / oid[:2] / oid[2:]


@pytest.mark.parametrize("seed", range(12))
def test_both_ways_agree_on_any_history(repo, seed):
    grow(repo, seed, packed=seed % 4 > 0)
    commits, changes = tables(repo, by_git=True)
    assert [commits, changes] == tables(repo, by_git=False)
    assert len(commits) == 150 and len(changes) > 50
    places = {commit: seq for seq, commit, *_ in commits}
    assert all(places[parent] < seq for seq, _, parents, *_ in commits for parent in parents.split())


@pytest.mark.parametrize("seed", range(4))
def test_both_ways_agree_when_the_ref_moves_on_and_is_set_back(repo, seed):
    tip = grow(repo, seed).tip
    stops = [*random.Random(seed).sample(repo.git("rev-list", REF).split(), 3), tip]
    assert tables(repo, by_git=True, stops=stops) == tables(repo, by_git=False, stops=stops)


def test_git_answers_for_ordinary_commits_whatever_its_settings(repo, own_diffs):
    expected = tables(line(repo), by_git=False)
    repo.git("replace", f"{REF}~", f"{REF}~2")
    repo.git("replace", f"{REF}:items", f"{REF}~2:items")
    settings = {
        "log.showSignature": "true",
        "log.showRoot": "false",
        "color.ui": "always",
        "core.abbrev": "7",
    }
    settings |= {"diff.renames": "copies", "diff.relative": "true", "diff.external": "false"}
    settings |= {"diff.orderFile": "absent", "core.quotePath": "false", "core.worktree": repo.path}
    for name, value in settings.items():
        repo.git("config", name, value)
    own_diffs.clear()
    assert tables(repo, by_git=True) == expected
    assert len(own_diffs) == 1  # the records at the tip


@pytest.mark.slow
def test_git_may_stop_at_any_point_of_its_answers(repo, monkeypatch):
    expected, start = tables(line(repo), by_git=False), Git.start
    for length in range(0, 3000, 70):

        def stopping(*arguments, length=length, **options):
            git = start(*arguments, **options)
            if "diff-tree" not in arguments:
                return git
            output = git.communicate()[0]
            return nullcontext(SimpleNamespace(stdout=io.BytesIO(output[:length])))

        monkeypatch.setattr(Git, "start", stopping)
        assert tables(repo, by_git=True) == expected


def test_the_history_is_read_when_git_cannot_compare_trees(repo, monkeypatch, own_diffs):
    expected = tables(grow(repo, 0), by_git=True)
    monkeypatch.setattr(bulk, "_DIFF_TREE", ("diff-tree", "--no-such-option"))
    own_diffs.clear()
    assert tables(repo, by_git=True) == expected
    assert len(own_diffs) > len(expected[0])


@pytest.mark.parametrize("how", ["missing", "emptied", "cut", "swapped"])
@pytest.mark.parametrize("part", ["", "^{tree}", ":items", ":items/01", f":{EVENT}"])
def test_damage_has_the_same_outcome_both_ways(repo, part, how):
    file, other = object_file(line(repo), f"{REF}~2{part}"), object_file(repo, f"{REF}{part}")
    spoilt = {"emptied": b"", "cut": file.read_bytes()[:20], "swapped": other.read_bytes()}
    file.unlink()
    if how != "missing":
        file.write_bytes(spoilt[how])
    found = outcome(repo, by_git=True)
    assert found == outcome(repo, by_git=False)
    assert (f"{file.parent.name}{file.name} is " in found[0]) == (part != f":{EVENT}")


def test_a_partial_clone_fetches_nothing(repo, tmp_path):
    line(repo).git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=tree:0", repo.path.as_uri(), tmp_path / "partial")
    partial = Repository(tmp_path / "partial")
    partial.git("fetch", "-q", "origin", f"{REF}:{REF}")
    partial.git("archive", "-o", tmp_path / "tip.tar", REF)  # this fetches all that the tip holds
    before = partial.git("count-objects", "-v")
    assert "is missing" in outcome(partial, by_git=True)[0]
    assert partial.git("count-objects", "-v") == before


@pytest.mark.parametrize("names", [(0, 0), (0, 0, 1), (1, 0)])
def test_a_tree_that_is_out_of_order_or_repeats_a_name_cannot_disguise_the_next_change(repo, names):
    with closing(StateRepo(discover(repo.path))) as git:
        blobs = list(objects.write_blobs(git, {str(n): b"%d" % n for n in range(3)}).values())
        version = objects.write_blobs(git, {"format.json": b'{"version": 1}'})

        def tree(*entries):
            content = b"".join(b"%b\0%b" % (name.encode(), bytes.fromhex(oid)) for name, oid in entries)
            return loose.add(git, b"tree", content)

        odd = tree(*((f"100644 {PATHS[name][9:]}", blob) for name, blob in zip(names, blobs, strict=False)))
        first = objects.write_tree(git, tree(("40000 items", tree(("40000 01", odd)))), version)
        second = objects.write_tree(git, first, {PATHS[0]: blobs[0]})
        tip = objects.write_commit(git, second, [objects.write_commit(git, first, [], "Odd")], "Ours")
    repo.git("update-ref", REF, tip)
    found = tables(repo, by_git=True)
    assert found == tables(repo, by_git=False)
    assert found[1][-1] == (2, "items", "010000000001", blobs[1], blobs[0])


def test_a_long_history_shows_its_progress(repo):
    shown = {}

    @contextmanager
    def display(name, total):
        steps = []
        yield lambda: steps.append(1)
        shown[name] = len(steps), total

    grow(repo, 0, 600)
    before = progress.display.set(display)
    try:
        tables(repo, by_git=True)
    finally:
        progress.display.reset(before)
    assert shown == {"History": (600, 600), "Reading": (0, None)}


@pytest.mark.parametrize("seed", range(3))
def test_the_commits_beyond_some_known_ones_are_those_that_they_do_not_reach(repo, seed):
    grow(repo, seed)
    parents = {
        line.split()[0]: line.split()[1:] for line in repo.git("rev-list", "--parents", REF).splitlines()
    }
    rng = random.Random(seed)

    def look(view):
        for known in (rng.sample(sorted(parents), rng.randrange(4)) for _ in range(40)):
            reached = list(known)
            for commit in reached:
                reached += set(parents[commit]) - set(reached)
            found = list(view.beyond(known))
            assert found == sorted(found)
            assert sorted(each.commit for each in found) == sorted(parents.keys() - set(reached))
            assert list(view.beyond(known, only_merges=True)) == [each for each in found if each.parents[1:]]

    with closing(Store(discover(repo.path), [])) as store:
        store.read(Caller("api"), look)
