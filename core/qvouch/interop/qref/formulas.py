"""Evaluates a resource formula, exactly where it can. Nothing in one is run as Python."""

import ast
import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

from qvouch import limits
from qvouch.errors import InputError

Number: TypeAlias = Fraction | float
# A number, or a name such as `N`, `child.T_gates` or `#in_0`, the size of a port.
_TOKEN = re.compile(r"(?P<number>(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)|#?[A-Za-z_]\w*(\.#?\w+)*")


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, float) or isinstance(exponent, float) or exponent.denominator > 1:
        return math.pow(base, exponent)
    bits = max(base.numerator.bit_length(), base.denominator.bit_length()) - 1
    limits.NUMBER_BITS.check(bits * abs(exponent.numerator))
    return base**exponent.numerator


def _log(value: Number, base: Number = math.e) -> Number:
    """Exact for a whole power of the base, so that a ceiling around it is right."""
    above, below = value.as_integer_ratio()
    result = (math.log(above) - math.log(below)) / math.log(base)
    if not isinstance(base, Fraction):
        return result
    whole = round(result)
    nearest = _power(base, Fraction(whole))
    if nearest == value:
        return Fraction(whole)
    # Rounding must not carry the result across the whole number beside it.
    if (value > nearest) == (base > 1):
        return max(result, math.nextafter(whole, math.inf))
    return min(result, math.nextafter(whole, -math.inf))


def _root(value: Number) -> Number:
    root = Fraction(*map(math.isqrt, value.as_integer_ratio()))
    return root if root * root == value else math.sqrt(value)


def _round(value: Number, digits: Number = Fraction(0)) -> Number:
    limits.NUMBER_BITS.check(3 * abs(int(digits)))
    return round(Fraction(value), int(digits))


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("ceil", "floor", "exp", "sin", "cos", "tan")},
    **{"ceiling": math.ceil, "round": _round, "abs": abs, "mod": operator.mod, "sqrt": _root},
    **{"min": lambda *values: min(values), "max": lambda *values: max(values)},
    **{"log": _log, "ln": _log, "log2": lambda value: _log(value, Fraction(2))},
    "log10": lambda value: _log(value, Fraction(10)),
}


@lru_cache(maxsize=4096)
def _parsed(text: str) -> tuple[ast.expr, list[str]]:
    """The tree, in which the name `_i` stands for the i-th number or name of the text."""
    tokens: list[str] = []

    def placeholder(found: re.Match[str]) -> str:
        tokens.append(found[0])
        return f" _{len(tokens) - 1} "

    limits.EXPRESSION_SIZE.check(len(text))
    source = _TOKEN.sub(placeholder, text).replace("^", "**").replace("#", "?")
    return ast.parse(" ".join(source.split()), mode="eval").body, tokens


def _number(text: str) -> Fraction:
    limits.NUMBER_BITS.check(3 * (len(text) + abs(int(text.lower().partition("e")[2] or 0))))
    return Fraction(text)


def evaluate(formula: object, look_up: Callable[[str], Number]) -> Number:
    """`look_up` gives the value of a name, or raises InputError."""
    text = str(formula)

    def value(node: ast.expr) -> Number:
        match node:
            case ast.Name():
                token = tokens[int(node.id[1:])]
                meaning = _number if token[0] in "0123456789." else look_up
                result: Any = math.pi if token in ("pi", "PI") else meaning(token)
            case ast.BinOp():
                result = _OPERATORS[type(node.op)](value(node.left), value(node.right))
            case ast.UnaryOp():
                result = _OPERATORS[type(node.op)](value(node.operand))
            case ast.Call(func=ast.Name(id=function), keywords=[]):
                name = tokens[int(function[1:])]
                if name.lower() not in _FUNCTIONS:
                    remedy = f"use one of {', '.join(sorted(_FUNCTIONS))}"
                    raise InputError("QREF002", f"there is no function {name}", remedy)
                result = _FUNCTIONS[name.lower()](*map(value, node.args))
            case _:
                raise SyntaxError
        limits.NUMBER_BITS.check(max(map(int.bit_length, result.as_integer_ratio())))
        return result if isinstance(result, float) else Fraction(result)

    try:
        if isinstance(formula, float) and not math.isfinite(formula):
            raise OverflowError
        tree, tokens = _parsed(text)
        return value(tree)
    except (RecursionError, MemoryError):
        fault, remedy = "is nested too deeply", "shorten it, or the chain of names behind it"
    except (SyntaxError, LookupError, TypeError):
        fault, remedy = "is not a formula", "use numbers, names, + - * / ^ and functions"
    except (ArithmeticError, ValueError):
        fault, remedy = "has no finite real value", "check the values of its parameters"
    raise InputError("QREF002", f"{text[:200]!r} {fault}", remedy)
