"""The text behind a routine, and diagnostics that point into it."""

import ast
import linecache
import unicodedata
from collections.abc import Iterable
from functools import cached_property, lru_cache
from types import CodeType
from typing import Any, NamedTuple, TypeAlias

from qvouch.errors import InputError

Syntax: TypeAlias = ast.expr | ast.stmt | ast.arg
Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Note: TypeAlias = tuple[Syntax, str]
_LONGEST_LINE = 200


class Mark(NamedTuple):
    """Underlined characters of a line. Columns count from 0, and `end` may be past the line."""

    line: int
    start: int
    end: int
    label: str = ""


class Source:
    """A file or a notebook's cell."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.lines = text.split("\n")

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.text, self.name)

    @cached_property
    def functions(self) -> dict[tuple[int, str], Function]:
        """By name and first line, decorators included, as code objects know them."""
        found: dict[tuple[int, str], Function] = {}
        pending: list[Any] = [self.tree]
        while pending:
            node = pending.pop()
            if isinstance(node, Function):
                found[min(n.lineno for n in (node, *node.decorator_list)), node.name] = node
            for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                pending += getattr(node, field, ())
        return found

    def column(self, line: int, offset: int) -> int:
        """Syntax trees count UTF-8 bytes, and people count characters."""
        text = self.lines[line - 1]
        return offset if text.isascii() else len(text.encode()[:offset].decode(errors="ignore"))

    def mark(self, node: Syntax, label: str) -> Mark:
        line = node.lineno
        end = len(self.lines[line - 1])
        if node.end_lineno == line and node.end_col_offset is not None:
            end = self.column(line, node.end_col_offset)
        return Mark(line, self.column(line, node.col_offset), end, label)

    def excerpt(self, primary: Mark, others: Iterable[Mark] = ()) -> str:
        marks = sorted([(primary, "^"), *((mark, "-") for mark in others if mark != primary)])
        margin = " " * len(str(marks[-1][0].line))
        rows, previous = [f" {margin} |"], 0
        for mark, pen in marks:
            text = self.lines[mark.line - 1][:_LONGEST_LINE]
            text = "".join(c if c.isprintable() else " " for c in text)
            if previous and mark.line > previous + 1:
                rows.append(" ...")
            if mark.line != previous:
                rows.append(f" {mark.line:>{len(margin)}} | {text}")
            underline = pen * max(1, _width(text[mark.start : mark.end]))
            rows.append(f" {margin} | {' ' * _width(text[: mark.start])}{underline} {mark.label}")
            previous = mark.line
        return "\n".join(row.rstrip() for row in rows)

    def error(
        self,
        code: str,
        cause: str,
        remedy: str,
        node: Syntax,
        label: str = "",
        notes: Iterable[Note] = (),
    ) -> InputError:
        mark = self.mark(node, label)
        detail = self.excerpt(mark, (self.mark(*note) for note in notes))
        place: dict[str, Any] = {"file": self.name, "line": mark.line, "column": mark.start + 1}
        return InputError(code, cause, remedy, detail=detail, **place)

    def locate(self, error: InputError, line: int, column: int = 0) -> InputError:
        """Puts an error at a line, and underlines the line from a column that counts from 1."""
        error.file, error.line, error.column = self.name, line, column or None
        if 0 < line <= len(self.lines):
            text = self.lines[line - 1]
            start = column - 1 if column else len(text) - len(text.lstrip())
            excerpt = self.excerpt(Mark(line, start, len(text.rstrip())))
            error.detail = "\n".join(filter(None, (excerpt, error.detail)))
        return error


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


@lru_cache(maxsize=64)
def source_of(name: str, text: str) -> Source:
    return Source(name, text)


_joined: tuple[list[str], str] = ([], "")


def text_of(code: CodeType, namespace: dict[str, Any]) -> str:
    """The text that a function was compiled from. Notebooks keep their cells in `linecache`."""
    global _joined
    linecache.checkcache(code.co_filename)
    lines, last = linecache.getlines(code.co_filename, namespace), _joined
    # Joining a file's lines again for each of its routines would take quadratic time.
    if lines is not last[0]:
        last = _joined = lines, "".join(lines)
    return last[1]


def spelled(node: ast.AST) -> str:
    """A piece of source, to quote in a message."""
    text = ast.unparse(node).partition("\n")[0]
    return text if len(text) <= 48 else f"{text[:45]}..."
