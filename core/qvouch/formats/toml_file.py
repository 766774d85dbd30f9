"""A TOML file whose values are checked as they are read, and whose errors name a line."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from qvouch import limits
from qvouch.errors import InputError, QvouchError
from qvouch.formats.files import PathLike, read_text
from qvouch.formats.suggest import choices
from qvouch.formats.trees import check_tree
from qvouch.formats.values import convert

# Keys that give away a file of another kind.
_OTHER_FILES = {
    "step": "this is a pipeline: give it to --pipeline",
    "rule": "this is a rule file: give it to --passes, or to the key `rules` of a step",
    "couplings": "this is a target: give it to --target",
}
_DOTTED_PARTS = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+)++""")


class Table(NamedTuple):
    """A table, and the keys and indices that lead to it from the top of its file."""

    data: dict[str, Any]
    file: Path
    text: str
    path: tuple[str | int, ...] = ()

    @staticmethod
    def read(file: PathLike) -> Table:
        text = read_text(file)
        try:
            # tomllib takes time and memory in the square of a dotted key's parts.
            runs = _DOTTED_PARTS.findall(text)
            limits.NESTING.check(max((run.count(".") for run in runs), default=0))
            data = tomllib.loads(text)
            check_tree(data, limits.NODES)
            return Table(data, Path(file), text)
        except InputError as error:
            raise error.at(str(file)) from None
        except RecursionError:
            raise limits.NESTING.exceeded().at(str(file)) from None
        except ValueError as error:
            found = re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error))
            failure = InputError("CONF009", f"not valid TOML: {found[1] if found else error}")
            place = (int(found[2]), int(found[3])) if found else (text.rstrip().count("\n") + 1,)
            raise failure.at(str(file), *place) from None

    @contextmanager
    def at(self, key: str | None = None) -> Iterator[None]:
        """Gives the place of a key, or of the table's first, to errors that have none."""
        try:
            yield
        except QvouchError as error:
            if error.file is None:
                key = key or next(iter(self.data), None)
                error.at(
                    str(self.file), *_place(self.text, (*self.path, key) if key else self.path)
                )
            raise

    def allow(self, keys: Collection[str]) -> None:
        for key in self.data:
            if key not in keys:
                remedy = None if self.path else _OTHER_FILES.get(key)
                with self.at(key):
                    raise InputError(
                        "CONF003", f"unknown key {key!r}", remedy or choices(key, keys)
                    )

    def get(self, key: str, kind: Any, default: Any = None) -> Any:
        with self.at(key):
            return convert(self.data[key], kind, key) if key in self.data else default

    def require(self, key: str, kind: Any) -> Any:
        if key not in self.data:
            with self.at():
                raise InputError("CONF003", f"the key {key!r} is missing", "add it")
        return self.get(key, kind)

    def table(self, key: str) -> Table:
        return self._replace(data=self.get(key, dict, {}), path=(*self.path, key))

    def tables(self, key: str) -> list[Table]:
        items = self.data.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            form = f'{key} = [{{ pass = "NAME" }}, ...]' if self.path else f"[[{key}]] above each"
            with self.at(key):
                raise InputError("CONF005", f"{key} must be a list of tables", f"write {form}")
        return [self._replace(data=d, path=(*self.path, key, i)) for i, d in enumerate(items)]


def _place(text: str, path: tuple[str | int, ...]) -> tuple[int, int] | tuple[()]:
    """The line and column of the last key of a path.

    tomllib keeps no places. So each spelling of the key gets its offset as a suffix, and parsing
    again shows which of them lies on the path.
    """
    keys = [part for part in path if isinstance(part, str)]
    if not keys:
        return ()
    word = rf"(?<![\w-]){re.escape(keys[-1])}"
    marked = re.sub(rf"""{word}(?=["']?\s*=)""", lambda found: f"{found[0]}--{found.start()}", text)
    offset = None
    try:
        node: Any = tomllib.loads(marked)
        for part in path:
            if isinstance(part, str) and part not in node:
                part = next(key for key in node if key.rpartition("--")[0] == part)
                offset = int(part.rpartition("--")[2])
            node = node[part]
    except (ValueError, LookupError, StopIteration):
        offset = None
    if offset is None:
        # A table's header, or the first part of a dotted key.
        spellings = list(re.finditer(rf"""{word}(?=["']?\s*[\].])""", text))
        number = path[-1] if isinstance(path[-1], int) else 0
        if number >= len(spellings):
            return ()
        offset = spellings[number].start()
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
