"""Finding the occurrences of what is to be purged, for a new purge or for one that another clone made."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from gitobo import progress
from gitobo.errors import InvalidInput
from gitobo.git.objects import blob_id
from gitobo.ids import CommitId, Key
from gitobo.limits import BATCH_ITEMS
from gitobo.store import Damaged, split_path
from gitobo.store.records import EVENT_FILE, decode
from gitobo.sync.purge import free_text
from gitobo.sync.purge.free_text import String
from gitobo.sync.purge.history import NamedCommit, PurgeHistory, as_text
from gitobo.sync.purge.marker import MESSAGE, REPLACEMENT, Marker, Occurrence
from gitobo.sync.purge.matching import TextMatcher, Where
from gitobo.sync.purge.spans import ReplacedSpans, Span, Spans

_REMEMBERED_STRINGS = 10_000


def key_in(path: str) -> str:
    return (split_path(path) or ("", ""))[1]


class PurgeSearch:
    """Searches a history for what is to be purged.

    A text is searched for everywhere. A field's values are searched for in its `record`, and in the places to
    which gitobo copies them.

    `elsewhere` collects the path and the name of each place that holds the text and is left as it is.
    """

    def __init__(self, record: Key | None = None, field: str | None = None) -> None:
        self.record, self.field = record, field
        self.elsewhere: set[tuple[str, str]] = set()
        # An earlier purge here has replaced more than the text, so that it could not be read.
        self.is_blind = False
        self._matcher = TextMatcher()
        self._find = lru_cache(_REMEMBERED_STRINGS)(self._matcher.find)
        self._copies: dict[str, set[str]] = defaultdict(set)
        self._searched: set[CommitId] = set()
        # In a new purge of a field, the name of what is taken whole, such as `extra.file` within `extra`.
        self._whole: str | None = None

    def start(self, history: PurgeHistory, whole: str | None, text: str | None) -> list[Occurrence]:
        """The search for a new purge: of a text, or of every version of what is named `whole`."""
        self._whole = whole
        with history.repo.objects.reading_many():
            for each in [text] if text else self._versions(history):
                self._add(each)
            found = self.run(history, history.applied)
        self._whole = None  # a version that is written from now on has not been shown to the user
        return found

    def _add(self, text: str) -> None:
        self._matcher.add(text, with_first_lines=self.record is not None)

    def _versions(self, history: PurgeHistory) -> Iterator[str]:
        for commit in history.commits:
            for path in history.records(commit):
                if key_in(path) == self.record:
                    strings = free_text.strings(path, as_text(history.read(commit, path)))
                    yield from (each.value for each in strings if self._takes_whole(path, each))

    def learn(self, marker: Marker, history: PurgeHistory) -> None:
        """Learn the text from the places that the marker names, as far as this history has them."""
        sources: dict[tuple[str, str, int], list[Span]] = defaultdict(list)
        for each in marker.occurrences:
            if each.source:
                sources[each.commit, each.path, each.size].append((each.start, each.end))
        named = Spans([marker])
        for commit in history.commits:
            for path, text, before, _ in history.named_files(commit, named):
                spans = [before.to_present(span) for span in sources[commit.name, path, before.size]]
                for string in free_text.strings(path, text) if spans else ():
                    for start, end in spans:
                        if string.field and string.start <= start < end <= string.start + len(string.written):
                            self._add(string.part((start, end)))
                self.is_blind |= any(
                    before.covers(span) and span not in before.spans
                    for span in sources[commit.name, path, before.size]
                )

    def _takes_whole(self, path: str, string: String) -> bool:
        return bool(
            self._whole
            and string.field
            and not string.is_key
            and free_text.is_within(string.name, self._whole)
            and key_in(path) == self.record
            and string.value.strip() not in ("", REPLACEMENT)
        )

    def run(self, history: PurgeHistory, known: Spans) -> list[Occurrence]:
        """The occurrences that `known` does not name, in the commits that have not been searched before."""
        commits = [each for each in history.commits if each.raw.id not in self._searched]
        suspects = list(self._suspects(history, commits)) if self._matcher else []
        self._searched.update(each.raw.id for each in commits)
        self._find.cache_clear()
        reached = self._reached()
        found: list[Occurrence] = []
        # The id that each blob will have, and the commits that go on to write just that.
        new_blobs: dict[str, str] = {}
        for commit, path, blob in progress.counted(suspects, "Checking"):
            text = as_text(history.repo.objects.read_blob(blob) if blob else commit.raw.message)
            before = history.applied.behind(commit.name, path, text)
            named = known.of_file(commit.name, path, before.size)
            is_reached = reached is None or self._is_reached(history, commit, path, reached)
            spans = []
            for field, span, is_source in self._in_file(path, text, is_reached):
                start, end = before.to_original(span)
                if not named.covers((start, end)):
                    spans.append((start, end))
                    file = Occurrence(commit=commit.name, path=path, size=before.size)
                    found.append(file.but(field=field, start=start, end=end, source=is_source))
            if blob and spans:
                new = before.replace(text, ReplacedSpans(before.size, named.spans + spans))
                new_blobs[blob] = blob_id(new.encode(errors="surrogateescape"))
            if len(found) > BATCH_ITEMS:
                raise InvalidInput(
                    f"The text stands in more than {BATCH_ITEMS:,} places, which is the limit for a purge.",
                    "Give a longer or rarer part of it to `git oboe purge --text -`.",
                )
        return found + list(_left_unchanged(history, commits, new_blobs))

    def _suspects(
        self, history: PurgeHistory, commits: list[NamedCommit]
    ) -> Iterator[tuple[NamedCommit, str, str | None]]:
        """The files that may hold the text. Each record among them says where its own text is copied to."""
        for commit in progress.counted(commits, "Searching"):
            if self._matcher.may_be_in(commit.raw.message):
                yield commit, MESSAGE, None
            event = {path: new for path, _, new in commit.raw.changes if new and path == EVENT_FILE}
            for path, blob in (history.records(commit) | ({} if self.record else event)).items():
                if self._matcher.may_be_in(data := history.repo.objects.read_blob(blob)):
                    self._note_copies(path, data)
                    yield commit, path, blob

    def _note_copies(self, path: str, data: bytes) -> None:
        if self.record and (place := split_path(path)) and place[0] in free_text.MODELS:
            folder, key = place
            self._copies[key].add(folder)
            with suppress(Damaged):
                for source, target in decode(free_text.MODELS[folder], key, data).copies():
                    self._copies[source].add(target)

    def _reached(self) -> set[str] | None:
        """The keys of the records that the field's text may have been copied to. None stands for all."""
        if self.record is None:
            return None
        reached: set[str] = {self.record}
        pending: list[str] = [self.record]
        while pending:
            pending += (further := self._copies[pending.pop()] - reached)
            reached |= further
        return reached

    def _is_reached(self, history: PurgeHistory, commit: NamedCommit, path: str, reached: set[str]) -> bool:
        """Whether the field's text may have been copied to this file or commit subject.

        A subject quotes the records that its commit wrote, or their session.
        """
        if path != MESSAGE:
            return key_in(path) in reached
        return any(
            key_in(written) in reached or f'"{self.record}"'.encode() in history.repo.objects.read_blob(blob)
            for written, blob in history.records(commit).items()
        )

    def _in_file(self, path: str, text: str, is_reached: bool) -> Iterator[tuple[str, Span, bool]]:
        """The field and the span of each occurrence, and whether it is a source."""
        for each in (strings := free_text.strings(path, text)):
            is_own = (key_in(path), each.field) == (self.record, self.field)
            where = Where.IN_THE_FIELD if is_own else Where.IN_A_COPY if self.record else Where.ANYWHERE
            if self._takes_whole(path, each):
                yield each.field, (each.start, each.start + len(each.written)), True
            elif not (matches := self._find(each.value, where)):
                continue
            elif each.field and is_reached and (not each.is_key or self._may_rename(each, strings)):
                spans = each.in_file([span for span, _ in matches])
                yield from ((each.field, span, match[1]) for span, match in zip(spans, matches, strict=True))
            elif not (each.is_key and self.record) and any(is_whole for _, is_whole in matches):
                self.elsewhere.add((path, each.name))
        for number in free_text.numbers(path, text) if not self.record else ():
            if self._find(number, Where.ANYWHERE):
                self.elsewhere.add((path, "a number"))

    def _may_rename(self, key: String, strings: list[String]) -> bool:
        """Whether text may be replaced in a JSON key.

        It may not if the key could become equal to another in the same object, which would hide one value.
        """
        beside = {each.value for each in strings if each.is_key and each.name == key.name} - {key.value}
        return not self.record and not any(
            REPLACEMENT in other or self._find(other, Where.ANYWHERE) for other in beside
        )


def _left_unchanged(
    history: PurgeHistory, commits: list[NamedCommit], new_blobs: dict[str, str]
) -> Iterator[Occurrence]:
    """Where someone had replaced the text by hand with the very words that a purge puts there."""
    for commit in commits if new_blobs else ():
        for path, old, new in commit.raw.changes:
            if new and new_blobs.get(old or "") == new:
                before = history.applied.behind(commit.name, path, as_text(history.read(commit, path)))
                yield Occurrence(commit=commit.name, path=path, size=before.size)
