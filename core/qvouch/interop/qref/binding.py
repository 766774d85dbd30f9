"""Builds the routines of a design, around the implementations that there are for it."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

from attrs import evolve

from qvouch import limits
from qvouch.check.verifier import verify
from qvouch.errors import InputError
from qvouch.interop.qref.totals import Parameters, Wired, wired
from qvouch.ir import ops
from qvouch.ir.circuit import CircuitBuilder, Region
from qvouch.ir.program import Program, Root
from qvouch.ir.routine import Design, Port, Routine
from qvouch.ir.span import MAX_FILES, Reason, SourceFile, Span

_IMPORTED = Span(reason=Reason.IMPORT).pack()


class _Built(NamedTuple):
    """A routine, and which of its qubits enter and leave by each port. The rest start there."""

    routine: Routine
    inputs: dict[str, list[int]]
    outputs: dict[str, list[int]]


def _misfit(cause: str, remedy: str) -> InputError:
    return InputError("QREF003", cause, remedy)


class _Builder:
    def __init__(self) -> None:
        self.routines: dict[str, Routine] = {}
        self.sources: list[SourceFile] = []
        self._adopted: dict[Program, Routine] = {}
        self._numbers: dict[str, Iterator[int]] = {}

    def add(self, routine: Routine) -> Routine:
        numbers = self._numbers.setdefault(routine.name, count())
        names = (routine.name + f"_{number}" * (number > 0) for number in numbers)
        name = next(name for name in names if name not in self.routines)
        self.routines[name] = evolve(routine, name=name)
        return self.routines[name]

    def adopt(self, program: Program) -> Routine:
        """Takes in an implementation's routines and source files, and returns its root."""
        if program in self._adopted:
            return self._adopted[program]
        names: dict[str, str] = {}
        shift = Span(file=len(self.sources)).pack()
        self.sources += program.sources
        if len(self.sources) > MAX_FILES:
            raise _misfit(f"the implementations have over {MAX_FILES} files", "join some of them")
        for name, routine in program.routines.items():
            body = routine.body
            if body is not None:
                table = [
                    o.renamed(names) if isinstance(o, ops.Structural) else o for o in body.table
                ]
                spans = [span + shift for span in body.spans]
                body = Region(table, body.codes, body.wires, spans, body.phase)
            elif name in self.routines:
                raise _misfit(f"the opaque routine {name} is named twice", "rename one of them")
            adjoint, controlled = (
                names.get(n or "") for n in (routine.adjoint, routine.controlled)
            )
            routine = evolve(routine, body=body, adjoint=adjoint, controlled=controlled)
            names[name] = self.add(evolve(routine, span=routine.span + shift)).name
        self._adopted[program] = self.routines[names[program.main.name]]
        return self._adopted[program]

    def build(self, spec: Wired) -> _Built:
        inputs, wires = {}, count()
        for port, (direction, _) in spec.ports.items():
            if direction != "output":
                inputs[port] = [next(wires) for _ in range(_size(spec, port))]
                limits.WIRES.check(max(inputs[port], default=0))
        if spec.children:
            return self._composite(spec, inputs)
        # What comes in by the input ports goes out by the output ports, in order.
        ends = {port: direction for port, (direction, _) in spec.ports.items()}
        entering = [wire for port in inputs if ends[port] == "input" for wire in inputs[port]][::-1]
        outputs = {port: inputs[port] for port in inputs if ends[port] == "through"}
        for port in (port for port in ends if ends[port] == "output"):
            size = range(_size(spec, port))
            outputs[port] = [entering.pop() if entering else next(wires) for _ in size]
        width = next(wires)
        if spec.implementation is None:
            return _Built(self._routine(spec, width, []), inputs, outputs)
        real = self.adopt(spec.implementation)
        if real.params or (spec.ports and real.qubit_count != width):
            takes = f"{real.qubit_count} qubits and {len(real.params)} angles"
            cause = f"{spec.path} has {width} qubits, and its implementation takes {takes}"
            raise _misfit(cause, "check the parameters, or bind another implementation")
        call = (real.call(), list(range(real.qubit_count)))
        return _Built(self._routine(spec, real.qubit_count, [call], real.name), inputs, outputs)

    def _composite(self, spec: Wired, inputs: dict[str, list[int]]) -> _Built:
        carried, used = dict(inputs), set[str]()
        entering = sum(map(len, inputs.values()))
        fresh = count(entering)

        def arriving(target: str) -> list[int]:
            source = spec.sources.get(target, "")
            if source not in carried or source in used:
                cause = f"{spec.path}.{target} needs a connection of its own"
                raise _misfit(cause, "connect one port to it, which goes nowhere else")
            used.add(source)
            return carried[source]

        calls: list[tuple[ops.Structural, list[int]]] = []
        for child in spec.children:
            routine, entries, exits = self.build(child)
            given: dict[int, int] = {}
            for port, own in entries.items():
                given.update(zip(own, arriving(f"{child.name}.{port}"), strict=True))
            wires = [given[q] if q in given else next(fresh) for q in range(routine.qubit_count)]
            carried |= {f"{child.name}.{p}": [wires[q] for q in own] for p, own in exits.items()}
            calls.append((routine.call(), wires))
            limits.WIRES.check(max(wires))
        outputs = {
            port: inputs[port] if direction == "through" else arriving(port)
            for port, (direction, _) in spec.ports.items()
            if direction != "input"
        }
        width = next(fresh)
        if spec.repeats != 1:
            leaving = [wire for wires in outputs.values() for wire in wires]
            if leaving != list(range(width if spec.ports else 0)) or spec.repeats % 1:
                cause = f"{spec.path} cannot be repeated {spec.repeats} times on the same qubits"
                raise _misfit(cause, "let its outputs be its inputs, in the same order")
            once = self._routine(evolve(spec, path=f"#{spec.name}_round"), width, calls)
            repeat = ops.Repeat(width, once.bit_count, (once.invocation(),), int(spec.repeats))
            calls = [(repeat, list(range(width)))]
        return _Built(self._routine(spec, width, calls), inputs, outputs)

    def _routine(
        self,
        spec: Wired,
        width: int,
        calls: list[tuple[ops.Structural, list[int]]],
        implementation: str | None = None,
    ) -> Routine:
        """Each call gets bits of its own."""
        limits.WIRES.check(width)
        if not width:
            raise _misfit(f"{spec.path} acts on no qubits", "give it ports, or an implementation")
        builder, bits = CircuitBuilder(), count(width)
        for op, qubits in calls:
            builder.add(op, [*qubits, *(next(bits) for _ in range(op.bit_count))], _IMPORTED)
        ports = [Port("q", width), Port("c", next(bits) - width, "bit")]
        body = builder.region() if calls else None
        routine = Routine.inferred(spec.name, (p for p in ports if p.width), body, self.routines)
        design = Design(spec.status, _specification(spec), implementation)
        return self.add(evolve(routine, design=design, span=_IMPORTED))


