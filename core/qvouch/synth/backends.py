"""The back ends that can run a program."""

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

import numpy as np

from qvouch.errors import InputError
from qvouch.formats.files import PathLike
from qvouch.formats.suggest import choices
from qvouch.ir.matrix import Matrix
from qvouch.synth.interpreter import interpret
from qvouch.synth.outcome import Branch, Outcome
from qvouch.synth.printers.notation import to_notation
from qvouch.synth.printers.pennylane import to_catalyst, to_pennylane
from qvouch.synth.queries import is_unitary
from qvouch.synth.scripts import run_script
from qvouch.synth.tree import Program

OUR_OWN = ("tree", "qasm3", "lang", "optimized")
# Each peer is named after its module, and comes from this distribution.
PEERS = {"qiskit": "qiskit", "pennylane": "pennylane", "catalyst": "pennylane-catalyst"}
_PRINTERS = {"pennylane": to_pennylane, "catalyst": to_catalyst}


def installed_backends() -> list[str]:
    return [*OUR_OWN, *filter(find_spec, PEERS)]


def require_backend(name: str) -> None:
    if name not in (*OUR_OWN, *PEERS):
        cause = f"there is no back end {name!r}"
        raise InputError("SYNT004", cause, choices(name, (*OUR_OWN, *PEERS)))
    if name in PEERS and not find_spec(name):
        package = PEERS[name] if name == "catalyst" else f"'qvouch[{name}]'"
        raise InputError("SYNT004", f"{name} is not installed", f"pip install {package}")


def evaluate(
    program: Program,
    *,
    backend: str = "tree",
    time_limit: float | None = None,
    pipeline: PathLike = "default",
    plugins: Iterable[PathLike] = (),
) -> Outcome:
    """Runs a program from all zeros: in this process or, given a time limit, as a file in another.

    `tree` interprets the tree, and is the reference. `qasm3` and `lang` print it, read that back
    and simulate it; `optimized` simulates what the pipeline makes of it. The others are peers.
    """
    require_backend(backend)
    if backend in _PRINTERS or time_limit is not None:
        text = script(program, backend, pipeline, plugins)
        return outcome_of(run_script(text, time_limit), program, backend)
    if backend == "tree":
        return interpret(program)
    if backend == "qiskit":
        from qvouch.synth.qiskit_gates import evolve

        return interpret(program, evolve)
    from qvouch.synth import graph_backends

    if backend == "optimized":
        return graph_backends.optimized(program, pipeline, plugins)
    return graph_backends.read_back(program, backend)


def script(program: Program, backend: str, pipeline: PathLike, plugins: Iterable[PathLike]) -> str:
    """Python text whose `result()` runs the program on the back end."""
    if backend in _PRINTERS:
        return _PRINTERS[backend](program)
    options = f", pipeline={str(pipeline)!r}, plugins={list(map(str, plugins))!r}"
    return (
        f'from qvouch import synth\n\nPROGRAM = """\n{to_notation(program)}"""\n\n\n'
        "def result():\n"
        f"    return synth.evaluate(synth.parse(PROGRAM), backend={backend!r}"
        f"{options * (backend == 'optimized')})\n"
    )


def outcome_of(result: Any, program: Program, backend: str) -> Outcome:
    """What a script's `result()` stands for."""
    if isinstance(result, Outcome):
        return result
    state, bits = result if backend == "catalyst" else (result, None)
    array = np.array(state, dtype=np.complex128)
    if array.ndim == 1:
        branch = Branch(None if bits is None else tuple(bits), _reversed_qubits(array))
        return Outcome((branch,), "amplitudes" if is_unitary(program) else "sample")
    weights, vectors = np.linalg.eigh(array)
    states = (vectors * np.sqrt(np.maximum(weights, 0))).T
    return Outcome(tuple(Branch(None, _reversed_qubits(state)) for state in states))


def _reversed_qubits(state: Matrix) -> Matrix:
    """In PennyLane, wire 0 is the highest bit of an index."""
    return state.reshape([2] * (len(state).bit_length() - 1)).transpose().ravel()
