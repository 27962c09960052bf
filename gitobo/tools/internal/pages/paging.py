"""The parameters of a page's address, and one page of a long list."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from pydantic import Field

from gitobo.errors import InvalidInput
from gitobo.search.matches import GroupBy
from gitobo.text import listed, quoted
from gitobo.tools.arguments import Arguments

T = TypeVar("T")
PAGE_SIZE = 25
LONGEST_FILTER = 1000


@dataclass(frozen=True)
class ListPage(Generic[T]):
    """One page of a list. `total` is None where counting would take longer than fetching the page."""

    entries: list[T]
    offset: int
    total: int | None
    has_more: bool
    # In a list that shrinks as it is worked through, the key after which the next page starts.
    last: str = ""

    @property
    def previous_number(self) -> int:
        return -(-self.offset // PAGE_SIZE) if self.entries else 1


class PageQuery(Arguments):
    # The record that the path names.
    key: str = ""
    page: int = Field(1, ge=1, le=10**6)
    # Start after the item with this key, whatever `page` says.
    after: str = ""
    show: str = ""
    group: GroupBy | None = None
    q: str = Field("", max_length=LONGEST_FILTER)
    # Keys, with commas, of items that stay on the page whatever the filter.
    items: str = ""

    @property
    def offset(self) -> int:
        return (self.page - 1) * PAGE_SIZE

    def paged(self, rest: Iterable[T], total: int | None = None) -> ListPage[T]:
        """The page, from the entries at `offset` and after."""
        entries = list(islice(rest, PAGE_SIZE + (total is None)))
        has_more = len(entries) > PAGE_SIZE if total is None else self.offset + PAGE_SIZE < total
        return ListPage(entries[:PAGE_SIZE], self.offset, total, has_more)

    def choice(self, choices: Iterable[str], default: str = "") -> str:
        """The filter that `show` names, which must be one of these."""
        known = list(choices)
        if self.show and self.show not in known:
            raise InvalidInput(
                f"There is no filter {quoted(self.show)}.", f"Use one of: {listed(known, 20)}."
            )
        return self.show or default
