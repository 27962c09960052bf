"""Questions that agents have put to a person. They are local files, since asking decides nothing.

A question remembers how its item stood when it was asked, so an answer is found even if it came between two
calls. Whether an agent is waiting right now is a separate fact: it holds an OS lock for as long as it does,
and the system releases that if its process dies.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from gitobo import permissions
from gitobo.ids import Key
from gitobo.locks import lock
from gitobo.sessions.answers import answer_on
from gitobo.sessions.approvals import author
from gitobo.sessions.models import Comment, Item, Session
from gitobo.store import Snapshot, Stored, Watch, empty
from gitobo.times import stamp

# An agent that has not called for this long has probably gone, and the next one needs the command again.
RECENT_SECONDS = 600
# A question that nobody waits for any more is listed for this long.
_LISTED_SECONDS = 24 * 3600
# A younger lock file may be one that its waiter has made and not locked yet.
_STALE_SECONDS = 60


class Question(Stored):
    """An agent's request for a verdict on an item, with the state that the item was in at the time."""

    digest: str
    status: str
    decided_at: str | None = None
    # The person chose "next", which leaves no trace in the state.
    passed: bool = False
    asker: str = ""
    # The ids of the comments that the item had already.
    comments: list[str] = empty(list)
    # It was shown in a client's form, so the agent has not been given the command that answers it.
    in_form: bool = False
    # The agent was told an earlier answer, and wants a new one only if it goes on to wait.
    answered_before: bool = False

    @classmethod
    def about(cls, view: Snapshot, item: Item) -> "Question":
        return cls(
            digest=item.digest,
            status=item.status,
            decided_at=item.approval.at if item.approval else None,
            asker=author(view, "agent"),
            comments=[comment.id for comment in item.comments],
        )

    def new_comments(self, item: Item) -> list[Comment]:
        """The comments that others have written since the question was asked."""
        return [
            comment
            for comment in item.standing_comments
            if comment.id not in self.comments and (comment.by, comment.channel) != (self.asker, "agent")
        ]

    def outcome(self, view: Snapshot, item: Item) -> str | None:
        """What has become of the item since, if that ends the wait."""
        approval, answer = item.approval, answer_on(item)
        if answer == "changes_requested":
            return answer
        is_new = approval is not None and approval.at != self.decided_at
        if answer and approval and is_new and (answer == "denied" or view.policy.accepts(approval.channel)):
            return answer
        if item.status != self.status and item.status in ("completed", "skipped", "blocked"):
            return item.status
        if self.new_comments(item):
            return "commented"
        if item.digest != self.digest and not (self.passed and self.in_form):
            return "edited"
        return "next" if self.passed else None


def _age(file: Path) -> float:
    with suppress(OSError):
        return time.time() - file.stat().st_mtime
    return float("inf")


class QuestionFile:
    """Where the question about one item is kept. Losing it only means that the agent asks again."""

    def __init__(self, local_dir: Path, key: Key) -> None:
        self._local_dir, self._key = local_dir, key
        self._file = local_dir / "questions" / key

    def read(self) -> Question | None:
        with suppress(OSError, ValidationError):
            return Question.model_validate_json(self._file.read_bytes())
        return None

    def write(self, question: Question) -> None:
        with suppress(OSError), permissions.creating(self._file):
            self._file.parent.mkdir(exist_ok=True)
            self._file.write_text(question.model_dump_json(), encoding="utf-8")

    def clear(self) -> None:
        with suppress(OSError):
            self._file.unlink()

    def renew(self) -> None:
        with suppress(OSError), permissions.creating(self._file):
            self._file.touch()

    @property
    def age(self) -> float:
        """The seconds since the agent last asked."""
        return _age(self._file)

    def pass_over(self) -> None:
        if question := self.read():
            self.write(question.but(passed=True))

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Show other processes that an agent is waiting for the answer, until the block ends."""
        file, held = self._local_dir / "waiting" / f"{self._key}-{secrets.token_hex(4)}", None
        with suppress(OSError):
            held = lock(file, wait=True)
            for other in file.parent.iterdir():
                if _age(other) > _STALE_SECONDS and not _is_locked(other):
                    other.unlink()
        try:
            yield
        finally:
            with suppress(OSError):
                if held:
                    held.close()
                file.unlink()


def _is_locked(file: Path) -> bool:
    with suppress(OSError):
        if (free := lock(file, shared=True)) is None:
            return True
        free.close()
    return False


def _waited_for(local_dir: Path) -> set[Key]:
    files = (local_dir / "waiting").glob("*")
    return {Key(file.name.partition("-")[0]) for file in files if _is_locked(file)}


def questions_stamp(local_dir: Path) -> object:
    """A value that changes whenever a question is asked or dropped, or an agent starts or stops waiting."""
    asked = None
    with suppress(OSError):
        asked = {file.name: file.stat().st_mtime_ns for file in (local_dir / "questions").iterdir()}
    return asked, _waited_for(local_dir)


class AnswerWatch(Watch):
    """Detects a move of the state ref, and also the answer "next", which changes only the question's file."""

    def __init__(self, common_dir: Path, question_file: QuestionFile) -> None:
        self._question_file = question_file
        super().__init__(common_dir)

    def _look(self) -> object:
        return super()._look(), self._question_file.read()


class OpenQuestion(NamedTuple):
    session: Session
    item: Item
    asker: str
    asked_at: str
    # The agent is blocked on it at this moment.
    is_waiting: bool


def open_questions(view: Snapshot) -> list[OpenQuestion]:
    """The questions that have no answer yet: those that block an agent first, then the oldest."""
    waited_for, found = _waited_for(view.local_dir), []
    for key in (Key(path.name) for path in (view.local_dir / "questions").glob("*")):
        file, is_waiting = QuestionFile(view.local_dir, key), key in waited_for
        age = file.age
        question = file.read() if is_waiting or age < _LISTED_SECONDS else None
        item = view.get(Item, key) if question else None
        session = view.get(Session, item.session) if item else None
        if question is None or item is None or session is None:
            continue
        outcome = question.outcome(view, item)
        is_wanted = not (outcome or question.answered_before or session.cancelled or session.trimmed_at)
        # An edit does not close a form, so its agent goes on waiting.
        if is_wanted or (is_waiting and outcome in (None, "edited")):
            asked_at = stamp(datetime.fromtimestamp(max(time.time() - age, 0), UTC))
            found.append(OpenQuestion(session, item, question.asker, asked_at, is_waiting))
    return sorted(found, key=lambda each: (not each.is_waiting, each.asked_at, each.item.key))


def awaited(view: Snapshot) -> list[Item]:
    """The items on which an agent is blocked at this moment."""
    return [each.item for each in open_questions(view) if each.is_waiting]
