"""qvouch as a CustomPass."""

from collections.abc import Callable
from typing import Any

from pytket.passes import CustomPass

from qvouch.interop.exporting import require_same_places
from qvouch.interop.pytket.reading import from_pytket
from qvouch.interop.pytket.writing import to_pytket
from qvouch.pipeline.api import optimize
from qvouch.pipeline.result import Result


def custom_pass(*, on_result: Callable[[Result], object] | None = None, **options: Any) -> Any:
    """A pytket pass that optimizes a circuit. `options` are those of `qvouch.optimize`.

    pytket keeps track of global phases, so `require` is "exact" unless it is given. `on_result`
    receives the Result, with its receipts, for each circuit.
    """

    def transform(circuit: Any) -> Any:
        source = from_pytket(circuit)
        result = optimize(source, **{"require": "exact", **options})
        require_same_places(result.guarantee.placement, source)
        optimized = to_pytket(result.program, like=circuit)
        for qubit in circuit.created_qubits:
            optimized.qubit_create(qubit)
        for qubit in circuit.discarded_qubits:
            optimized.qubit_discard(qubit)
        if on_result is not None:
            on_result(result)
        return optimized

    return CustomPass(transform, "qvouch")
