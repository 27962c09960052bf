"""Questions that an agent has left for a person. They are local files, since asking decides nothing.

A question remembers its item's text, status and verdict, so an answer is found even if it came between
two calls.
"""

import time
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from gitobo import permissions
from gitobo.ids import Key
from gitobo.sessions.answers import answer_on
from gitobo.sessions.models import Item
from gitobo.store import Snapshot, Stored, Watch

# An agent that has not called for this long has probably gone, and the next one needs the command again.
_FORGOTTEN_SECONDS = 600


class Question(Stored):
    digest: str
    status: str
    decided_at: str | None = None
    # The person chose "next", which leaves no trace in the state.
    passed: bool = False

    @classmethod
    def about(cls, item: Item) -> "Question":
        return cls(
            digest=item.digest, status=item.status, decided_at=item.approval.at if item.approval else None
        )

    def outcome(self, view: Snapshot, item: Item) -> str | None:
        """What has become of the item since, if that ends the wait."""
        approval, answer = item.approval, answer_on(item)
        is_new = approval is not None and approval.at != self.decided_at
        if answer and approval and is_new and (answer == "denied" or view.policy.accepts(approval.channel)):
            return answer
        if item.digest != self.digest:
            return "edited"
        if item.status != self.status and item.status in ("completed", "skipped", "blocked"):
            return item.status
        return "next" if self.passed else None


class QuestionFile:
    """Where the question about one item is kept. Losing it only means that the agent asks again."""

    def __init__(self, local_dir: Path, key: Key) -> None:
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
    def is_recent(self) -> bool:
        with suppress(OSError):
            return time.time() - self._file.stat().st_mtime < _FORGOTTEN_SECONDS
        return False

    def pass_over(self) -> None:
        if question := self.read():
            self.write(question.but(passed=True))


class AnswerWatch(Watch):
    """Notices "next" as well as a move of the state."""

    def __init__(self, common_dir: Path, question_file: QuestionFile) -> None:
        self._question_file = question_file
        super().__init__(common_dir)

    def _look(self) -> object:
        return super()._look(), self._question_file.read()


def awaited(view: Snapshot) -> list[Item]:
    """The items about which an agent is still waiting to hear."""
    found = []
    for key in sorted(Key(path.name) for path in (view.local_dir / "questions").glob("*")):
        file = QuestionFile(view.local_dir, key)
        question = file.read() if file.is_recent else None
        if question and (item := view.get(Item, key)) and not question.outcome(view, item):
            found.append(item)
    return found
