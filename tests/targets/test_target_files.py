import json

import pytest
from attrs import evolve
from qiskit.circuit import Parameter, library
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import InstructionProperties, Target

import qvouch
from qvouch.cli.main import run
from qvouch.formats.target import load_target

GOOD = 'gates = ["rz", "sx", "x", "cx"]\ncouplings = [[0, 1], [1, 2]]\n'
PROGRAM = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[3];\nh q[0];\nccx q[0],q[1],q[2];\n'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.qasm").write_text(PROGRAM)
    return tmp_path


def answer(capsys, line):
    status = run([*line.split(), "--json"])
    return status, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ('gates = ["rz", "cnot"]', "TRGT001", 1),
        ("gates = []", "TRGT001", 1),
        ("qubits = 3", "CONF003", 1),
        (GOOD + "qbits = 3", "CONF003", 3),
        (GOOD + "qubits = 0", "TRGT001", 3),
        (GOOD + "qubits = 2", "TRGT002", 2),
        (GOOD + "qubits = 4", "TRGT003", 2),
        (GOOD + "qubits = 1000000000", "WRGR007", 2),
        (GOOD + 'loops = "no"', "CONF005", 3),
        (GOOD + "dt = 0", "TRGT001", 3),
        (GOOD + "[durations]\ncx = 1", "TRGT001", 3),
        (GOOD + "[durations]\ncz = 1", "CONF003", 4),
        (GOOD + "[durations]\nrz = 0\nsx = -1\nx = 1\ncx = 1\nmeasure = 1", "TRGT001", 5),
        ('gates = ["cx"]\ncouplings = [[0, 1], [2, 3]]', "TRGT003", 2),
        ('gates = ["cx"]\ncouplings = [[0, 0]]', "TRGT002", 2),
        ('gates = ["cx"]\ncouplings = [[0, -1]]', "TRGT002", 2),
        ('gates = ["cx"]\ncouplings = [[0, 1, 2]]', "TRGT002", 2),
        ('gates = ["cx"]\ndirected = true', "TRGT002", 2),
        ("gates = [", "CONF009", 1),
    ],
)
def test_a_bad_target_is_refused_at_its_line(text, code, line, tmp_path):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(qvouch.InputError) as caught:
        load_target(tmp_path / "bad.toml")
    assert (caught.value.code, caught.value.line) == (code, line)


def test_the_id_follows_the_meaning(tmp_path):
    (tmp_path / "a.toml").write_text(GOOD)
    respelled = '\ufeffcouplings = [[2, 1], [0, 1]] # a\r\ngates = ["cx", "x", "sx", "rz"]'
    (tmp_path / "B.TOML").write_bytes(respelled.encode())
    target = load_target(tmp_path / "a.toml")
    assert load_target(tmp_path / "B.TOML").id == target.id
    changes = [{"loops": True}, {"dt": 1}, {"durations": {"cx": 1}}, {"gates": ["cx"]}]
    changes += [{"couplings": [(0, 1), (1, 2)]}, {"couplings": None}]
    assert len({target.id, *(evolve(target, **change).id for change in changes)}) == 7


def test_a_backend_gives_its_gates_couplings_and_durations():
    pairs = [[0, 1], [2, 1]]
    backend = GenericBackendV2(
        3, ["rz", "sx", "x", "ecr"], coupling_map=pairs, control_flow=True, seed=1
    )
    target = load_target(backend)
    assert (target.gates, target.couplings) == ({"rz", "sx", "x", "ecr"}, {(0, 1), (2, 1)})
    assert (target.qubits, target.reset, target.conditionals, target.loops) == (3, True, True, True)
    longest = max(each.duration for each in backend.target["ecr"].values())
    assert float(target.durations["ecr"]) == pytest.approx(longest * 1e9, abs=1e-3)
    assert qvouch.optimize(qvouch.loads(PROGRAM), target=backend).guarantee.target == target.id


