import json
import subprocess
import sys
from pathlib import Path

import pytest

import qvouch
from qvouch import InputError, Rejected, Undecided, limits
from qvouch.formats.bundle import write_bundle

pytestmark = pytest.mark.filterwarnings("ignore")
TRAPS = Path(__file__).parents[1] / "traps"
EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
EQUAL = [p for p in sorted(TRAPS.glob("*/[rp]*.qasm")) if p.parent.name != "vendor-include"]
WRONG = sorted(TRAPS.glob("*/wrong.qasm"))


def qasm(body, head="qubit[3] q; bit[2] c;"):
    return qvouch.loads(f'OPENQASM 3; include "stdgates.inc"; {head}\n{body}', loop_bound=3)


def proved(first, second, **options):
    """The relation, once the written bundle has passed an audit that is tied to both ends."""
    bundle = write_bundle(qvouch.certify(first, second, **options).bundle)
    audit = qvouch.audit(bundle, source=first, output=second, **options)
    assert audit.verified and audit.source_bound and audit.output_bound
    return audit.relation


@pytest.mark.parametrize("path", EQUAL, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_right_and_plain_traps_are_proved_both_ways(path):
    assert proved(path.with_stem("input"), path, loop_bound=5)
    assert proved(path, path.with_stem("input"), loop_bound=5)


@pytest.mark.parametrize("path", WRONG, ids=lambda path: path.parent.name)
def test_wrong_traps_are_refuted(path):
    # Without its barriers a circuit is the same operation, so no input tells the two apart.
    expected = Undecided if path.parent.name == "barrier-fence" else Rejected
    for budget in (0, 1e-7):
        with pytest.raises(expected):
            qvouch.certify(path.with_stem("input"), path, loop_bound=5, error_budget=budget)


MEASURE = "c[0] = measure q[0]; c[1] = measure q[1];"
PAIRS = {
    "the same graph": ("h q[0]; x q[1];", "x q[1]; h q[0];"),
    "nothing on one side": ("h q[2]; h q[2];", ""),
    "moved past another wire's measurement": (
        "h q[1]; c[0] = measure q[0]; cx q[0], q[1]; cx q[0], q[1]; t q[1]; barrier q[1];",
        "h q[1]; cz q[0], q[1]; cz q[0], q[1]; c[0] = measure q[0]; t q[1]; barrier q[1];",
    ),
    "one condition, or one for each gate": (
        f"{MEASURE} if (c == 1) {{ cz q[1], q[2]; }}",
        f"{MEASURE} if (c == 1) h q[1]; if (c == 1) cx q[2], q[1]; if (c == 1) h q[1];",
    ),
    "else": (
        f"{MEASURE} if (c[0]) {{ x q[2]; }} else {{ s q[2]; }}",
        f"{MEASURE} if (!c[0]) {{ t q[2]; t q[2]; }} if (c[0]) {{ x q[2]; }}",
    ),
    "a shared body against two": (
        "if (c[0]) z q[0]; if (c[1]) z q[1];",
        "if (c[0]) { s q[0]; s q[0]; } if (c[1]) { h q[1]; x q[1]; h q[1]; }",
    ),
    "a loop too long to unroll": (
        "for int i in [1:1000000000000] { h q[0]; cx q[1], q[0]; h q[0]; rx(0.1) q[1]; }",
        "for int i in [1:1000000000000] { cz q[0], q[1]; rx(0.1) q[1]; }",
    ),
    "a loop against its sum": (
        "for int i in [1:1000000000] { rz(0.001) q[0]; }",
        "rz(1000000) q[0];",
    ),
    "many controls": (
        "ctrl(2) @ ry(0.5) q[0], q[1], q[2];",
        "ry(0.25) q[2]; ccx q[0], q[1], q[2]; ry(-0.25) q[2]; ccx q[0], q[1], q[2];",
    ),
    "an identity that needs z3": (
        "cu(0.1, 0.2, 0.3, 0) q[0], q[1];",
        "p(0.25) q[0]; p(0.05) q[1]; cx q[0], q[1]; u3(-0.05, 0, -0.25) q[1]; cx q[0], q[1];"
        "u3(0.05, 0.2, 0) q[1];",
    ),
}


@pytest.mark.parametrize("case", PAIRS)
def test_equivalent_pairs(case):
    first, second = map(qasm, PAIRS[case])
    assert proved(first, second) and proved(second, first)


def test_the_required_relation_decides():
    plain = qasm(f"h q[0]; {MEASURE}")
    phase, diagonal = qasm(f"gphase(1); h q[0]; {MEASURE}"), qasm(f"t q[0]; h q[0]; {MEASURE}")
    unseen = qasm(f"cx q[1], q[0]; h q[0]; h q[2]; {MEASURE}")
    ladder = [(phase, "exact", "global-phase"), (diagonal, "global-phase", "basis")]
    for other, too_strong, enough in [*ladder, (unseen, "basis", "distribution")]:
        with pytest.raises(Rejected, match="CERT001"):
            qvouch.certify(plain, other, require=too_strong)
        assert proved(plain, other, require=enough) != "ExactEquivalent"
    with pytest.raises(Rejected, match="probabilit"):
        qvouch.certify(plain, qasm(f"x q[0]; {MEASURE}"), require="distribution")
    assert proved(qasm("s q[0]; s q[0];"), qasm("z q[0];"), require="exact") == "ExactEquivalent"


def test_a_phase_before_a_measurement_is_no_witness():
    with pytest.raises(Undecided, match="--require basis"):
        qvouch.certify(qasm(f"h q[0]; t q[0]; {MEASURE}"), qasm(f"h q[0]; {MEASURE}"))


def test_a_peeled_loop_is_not_called_different():
    loop = "while (c[0]) { h q[0]; c[0] = measure q[0]; }"
    peeled = f"if (c[0]) {{ h q[0]; c[0] = measure q[0]; }} {loop}"
    with pytest.raises(Undecided):
        qvouch.certify(qasm(f"{MEASURE} {loop}"), qasm(f"{MEASURE} {peeled}"))


def test_the_error_budget_decides():
    first, second = qasm("rx(0.5) q[0];"), qasm("rx(0.500002) q[0];")
    assert proved(first, second, error_budget=1.1e-6) == "ApproximateWithin"
    with pytest.raises(Rejected):
        qvouch.certify(first, second, error_budget=1e-7)
    with pytest.raises((Rejected, Undecided)):
        qvouch.certify(first, second, error_budget=0.9e-6)


def test_wires_pair_by_position_unless_their_names_disagree():
    first = qasm("cx a, b;", "qubit a; qubit b;")
    assert proved(first, qasm("cx a[0], a[1];", "qubit[2] a;"))
    for body in ("cx a, b;", "cx b, a;"):
        with pytest.raises(Undecided, match="different places"):
            qvouch.certify(first, qasm(body, "qubit b; qubit a;"))
    with pytest.raises(Undecided, match=r"has 2 qubits.* second 3 qubits"):
        qvouch.certify(first, qasm("cx q[0], q[1];", "qubit[3] q;"))


@pytest.mark.parametrize("name", ["teleportation", "adder", "phase_estimation"])
def test_a_python_program_against_its_openqasm(name):
    program = qvouch.load(EXAMPLES / f"{name}.py")
    fitted = qvouch.optimize(program, passes=["inline", "cancel"], format="qasm3").program
    assert proved(program, qvouch.loads(qvouch.dumps(fitted, format="qasm3")))


def test_the_work_limit_gives_no_verdict(set_limit):
    set_limit(limits.CERTIFY_WORK, 1)
    with pytest.raises(Undecided, match="QVOUCH_LIMIT_CERTIFY_WORK"):
        qvouch.certify(qasm("s q[0]; s q[0];"), qasm("z q[0];"))


def test_relations_that_say_nothing_are_refused():
    for require in ("resource-only", "distribution"):
        with pytest.raises(InputError):
            qvouch.certify(qasm("h q[0];"), qasm("x q[0];"), require=require)


def test_the_command_line(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "qvouch", *map(str, arguments), "--json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, json.loads(done.stdout)

    first, right, wrong = (
        TRAPS / "pending-flip-sign" / f"{n}.qasm" for n in ("input", "right", "wrong")
    )
    code, data = run("certify", first, wrong, "--receipts", "proof.qvr")
    assert (code, data["code"], data["witness"]["input"]) == (1, "CERT001", "0")
    assert not list(tmp_path.iterdir())
    code, data = run("certify", first, right, "--receipts", "proof.qvr")
    assert (code, data["ok"], data["verified"], data["error_bound"]) == (0, True, True, 0)
    code, audited = run("audit", "proof.qvr", "--source", first, "--output", right)
    assert code == 0 and audited["output_graph_id"] == data["output_graph_id"]
    code, data = run(
        "certify", *(TRAPS / "barrier-fence" / f"{n}.qasm" for n in ("input", "wrong"))
    )
    assert (code, data["code"], data["line"]) == (3, "CERT002", 6)
    (tmp_path / "a.qasm").write_bytes(first.read_bytes())
    assert run("certify", "a.qasm", right, "--receipts", "a.qasm")[0] == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("rx(1e8 * sqrt(2.0) * sqrt(2.0)) q[0];", "rx(2e8) q[0];"),
        ("rx(floor(sqrt(3.0) * sqrt(3.0))) q[0];", "rx(3) q[0];"),
        (
            "gate k a { h a; p(pi + 1e-13) a; h a; } pow(0.5) @ k q[0];",
            "h q[0]; p((1e-13 - pi) / 2) q[0]; h q[0];",
        ),
    ],
)
def test_rounding_does_not_make_equal_programs_different(first, second):
    with pytest.raises(Undecided):
        qvouch.certify(qasm(first), qasm(second))


def test_an_ordinary_expression_still_has_a_witness():
    with pytest.raises(qvouch.Different):
        qvouch.certify(qasm("rx(sqrt(2.0)) q[0];"), qasm("rx(1.41) q[0];"))
