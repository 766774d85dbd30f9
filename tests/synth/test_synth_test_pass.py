import itertools
from pathlib import Path

import planted_bugs
import pytest
from commands import qvouch, write

from qvouch import Rule, rule_pass, synth
from qvouch.ir.gate_table import GATES
from qvouch.synth.fuzzing import campaign, trial
from qvouch.synth.fuzzing.coverage import Coverage
from qvouch.synth.fuzzing.explorer import Explorer
from qvouch.synth.fuzzing.scopes import graph_of
from qvouch.synth.fuzzing.stimuli import Stimuli
from qvouch.synth.fuzzing.subject import Subject
from qvouch.synth.queries import operations

FEARS_COMPUTES = """
import qvouch

@qvouch.rewrite("f")
def f(editor):
    assert not list(editor.nodes("compute_use")), "a compute"

@qvouch.hookimpl
def qvouch_passes():
    return [f]
"""

PLANTED = planted_bugs.__file__
# The benchmark runs all twenty. These need a fence, a control, an idle qubit and a rare angle.
QUICK = ("barrier-fence", "global-phase-under-control", "idle-qubit-not-clean", "angle-precision")
LONG_RULE = rule_pass("long", [Rule("wrong", "t a; cy a, b; ry(x) b; ch b, c; s c;", "t a;")])
FAULTY = """
import os, signal, time
import qvouch

@qvouch.rewrite("dies")
def dies(editor):
    print("noise on stdout")
    for node in editor.nodes("cy"):
        os.kill(os.getpid(), signal.SIGKILL)

@qvouch.rewrite("raises")
def raises(editor):
    for node in editor.nodes("measure"):
        editor.next(node, node.qubits[0]).name

@qvouch.rewrite("idle")
def idle(editor):
    pass

@qvouch.rewrite("rounds")
def rounds(editor):
    for node in editor.nodes("rz"):
        float(node.params[0])

@qvouch.rewrite("declines")
def declines(editor):
    raise qvouch.InputError("MINE001", "it needs a target")

@qvouch.hookimpl
def qvouch_passes():
    return [dies, raises, idle, rounds, declines]
"""


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("faulty.py", FAULTY)


@pytest.fixture
def _in_process(monkeypatch):
    """Saves starting two processes for each pass."""

    class Inline:
        def __init__(self, subject, hash_seed):
            self.recipe = subject.recipe()
            self.coverage = Coverage(step.pass_.function for step in self.recipe.body.leaves())

        def run(self, program, time_limit):
            return trial._trial(self.recipe, self.coverage, program)

        def close(self):
            pass

    monkeypatch.setattr(campaign, "Sandbox", Inline)


@pytest.mark.usefixtures("_in_process")
@pytest.mark.parametrize("name", QUICK)
def test_a_planted_bug_is_found_and_shrunk(name):
    failure = campaign.run_campaign(Subject(name, (PLANTED,), {}, {}), programs=2000).failure
    assert failure.kind == "refused edit"
    assert operations(failure.program) <= 5
    fixed = campaign._Judge(Subject(name, (PLANTED,), {"fixed": True}, {}))
    assert fixed(failure.program, 60).status in ("idle", "changed")


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        (f"tie-break-determinism --plugin {PLANTED}", "non-determinism", "different edits"),
        (
            f"commutation-never-settles --plugin {PLANTED} --time-limit 1",
            "non-termination",
            "planted_bugs.py:",
        ),
        ("dies --plugin faulty.py", "crash", "signal 9"),
    ],
)
def test_failures_that_only_another_process_shows(arguments, kind, message, monkeypatch):
    # Each step of shrinking would cost a process or a time limit.
    monkeypatch.setattr(campaign, "shrink", lambda program, fails: program)
    found = qvouch(f"test-pass {arguments} --programs 500 --json", exits=1).json
    assert (found["ok"], found["kind"]) == (False, kind)
    assert message in found["message"]


