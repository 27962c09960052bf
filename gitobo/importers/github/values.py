"""Reads the user and label objects in GitHub's JSON, keeping only their names."""

from gitobo.importers.fields import NOBODY, prose


def login(value: object) -> str:
    """A user's login. A deleted account has none, and gets a placeholder."""
    name = value.get("login") or "" if isinstance(value, dict) else value
    if not isinstance(name, str):
        raise ValueError('an object with a "login"')
    return prose(name) or NOBODY


def names(value: object) -> list[str]:
    """The names in a list of labels or users."""
    if isinstance(value, list):
        given = [each.get("login") or each.get("name") if isinstance(each, dict) else each for each in value]
        if all(isinstance(each, str) for each in given):
            return list(dict.fromkeys(filter(None, map(prose, given))))
    raise ValueError('a list of objects with a "name" or a "login"')
