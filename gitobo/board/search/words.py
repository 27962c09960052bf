"""Text as the search index holds it: folded words with spaces between, and the tables that index them.

Words are cut here, and SQLite only stems them. Its own tokenizer does not split camelCase, takes a run
of Chinese for one word, and breaks Hindi at every vowel sign. A fragment is found through the
vocabulary: a trigram index of the distinct words is a small part of the size of one over all the text.
"""

import re
import unicodedata

from gitobo.board.models import Memory
from gitobo.board.search import entry_ids
from gitobo.limits import MB
from gitobo.store import Mark
from gitobo.store.marks import marked, values_marked

COLUMNS = tuple(f"in_{name}" for name in marked(Memory, Mark.SEARCHED))

# These two are slow to compile, and so are left for `re` to compile on first use.
# Thai and Lao, Burmese, Khmer, kana, Han and Hangul.
_UNSPACED_RUN = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff"
    "\U00020000-\U000323af\uac00-\ud7af]+"
)
# What people leave out when they type: accents, Hebrew and Arabic points, joiners and variation selectors.
_OPTIONAL = (
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670\xad\u200c\u200d\ufe00-\ufe0f]"
)
# Unicode does not count these as a letter with an accent, but a keyboard without them does.
_PLAIN = dict(zip("øØłŁđĐıæÆœŒ", [*"oOlLdDi", "ae", "Ae", "oe", "Oe"], strict=True))
_WITH_MARKS = re.compile(r"\w\W*")
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")


class _Letters(dict[int, str]):
    """A table for `str.translate` that keeps letters, digits and marks, and makes a space of the rest."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        self[code] = _PLAIN.get(letter, letter) if unicodedata.category(letter)[0] in "LNM" else " "
        return self[code]


_LETTERS = _Letters()
_ASCII_LETTERS = bytes(code if bytes([code]).isalnum() else ord(" ") for code in range(256))


def _pieces(run: str, for_query: bool) -> str:
    singles = _WITH_MARKS.findall(run)
    pairs = list(map(str.__add__, singles, singles[1:]))
    return f" {' '.join(pairs if for_query and pairs else singles + pairs)} "


def split(text: str, *, for_query: bool = False) -> list[str]:
    """The words of a text. A camelCase word gives itself and its parts; an unspaced run gives pairs."""
    if text.isascii():
        text = text.encode().translate(_ASCII_LETTERS).decode()
    else:
        text = unicodedata.normalize("NFC", re.sub(_OPTIONAL, "", unicodedata.normalize("NFKD", text)))
        text = re.sub(_UNSPACED_RUN, lambda run: _pieces(run[0], for_query), text.translate(_LETTERS))
    folded = text.casefold()
    if folded != text and _HUMP.search(text):
        parts = (_HUMP.sub(r" \g<0>", word) for word in text.split() if _HUMP.search(word))
        folded = f"{folded} {' '.join(parts).casefold()}"
    return folded.split()


def columns(memory: Memory) -> list[str]:
    values = values_marked(memory, Mark.SEARCHED).values()
    return [" ".join(split(value if isinstance(value, str) else " ".join(value))) for value in values]


_NEW, _OLD = entry_ids.of("new"), entry_ids.of("old")
_LISTED = ", ".join(COLUMNS)
_ALL_WORDS = " || ' ' || ".join(COLUMNS)
_WAITING = f"unindexed CROSS JOIN memories ON memories.rowid = unindexed.id & {entry_ids.ROW_MASK}"
_INDEX_WAITING = (
    f"INSERT INTO memory_text (rowid, {_LISTED}) SELECT id, {_LISTED} FROM {_WAITING} ORDER BY id"
)
_FEW = 20
SCHEMA = (
    f"CREATE VIRTUAL TABLE memory_text USING fts5({_LISTED}, content='', tokenize='porter ascii')",
    # Words are never removed from the vocabulary: one that no entry holds merely matches nothing.
    "CREATE TABLE vocabulary (word UNIQUE)",
    "CREATE VIRTUAL TABLE fragments USING fts5(word, content='', columnsize=0, tokenize=trigram)",
    "CREATE VIRTUAL TABLE trigrams USING fts5vocab(fragments, instance)",
    # FTS5 finds the distinct words of many entries four times as fast as SQL does, but is slow to start.
    "CREATE VIRTUAL TABLE sieve USING fts5(text, content='', columnsize=0, detail=none, tokenize=ascii)",
    "CREATE VIRTUAL TABLE sieved USING fts5vocab(sieve, row)",
    # FTS5 writes a segment each time this buffer fills, and merging them made a first index superlinear.
    *(
        f"INSERT INTO {table} ({table}, rank) VALUES ('hashsize', {8 * MB})"
        for table in ("memory_text", "sieve")
    ),
    # With the space, a word's last two letters begin a trigram too.
    """CREATE TRIGGER word_added AFTER INSERT ON vocabulary BEGIN
        INSERT INTO fragments (rowid, word) VALUES (new.rowid, new.word || ' ');
    END""",
    # FTS5 writes a segment for each statement and for each id out of order. So entries wait here, and
    # go in together when the store labels the index, as it does at the end of every batch.
    "CREATE TABLE unindexed (id INTEGER PRIMARY KEY)",
    f"CREATE TRIGGER text_added AFTER INSERT ON memories BEGIN INSERT INTO unindexed VALUES ({_NEW}); END",
    f"""CREATE TRIGGER few_indexed AFTER UPDATE ON labels
    WHEN (SELECT count(*) FROM unindexed) BETWEEN 1 AND {_FEW} BEGIN
        {_INDEX_WAITING};
        INSERT OR IGNORE INTO vocabulary SELECT value
        FROM {_WAITING} CROSS JOIN json_each('["' || replace({_ALL_WORDS}, ' ', '","') || '"]')
        WHERE length(value) > 2;
        DELETE FROM unindexed;
    END""",
    f"""CREATE TRIGGER many_indexed AFTER UPDATE ON labels
    WHEN (SELECT count(*) FROM unindexed) > {_FEW} BEGIN
        {_INDEX_WAITING};
        INSERT INTO sieve (rowid, text) SELECT id, {_ALL_WORDS} FROM {_WAITING} ORDER BY id;
        INSERT OR IGNORE INTO vocabulary SELECT term FROM sieved WHERE length(term) > 2;
        INSERT INTO sieve (sieve) VALUES ('delete-all');
        DELETE FROM unindexed;
    END""",
    f"""CREATE TRIGGER text_removed AFTER DELETE ON memories BEGIN
        INSERT INTO memory_text (memory_text, rowid, {_LISTED})
        SELECT 'delete', {_OLD}, {", ".join(f"old.{column}" for column in COLUMNS)}
        WHERE {_OLD} NOT IN unindexed;
        DELETE FROM unindexed WHERE id = {_OLD};
    END""",
)
