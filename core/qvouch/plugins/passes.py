"""Passes as values, and the decorators that make them."""

import inspect
import linecache
from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, TypeAlias

import attrs

from qvouch.ir.identity import digest

Function: TypeAlias = Callable[..., None]


def _check_name(name: object) -> None:
    if not isinstance(name, str) or not name:
        raise TypeError('a pass needs a name, as in @qvouch.rewrite("my-pass")')


@attrs.frozen(slots=False, eq=False)
class Pass:
    """`function` takes an editor and, if the pass has an `options` class, an instance of that."""

    name: str
    function: Function
    description: str = ""
    version: str = "1"
    options: type | None = attrs.field(default=None, kw_only=True)
    scope: Literal["routine", "program"] = attrs.field(default="routine", kw_only=True)
    # What identifies its behaviour, if that is not the text of the function's file.
    source: str | None = attrs.field(default=None, kw_only=True, repr=False)

    def __attrs_post_init__(self) -> None:
        _check_name(self.name)
        if self.options is not None and not attrs.has(self.options):
            raise TypeError(f"the options of {self.name} must be an attrs class")

    @cached_property
    def id(self) -> str:
        """A hash of its name, version and source, by which receipts know it."""
        source = self.source
        if source is None:
            code = getattr(inspect.unwrap(self.function), "__code__", None)
            source = "".join(linecache.getlines(code.co_filename)) if code else ""
        return digest("pass", [self.name, self.version, source])

    def __call__(self, editor: Any, options: Any = None) -> None:
        """Runs it on an editor that is already open, with its default options unless given."""
        if self.options is None:
            self.function(editor)
        else:
            self.function(editor, self.options() if options is None else options)


def _decorator(
    scope: Literal["routine", "program"], name: str, options: type | None, version: str
) -> Callable[[Function], Pass]:
    _check_name(name)

    def make(function: Function) -> Pass:
        description = inspect.getdoc(function) or ""
        return Pass(name, function, description, version, options=options, scope=scope)

    return make


def rewrite(
    name: str, *, options: type | None = None, version: str = "1"
) -> Callable[[Function], Pass]:
    """Makes a pass that is given an Editor for each routine, callees first."""
    return _decorator("routine", name, options, version)


def program_pass(
    name: str, *, options: type | None = None, version: str = "1"
) -> Callable[[Function], Pass]:
    """Makes a pass that is given one ProgramEditor."""
    return _decorator("program", name, options, version)
