"""Splits text into the lower-case, unaccented words that the search index holds.

SQLite only stems them. Its own tokenizer does not split camelCase, takes a run of Chinese for one word,
and breaks Hindi at every vowel sign.
"""

import re
import unicodedata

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
