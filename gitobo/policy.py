"""`.oboe.toml`: a team's rules. Writes obey the work tree's copy, and `check` the base branch's.

A key that this version does not know may be a typing error, or a rule of a later version. Either way `check`
cannot apply it, and fails. Everything else passes over it, so that an older clone can still work and sync.
"""

import posixpath
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from gitobo.errors import InvalidInput
from gitobo.limits import MB
from gitobo.text import listed, quoted

POLICY_FILE = ".oboe.toml"
Level = Literal["none", "any", "human", "signed"]
# From the weakest to the strongest.
LEVELS: tuple[Level, ...] = get_args(Level)
# What each channel counts as. One that this version does not know counts as the weakest.
_CHANNELS: dict[str, Level] = {
    "elicitation": "human",
    "terminal": "human",
    "web": "human",
    "signed": "signed",
}
_LARGEST = 1 * MB
_ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


def strength(channel: str) -> int:
    return LEVELS.index(_CHANNELS.get(channel, "any"))


def is_a_persons(channel: str) -> bool:
    return strength(channel) > strength("agent")


def _from_top(pattern: str) -> str:
    return posixpath.normpath(pattern).lstrip("/")


def path_matches(pattern: str, path: str) -> bool:
    """As in git's pathspecs, a pattern starts at the top, a folder matches all below it, and * matches /."""
    plain = _from_top(pattern)
    return (
        fnmatchcase(path, plain)
        or path.startswith(f"{plain}/")
        or (pattern.endswith("/") and fnmatchcase(path, f"{plain}/*"))
        or (plain.startswith("**/") and path_matches(pattern.partition("**/")[2], path))
    )


def _usable(pattern: str) -> str:
    """A rule whose pattern can match nothing would silently leave its files to a weaker rule."""
    if _from_top(pattern) in ("", ".") or pattern != pattern.strip() or pattern[0] == "!" or "\\" in pattern:
        raise ValueError('must be a path from the top of the repository, such as "migrations/" or "*.sql"')
    return pattern


def author_suffix(channel: str) -> str:
    """What follows the name on a comment, so that only a person's own words appear under a bare name."""
    return "" if is_a_persons(channel) else " (imported)" if channel == "imported" else " (agent)"


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore", strict=True, defer_build=True)


class Requirement(NamedTuple):
    """How many people must sign off a file, and who may. With no approvers, anyone who counts may."""

    approvers: tuple[str, ...]
    number: int


class PathRule(_Table):
    paths: Annotated[list[Annotated[str, AfterValidator(_usable)]], Field(min_length=1)]
    approvers: list[str] = []
    count: Annotated[int, Field(ge=0)] = 1


class Policy(_Table):
    approval: Annotated[Level, _ANY_CASE] = "none"
    allowed_signers: str = ".github/allowed_signers"
    self_review: bool = True
    unlinked_commits: Annotated[Literal["fail", "warn"], _ANY_CASE] = "fail"
    exempt_paths: list[str] = []
    exempt_authors: list[str] = []
    code_approval: Annotated[Literal["none", "human", "signed"], _ANY_CASE] = "none"
    self_approval: bool = False
    override: list[str] = []
    paths: list[PathRule] = []

    def accepts(self, channel: str) -> bool:
        return strength(channel) >= LEVELS.index(self.approval)

    @property
    def needs_signers(self) -> bool:
        return "signed" in (self.approval, self.code_approval)

    def asking_for_signoffs(self) -> "Policy":
        """The rules for a sign-off that is wanted although `code_approval` may not ask for one.

        It must be as strong as an approval. Where no approval is needed either, any person will do.
        """
        if self.code_approval != "none":
            return self
        level = "signed" if self.needs_signers else "human"
        own = self.self_approval or self.approval == "none"
        return self.model_copy(update={"code_approval": level, "self_approval": own})

    @property
    def own_files(self) -> tuple[str, str]:
        """The files that hold the rules. No rule exempts them."""
        return POLICY_FILE, posixpath.normpath(self.allowed_signers)

    def exempts(self, path: str) -> bool:
        return (
            any(path_matches(pattern, path) for pattern in self.exempt_paths) and path not in self.own_files
        )

    def requirement(self, path: str) -> Requirement:
        """What a change to a path that is not exempt needs. The last rule that matches it wins."""
        if self.code_approval == "none":
            return Requirement((), 0)
        for rule in reversed(self.paths):
            if any(path_matches(pattern, path) for pattern in rule.paths):
                return Requirement(tuple(rule.approvers), max(rule.count, int(path in self.own_files)))
        return Requirement((), 1)


