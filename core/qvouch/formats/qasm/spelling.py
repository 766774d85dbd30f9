"""Names, numbers and angles as text that reads back exactly."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction

from qvouch.formats.qasm import dialects
from qvouch.formats.qasm.problems import inexpressible
from qvouch.ir.angle import Angle, Atom

_WORDS_2 = "OPENQASM include qreg creg gate opaque measure reset barrier if pi"
_WORDS_3 = (
    "def return let for in while switch case default else box delay const input output qubit bit "
    "bool int uint float angle complex array duration stretch durationof void ctrl negctrl inv pow "
    "gphase extern cal defcal defcalgrammar break continue end pragma nop readonly mutable true "
    "false im tau euler \u03c0 \u03c4 \u2107"
)
_FUNCTIONS = "sin cos tan exp ln log sqrt floor ceiling mod asin acos atan arcsin arccos arctan"
KEYWORDS = {2: frozenset(_WORDS_2.split()), 3: frozenset(f"{_WORDS_2} {_WORDS_3}".split())}
_TAKEN = {
    version: KEYWORDS[version].union(dialects.LIBRARIES[library], _FUNCTIONS.split(), ["U"])
    for version, library in dialects.LIBRARY_OF.items()
}
_FUNCTION_NAMES: dict[int, dict[str, str | None]] = {
    2: {"arcsin": "asin", "arccos": "acos", "arctan": "atan", "floor": None, "trunc": None},
    3: {"ln": "log"},
}
_LONGEST_DECIMAL = 400
_LETTERS = ("Lu", "Ll", "Lt", "Lm", "Lo", "Nl")


def _is_identifier(name: str, version: int) -> bool:
    """Python's identifiers also have accents that combine, and the digits of other scripts."""
    letters = (c.isascii() or (version == 3 and unicodedata.category(c) in _LETTERS) for c in name)
    return name.isidentifier() and all(letters)


def is_name(name: str, version: int) -> bool:
    return _is_identifier(name, version) and name not in KEYWORDS[version]


class Names:
    """Hands out identifiers that clash with nothing here or in the scopes around."""

    def __init__(
        self, version: int, used: Iterable[str] = (), outer: "Names | None" = None
    ) -> None:
        self._version = version
        self._used = set(used)
        self._outer = outer
        self._suffixes: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._used or (self._outer is not None and name in self._outer)

    def new(self, wanted: str) -> str:
        stem = wanted
        if self._version == 2 or not _is_identifier(stem, 3):
            stem = re.sub(r"\W+", "_", stem, flags=re.ASCII).strip("_")
            stem = stem[:1].lower() + stem[1:] if stem[:1].isalpha() else f"g{stem}"
        name = stem
        while name in self or name in _TAKEN[self._version]:
            self._suffixes[stem] = self._suffixes.get(stem, 0) + 1
            name = f"{stem}_{self._suffixes[stem]}"
        self._used.add(name)
        return name


def _decimal(value: Fraction) -> str | None:
    """A literal with a decimal point, if one of moderate length is exact."""
    numerator, denominator = value.as_integer_ratio()
    places = denominator.bit_length()
    if places > 4 * _LONGEST_DECIMAL or 10**places % denominator:
        return None
    digits = str(numerator * 10**places // denominator)
    significant = digits.rstrip("0")
    if len(significant) > _LONGEST_DECIMAL:
        return None
    exact = Decimal(f"{significant}e{len(digits) - len(significant) - places}")
    mantissa, mark, exponent = format(exact, "f" if exact.adjusted() > -7 else "e").partition("e")
    return f"{mantissa}{'' if '.' in mantissa else '.0'}{mark}{exponent}"


def number(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value.numerator)
    return _decimal(value) or f"{value.numerator}.0/{value.denominator}"


def duration(amount: Fraction, unit: str) -> str:
    text = number(amount)
    return f"{amount.numerator}{unit}/{amount.denominator}" if "/" in text else f"{text}{unit}"


def _multiple(factor: Fraction, name: str, *, real: bool) -> str:
    """`real` says that dividing by an integer is safe: the name is not an integer itself."""
    text = {1: name, -1: f"-{name}"}.get(factor.numerator, f"{factor.numerator}*{name}")
    if factor.denominator == 1:
        return text
    text = f"{text}/{factor.denominator}{'' if real else '.0'}"
    decimal = _decimal(factor) if factor.denominator > 99 else None
    return min(text, f"{decimal}*{name}", key=len) if decimal else text


def angle(value: Angle, symbols: Mapping[str, str], version: int) -> str:
    parts = [_multiple(value.pi, "pi", real=True)] if value.pi else []
    for atom, factor in value.terms:
        parts.append(_multiple(factor, _atom(atom, symbols, version), real=version == 2))
    if value.rational or not parts:
        parts.append(number(value.rational))
    return " + ".join(parts).replace("+ -", "- ")


def _atom(atom: Atom, symbols: Mapping[str, str], version: int) -> str:
    if isinstance(atom, str):
        if atom not in symbols:
            raise inexpressible(f"the unbound parameter '{atom}'", version)
        return symbols[atom]
    texts = [angle(argument, symbols, version) for argument in atom.arguments]
    if len(texts) == 2:
        first, second = (t if t.isidentifier() or t.isdigit() else f"({t})" for t in texts)
        if atom.function == "div":
            return f"({'1.0*' if version == 3 else ''}{first}/{second})"
        if atom.function == "pow" and version == 3 and not second.isdigit():
            # Other readers may truncate a negative power of an integer.
            first = f"{first}.0" if first.isdigit() else f"(1.0*{first})"
        mark = "*" if atom.function == "mul" else "^" if version == 2 else "**"
        return f"({first}{mark}{second})"
    name = _FUNCTION_NAMES[version].get(atom.function, atom.function)
    if name is None or (name == "trunc" and not atom.arguments[0].symbols):
        raise inexpressible(f"the function {atom.function}", version)
    return f"int(1.0*({texts[0]}))" if name == "trunc" else f"{name}({texts[0]})"
