"""Reads and edits a JSON or TOML config by key, keeping its comments and layout."""

import json
import re
import tomllib
from dataclasses import dataclass
from typing import Any, TypeVar

from gitobo.errors import InvalidInput
from gitobo.setup import jsonc
from gitobo.setup.jsonc import Keys
from gitobo.text import quoted

T = TypeVar("T", dict[str, Any], list[Any])

_MEND = "Correct it and run this again."


@dataclass
class ConfigText:
    """Errors do not name the file: whoever catches them does."""

    text: str
    is_toml: bool = False

    def load(self) -> Any:
        try:
            return tomllib.loads(self.text) if self.is_toml else jsonc.load(self.text)
        except RecursionError:
            raise InvalidInput("It is nested too deeply.", _MEND) from None
        except json.JSONDecodeError as error:
            raise self._fault(error.lineno, f"JSON: {error.msg.removesuffix(' at')}") from error
        except ValueError as error:
            reason, _, place = str(error).partition(" (at ")
            line = re.match(r"line (\d+)", place)
            number = int(line[1]) if line else self.text.rstrip().count("\n") + 1
            raise self._fault(number, f"{'TOML' if self.is_toml else 'JSON'}: {reason}") from error

    def _fault(self, number: int, reason: str) -> InvalidInput:
        # The line is not quoted: configs hold tokens, and this message may reach a log or an agent.
        return InvalidInput(f"Line {number} is not valid {reason}.", _MEND)

    def get(self, keys: Keys, kind: type[T]) -> T:
        """The object or list under these keys, which is empty if they are not there."""
        value = self.load()
        for depth in range(len(keys) + 1):
            wanted = kind if depth == len(keys) else dict
            if not isinstance(value, wanted):
                where = quoted(".".join(map(str, keys[:depth]))) if depth else "The top level"
                noun = "a list" if wanted is list else "a table" if self.is_toml else "an object"
                raise InvalidInput(f"{where} is not {noun}.", _MEND)
            if depth < len(keys):
                assert isinstance(value, dict)
                if keys[depth] not in value:
                    return kind()
                value = value[keys[depth]]
        return value  # type: ignore[no-any-return]

    def put(self, keys: Keys, value: Any) -> None:
        self.text = self._edit_toml(keys, value) if self.is_toml else jsonc.put(self.text, keys, value)

    def drop(self, keys: Keys) -> None:
        self.text = self._edit_toml(keys, None) if self.is_toml else jsonc.drop(self.text, keys)

    def _edit_toml(self, keys: Keys, value: Any) -> str:
        """Set a value, or with None remove it."""
        import tomlkit
        from tomlkit.exceptions import TOMLKitError

        def edit(table: Any, new_table: Any) -> None:
            for key in keys[:-1]:
                if key not in table:
                    table[key] = new_table()
                table = table[key]
            if value is None:
                del table[keys[-1]]
            else:
                table[keys[-1]] = value

        def settled(data: dict[str, Any]) -> dict[str, Any]:
            return {key: each for key, each in data.items() if each != {}}

        # tomlkit ends the lines that it adds with LF.
        crlf = 0 < self.text.count("\r\n") == self.text.count("\n")
        expected = self.load()
        edit(expected, dict)
        try:
            document = tomlkit.parse(self.text.replace("\r\n", "\n") if crlf else self.text)
            edit(document, lambda: tomlkit.table(is_super_table=True))
            text = tomlkit.dumps(document)
            # Among dotted keys, tomlkit can put a new table where it captures the keys that follow.
            if settled(tomllib.loads(text)) == settled(expected):
                return text.replace("\n", "\r\n") if crlf else text
        except (TOMLKitError, ValueError):
            pass
        raise InvalidInput(
            f"The way that {keys[0]} is written cannot be changed safely.",
            f"Write each server as a [{keys[0]}.NAME] table, and run this again.",
        )
