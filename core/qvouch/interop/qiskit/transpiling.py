"""qvouch as a TransformationPass."""

import base64
import warnings
from typing import Any

from qiskit.circuit import ControlFlowOp
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.transpiler import TransformationPass

from qvouch.errors import InputError, QvouchError
from qvouch.formats.bundle import write_bundle
from qvouch.formats.values import convert
from qvouch.interop.exporting import require_same_places
from qvouch.interop.qiskit.reading import from_qiskit
from qvouch.interop.qiskit.writing import to_qiskit
from qvouch.pipeline.api import optimize
from qvouch.pipeline.config import OnFailure


class QvouchPass(TransformationPass):  # type: ignore[misc]
    """Optimizes a circuit, and checks every edit. `options` are those of `qvouch.optimize`.

    Qiskit keeps track of global phases, so `require` is "exact" unless it is given. With a Qiskit
    `target` the circuit must lie on it already, and stays on it. The Result is left in
    `property_set["qvouch"]`, and its summary and bundle in the circuit's `metadata["qvouch"]`.
    With `on_failure="skip"`, a circuit that cannot be handled is left as it is, with a warning.
    """

    def __init__(
        self, *, target: Any = None, on_failure: OnFailure = "stop", **options: Any
    ) -> None:
        super().__init__()
        self._target = getattr(target, "target", target)
        self._on_failure = convert(on_failure, OnFailure, "on_failure")
        self._options = {"require": "exact", **options}

    def run(self, dag: Any) -> Any:
        earlier = {key: value for key, value in (dag.metadata or {}).items() if key != "qvouch"}
        try:
            circuit, record = self._optimized(dag_to_circuit(dag))
            dag = circuit_to_dag(circuit)
        except QvouchError as error:
            if self._on_failure != "skip":
                raise
            warnings.warn(f"qvouch left the circuit as it was: {error}", stacklevel=2)
            record = {"ok": False, "code": error.code, "message": error.cause}
        dag.metadata = {**earlier, "qvouch": record}
        return dag

    def _optimized(self, circuit: Any) -> tuple[Any, dict[str, Any]]:
        options, target = dict(self._options), self._target
        # Without a device, Qiskit still passes a target: one that lists nothing.
        if target is not None and hasattr(target, "operation_names") and not target.operation_names:
            target = None
        source = from_qiskit(circuit, loop_bound=options.pop("loop_bound", None))
        result = optimize(source, target=target, **options)
        require_same_places(result.guarantee.placement, source)
        optimized = to_qiskit(result.program, like=circuit)
        if hasattr(target, "instruction_supported"):
            _require_supported(optimized, range(optimized.num_qubits), target)
        self.property_set["qvouch"] = result
        # Qiskit saves and sends metadata as JSON.
        bundle = base64.b64encode(write_bundle(result.bundle)).decode("ascii")
        return optimized, {**result.summary(), "bundle": bundle}


def _require_supported(circuit: Any, qubits: Any, target: Any) -> None:
    """Qiskit's targets can say more than ours, so theirs has the last word."""
    places = dict(zip(circuit.qubits, qubits, strict=True))
    for item in circuit.data:
        on = tuple(places[qubit] for qubit in item.qubits)
        if isinstance(item.operation, ControlFlowOp):
            for block in item.operation.blocks:
                _require_supported(block, on, target)
        elif item.name not in ("barrier", "store") and not target.instruction_supported(
            item.name, on
        ):
            cause = f"the target has no {item.name} on the qubits {on}"
            raise InputError("INTR003", cause, "translate and route the circuit first")


def bundle_of(circuit: Any) -> bytes:
    """The receipts that the pass left with a circuit, as the bytes of a .qvr file."""
    record = (circuit.metadata or {}).get("qvouch", {})
    if "bundle" not in record:
        cause = f"the circuit has no receipts: {record.get('message', 'qvouch did not run on it')}"
        raise InputError("INTR004", cause, 'transpile it with optimization_method="qvouch"')
    return base64.b64decode(record["bundle"])
