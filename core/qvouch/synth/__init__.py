"""Makes programs, to find a pass's bugs and a gate set's rules. Names load on first use.

`tree` has the node classes, `make` helps to write them, and `strategies` is for Hypothesis.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qvouch.synth.backends import evaluate as evaluate
    from qvouch.synth.builder import Builder as Builder
    from qvouch.synth.enumerator import Enumerator as Enumerator
    from qvouch.synth.enumerator import Specification as Specification
    from qvouch.synth.errors import Unsupported as Unsupported
    from qvouch.synth.fuzzing.campaign import check_pass as check_pass
    from qvouch.synth.lowering import to_graph as to_graph
    from qvouch.synth.notation import parse as parse
    from qvouch.synth.printers.lang import to_lang as to_lang
    from qvouch.synth.printers.notation import to_notation as to_notation
    from qvouch.synth.printers.pennylane import to_catalyst as to_catalyst
    from qvouch.synth.printers.pennylane import to_pennylane as to_pennylane
    from qvouch.synth.printers.qasm import to_qasm3 as to_qasm3
    from qvouch.synth.queries import fill as fill
    from qvouch.synth.queries import holes as holes
    from qvouch.synth.queries import variables as variables
    from qvouch.synth.queries import walk as walk
    from qvouch.synth.scope import check as check
    from qvouch.synth.shrinking import shrink as shrink

_NAMES = {
    "backends": "evaluate",
    "builder": "Builder",
    "enumerator": "Enumerator Specification",
    "errors": "Unsupported",
    "fuzzing.campaign": "check_pass",
    "lowering": "to_graph",
    "notation": "parse",
    "printers.lang": "to_lang",
    "printers.notation": "to_notation",
    "printers.pennylane": "to_catalyst to_pennylane",
    "printers.qasm": "to_qasm3",
    "queries": "fill holes variables walk",
    "scope": "check",
    "shrinking": "shrink",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted([*_HOMES, "make", "tree"])

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        if name in ("make", "strategies", "tree"):
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
