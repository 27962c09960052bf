"""`.oboe.toml`: a team's rules. Writes obey the work tree's copy, and `check` the base branch's."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from gitobo.errors import InvalidInput
from gitobo.limits import MB
from gitobo.text import listed, quoted

POLICY_FILE = ".oboe.toml"
Level = Literal["none", "any", "human", "signed"]
# What each channel counts as. One that this version does not know counts as the weakest.
_LEVELS: tuple[Level, ...] = ("none", "any", "human", "signed")
_CHANNELS: dict[str, Level] = {
    "elicitation": "human",
    "terminal": "human",
    "web": "human",
    "signed": "signed",
}
_LARGEST = 1 * MB
_ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


def strength(channel: str) -> int:
    return _LEVELS.index(_CHANNELS.get(channel, "any"))


def is_a_persons(channel: str) -> bool:
    return strength(channel) > strength("agent")


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, defer_build=True)


class Policy(_Table):
    approval: Annotated[Level, _ANY_CASE] = "none"
    allowed_signers: str = ".github/allowed_signers"
    self_review: bool = True
    unlinked_commits: Annotated[Literal["fail", "warn"], _ANY_CASE] = "fail"
    exempt_paths: list[str] = []
    exempt_authors: list[str] = []

    def accepts(self, channel: str) -> bool:
        return strength(channel) >= _LEVELS.index(self.approval)


class SyncSettings(_Table):
    branch: str = ""
    url: str = ""


class TeamFile(_Table):
    policy: Policy = Policy.model_construct()
    sync: SyncSettings = SyncSettings.model_construct()


_NO_FILE = TeamFile.model_construct()


def parse_team_file(data: bytes, source: str = POLICY_FILE) -> TeamFile:
    import tomllib  # most repositories have no such file

    if len(data) > _LARGEST:
        raise InvalidInput(f"{source} is larger than the limit of {_LARGEST // MB} MB.", "Shorten it.")
    try:
        return TeamFile.model_validate(tomllib.loads(data.decode("utf-8-sig")))
    except ValidationError as error:
        raise _misspelt(source, error.errors()[0]) from None
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{source} is not UTF-8 text.", "Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"{source} is not valid TOML: {error}.", "Correct it and try again.") from error


def _misspelt(source: str, error: Any) -> InvalidInput:
    from difflib import get_close_matches

    name = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        wanted = error["msg"].replace("Input should", "must").partition(" or instance")[0]
        return InvalidInput(f"{source}: {name} {wanted}, not {quoted(str(error['input']))}.", "Correct it.")
    tables: dict[str, type[_Table]] = {"policy": Policy, "sync": SyncSettings}
    known = [f"{table}.{key}" for table, model in tables.items() for key in model.model_fields]
    close = get_close_matches(name.lower(), [*known, *tables], 1)
    hint = f"Did you mean {close[0]}?" if close else f"The keys are {listed(known)}."
    return InvalidInput(f"{source} has the unknown key {quoted(name)}.", hint)


def read_team_file(root: Path) -> TeamFile:
    try:
        with (root / POLICY_FILE).open("rb") as file:
            return parse_team_file(file.read(_LARGEST + 1))
    except FileNotFoundError:
        return _NO_FILE
    except OSError as error:
        raise InvalidInput(
            f"Cannot read {root / POLICY_FILE}: {error.strerror}.", "Check the file."
        ) from error
