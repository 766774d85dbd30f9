"""The graph that a pass is given, with the nodes that a tree cannot hold.

A function stands for such a node by the start of its name, so it is varied and shrunk like any:

- `compute`: its last statement is the use, and the others are the compute.
- `scope`: its last qubit is an ancilla.
- `declared`: it has a declared adjoint.
"""

import contextlib

import attrs

from qvouch.check.verifier import verify
from qvouch.errors import QvouchError
from qvouch.ir import ops
from qvouch.ir.angle import Angle
from qvouch.ir.program import Program as Graph
from qvouch.synth.fuzzing.stimuli import undoing
from qvouch.synth.lowering import Lowering
from qvouch.synth.specializer import specialize_checked
from qvouch.synth.tree import Block, Function, Program

_ROLES = ("compute", "scope", "declared")


def graph_of(program: Program) -> Graph:
    """Where the verifier refuses the roles, as for a dirty ancilla, all functions are plain."""
    program = specialize_checked(program, symbolic=True)
    if any(function.name.startswith(_ROLES) for function in program.functions):
        with contextlib.suppress(QvouchError):
            graph = _WithRoles(assume_bounds=True).graph(program)
            verify(graph)
            return graph
    return Lowering(assume_bounds=True).graph(program)


class _WithRoles(Lowering):
    def function(self, function: Function) -> None:
        super().function(function)
        name, statements = function.name, function.body.statements
        bodies = {}
        if name.startswith("compute"):
            bodies = {"first": statements[:-1], "use": statements[-1:]}
        elif name.startswith("declared"):
            bodies = {"undo": tuple(new for old in reversed(statements) for new in undoing(old))}
        for part, body in bodies.items():
            super().function(attrs.evolve(function, name=f"{part}_{name}", body=Block(body)))
        if "undo" in bodies:
            self.routines[name] = attrs.evolve(self.routines[name], adjoint=f"undo_{name}")

    def call(self, name: str, angles: list[Angle]) -> ops.Op:
        width = self.routines[name].qubit_count
        if name.startswith("compute"):
            parts = (self.routines[f"{part}_{name}"] for part in ("first", "use"))
            return ops.ComputeUse(width, 0, tuple(part.invocation(angles) for part in parts))
        if name.startswith("scope") and width > 1:
            part = ops.Invocation(name, angles, [*range(width - 1), ops.ANCILLA])
            return ops.AncillaScope(width - 1, 0, (part,))
        return super().call(name, angles)
