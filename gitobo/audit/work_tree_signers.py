"""Reading the signers file from the work tree. `check` reads the base branch's instead."""

from pathlib import Path

from gitobo.audit.signatures import parse_signers
from gitobo.errors import InvalidInput
from gitobo.limits import MB
from gitobo.policy import read_team_file
from gitobo.text import one_line


def signers_here(root: Path) -> tuple[str, bytes | None]:
    """The file's name, and its lines if there is one."""
    name = read_team_file(root).policy.allowed_signers
    shown = one_line(name)
    try:
        with (root / name).open("rb") as file:
            return shown, parse_signers(file.read(MB + 1), shown)
    except (FileNotFoundError, NotADirectoryError):
        return shown, None
    except (OSError, ValueError) as error:
        raise InvalidInput(f"Cannot read the signers file {shown}: {error}.", "Check the file.") from error
