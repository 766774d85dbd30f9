"""Equations as SMT-LIB text. Each text is unsatisfiable only if what it asks about holds.

A matrix entry is a polynomial in w = exp(i pi / order) and in one variable for each atom of the
angles, which stands for exp(i atom / denominator). Since w^order = -1, an entry is `order` real
polynomials. If those agree for all real values of the variables they are the same polynomials,
and so agree on the unit circle too.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from qvouch import limits
from qvouch.check.evidence import Equation, not_proved
from qvouch.check.frame import declared_phase
from qvouch.ir.angle import ZERO, Angle, Atom
from qvouch.ir.circuit import Circuit
from qvouch.ir.gate_table import Basic, Primitive
from qvouch.ir.ops import Gate

MAX_QUBITS = 6
MAX_ORDER = 64
MAX_DEGREE = 64
# Solver work that one line of text is taken to cost, so that no text is too long to hand over.
WORK_PER_TERM = 50
# z3 does not count its work in multiplying terms out, so their monomials are counted here.
WORK_PER_MONOMIAL = 10

# The term for each (column, power of w) of a row that is not plainly zero.
Row: TypeAlias = dict[tuple[int, int], str]


class _Factor(NamedTuple):
    """w^power times a product of variables."""

    power: int = 0
    variables: str = ""

    def turned(self, power: int) -> "_Factor":
        return _Factor(self.power + power, self.variables)


def _primitives(circuit: Circuit) -> Iterator[Primitive]:
    """With masks of the circuit's wires."""
    for op, wires in circuit:
        assert isinstance(op, Gate)
        limits.spend(3 * len(op.definition.primitives))
        for kind, x, z, angle in op.definition.primitives:
            masks = (sum(1 << w for i, w in enumerate(wires) if mask >> i & 1) for mask in (x, z))
            yield Primitive(kind, next(masks), next(masks), angle)


def _scalar_phase(circuit: Circuit) -> Angle:
    """What is left when each rotation by a is written as exp(-i a / 2) times a polynomial."""
    halves = sum((primitive.angle for primitive in _primitives(circuit)), ZERO) / 2
    return declared_phase(circuit) - halves


def _atoms(angle: Angle) -> list[tuple[Atom | None, Fraction]]:
    """The rational part counts as a multiple of one more atom."""
    return [*angle.terms, *([(None, angle.rational)] if angle.rational else [])]


