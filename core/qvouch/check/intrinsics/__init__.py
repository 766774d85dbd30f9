"""The fixed table of structural rules. Their names and behaviour are part of the bundle format.

A window rule returns a circuit that is exactly equal to its window, phase included. A program
rule returns a program, and what relates it to the one given. Either refuses with Rejected.
"""

from collections.abc import Callable

from qvouch.check.guarantee import Guarantee
from qvouch.check.intrinsics import (
    binding,
    multi_control,
    observing,
    powers,
    programs,
    registers,
    unfolding,
)
from qvouch.ir.circuit import Circuit
from qvouch.ir.program import Program

__all__ = ["PROGRAM_RULES", "WINDOW_RULES"]

WINDOW_RULES: dict[str, Callable[..., Circuit]] = {
    "inline": unfolding.inline,
    "split-conditional": unfolding.split_conditional,
    "power": powers.power,
    "hoist": powers.hoist,
    "rebind": binding.rebind,
    "clone": binding.clone,
    "fuse": binding.fuse,
    "list-cases": registers.list_cases,
    "control-primitives": multi_control.control_primitives,
    "boolean-network": multi_control.boolean_network,
    "and-controls": multi_control.and_controls,
    "relative-phase": multi_control.relative_phase,
}

PROGRAM_RULES: dict[str, Callable[..., tuple[Program, Guarantee]]] = {
    "drop-phase": programs.drop_phase,
    "erase-declarations": programs.erase_declarations,
    "lift-ancillas": programs.lift_ancillas,
    "rename-registers": registers.rename_registers,
    "drop-diagonals": observing.drop_diagonals,
    "drop-unobserved": observing.drop_unobserved,
    "known-values": observing.known_values,
}
