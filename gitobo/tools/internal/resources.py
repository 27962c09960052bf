"""What the MCP resources hold, and which of them have changed."""

from gitobo.board.resources import SUMMARIES, summary
from gitobo.errors import OboeError
from gitobo.store import Watch
from gitobo.tools.context import Context

# By URI.
DESCRIPTIONS = {uri: make.__doc__ for uri, make in SUMMARIES.items()}


def read_resources(context: Context, *uris: str) -> dict[str, object]:
    return context.for_call(any_worktree=True).read(lambda view: {uri: summary(view, uri) for uri in uris})


class ResourceWatch:
    def __init__(self) -> None:
        self._watch: Watch | None = None
        self._seen: dict[str, object] = {}

    def changed(self, context: Context) -> list[str]:
        """The URIs whose content differs from that at the last call."""
        before = self._seen
        try:
            common_dir = context.for_call(any_worktree=True).store().repo.common_dir
            if self._watch is None or self._watch.common_dir != common_dir:
                self._watch = Watch(common_dir)
            elif not self._watch.moved():
                return []
            self._seen = read_resources(context, *SUMMARIES)
        except OboeError:  # there may be no repository until an agent names one
            self._watch = None  # so that the next call reads, whether or not the ref moves again
        return [uri for uri in self._seen if self._seen[uri] != before.get(uri)]
