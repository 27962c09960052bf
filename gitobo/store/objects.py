"""Writing the state's blobs, trees and commits. Object ids are hex strings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import pygit2

from gitobo import permissions
from gitobo.git.objects import TREE_MODE, blob_id, entry_id
from gitobo.ids import CommitId
from gitobo.limits import MB
from gitobo.store import loose
from gitobo.store.repo import StateRepo

# From this many blobs on, one pack is faster than a synced file for each.
_PACK_FROM = 64
_FILE_MODE = b"100644"


def write_blobs(repo: StateRepo, files: Mapping[str, bytes]) -> dict[str, str]:
    if len(files) < _PACK_FROM:
        return {path: loose.add(repo, b"blob", data) for path, data in files.items()}
    _write_pack(repo, files.values())
    return {path: blob_id(data) for path, data in files.items()}


def _write_pack(repo: StateRepo, blobs: Iterable[bytes]) -> None:
    """Write the objects as one pack.

    Git writes it in a separate folder, since it leaves half a pack behind when it is interrupted.
    """
    from tempfile import TemporaryDirectory

    stream = b"".join(b"blob\ndata %d\n%b\n" % (len(data), data) for data in blobs)
    # For small JSON files, the lowest level of compression is a quarter faster and 1% larger.
    settings = (*repo.fsync_options, "-c", "fastimport.unpackLimit=0", "-c", "pack.compression=1")
    packs = repo.objects_dir / "pack"
    # If we are killed, gc removes a folder of this name.
    with TemporaryDirectory(prefix="tmp_objdir-", dir=repo.objects_dir) as folder:
        # Without the padding, glibc frees zlib's buffers after each blob, which takes a third of the time.
        git = repo.git.with_variables(GIT_OBJECT_DIRECTORY=folder, MALLOC_TOP_PAD_=str(4 * MB))
        git.run(*settings, "fast-import", "--quiet", "--depth=0", stdin=stream)
        # A pack counts from when its index is there, so that goes last.
        for file in sorted(Path(folder, "pack").iterdir(), key=lambda file: file.suffix == ".idx"):
            with permissions.creating(packs / file.name):
                packs.mkdir(exist_ok=True)
                file.replace(packs / file.name)
    repo.sync_folder(packs)


def write_tree(repo: StateRepo, base: str | None, blobs: Mapping[str, str]) -> str:
    """Write a tree that is `base` with these paths set to these blobs. All other entries are kept."""
    held = dict(repo.objects.listing(base))
    folders: dict[bytes, dict[str, str]] = defaultdict(dict)
    for path, blob in blobs.items():
        first, _, rest = path.partition("/")
        name = first.encode()
        if rest:
            folders[name][rest] = blob
        else:
            held.pop(name + b"/", None)
            held[name] = b"%b %b\0%b" % (_FILE_MODE, name, bytes.fromhex(blob))
    for name, inner in folders.items():
        held.pop(name, None)
        below = write_tree(repo, entry_id(held.get(name + b"/")), inner)
        held[name + b"/"] = b"%b %b\0%b" % (TREE_MODE, name, bytes.fromhex(below))
    content = b"".join(map(held.__getitem__, sorted(held)))
    tree = loose.add(repo, b"tree", content)
    repo.objects.cache_listing(tree, held)
    return tree


def write_commit(
    repo: StateRepo, tree: str, parents: list[CommitId], message: str, author: pygit2.Signature | None = None
) -> CommitId:
    author = author or pygit2.Signature(*repo.user())
    zone = f"{'-' if author.offset < 0 else '+'}{abs(author.offset) // 60:02}{abs(author.offset) % 60:02}"
    who = b"%b <%b> %d %b" % (author.raw_name, author.raw_email, author.time, zone.encode())
    links = "".join([f"tree {tree}\n", *(f"parent {parent}\n" for parent in parents)]).encode()
    text = message.encode(errors="replace")
    return CommitId(loose.add(repo, b"commit", b"%bauthor %b\ncommitter %b\n\n%b" % (links, who, who, text)))
