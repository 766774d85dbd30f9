"""A command's parser, made from the signature of its function.

It is argparse because typer takes longer to import than a whole small run may take.
"""

import argparse
import inspect
from collections.abc import Callable, Sequence
from functools import partial
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, NoReturn, Union, get_args, get_origin

from qvouch.errors import InputError
from qvouch.formats.suggest import choices, suggestion


class Parameter(NamedTuple):
    """Goes in a parameter's `Annotated`. One with no flags is positional."""

    flags: tuple[str, ...]
    metavar: str
    help: str
    min: int | None = None
    is_written: bool = False


# What people type for an option, where spelling does not lead to it.
_MEANT = {"--preset": "--pipeline", "--config": "--pipeline", "--input": "--source"}
_MEANT |= {"--basis-gates": "--gate-set", "--gates": "--gate-set", "--bundle": "--receipts"}


class _Once(argparse.Action):
    """Stores a value. argparse would let a second use replace the first without a word."""

    used = False

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        if self.used:
            remedy = "give it once; commas separate the items of a list"
            raise InputError("CLI001", f"{option_string} was given twice", remedy)
        self.used = True
        setattr(namespace, self.dest, values)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError("CLI001", message, f"see `{self.prog} --help`")


def parse(name: str, command: Callable[..., None], arguments: Sequence[str]) -> dict[str, Any]:
    """The command's keyword arguments. `--help` prints, and raises SystemExit."""
    parser = _Parser(f"qvouch {name}", description=inspect.getdoc(command), allow_abbrev=False)
    flags: list[str] = []
    for declared in inspect.signature(command, eval_str=True).parameters.values():
        kind, parameter = get_args(declared.annotation)
        flags += parameter.flags
        _add(parser, declared, kind, parameter)
    values, unknown = parser.parse_known_intermixed_args(arguments)
    if unknown:
        word = unknown[0].partition("=")[0]
        cause = f"unknown option {word}" if word.startswith("-") else f"unexpected {unknown[0]!r}"
        meant = _MEANT[word] if _MEANT.get(word) in flags else word
        remedy = suggestion(meant, flags) or f"see `{parser.prog} --help`"
        raise InputError("CLI001", cause, remedy)
    return vars(values)


def _add(parser: _Parser, declared: inspect.Parameter, kind: Any, parameter: Parameter) -> None:
    if get_origin(kind) in (Union, UnionType):
        (kind,) = (option for option in get_args(kind) if option is not NoneType)
    required, many = declared.default is declared.empty, get_origin(kind) is list
    settings: dict[str, Any] = {"help": parameter.help.replace("%", "%%")}
    if not required:
        settings["default"] = declared.default
    if kind is bool:
        settings["action"] = "store_true"
    else:
        convert = partial(_value, get_args(kind)[0] if many else kind, parameter)
        settings.update(type=convert, metavar=parameter.metavar)
    if not parameter.flags:
        if many or not required:
            settings["nargs"] = "?" if not many else "+" if required else "*"
        parser.add_argument(declared.name, **settings)
        return
    settings.setdefault("action", "append" if many else _Once)
    parser.add_argument(*parameter.flags, dest=declared.name, required=required, **settings)


def _value(kind: Any, parameter: Parameter, text: str) -> Any:
    if get_origin(kind) is Literal:
        if text not in get_args(kind):
            raise argparse.ArgumentTypeError(
                f"{text!r} is unknown; {choices(text, get_args(kind))}"
            )
        return text
    if parameter.is_written and text.endswith("/"):  # a Path would lose the slash
        raise argparse.ArgumentTypeError(f"{text} is a folder, and a file is needed")
    if parameter.is_written and text == "-":
        text = "/dev/stdout"
    try:
        value = kind(text)
    except ValueError:
        wanted = {int: "a whole number", float: "a number"}.get(kind, "allowed")
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}") from None
    if parameter.min is not None and not value >= parameter.min:
        raise argparse.ArgumentTypeError(f"{text} is below {parameter.min}")
    return value
