"""Words for messages: counts, and suggestions for mistyped names."""

from collections.abc import Iterable

_GATE_NICKNAMES = {"cnot": "cx", "toffoli": "ccx", "fredkin": "cswap", "hadamard": "h", "not": "x"}


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A question that offers the nearest known name, or nothing if none is near."""
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), list(known), n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else ""


def choices(name: object, known: Iterable[str]) -> str:
    """A suggestion, or else all the known names."""
    known = list(known)
    return suggestion(str(name), known) or f"use one of: {', '.join(known)}"


def gate_choices(name: str) -> str:
    from qvouch.ir.gate_table import GATES

    return choices(_GATE_NICKNAMES.get(name.lower(), name), GATES)
