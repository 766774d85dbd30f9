"""What a routine can call: gates, other routines, and their adjoints and powers."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property
from types import FunctionType
from typing import Any, get_args, overload

from attrs import field, frozen

from qvouch.errors import InputError
from qvouch.ir.circuit import Circuit
from qvouch.ir.program import Program
from qvouch.ir.routine import Kind
from qvouch.lang.source import Function, Source, source_of, text_of
from qvouch.lang.subset import check_subset
from qvouch.lang.values import exact


class Operation:
    """A gate or a routine. As an annotation, it marks a parameter that takes one."""

    __slots__ = ()

    def __call__(self, *args: Any, **kwargs: Any) -> Circuit:
        """Outside a routine: its gates on numbered wires, as `editor.replace` takes them."""
        from qvouch.lang.replacement import circuit_of

        return circuit_of(self, args, kwargs)


@frozen
class StandardGate(Operation):
    name: str

    def __repr__(self) -> str:
        return self.name


@frozen
class Modified(Operation):
    """A power of an operation, or its adjoint if there is no exponent."""

    base: Operation
    exponent: Fraction | None = None

    def __repr__(self) -> str:
        if self.exponent is None:
            return f"adjoint({self.base!r})"
        return f"power({self.base!r}, {self.exponent})"


def _operation(value: object, user: str) -> Operation:
    if not isinstance(value, Operation):
        cause = f"`{user}` takes a gate or a routine"
        remedy = "name it without calling it, as in `adjoint(f)(q)`, and mark it with `@routine`"
        raise InputError("LANG003", cause, remedy)
    return value


def adjoint(operation: Operation) -> Operation:
    """The inverse of a unitary gate or routine, which takes the same arguments."""
    if isinstance(operation, Modified) and operation.exponent is None:
        return operation.base
    return Modified(_operation(operation, "adjoint"))


def power(operation: Operation, exponent: int | float | Fraction) -> Operation:
    """The principal power of a unitary gate or routine."""
    if not isinstance(exact(exponent), int | Fraction):
        raise InputError("LANG003", "an exponent must be a rational number", "write it as 1 / 2")
    return Modified(_operation(operation, "power"), Fraction(exact(exponent)))


@frozen
class Options:
    adjoint: Operation | None = None
    controlled: Operation | None = None
    kind: Kind | None = field(default=None)
    opaque: bool = False

    def __attrs_post_init__(self) -> None:
        for form in ("adjoint", "controlled"):
            if getattr(self, form) is not None:
                _operation(getattr(self, form), f"{form}=")
        if self.kind not in (None, *get_args(Kind)):
            kinds = ", ".join(get_args(Kind))
            raise InputError("LANG003", f"there is no kind {self.kind!r}", f"use one of {kinds}")


class Definition(Operation):
    """A function marked with `@routine`. It is compiled when a program first needs it."""

    def __init__(self, function: FunctionType, options: Options) -> None:
        self.function = function
        self.options = options
        self.name = function.__name__
        self.fixed: Mapping[str, Any] = {}
        self._text = text_of(function.__code__, function.__globals__)
        functools.update_wrapper(self, function, updated=())

    @cached_property
    def source(self) -> Source:
        return source_of(self.function.__code__.co_filename, self._text)

    @cached_property
    def syntax(self) -> Function:
        code = self.function.__code__
        try:
            found = self.source.functions[code.co_firstlineno, code.co_name]
        except (KeyError, SyntaxError):
            cause = f"the source text of `{self.name}` is not available"
            remedy = "define it with `def` in a file or a notebook, and import an edited file again"
            raise InputError("LANG001", cause, remedy, file=code.co_filename) from None
        check_subset(found, self.source)
        return found

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    def specialize(self, **arguments: Any) -> Definition:
        """The routine with some compile-time arguments and angles fixed.

        For a `list[qubit]` or `list[bit]` parameter, give the length that it has as an entry point.
        """
        if unknown := sorted(arguments.keys() - self.signature.parameters.keys()):
            cause = f"`{self.name}` has no parameter `{unknown[0]}`"
            raise InputError("LANG003", cause, f"it has: {', '.join(self.signature.parameters)}")
        result = Definition(self.function, self.options)
        result._text, result.fixed = self._text, {**self.fixed, **arguments}
        return result

    def program(self, **arguments: Any) -> Program:
        """The verified program that has this routine, specialized, as its entry point."""
        from qvouch.lang.compiler import compile_program

        return compile_program(self.specialize(**arguments) if arguments else self)

    def __repr__(self) -> str:
        return self.name


@overload
def routine(function: Callable[..., Any], /) -> Definition: ...
@overload
def routine(
    *,
    adjoint: Operation | None = None,
    controlled: Operation | None = None,
    kind: Kind | None = None,
    opaque: bool = False,
) -> Callable[[Callable[..., Any]], Definition]: ...
def routine(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Marks a function as a routine. Its body is compiled, and never run by Python.

    `adjoint` and `controlled` declare those forms, the latter with the control as its first
    qubit; they are checked when the routine is compiled. `kind` states a kind for the verifier
    to hold it to. An `opaque` routine has no body, and nothing moves across it.
    """
    chosen = Options(**options)

    def mark(function: Callable[..., Any]) -> Definition:
        if not isinstance(function, FunctionType) or hasattr(function, "__wrapped__"):
            cause = "`@routine` takes a plain function"
            raise InputError("LANG001", cause, "put it directly above `def`")
        return Definition(function, chosen)

    return mark if function is None else mark(function)