class _Encoder:
    def __init__(self, angles: list[Angle], width: int) -> None:
        self.width = width
        self.order = 4
        for angle in angles:
            self.order = math.lcm(self.order, angle.pi.denominator)
            if self.order > MAX_ORDER:
                raise not_proved(f"a rule's multiples of pi go in steps of at least pi/{MAX_ORDER}")
        self.denominators: defaultdict[Atom | None, int] = defaultdict(lambda: 1)
        for atom, factor in (term for angle in angles for term in _atoms(angle)):
            limits.spend(1 + (self.denominators[atom].bit_length() >> 3))
            self.denominators[atom] = math.lcm(self.denominators[atom], factor.denominator)
        self.variables = {atom: f"z{number}" for number, atom in enumerate(self.denominators)}
        # A monomial is a number with 32 bits for each variable's degree. Only counts rest on it.
        self.shifts = {name: 32 * place for place, name in enumerate(self.variables.values())}
        self.monomials, self.work = {"1.0": {0}}, 0
        self.lines = [f"(declare-const {name} Real)" for name in self.variables.values()]

    def exponential(self, angle: Angle) -> tuple[_Factor, _Factor]:
        """exp(i angle), as a numerator and a denominator."""
        sides = ["", ""]
        for atom, factor in _atoms(angle):
            degree = int(factor * self.denominators[atom])
            if abs(degree) > MAX_DEGREE:
                raise not_proved("a rule's angles are too finely divided; use symbols for them")
            sides[degree < 0] += f"{self.variables[atom]} " * abs(degree)
        return _Factor(int(angle.pi * self.order), sides[0]), _Factor(0, sides[1])

    def combine(self, *scaled: tuple[_Factor, Row]) -> Row:
        sums: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
        monomials: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
        for factor, row in scaled:
            product = sum(1 << self.shifts[v] for v in factor.variables.split() if v in self.shifts)
            limits.spend(1 + (1 + len(row)) * (len(factor.variables) >> 3))
            for (column, power), term in row.items():
                negative, power = divmod((power + factor.power) % (2 * self.order), self.order)
                self._spend(len(self.monomials[term]) * (WORK_PER_MONOMIAL + len(self.shifts)))
                monomials[column, power].update(each + product for each in self.monomials[term])
                term = f"(* {factor.variables}{term})" if factor.variables else term
                sums[column, power].append(f"(- {term})" if negative else term)
        named = {place: self._named(terms) for place, terms in sums.items()}
        self.monomials.update((name, monomials[place]) for place, name in named.items())
        return named

    def _spend(self, work: int) -> None:
        self.work += work
        limits.SOLVER_WORK.check(self.work)
        limits.spend(work >> 2)

    def _named(self, terms: list[str]) -> str:
        body = terms[0] if len(terms) == 1 else f"(+ {' '.join(terms)})"
        if not body.startswith("("):
            return body
        self._spend(WORK_PER_TERM)
        self.lines.append(f"(define-fun t{len(self.lines)} () Real {body})")
        return f"t{len(self.lines) - 1}"

    def scaled(self, rows: list[Row], *factors: _Factor) -> list[Row]:
        """The matrix times the sum of the factors."""
        return [self.combine(*((factor, row) for factor in factors)) for row in rows]

    def matrix(self, circuit: Circuit) -> tuple[list[Row], str, int]:
        """Rows, and the variables and power of sqrt(2) that they are to be divided by."""
        rows: list[Row] = [{(number, 0): "1.0"} for number in range(1 << self.width)]
        divisor, roots, minus, one = "", 0, self.order, _Factor()
        for kind, x, z, angle in _primitives(circuit):
            limits.spend(10 + len(rows))
            new_rows = []
            up, down = self.exponential(angle)
            for number, row in enumerate(rows):
                partner = rows[number ^ x]
                sign = minus * ((number ^ x) & z).bit_count()
                if kind == Basic.H:
                    own = one.turned(minus if number & x else 0)
                    row = self.combine((own, row), (one, partner))
                elif kind != Basic.ROTATE:
                    row = partner if number & z == z else row
                elif not x:
                    row = self.combine((up if sign // minus % 2 else down, row))
                else:
                    # Twice the rotation is (1 + exp(i a)) I + (1 - exp(i a)) P.
                    pauli = sign + minus // 2 * (x & z).bit_count()
                    across = (down.turned(pauli), partner), (up.turned(pauli + minus), partner)
                    row = self.combine((down, row), (up, row), *across)
                new_rows.append(row)
            rows = new_rows
            divisor += down.variables
            roots += 1 if kind == Basic.H else 2 * (kind == Basic.ROTATE and x != 0)
        return rows, divisor, roots


def _refutation(logic: str, lines: Iterable[str], failures: Iterable[str]) -> str:
    goal = f"(assert (or false {' '.join(failures)}))"
    return "\n".join([f"(set-logic {logic})", *lines, goal, "(check-sat)", ""])


def equality_obligation(equation: Equation) -> str:
    """That the two sides have the same matrix, phase included."""
    sides = (equation.before, equation.after)
    if max(side.width for side in sides) > MAX_QUBITS:
        raise not_proved(f"a rule has at most {MAX_QUBITS} qubits")
    phase = _scalar_phase(sides[0]) - _scalar_phase(sides[1])
    angles = [phase, *(primitive.angle for side in sides for primitive in _primitives(side))]
    encoder = _Encoder(angles, max(side.width for side in sides))
    matrices = [encoder.matrix(side) for side in sides]
    cleared = []
    for index, factor in enumerate(encoder.exponential(phase)):
        (rows, _, roots), (_, other_divisor, other_roots) = matrices[index], matrices[1 - index]
        rows = encoder.scaled(rows, _Factor(factor.power, factor.variables + other_divisor))
        doublings, odd = divmod(max(0, other_roots - roots), 2)
        rows = encoder.scaled(rows, _Factor(0, "2.0 " * doublings))
        eighth_turn = encoder.order // 4
        cleared.append(
            encoder.scaled(rows, _Factor(eighth_turn), _Factor(-eighth_turn)) if odd else rows
        )
    failures = (
        f"(distinct (- {left.get(place, '0.0')} {right.get(place, '0.0')}) 0.0)"
        for left, right in zip(*cleared, strict=True)
        for place in sorted({*left, *right})
    )
    return _refutation("QF_NRA", encoder.lines, failures)


def order_obligation(equation: Equation) -> str:
    """That whatever inputs an output follows in `after`, it follows in `before` too."""
    width = max(equation.before.width, equation.after.width)
    lines = [f"(declare-const in{wire} Bool)" for wire in range(width)]
    outputs = []
    for side in (equation.before, equation.after):
        reached = [f"in{wire}" for wire in range(width)]
        for _, wires in side:
            inputs, name = " ".join(reached[wire] for wire in wires), f"node{len(lines)}"
            lines.append(f"(define-fun {name} () Bool (or false {inputs}))")
            reached = [name if wire in wires else term for wire, term in enumerate(reached)]
        outputs.append(reached)
    failures = (f"(and {after} (not {before}))" for before, after in zip(*outputs, strict=True))
    return _refutation("QF_UF", lines, failures)
