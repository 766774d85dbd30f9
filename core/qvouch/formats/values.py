"""Values from a config, checked against the types of a pass's options."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from qvouch.errors import InputError
from qvouch.formats.suggest import suggestion

_PLAIN = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    dict: "a table",
}
_LISTS = (list, tuple, set, frozenset, Sequence)


def describe(kind: Any) -> str:
    """A type in the words of a config."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return " | ".join(map(str, arguments))
    if origin in (Union, UnionType):
        return " or ".join(describe(option) for option in arguments if option is not NoneType)
    if origin in _LISTS:
        return f"a list, each {describe(arguments[0])}"
    if isinstance(kind, type) and issubclass(kind, Enum):
        return " | ".join(str(member.value) for member in kind)
    return _PLAIN.get(kind) or str(getattr(kind, "__name__", kind))


def convert(value: Any, kind: Any, name: str) -> Any:
    """TOML's own types must match, for cattrs would take "no" as true and 2.5 as 2."""
    origin, arguments = get_origin(kind), get_args(kind)
    remedy = ""
    if kind is Any:
        return value
    if kind in _PLAIN:
        if kind is float and type(value) in (int, float) and abs(value) < 1e308:
            return float(value)
        if type(value) is kind and kind is not float:
            return value
    elif origin is Literal:
        if any(type(value) is type(option) and value == option for option in arguments):
            return value
        remedy = suggestion(str(value), map(str, arguments))
    elif origin in (Union, UnionType):
        for option in arguments:
            try:
                return convert(value, option, name)
            except InputError as error:
                remedy = remedy or error.remedy
    elif origin in _LISTS and arguments[1:] in ((), (...,)):
        if isinstance(value, Iterable) and not isinstance(value, str | dict):
            items = [convert(item, arguments[0], f"each item of {name}") for item in value]
            return (tuple if origin is Sequence else origin)(items)
    elif kind is NoneType:
        if value is None:
            return None
    else:
        import cattrs

        try:
            return cattrs.Converter(forbid_extra_keys=True).structure(value, kind)
        except Exception as error:
            remedy = "; ".join(cattrs.transform_error(error, name))
    raise InputError("CONF005", f"{name} must be {describe(kind)}, not {value!r:.80}", remedy)
