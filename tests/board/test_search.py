"""What keyword search finds, and in which order."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from search_support import entry, every_page, found, key, put

from gitobo.board.search import matching

TEXTS = {
    "question": "We chose PostgreSQL because the reports need window functions.",
    "stems": "Retrying failed connections",
    "snake": "Set max_pool_size before the fork",
    "camel": "Call getUserById, then parseHTTPResponse",
    "path": "See src/billing/tax-rates.yaml",
    "fragment": "The barometer feeds MongoDB",
    "accents": "Zoë's café in Łódź, Straße 5, Søndervig",
    "decomposed": "re\u0301sume\u0301",
    "chinese": "我们决定使用数据库连接池",
    "japanese": "ログインのバグを修正しました",
    "mixed": "升级Redis版本",
    "korean": "배포가 실패했습니다",
    "hindi": "किताब मेज़ पर है",
    "same consonants": "कुतुब मीनार",
    "thai": "ระบบฐานข้อมูลทำงานช้า",
    "other thai": "วันนี้ฝนตก",
    "russian": "Ошибка сервера",
    "arabic": "كِتَاب جديد",
    "operators": 'Latitude NEAR zero AND "quoted" speech',
}
FINDS = {
    "question": [
        "Why did we choose PostgreSQL for the reports?",
        "what is it that the window does",
        "postgres",
    ],
    "stems": ["connection retries", "CONNECTED", "fails"],
    "snake": ["max_pool_size", "pool", "maxPoolSize", "MAX-POOL-SIZE"],
    "camel": ["getUserById", "getuserbyid", "user", "get_user_by_id", "http", "response"],
    "path": ["src/billing/tax-rates.yaml", "src\\billing", "tax-rates.yaml", "*.yaml"],
    "fragment": ["barom", "romet", "meter", "mongo", "db", "go"],
    "accents": ["zoe", "CAFE", "café", "lodz", "strasse", "sondervig"],
    "decomposed": ["résumé", "resume", "ｒｅｓｕｍｅ"],
    "chinese": ["数据库", "连接池", "池", "为什么使用数据库？"],
    "japanese": ["バグ", "修正", "ﾛｸﾞｲﾝ"],
    "mixed": ["redis", "版本"],
    "korean": ["배포", "실패"],
    "hindi": ["किताब", "किता"],
    "same consonants": ["कुतुब"],
    "thai": ["ฐานข้อมูล", "ทำงาน", "ช้า"],
    "other thai": ["ฝน"],
    "russian": ["ОШИБКА", "сервер"],
    "arabic": ["كتاب"],
    "operators": ["NEAR", "AND", '"quoted', "NOT latitude", "-zero", "zero*", "^zero", "NEAR(zero speech)"],
}


@pytest.fixture
def texts(repo):
    put(repo, *(entry(f"#{n}", text) for n, text in enumerate(TEXTS.values())))
    return {f"#{n}": name for n, name in enumerate(TEXTS)}


@pytest.fixture
def tight(monkeypatch):
    """Bounds that a few dozen entries pass."""
    for name, bound in {"_ALL_SCORED": 6, "_NEWEST": 3, "_COMMON": 30, "_LONGER_WORDS": 2}.items():
        monkeypatch.setattr(matching, name, bound)


@pytest.mark.parametrize("name", TEXTS)
def test_a_query_finds_its_entry_and_no_other(repo, texts, name):
    results = {query: [texts[title] for title in found(repo, query)] for query in FINDS[name]}
    assert results == {query: [name] for query in FINDS[name]}


@pytest.mark.parametrize("query", ["zeppelin", '"', "*", "()", "in_title:zeppelin", "%", "_", "\u0301", "🙂"])
def test_nothing_else_matches(repo, texts, query):
    assert found(repo, query) == []


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.text(st.characters(codec="utf-8"), max_size=30))
def test_any_text_can_be_indexed_and_searched_for(repo, text):
    put(repo, entry("Subject", f"{text} needle", tags=[text]))
    assert found(repo, f"{text} needle") == ["Subject"]


def test_title_beats_tag_beats_file_beats_content(repo):
    put(
        repo,
        entry("Cache", "one", tags=["two"], related_files=["three"], days=3),
        entry("Tag", "one", tags=["cache"], related_files=["three"], days=2),
        entry("File", "one", tags=["two"], related_files=["cache"], days=1),
        entry("Content", "cache", tags=["two"], related_files=["three"]),
    )
    assert found(repo, "cache") == ["Cache", "Tag", "File", "Content"]


def test_a_title_beats_a_pinned_mention(repo):
    put(repo, entry("Cache", days=90), entry("Other", "cache", pinned=True, priority=3, type="warning"))
    assert found(repo, "cache") == ["Cache", "Other"]


def test_a_whole_word_beats_a_fragment_and_more_words_beat_fewer(repo):
    texts = {"Both": "port lock", "Whole": "port only", "Part": "import only"}
    put(repo, *(entry(*each) for each in texts.items()), *(entry(f"Filler {n}") for n in range(5)))
    assert found(repo, "port lock") == ["Both", "Whole", "Part"]


def test_the_author_is_searched(repo):
    put(repo, entry("Theirs", agent="tester-2"), entry("Ours"))
    assert found(repo, "tester") == ["Theirs"]


@pytest.mark.parametrize("better", [{"pinned": True}, {"priority": 2}, {"type": "decision"}, {"days": 0}])
def test_weights_decide_between_equal_matches(repo, better):
    put(repo, entry("Plain", "cache", days=29), entry("Better", "cache", **{"days": 30} | better))
    assert found(repo, "cache") == ["Better", "Plain"]


def test_odd_times_and_priorities_of_imported_entries_are_found(repo):
    times = ["", "soon", "0001-01-01T00:00:00+00:00", "9999-01-01T00:00:00+00:00"]
    put(repo, *(entry(f"Cache {n}", created_at=at, priority=-9 + 9 * n) for n, at in enumerate(times)))
    assert len(found(repo, "cache")) == 4


def test_corrections_stand_ahead_of_what_they_retract_even_unmatched(repo):
    put(
        repo,
        entry("Heights are in feet", retracted_by=key("Yards")),
        entry("Yards", retracted_by=key("Metres")),
        entry("Metres"),
    )
    assert found(repo, "feet") == ["Metres", "[RETRACTED] Yards", "[RETRACTED] Heights are in feet"]


def test_retractions_that_a_merge_left_in_a_ring_end(repo):
    put(repo, entry("Cache A", retracted_by=key("Cache B")), entry("Cache B", retracted_by=key("Cache A")))
    assert len(found(repo, "cache")) == 2


def test_an_entry_moves_to_the_archive_and_back(repo):
    old = entry("Old cache", days=9)
    put(repo, old, entry("New cache"))
    put(repo, old.but(archived=True))
    assert found(repo, "cach") == ["New cache"]
    assert found(repo, "cach", "memory_search_archive") == ["Old cache"]
    put(repo, old)
    assert found(repo, "cache") == ["New cache", "Old cache"]
    assert found(repo, "cache", "memory_search_archive") == []


def test_changed_text_is_forgotten(repo):
    put(repo, entry("Note", "first"))
    put(repo, entry("Note", "second"))
    assert (found(repo, "first"), found(repo, "second")) == ([], ["Note"])


def test_a_rebuilt_index_finds_the_same(repo, texts):
    before = found(repo, "pool user redis")
    for file in (repo.path / ".git/oboe").glob("index-*"):
        file.unlink()
    assert len(before) == 3
    assert found(repo, "pool user redis") == before


@pytest.mark.parametrize("query", ["cache", "cache miss", "miss", "widget", "zz"])
def test_pages_reach_every_match_once_whatever_their_size(repo, tight, query):
    put(repo, *(entry(f"N{n}", f"cache widget{n}zz {'miss' * (n % 2)}", days=n) for n in range(40)))
    pages = every_page(repo, query)
    assert sorted(pages) == sorted(f"N{n}" for n in range(40) if n % 2 or query != "miss")
    assert pages == found(repo, query, limit=100)


@pytest.mark.parametrize("mentions", [10, 40], ids=["frequent", "very common"])
def test_newer_mentions_do_not_bury_an_old_entry_with_both_words(repo, tight, mentions):
    put(
        repo,
        entry("Both", "cache miss", days=99),
        *(entry(f"C{n}", "cache only", days=n) for n in range(mentions)),
        *(entry(f"M{n}", "miss only", days=n) for n in range(10)),
        *(entry(f"Filler {n}") for n in range(30)),
    )
    assert found(repo, "cache miss")[0] == "Both"


def test_newer_mentions_do_not_bury_an_old_title(repo, tight):
    put(repo, entry("Cache", days=99), *(entry(f"C{n}", "cache", days=n) for n in range(20)))
    assert found(repo, "cache")[0] == "Cache"


def test_a_very_common_word_gives_recent_titles_and_then_the_newest(repo, tight):
    put(repo, entry("Cache", days=20), *(entry(f"C{n}", "cache", days=n) for n in range(40)))
    assert found(repo, "cache", limit=3) == ["Cache", "C0", "C1"]
