"""The full-text tables of the index, and the triggers that keep them in step with the table of memories.

Part of a word is found through the vocabulary: a trigram index of the distinct words is far smaller than
one over all the text.
"""

from gitobo.board.search import entry_ids
from gitobo.board.search.words import COLUMNS
from gitobo.limits import MB

_NEW, _OLD = entry_ids.of("new"), entry_ids.of("old")
_LISTED = ", ".join(COLUMNS)
SCHEMA = (
    f"CREATE VIRTUAL TABLE memory_text USING fts5({_LISTED}, content='', tokenize='porter ascii')",
    # Words are never removed from the vocabulary: one that no entry holds merely matches nothing.
    # A word of one or two letters has no part to find.
    "CREATE TABLE vocabulary (word UNIQUE CHECK (length(word) > 2))",
    "CREATE VIRTUAL TABLE fragments USING fts5(word, content='', columnsize=0, tokenize=trigram)",
    "CREATE VIRTUAL TABLE trigrams USING fts5vocab(fragments, instance)",
    # FTS5 writes a segment each time this buffer fills, and merging them made a first index superlinear.
    f"INSERT INTO memory_text (memory_text, rank) VALUES ('hashsize', {8 * MB})",
    # With the space, a word's last two letters begin a trigram too.
    """CREATE TRIGGER word_added AFTER INSERT ON vocabulary BEGIN
        INSERT INTO fragments (rowid, word) VALUES (new.rowid, new.word || ' ');
    END""",
    # FTS5 writes a segment for each statement and for each id out of order. So entries wait here, and
    # go in together when the store labels the index, as it does at the end of every batch.
    "CREATE TABLE unindexed (id INTEGER PRIMARY KEY)",
    f"CREATE TRIGGER text_added AFTER INSERT ON memories BEGIN INSERT INTO unindexed VALUES ({_NEW}); END",
    f"""CREATE TRIGGER text_indexed AFTER UPDATE ON labels WHEN EXISTS (SELECT 1 FROM unindexed) BEGIN
        INSERT INTO memory_text (rowid, {_LISTED}) SELECT id, {_LISTED}
        FROM unindexed CROSS JOIN memories ON memories.rowid = unindexed.id & {entry_ids.ROW_MASK}
        ORDER BY id;
        DELETE FROM unindexed;
    END""",
    f"""CREATE TRIGGER text_removed AFTER DELETE ON memories BEGIN
        INSERT INTO memory_text (memory_text, rowid, {_LISTED})
        SELECT 'delete', {_OLD}, {", ".join(f"old.{column}" for column in COLUMNS)}
        WHERE {_OLD} NOT IN unindexed;
        DELETE FROM unindexed WHERE id = {_OLD};
    END""",
)