def test_gates_that_only_a_part_of_a_qiskit_target_has_are_left_out():
    device, everywhere = Target(num_qubits=3), {(q,): InstructionProperties() for q in range(3)}
    device.add_instruction(library.RZGate(Parameter("a")), everywhere)
    device.add_instruction(library.RXGate(1.0), everywhere)
    device.add_instruction(library.HGate(), {(0,): None})
    device.add_instruction(library.CXGate(), {(0, 1): None})
    device.add_instruction(library.CZGate(), {(0, 1): None, (1, 2): None})
    target = load_target(device)
    assert (target.gates, target.reset, target.loops) == ({"rz", "cz"}, False, False)


@pytest.mark.parametrize("name", ["line", "ion-trap"])
def test_another_target_fails_the_audit_even_if_the_output_fits_it(name, folder, capsys):
    status, made = answer(capsys, f"optimize in.qasm -o out.qasm --passes cancel --target {name}")
    assert (status, made["target"]) == (0, load_target(name).id)
    status, audited = answer(capsys, f"audit out.qvr --output out.qasm --target {name}")
    assert (status, audited["placement"]) == (0, made["placement"])
    (folder / "other.toml").write_text(f"gates = {sorted(load_target(name).gates)}")
    status, audited = answer(capsys, "audit out.qvr --target other.toml")
    assert (status, audited["code"]) == (1, "WTRN007")


def test_a_routed_program_is_not_accepted_as_plainly_equal(folder, capsys):
    answer(capsys, "optimize in.qasm -o out.qasm --passes cancel --target line")
    status, audited = answer(capsys, "audit out.qvr")
    assert (status, audited["code"]) == (1, "WTRN007")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('gates = ["u3", "cx"]\nqubits = 2', "too wide"),
        ('gates = ["u3", "cx"]\ncouplings = [[0, 1], [2, 3]]', "disconnected"),
        ('gates = ["u3"]', "cannot express"),
        ('gates = ["h", "s", "cx"]', "cannot express"),
    ],
)
def test_an_impossible_target_exits_2_and_names_the_cause(text, cause, folder, capsys):
    (folder / "device.toml").write_text(text)
    status, data = answer(capsys, "optimize in.qasm -o out.qasm --target device.toml")
    assert status == 2
    assert cause in data["message"]
    assert not list(folder.glob("out.*"))


def test_a_plan_keeps_the_least_and_records_its_choice(folder, capsys):
    (folder / "in.qasm").write_text(PROGRAM + "ccx q[0],q[1],q[2];\n")
    line = (
        "plan in.qasm -o out.qasm --passes lower --passes cancel --target line --choose-by duration"
    )
    status, data = answer(capsys, line)
    times = [each["resources"]["duration_ns"] for each in data["candidates"]]
    assert (status, data["chosen"]) == (0, "cancel")
    assert times[1] < times[0]
    assert data["candidates"][1]["resources"]["qubits"] == 3
    last = qvouch.audit("out.qvr", source="in.qasm", output="out.qasm", target="line").bundle
    policy = last.receipts[-1].policy
    assert (policy["chosen"], policy["by"], len(policy["candidates"])) == ("cancel", "duration", 2)
    assert policy["candidates"][1]["output_graph_id"] == data["output_graph_id"]
    first = (folder / "out.qvr").read_bytes()
    answer(capsys, line)
    assert (folder / "out.qvr").read_bytes() == first
    assert answer(capsys, f"{line} --choose lower")[1]["chosen"] == "lower"


def test_a_plan_goes_on_past_a_candidate_that_fails(folder, capsys):
    (folder / "poor.toml").write_text('gate_set = ["h"]\n[[step]]\npass = "cancel"\n')
    status, data = answer(capsys, "plan in.qasm --pipeline poor.toml --passes cancel")
    assert (status, data["chosen"], data["candidates"][0]["code"]) == (0, "cancel", "LOWR001")
    assert answer(capsys, "plan in.qasm --pipeline poor.toml")[0] == 2
    for wrong in ("--choose-by size", "--choose-by duration", "--choose best"):
        assert answer(capsys, f"plan in.qasm {wrong}")[1]["code"] == "PLAN001"
