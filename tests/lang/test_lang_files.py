"""The documented examples, and programs printed as Python."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest

import qvouch
from qvouch import ops
from qvouch.analysis import distribution, linear_maps
from qvouch.lang.loading import load_python
from qvouch.lang.writer import write_python

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
ANSWERS = {
    "teleportation": (0, 1),
    "adder": (11 + 6, 1),
    "grover": (11, math.sin(7 * math.asin(1 / 4)) ** 2),
    "phase_estimation": (5, 1),
}


def chance_of(program, value):
    width = next(port.width for port in program.main.ports if port.name == "result")
    return sum(p for bits, p in distribution(program).items() if int(bits[-width:], 2) == value)


@pytest.mark.parametrize("name", ANSWERS)
def test_an_example_is_right_before_and_after_an_audited_optimization(name):
    value, chance = ANSWERS[name]
    program = qvouch.load(f"{EXAMPLES / name}.py:main")
    assert chance_of(program, value) == pytest.approx(chance)
    result = qvouch.optimize(program)
    assert qvouch.audit(result.bundle, source=program, output=result.program).verified
    assert chance_of(result.program, value) == pytest.approx(chance)


def test_the_adder_adds_every_pair():
    main = runpy.run_path(str(EXAMPLES / "adder.py"))["main"]
    for left in range(4):
        for right in range(4):
            program = main.program(left=left, right=right, width=2)
            assert chance_of(program, left + right) == pytest.approx(1)


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_files_as_people_save_them(tmp_path, newline):
    text = (EXAMPLES / "grover.py").read_text().rstrip().replace("\n", newline)
    (tmp_path / "GROVER.PY").write_bytes(text.encode("utf-8-sig"))
    assert qvouch.load(f"{tmp_path}/GROVER.PY:main").id == load_python(EXAMPLES / "grover.py").id


def printed(program, tmp_path):
    (tmp_path / "printed.py").write_text(write_python(program))
    return load_python(tmp_path / "printed.py")


def assert_same_meaning(first, second):
    values = [dict(zip(p.main.params, (0.3, 0.7, 1.1), strict=False)) for p in (first, second)]
    if first.main.qubit_count > 6:
        assert distribution(first) == pytest.approx(distribution(second))
        return
    expected, found = linear_maps(first, values[0]), linear_maps(second, values[1])
    assert expected.keys() == found.keys()
    assert all(np.allclose(expected[outcome], found[outcome]) for outcome in expected)


@pytest.mark.parametrize("name", ANSWERS)
def test_printed_examples_keep_their_meaning(name, tmp_path):
    program = load_python(EXAMPLES / f"{name}.py")
    assert_same_meaning(program, printed(program, tmp_path))


@pytest.mark.filterwarnings("ignore")
def test_printed_traps_keep_their_meaning(traps, tmp_path):
    same_ids = 0
    for path in sorted(set(traps.glob("*/*.qasm")) - {traps / "vendor-include" / "input.qasm"}):
        program = qvouch.load(path, loop_bound=4)
        again = printed(program, tmp_path)
        same_ids += again.id == program.id
        if again.id != program.id:
            assert_same_meaning(program, again)
    assert same_ids > 80


def test_any_name_or_label_stays_text(tmp_path):
    label = "'\"\nimport os  # \\"
    nodes = [ops.Gate("h").on(0), ops.TargetBoundary(3, 0, label).on(0, 1, 2)]
    ports = [qvouch.Port(name) for name in ("h", "lambda", "a): pass\n")]
    body = qvouch.ir.circuit.Region.of(nodes, span=qvouch.Reason.IMPORT << 56)
    root = qvouch.Routine.inferred("9 routine", ports, body, {})
    assert printed(qvouch.Program([root], [qvouch.Root(root.name)]), tmp_path).main.body == body


def test_deep_and_shared_blocks_become_functions(tmp_path):
    text = "OPENQASM 3; include 'stdgates.inc'; qubit q; ".replace("'", '"')
    text += "".join(f"for int i{n} in [0:1] {{ " for n in range(30)) + "t q;" + "}" * 30
    program = qvouch.loads(text)
    assert qvouch.resources(printed(program, tmp_path)) == qvouch.resources(program)
