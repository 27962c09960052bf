"""Dates as people write them."""

import json

import pytest

from gitobo.times import AmbiguousDate, iso_spelling


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("2027-03-01T09:30:00Z", "2027-03-01T09:30:00Z"),
        ("2027/3/1", "2027-03-01"),
        ("1 March 2027", "2027-03-01"),
        ("Monday, March 1st, 2027", "2027-03-01"),
        ("01-Mar-2027", "2027-03-01"),
        ("Sept. 1 2027", "2027-09-01"),
        ("01.03.2027", "2027-03-01"),
        ("25/03/2027", "2027-03-25"),
        ("3/25/2027 12:05 AM", "2027-03-25T00:05:00"),
        ("3/3/2027 at 1:05pm", "2027-03-03T13:05:00"),
        ("Mon, 01 Mar 2027 09:30:00 +0100", "2027-03-01T09:30:00+01:00"),
        ("2027-03-01 09:30:00 UTC", "2027-03-01T09:30:00+00:00"),
    ],
)
def test_a_spelling_with_one_reading_is_read(written, iso):
    assert iso_spelling(written) == iso


@pytest.mark.parametrize(
    "written",
    [
        "",
        "soon",
        "March 2027",
        "1/3/27",
        "2027-02-30",
        "1 Ma 2027",
        "1 March 2027 13:00 pm",
        "1 March 2027 9:00 CST",
    ],
)
def test_nothing_is_guessed(written):
    with pytest.raises(ValueError) as refusal:
        iso_spelling(written)
    assert not isinstance(refusal.value, AmbiguousDate)


def test_an_item_file_may_have_a_fence_and_written_dates(repo):
    def create(day):
        text = json.dumps([{"title": "Uses ``` inside", "status": "deferred", "deferred_until": day}])
        (repo.path / "items.json").write_text(f"\n```json\n{text}\n```\n", newline="\r\n")
        return repo.oboe("create", "-i", "items.json")

    assert 'day and month cannot be swapped, such as 2027-03-01, not "01/02/2027"' in create("01/02/2027").err
    assert create("1 Feb 2027").code == 0
    assert [item["deferred_until"] for item in repo.records("items")] == ["2027-02-01"]
