"""The full-text tables of the index, and the triggers that keep them in step with the table of memories.

Part of a word is found through the vocabulary: a trigram index of the distinct words is far smaller than
one over all the text.
"""

from gitobo.board.search import entry_ids
from gitobo.board.search.words import COLUMNS
from gitobo.limits import MB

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