@pytest.mark.usefixtures("_in_process")
def test_the_printed_program_fails_in_optimize_too():
    out = qvouch("test-pass raises --plugin faulty.py -o failing.qasm", exits=1).out
    assert "FAILED (crash). The smallest such program has 1 operation:" in out
    assert "faulty.py:13: " in out
    assert "measure q[0] -> c[0];" in out
    command = "optimize failing.qasm -o out.qasm --plugin faulty.py --passes raises"
    assert "AttributeError" in qvouch(command, exits=1).err


@pytest.mark.usefixtures("_in_process")
def test_a_pass_that_never_fires_gets_a_warning():
    done = qvouch("test-pass idle --plugin faulty.py --programs 20")
    assert "fired on 0 of 20 programs" in done.out
    assert "never changed a program" in done.err
    with pytest.warns(UserWarning, match="never changed"):
        synth.check_pass("idle", plugins=["faulty.py"], programs=5)


@pytest.mark.usefixtures("_in_process")
def test_declining_is_no_failure_but_taking_a_symbol_for_a_number_is():
    out = qvouch("test-pass declines --plugin faulty.py --programs 5").out
    assert "It declined 5, such as: it needs a target" in out
    assert "faulty.py:22: " in qvouch("test-pass rounds --plugin faulty.py", exits=1).out


@pytest.mark.usefixtures("_in_process")
def test_the_helper_tries_the_left_side_of_each_rule():
    with pytest.raises(AssertionError, match="the rule 'wrong' is wrong"):
        synth.check_pass(LONG_RULE, programs=1)


@pytest.mark.usefixtures("_in_process")
def test_the_report_is_the_same_for_any_number_of_workers(monkeypatch):
    monkeypatch.setattr(campaign, "STREAM_LENGTH", 5)
    reports = [qvouch(f"test-pass cancel --programs 10 -j {jobs} --json").json for jobs in (1, 2)]
    assert reports[0] == reports[1]
    assert reports[0]["programs"] == 10
    assert reports[0]["fired"] > 0


@pytest.mark.usefixtures("_in_process")
@pytest.mark.parametrize(
    "arguments",
    [
        *("group-disjoint", "lift-ancillas", "merge-computes", "relative-phase-toffolis"),
        *("reuse-ancillas", "specialize-controls", "use-declared-forms"),
        "resynthesize-2q --error-budget 1e-3",
        """schedule --target line --options 'delays = "asap"'""",
    ],
)
def test_passes_that_need_a_rare_shape_fire_at_once(arguments):
    assert qvouch(f"test-pass {arguments} --programs 4 --json").json["fired"] > 0


def test_a_dirty_ancilla_stays_an_ordinary_qubit():
    def nodes(body):
        text = f"def scope(qubits=2): {body}\ndef main(qubits=2): scope(0, 1)"
        return [op.name for op in graph_of(synth.parse(text)).main.body.table]

    assert nodes("cx(0, 1); t(1); cx(0, 1)") == ["ancilla_scope"]
    assert nodes("cx(0, 1)") == ["call"]


@pytest.mark.usefixtures("_in_process")
def test_a_failure_that_openqasm_cannot_hold_prints_as_a_program_that_fails_again():
    write("p.py", FEARS_COMPUTES)
    write("found.py", qvouch("test-pass f --plugin p.py --json", exits=1).json["program"])
    assert "a compute" in qvouch("optimize found.py -o o.qvg --plugin p.py --passes f", 1).err


def test_programs_cover_every_gate_and_structure():
    names = set()
    for program in itertools.islice(Explorer(Stimuli("0"), []), 250):
        routines = trial.graph_of(program).routines.values()
        names |= {op.name for routine in routines for op in routine.body.table}
    structures = {"call", "controlled", "adjoint", "repeat", "conditional", "while"}
    assert names >= {*GATES, *structures, "measure", "reset", "barrier"}


@pytest.mark.parametrize(
    "arguments",
    ["cancle", "cancel --options reach", "cancel --options 'far = 1'", "cancel --seconds 0"],
)
def test_bad_usage(arguments):
    qvouch(f"test-pass {arguments}", exits=2)
    assert [path.name for path in Path().iterdir()] == ["faulty.py"]