class SyncSettings(_Table):
    branch: str = ""
    url: str = ""


class TeamFile(_Table):
    policy: Policy = Policy.model_construct()
    sync: SyncSettings = SyncSettings.model_construct()


_NO_FILE = TeamFile.model_construct()


def _document(data: bytes, source: str) -> dict[str, Any]:
    import tomllib  # most repositories have no such file

    if len(data) > _LARGEST:
        raise InvalidInput(f"{source} is larger than the limit of {_LARGEST // MB} MB.", "Shorten it.")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{source} is not UTF-8 text.", "Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"{source} is not valid TOML: {error}.", "Correct it and try again.") from error


def parse_team_file(data: bytes, source: str = POLICY_FILE) -> TeamFile:
    try:
        return TeamFile.model_validate(_document(data, source))
    except ValidationError as error:
        raise _bad_value(source, error.errors()[0]) from None


def _bad_value(source: str, error: Any) -> InvalidInput:
    name = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"])[1:]
    if error["type"] in ("missing", "too_short"):
        return InvalidInput(
            f"{source}: {name} is missing or empty.", 'Give it, as in paths = ["migrations/"].'
        )
    wanted = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    hint = "Begin each rule with [[policy.paths]]." if name == "policy.paths" else "Correct it."
    given = quoted(str(error["input"]))
    return InvalidInput(f"{source}: {name} {wanted.partition(' or instance')[0]}, not {given}.", hint)


def check_team_file(data: bytes, source: str) -> None:
    """Raises InvalidInput if the file asks for anything that `check` would not or could not apply."""
    for error in _unknown_keys(_document(data, source), TeamFile, "", source):
        raise error
    policy = parse_team_file(data, source).policy
    if policy.paths and policy.code_approval == "none":
        raise InvalidInput(
            f"{source} has [[policy.paths]], which apply only under code_approval.",
            'Add code_approval = "signed" or "human" under [policy].',
        )
    for number, rule in enumerate(policy.paths, 1):
        if rule.approvers and rule.count > len({name.casefold() for name in rule.approvers}):
            raise InvalidInput(
                f"{source}: policy.paths[{number}] has count = {rule.count}, and fewer approvers than that.",
                "Name more approvers, or lower the count.",
            )


def _unknown_keys(
    table: Mapping[str, Any], model: type[_Table], prefix: str, source: str
) -> Iterator[InvalidInput]:
    for key, value in table.items():
        if key not in model.model_fields:
            yield _unknown_key(f"{prefix}{key}", [prefix + known for known in model.model_fields], source)
            continue
        annotation = model.model_fields[key].annotation
        inner = next(iter(get_args(annotation)), annotation)
        if isinstance(inner, type) and issubclass(inner, _Table):
            for each in value if isinstance(value, list) else [value]:
                if isinstance(each, dict):
                    yield from _unknown_keys(each, inner, f"{prefix}{key}.", source)


def _unknown_key(name: str, beside: list[str], source: str) -> InvalidInput:

    from difflib import get_close_matches

    # A key that is written below the wrong header lands in the wrong table.
    elsewhere = [f"policy.{key}" for key in Policy.model_fields]
    by_key = {each.rpartition(".")[2]: each for each in [*elsewhere, *beside]}
    close = get_close_matches(name.rpartition(".")[2].lower(), by_key, 1)
    hint = f"Did you mean {by_key[close[0]]}?" if close else f"The keys there are {listed(beside, 20)}."
    upgrade = "If a later gitobo has this key, upgrade the one that runs the check."
    return InvalidInput(f"{source} has the unknown key {quoted(name)}.", f"{hint} {upgrade}")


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
