"""Plain-text tables. They avoid rich, which takes longer to import than a small run takes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from qvouch.formats.suggest import plural

if TYPE_CHECKING:
    from qvouch.check.guarantee import Guarantee
    from qvouch.check.receipt import Receipt
    from qvouch.ir.resources import Resources

LABELS = {
    "qubits": "qubits",
    "gates": "gates",
    "two_qubit": "two-qubit",
    "t_count": "T-count",
    "toffoli": "Toffoli",
    "measurements": "measurements",
    "depth": "depth",
}
HEADLINE = ("gates", "two_qubit", "t_count", "depth")
_THE_OUTPUT = {
    "exact": "is exactly the same operation as the input",
    "global-phase": "is the same operation as the input, up to a global phase",
    "basis": "is the same as the input on each basis state, up to its phase",
    "distribution": (
        "has the same distribution of classical results as the input, starting from all zeros"
    ),
    "resource-only": "is for counting resources only, with no claim of meaning",
}


def printable(text: str) -> str:
    """Escapes control characters, with which a name in a file could rewrite the terminal."""
    return re.sub("[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return text.replace("\n", "\\n")


def joined(lines: Iterable[str]) -> str:
    """A line break in a name stays within its line, so a bundle cannot print a verdict."""
    return "\n".join(map(one_line, lines))


def clipped(text: str, length: int = 80) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def signed(change: int) -> str:
    return f"{change:+,}" if change else "0"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns of numbers are set to the right, and others to the left."""
    body = [[f"{c:,}" if isinstance(c, int) else one_line(str(c)) for c in row] for row in rows]
    lines = [list(header), *body]
    for column in range(len(header)):
        width = max(len(line[column]) for line in lines)
        numeric = all(re.fullmatch(r"[-+<=,.%e\d ]*", line[column]) for line in body)
        for line in lines:
            line[column] = line[column].rjust(width) if numeric else line[column].ljust(width)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def resource_table(columns: Mapping[str, Resources], *, change: bool | None = None) -> str:
    """Counts side by side, and the `change` between the last two: by default, if there are two."""
    counted = list(columns.values())
    change = len(counted) == 2 if change is None else change
    rows: list[list[object]] = []
    for field, label in LABELS.items():
        values = [getattr(resources, field) for resources in counted]
        if field in HEADLINE or len(set(values)) > 1:
            if field == "depth" and any(resources.depth_is_bound for resources in counted):
                label = "depth (at most)"
            rows.append([label, *values, *([change_text(*values[-2:])] if change else [])])
    return table(["", *columns, *["change"] * change], rows)


def change_text(before: int, after: int) -> str:
    if before == after:
        return ""
    return f"{(after - before) / before:+.1%}" if after < 1000 * before else signed(after - before)


def _numbers(values: Sequence[int], most: int = 32) -> str:
    return " ".join(map(str, values[:most])) + " ... (see --json)" * (len(values) > most)


def step_count(receipts: Iterable[Receipt]) -> int:
    return sum(sum(receipt.step_counts.values()) for receipt in receipts)


def relation_text(relation: str, verified: bool) -> str:
    return relation if verified else f"{relation} (UNVERIFIED)"


def guarantee_sentence(guarantee: Guarantee) -> str:
    text = f"The output {_THE_OUTPUT[guarantee.level.option]}"
    if guarantee.error:
        text = text.replace("exactly ", "") + f", within an error of {guarantee.error_bound:.3g}"
    if guarantee.placement is not None:
        text += ", under the stated placement of qubits"
    if guarantee.ancillas:
        text += f", given {plural(guarantee.ancillas, 'added ancilla qubit')} at zero"
    return f"{text}." if guarantee.verified else f"UNVERIFIED, since a step has no proof: {text}."


def guarantee_lines(guarantee: Guarantee, assumptions: Iterable[str]) -> list[str]:
    lines = [f"{guarantee_sentence(guarantee)} [{guarantee.relation}]"]
    placed = guarantee.placement
    if placed is not None and not placed.initial == placed.final == (*range(len(placed.final)),):
        lines.append(f"The input's qubits start on the wires {_numbers(placed.initial)}")
        lines.append(f"and end on the wires {_numbers(placed.final)}.")
    return lines + [f"It assumes that {assumption}." for assumption in assumptions]
