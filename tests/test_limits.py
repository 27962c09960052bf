"""Large documents: what is far past a limit is refused before it is parsed whole, and nothing else is."""

import json

import pytest

from gitobo import InvalidInput
from gitobo.importers.board_file import MODELS
from gitobo.importers.onboard.files import LISTS
from gitobo.json_input import parse_json
from gitobo.limits import BATCH_ITEMS, MB


def entries(count, entry='{"title": "One"}'):
    return ",\n ".join([entry] * count)


@pytest.mark.parametrize(
    "start",
    ["[", '{"title": "[{", "tags": [1], "items": [', '{"runs": [{"results": []}, {"rules": [], "results": ['],
)
def test_a_batch_is_refused_at_its_first_item_too_many(start):
    with pytest.raises(InvalidInput, match="the limit is 100,000"):
        parse_json(f"{start}{entries(BATCH_ITEMS + 1)}, and the rest is never read".encode(), "It")


def test_findings_that_are_still_there_count_against_the_limit():
    results = entries(BATCH_ITEMS + 1, '{"baselineState": "unchanged"}')
    with pytest.raises(InvalidInput, match="the limit is 100,000"):
        parse_json(f'{{"runs": [{{"results": [{results}, and the rest is never read', "It")


@pytest.mark.parametrize(
    ("start", "piece"), [('"', "x"), ('"', r"\ud83d\ude00"), ("[", "false, "), ("[", " ")]
)
def test_an_entry_far_past_the_limit_for_a_record_is_refused_unread(start, piece):
    with pytest.raises(InvalidInput, match="the limit for a record is 1 MB"):
        parse_json('[{"more": ' + start + piece * (9 * MB // len(piece)), "It")


def test_an_entry_with_more_values_than_a_record_has_bytes_is_refused():
    with pytest.raises(InvalidInput, match="the limit for a record is 1 MB"):
        parse_json(f'[{{"more": [{"0," * (MB + 1)}0]}}]', "It")


@pytest.mark.parametrize(
    ("shape", "count", "entry"),
    [
        ("[%s]", BATCH_ITEMS, '{"title": "a, [b]: }"}'),
        pytest.param("[%s]", 2, json.dumps({"title": "\0" * MB}), id="escapes"),
        pytest.param(
            '{"runs": [{"results": [%s]}]}', 1, json.dumps({"codeFlows": "x" * 9 * MB}), id="long result"
        ),
        ('{"runs": [{"results": [%s]}]}', BATCH_ITEMS + 1, '{"kind": "pass"}'),
        ('{"runs": [{"results": [%s]}]}', BATCH_ITEMS + 1, '{"baselineState": "Absent"}'),
        ('{"runs": [{"artifacts": [%s]}]}', BATCH_ITEMS + 1, '{"length": 1}'),
        pytest.param(
            '{"inlineExternalProperties": [%s], "runs": []}', 1, json.dumps({"x": "x" * 9 * MB}), id="unread"
        ),
        ('{"items": [], "seen": [%s]}', BATCH_ITEMS + 1, " " * 10 + "1"),
    ],
)
def test_a_large_document_within_the_limits_is_read(shape, count, entry):
    text = shape % entries(count, entry)
    assert parse_json(text.encode("utf-8-sig"), "It") == json.loads(text)


@pytest.mark.parametrize("name", sorted({*LISTS.values(), *(model.folder for model in MODELS)}))
def test_each_list_that_an_importer_reads_is_a_batch(name):
    with pytest.raises(InvalidInput, match="the limit is 100,000"):
        parse_json(f'{{"{name}": [{entries(BATCH_ITEMS + 1)}, and the rest is never read', "It")


def test_a_fault_in_a_large_document_is_named():
    with pytest.raises(InvalidInput, match=r"not valid JSON: .* line 90000"):
        parse_json(f"[{entries(90_000)} {{}}]", "It")
