"""A small project, records that point into it, and where gitobo says that their code is."""

from contextlib import closing

from support import SESSION

from gitobo.code.anchor import spelled
from gitobo.code.lookup import records_at, target_named
from gitobo.store import Caller
from gitobo.tools import Context

SHOP = """\
import decimal


class Cart:
    def total(self):
        amount = sum(line.price for line in self.lines)
        amount -= self.discount
        tax = amount * RATE
        log.debug("taxed")
        return amount + tax

    def clear(self):
        self.lines = []
        self.discount = 0
        log.debug("taxed")
        return None


def refund(order):
    payment = order.payment
    payment.reverse(reason="refund")
    notify(order.customer)
    return payment.id
"""
TAX_LINE, REVERSE_LINE = 8, 21
REFUND = SHOP[SHOP.index("def refund") :]


def write(repo, files):
    """A text of None deletes the file."""
    for name, text in files.items():
        file = repo.path / name
        if text is None:
            file.unlink()
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text if isinstance(text, bytes) else text.encode())


def commit(repo, files, message="Edit"):
    write(repo, files)
    repo.git("add", "-A")
    repo.git("commit", "-q", "-m", message)


def findings(repo, *places, **more):
    """A session with an item for each (file, line), whose titles are 1, 2 and so on."""
    keys = ("file", "line", "end_line")
    items = [{"title": str(n), **dict(zip(keys, place, strict=False))} for n, place in enumerate(places, 1)]
    return repo.call("oboe_create", session_file=SESSION, title="Review", items=items, **more)


def located(repo, *names):
    """The state and place of each record at these paths, by title."""

    def look(view):
        return records_at(view, [target_named(view, name) for name in names or ["."]])

    with closing(Context(Caller("cli"), repo.path).for_call()) as context:
        return {
            record.title: f"{at.state} {spelled(at.path, at.line, at.end_line)}".strip()
            for record, at in context.read(look)
        }
