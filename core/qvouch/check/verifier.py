"""Accepts a graph as well formed, or raises InputError with one of WRGR001 to WRGR007.

Values may come from a hostile file. What is checked stays true under exact rewrites, except the
proofs of ancilla scopes and the ceilings of roots.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from typing import TypeAlias, get_args
from weakref import WeakSet

from qvouch import limits
from qvouch._kernels import lib
from qvouch.check.ancillas import check_scope
from qvouch.check.footprint import Footprints
from qvouch.check.ownership import LIVES, follow, lives_of, port_lives
from qvouch.errors import InputError, QvouchError
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.circuit import Region, checked, longs
from qvouch.ir.program import Program, Root
from qvouch.ir.resources import COUNTS, resources, times_run
from qvouch.ir.routine import UNITARY_KINDS, Kind, Port, Routine
from qvouch.ir.span import MAX_FILES, REASON_SHIFT, Reason

Routines: TypeAlias = Mapping[str, Routine]

EFFECTS = frozenset(kind.effect for kind in ops.OP_TYPES.values() if kind.effect is not None)
ALLOWED_EFFECTS = {
    "classical": frozenset({"classical", "boundary", "fence"}),
    **dict.fromkeys(UNITARY_KINDS, frozenset({"fence"})),
    "measuring": EFFECTS - {"classical", "boundary"},
    "hybrid": EFFECTS,
}
_UNITS = ("dt", "ns", "us", "ms", "s")
_REBUILD = "correct whatever built the graph"
# Programs are immutable, so one verdict on each is enough.
_verified: WeakSet[Program] = WeakSet()


def _require(holds: object, code: str, cause: str, remedy: str = _REBUILD) -> None:
    if not holds:
        raise InputError(code, cause, remedy)


def _check_numbers(*numbers: int) -> None:
    limits.NUMBER_BITS.check(max(number.bit_length() for number in numbers))


def _check_part(op: ops.Structural, routine: Routine, ports: tuple[int, ...]) -> None:
    limits.spend(3 + (len(ports) >> 2) + (len(routine.name) >> 9))
    what = f"a {op.name} node gives {routine.name}"
    width = routine.qubit_count + routine.bit_count
    _require(len(ports) == width, "WRGR003", f"{what} {len(ports)} wires, not {width}")
    qubits, bits = ports[: routine.qubit_count], ports[routine.qubit_count :]
    if isinstance(op, ops.AncillaScope):
        lives = zip(qubits, port_lives(routine), strict=True)
        borrowed = all(life == LIVES["borrow"] for port, life in lives if port == ops.ANCILLA)
        _require(borrowed, "WRGR003", f"{what} an ancilla to keep", "only lend an ancilla")
        qubits = tuple(port for port in qubits if port != ops.ANCILLA)
    fits = all(0 <= port < op.qubit_count for port in qubits)
    fits = fits and all(0 <= port - op.qubit_count < op.bit_count for port in bits)
    _require(fits, "WRGR003", f"{what} an operand that it lacks, or one of the wrong type")
    controls = range(len(op.states)) if isinstance(op, ops.Controlled) else ()
    distinct = len({*controls, *qubits, *bits}) == len(controls) + len(qubits) + len(bits)
    _require(distinct, "WRGR003", f"{what} a wire that is already in use", "pass distinct wires")


def _check_structure(op: ops.Structural, routines: Routines) -> None:
    count = len(op.parts)
    fits = {"compute_use": count == 2, "conditional": count in (1, 2)}.get(op.name, count == 1)
    if isinstance(op, ops.Sequence | ops.DisjointGroup | ops.StaticSelect):
        fits = count > 0
    _require(fits, "WRGR005", f"a {op.name} node cannot have {count} parts")
    for part in op.parts:
        _require(part.routine in routines, "WRGR001", f"there is no routine {part.routine!r}")
        routine = routines[part.routine]
        given = len(part.args) + (isinstance(op, ops.Repeat) and op.indexed)
        cause = f"{routine.name} takes {len(routine.params)} angles, not {given}"
        _require(given == len(routine.params), "WRGR001", cause, "bind each parameter")
        _check_part(op, routine, part.ports)
    first = routines[op.parts[0].routine]
    if isinstance(op, ops.Adjoint | ops.Controlled | ops.Power | ops.ComputeUse):
        cause = f"a {op.name} node needs a unitary routine, and {first.name} is {first.kind}"
        remedy = "move measurements, resets, conditions and boundaries outside the node"
        _require(first.kind in UNITARY_KINDS, "WRGR005", cause, remedy)
    if isinstance(op, ops.Controlled):
        cause = f"a controlled node has {len(op.states)} controls on {op.qubit_count} qubits"
        _require(0 < len(op.states) <= op.qubit_count, "WRGR003", cause)
    elif isinstance(op, ops.Power):
        _check_numbers(*op.exponent.as_integer_ratio())
    elif isinstance(op, ops.DisjointGroup):
        ports = [port for part in op.parts for port in part.ports]
        cause = "two parts of a disjoint group share a wire"
        _require(len(set(ports)) == len(ports), "WRGR003", cause, "use a sequence instead")
    elif isinstance(op, ops.StaticSelect):
        chosen = op.choice is not None and 0 <= op.choice < count
        cause = "a selection among routines is unresolved, so it would be made at run time"
        _require(chosen, "WRGR002", cause, "choose one of its parts when compiling")
    elif isinstance(op, ops.Repeat):
        _check_numbers(op.count, op.start, op.step)
        cause, remedy = f"a repeat has the count {op.count}", "give it a count of zero or more"
        _require(op.count >= 0, "WRGR004", cause, remedy)
        listed = not op.rounds or (len(op.rounds), op.rounds[0]) == (op.count, op.parts[0].ports)
        _require(listed, "WRGR004", "the rounds of a repeat do not match its count and its part")
        for wires in op.rounds:
            _check_part(op, first, wires)
    elif isinstance(op, ops.Conditional | ops.While):
        bits = op.condition.bits
        _check_numbers(op.condition.value, *op.runs())
        _require(op.runs()[0] > 0, "WRGR004", "a while loop has a bound below 1")
        fits = all(0 <= bit - op.qubit_count < op.bit_count for bit in bits)
        fits = fits and len(set(bits)) == len(bits) and op.condition.comparator in ops.COMPARATORS
        _require(fits, "WRGR003", "a condition must compare distinct bits of its own node")


def verify_op(op: ops.Op, routines: Routines, footprints: Footprints | None = None) -> None:
    """Checks one operation, given that the routines it runs have been verified."""
    if isinstance(op, ops.Gate):
        return
    _require(type(op) in ops.OP_TYPES.values(), "WRGR005", f"{type(op).__name__} is no node kind")
    sized = min(op.qubit_count, op.bit_count) >= 0 and op.qubit_count + op.bit_count > 0
    _require(sized, "WRGR003", f"a {op.name} node needs one operand or more")
    limits.WIRES.check(op.qubit_count + op.bit_count)
    limits.spend(10 + 20 * len(op.parts) + len(op.params) + (op.qubit_count + op.bit_count) // 8)
    if isinstance(op, ops.Delay | ops.Box):
        timed = op.unit in _UNITS and (op.duration or 0) >= 0
        _require(timed, "WRGR005", f"a {op.name} has a negative duration or an unknown unit")
        _check_numbers(*(op.duration or 0).as_integer_ratio())
    if isinstance(op, ops.Structural):
        _check_structure(op, routines)
        lives_of(op, routines)
    if isinstance(op, ops.AncillaScope):
        check_scope(op, routines, footprints)


def _check_effects(routine: Routine, effects: Iterable[str]) -> None:
    for effect in sorted(effects):
        if effect not in ALLOWED_EFFECTS[routine.kind]:
            dispatches = effect == "classical" and routine.kind in UNITARY_KINDS
            cause = f"{routine.name} is {routine.kind}, so it cannot have the effect {effect!r}"
            remedy = "move that step to the caller, or declare a kind that allows it"
            raise InputError("WRGR002" if dispatches else "WRGR005", cause, remedy)
        cause = f"{routine.name} has the effect {effect!r} and does not declare it"
        _require(effect in routine.effects, "WRGR003", cause, "add it to the routine's effects")


def _check_signature(routine: Routine, routines: Routines) -> None:
    name = routine.name
    for port in routine.ports:
        known = port.width >= 0 and port.type in ("qubit", "bit") and port.mode in LIVES
        _require(known, "WRGR003", f"the port {port.name} of {name} has a bad size, type or mode")
    limits.WIRES.check(routine.qubit_count + routine.bit_count)
    _require(routine.kind in get_args(Kind), "WRGR005", f"{routine.kind!r} is no kind of routine")
    classical = routine.kind == "classical" and routine.qubit_count
    _require(not classical, "WRGR005", f"{name} is classical, and takes qubits")
    _check_effects(routine, routine.effects)
    for names in (routine.params, [generic for generic, _ in routine.generics]):
        _require(len(set(names)) == len(names), "WRGR001", f"{name} has two parameters of one name")
    for generic, value in routine.generics:
        cause = f"the generic argument {generic} of {name} is unresolved"
        _require(value is not None, "WRGR001", cause, "specialize the routine before using it")
    for form, controls in ((routine.adjoint, 0), (routine.controlled, 1)):
        if form is not None:
            other = routines[form]
            fits = {routine.kind, other.kind} <= set(UNITARY_KINDS)
            fits &= other.qubit_count == routine.qubit_count + controls
            fits &= (other.bit_count, len(other.params)) == (routine.bit_count, len(routine.params))
            cause = f"{form} cannot be the {'controlled form' if controls else 'adjoint'} of {name}"
            _require(fits, "WRGR005", cause, "both must be unitary, with matching ports and angles")
    if routine.design is not None:
        bound = () if routine.body is None else ("BoundToImplementation", "Certified")
        cause = f"{name} cannot have the status {routine.design.status}"
        _require(routine.design.status in ("Unbound", "Assumed", *bound), "WRGR001", cause)
    known_span = 0 <= routine.span < len(Reason) << REASON_SHIFT
    _require(known_span, "WRGR006", f"{name} has a malformed source span")


def _check_symbols(routine: Routine, params: set[str], angles: Iterable[Angle]) -> None:
    for angle in angles:
        if angle.symbols and (free := angle.symbols - params):
            cause = f"{min(free)} is not a parameter of {routine.name}"
            raise InputError("WRGR001", cause, "declare it, or give it a value")


class _Verifier:
    def __init__(
        self, routines: Routines, files: int, locate: Callable[[QvouchError, int], QvouchError]
    ) -> None:
        self.routines, self.files, self.locate = routines, files, locate
        self.footprints = Footprints(routines)
        self.span = 0  # of what is being checked

    def routine(self, routine: Routine) -> None:
        self.span = routine.span
        declared = len(routine.ports) + len(routine.params) + len(routine.generics)
        limits.spend(50 + 2 * declared)
        try:
            _check_signature(routine, self.routines)
            if routine.body is not None:
                self._nodes(routine, routine.body)
                self._ownership(routine, routine.body)
        except InputError as error:
            raise self.locate(error, self.span) from None

    def _nodes(self, routine: Routine, body: Region) -> None:
        _require(isinstance(body, Region), "WRGR005", f"the body of {routine.name} is no Region")
        limits.spend(2 * len(body.table) + (len(body.wires) >> 7))
        node = lib.qv_first_bad_span(longs(body.spans), len(body), self.files, len(Reason))
        cause = f"node {node} of {routine.name} has neither a source line nor a reason to exist"
        _require(node == len(body), "WRGR006", cause, "give it a span, or a Reason")
        params = set(routine.params)
        _check_symbols(routine, params, [body.phase])
        for code, op in enumerate(body.table):
            try:
                _check_symbols(routine, params, op.params)
                if not isinstance(op, ops.Gate):
                    verify_op(op, self.routines, self.footprints)
                    inner = (self.routines[part.routine].effects for part in op.parts)
                    _check_effects(routine, {op.effect or ""}.union(*inner) - {""})
            except InputError:
                self.span = body.spans[body.codes.tolist().index(code)]
                raise
        node = checked(lib.qv_first_misplaced(body._native, routine.qubit_count, routine.bit_count))
        if node < len(body):
            self.span = body.spans[node]
            cause = f"a node of {routine.name} uses a wire that it lacks, or one of the wrong type"
            raise InputError("WRGR003", cause, "give qubits first and then bits, all of them ports")

    def _ownership(self, routine: Routine, body: Region) -> None:
        others = (op for op in body.table if not isinstance(op, ops.Gate))
        steps = {op: lives_of(op, self.routines) for op in others}
        used = {life for step in steps.values() for life in step.values()}
        used |= {LIVES[port.mode] for port in routine.ports if port.type == "qubit"}
        if used <= {LIVES["borrow"]}:
            return
        limits.spend(3 * routine.qubit_count)
        declared, names = port_lives(routine), routine.wire_names
        lives = {wire: life._replace(after=life.before) for wire, life in enumerate(declared)}
        for self.span, (op, wires) in zip(body.spans, body, strict=True):
            if op not in steps:
                steps[op] = lives_of(op, self.routines)
            follow(lives, steps[op], wires, names)
        self.span = routine.span
        for wire, life in enumerate(declared):
            fault = "is consumed, but its caller expects it" if life.after else "is never discarded"
            remedy = "end its life exactly once, or change the mode of its port"
            cause = f"{names[wire]} of {routine.name} {fault}"
            _require(lives[wire] == life, "WRGR003", cause, remedy)


def verify_routine(routine: Routine, routines: Routines) -> None:
    """Checks one routine, given that the routines it refers to have been verified."""
    _Verifier(routines, MAX_FILES, lambda error, _: error).routine(routine)


def _check_root(program: Program, root: Root) -> None:
    routine = program.routines[root.routine]
    limits.spend(3 + len(routine.ports) + len(root.ceilings))
    names = [port.name for port in routine.ports]
    _require(len(set(names)) == len(names), "WRGR003", f"{routine.name} has two ports of one name")
    ports = routine.wire_ports
    for port, wire in zip(
        ports, accumulate((port.width for port in ports), initial=0), strict=False
    ):
        if port.name.startswith("$"):
            in_place = port == Port(f"${wire}", mode=port.mode)
            _require(in_place, "WRGR003", f"{port.name} is not the physical qubit of that number")
    for effect in sorted(root.effects - routine.effects):
        cause = f"the root requires the effect {effect!r}, which {routine.name} does not have"
        raise InputError("WRGR003", cause, "declare the effect, or do not require it")
    if root.ceilings:
        used = resources(Program(program.routines.values(), [root]))
        for name, ceiling in root.ceilings:
            _check_numbers(ceiling)
            _require(name in COUNTS, "WRGR007", f"{name!r} is none of {', '.join(COUNTS)}")
            cause = f"{routine.name} has {name} = {getattr(used, name)}, over its ceiling {ceiling}"
            _require(getattr(used, name) <= ceiling, "WRGR007", cause, "raise the ceiling")


def _check_continuations(program: Program) -> None:
    routines = [each for each in program.routines.values() if "boundary" in each.effects]
    table = [op for each in routines for op in each.ops]
    labels = {op.label for op in table if isinstance(op, ops.TargetBoundary)}
    for op in table:
        if isinstance(op, ops.ClassicalContinuation):
            cause = f"the continuation {op.label!r} has no target boundary of that label"
            _require(op.label in labels, "WRGR003", cause, "add the boundary that it resumes from")


def verify(program: Program) -> None:
    """Checks a whole program. Recursion and missing routines were refused when it was made."""
    if program in _verified:
        return
    verifier = _Verifier(program.routines, len(program.sources), program.locate)
    runs: dict[str, int] = {}
    for name, routine in program.routines.items():
        verifier.routine(routine)
        # Nested repeats multiply, and every count that is reported must stay printable.
        runs[name] = 1
        for op in routine.ops if routine.references else ():
            if isinstance(op, ops.Structural):
                each = zip(op.parts, times_run(op), strict=True)
                runs[name] = max(runs[name], *(n * runs[part.routine] for part, n in each))
        _check_numbers(runs[name])
    _check_continuations(program)
    for root in program.roots:
        try:
            _check_root(program, root)
        except InputError as error:
            raise program.locate(error, program.routines[root.routine].span) from None
    _verified.add(program)