def _size(spec: Wired, port: str) -> int:
    size = spec.ports[port][1]
    if size is None:
        raise _misfit(f"the port {spec.path}.{port} has no size", "state one")
    limits.WIRES.check(size)
    return size


def _port_qubits(spec: Wired) -> int:
    """Of the routine and all below it, which is the work of building them."""
    own = sum(_size(spec, port) for port in spec.ports)
    return own + sum(map(_port_qubits, spec.children))


def _specification(spec: Wired) -> str:
    ports = [{"name": n, "direction": d, "size": size} for n, (d, size) in spec.ports.items()]
    costs = [
        {"name": name, "type": spec.resource_types[name], "value": str(value)}
        for name, value in spec.resources.items()
    ]
    routine = {"name": spec.name.lstrip("#"), "ports": ports, "resources": costs}
    return json.dumps({"version": "v1", "program": routine}, sort_keys=True)


def bind(
    design: Program, implementations: Mapping[str, Program], *, parameters: Parameters = None
) -> Program:
    """The design as a hierarchy of routines, each with its status. Names are as in `estimate`.

    An implementation takes the qubits of the input and through ports in the order listed, then
    any that the outputs have beyond those. A routine without one stays design-only.
    """
    builder, top = _Builder(), wired(design, parameters, implementations)
    limits.EXPANSION.check(_port_qubits(top))
    root = builder.build(top).routine
    program = Program(builder.routines.values(), [Root(root.name)], builder.sources)
    verify(program)
    return program
