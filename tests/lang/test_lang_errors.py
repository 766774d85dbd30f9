import json
import subprocess
import sys

import pytest

from qvouch import InputError, limits
from qvouch.lang import h, measure, qubit, routine
from qvouch.lang.loading import load_python

HELPERS = """
@routine
def pair() -> tuple[qubit, qubit]:
    return qubit(), qubit()

@routine
def peek(q: qubit) -> bool:
    return measure_in_place(q)

@routine
def same(q: qubit) -> qubit:
    return q

@routine
def two(qs: qubit[2]):
    pass

@routine
def untyped(q):
    pass

def plain(q):
    pass

SHARED = [1]

@routine
def main(a: qubit, b: qubit, qs: qubit[3], m: bool, theta: angle):
"""
# Each body's faulty line ends in "#".
BODIES = [
    ("LANG004", "twice at once", "cx(a, a) #"),
    ("LANG004", "`qs[1]`", "cx(qs[1], qs[-2]) #"),
    ("LANG004", "`qs[1]`", "cx(qs[:2], qs[1:]) #"),
    ("LANG004", "`qs[0]`", "for q in qs:\n    cx(qs[0], q) #"),
    ("LANG004", "moved qubit `q`", "q = qubit()\nmeasure(q)\nh(q) #"),
    ("LANG004", "previous round", "q = qubit()\nfor _ in range(3):\n    measure(q) #"),
    ("LANG004", "that it controls", "with control(a):\n    cx(a, b) #"),
    ("LANG004", "copied", "p = q = qubit() #"),
    ("LANG005", "no name", "h(qubit()) #"),
    ("LANG005", "no name", "peek(qubit()) #"),
    ("LANG005", "no name", "h(same(a)) #"),
    ("LANG005", "other qubits", "discard(pair()[0]) #"),
    ("LANG005", "drops", "q = qubit()\nq = qubit() #"),
    ("LANG005", "drops", "for _ in range(2):\n    q = qubit() #"),
    ("LANG005", "drops", "for a in range(2): #\n    pass"),
    ("LANG005", "no name", "for q in qubits(2): #\n    h(q)"),
    ("LANG005", "`r`", "r = qubits(2) #\ndiscard(r[0])"),
    ("LANG005", "`q`", "q = qubit() #\nif m:\n    return\ndiscard(q)"),
    ("LANG006", "`qs[1]`", "qs[0], qs[1] = qs[1], qs[0] #"),
    ("LANG006", "`qs[0]`", "rest = qs[:1] #"),
    ("LANG006", "cannot grow", "qs.append(qubit()) #"),
    ("LANG006", "consumes", "with ancilla() as w:\n    measure(w) #"),
    ("LANG006", "consumes", "[measure(q) for q in qs] #"),
    ("LANG007", "no return type", "return m #"),
    ("LANG008", "`same`", "[same(q) for q in qs] #"),
    ("LANG009", "one branch", "q = qubit()\nif m: #\n    discard(q)"),
    ("LANG009", "one branch", "q = qubit()\nm and measure(q) #"),
    ("LANG009", "one end", "q = qubit()\nwhile bounded(m, 3): #\n    m = measure(q)"),
    ("LANG009", "no value", "if m:\n    k = 1\nrz(k, a) #"),
    ("LANG009", "no value", "with ancilla() as w:\n    cz(a, w)\nh(w) #"),
    ("LANG010", "out of range", "h(qs[3]) #"),
    ("LANG010", "out of range", "for i in range(3):\n    cx(qs[i], qs[i + 1]) #"),
    ("LANG010", "a measurement", "h(qs[m]) #"),
    ("LANG010", "an angle parameter", "if theta > 0: #\n    h(a)"),
    ("LANG010", "an angle parameter", "if theta == 0: #\n    h(a)"),
    ("LANG010", "a measurement", "for _ in range(m + 1): #\n    h(a)"),
    ("LANG010", "not defined", "hadamard(a) #"),
    ("LANG010", "ZeroDivisionError", "rz(1 % 0, a) #"),
    ("LANG010", "too few: 3", "assert len(qs) > 3, f'too few: {len(qs)}' #"),
    ("LANG011", "measure", "with control(a):\n    peek(b) #"),
    ("LANG011", "measure", "adjoint(peek)(b) #"),
    ("LANG011", "reset", "with compute(reset(a)): #\n    h(b)"),
    ("LANG013", "needs a bound", "while m: #\n    m = peek(a)"),
    ("LANG003", "2 qubits", "cx(a) #"),
    ("LANG003", "an angle", "rz(a, pi) #"),
    ("LANG003", "a qubit", "h(3) #"),
    ("LANG003", "qubit[2]", "two(qs) #"),
    ("LANG003", "annotate", "untyped(a) #"),
    ("LANG003", "plain Python", "plain(a) #"),
    ("LANG003", "measure the qubit", "if a: #\n    pass"),
    ("LANG003", "no attribute", "a.h() #"),
    ("LANG003", "opens a block", "control(a) #"),
    ("LANG003", "differ in length", "cx(qs[:1], qs[1:]) #"),
    ("LANG003", "wrong arguments", "qubit(2) #"),
    ("LANG003", "wrong arguments", "measure(a, b) #"),
    ("WRGR003", "back at zero", "with ancilla() as w: #\n    cx(a, w)"),
    ("WRGR004", "main -> main", "main(a, b, qs, m, theta) #"),
    ("WRGR007", "bits in a number", "rz(2 ** 2 ** 40, a) #"),
    ("WRGR007", "qubits and bits", "r = qubits(10 ** 12) #"),
    ("WRGR007", "loop rounds", "for i in range(10 ** 12): #\n    h(qs[i % 3])"),
    ("EXPR001", "division by zero", "rz(pi / 0, a) #"),
    ("LANG002", "`try`", "try: #\n    h(a)\nfinally:\n    pass"),
    ("LANG002", "`lambda`", "if False:\n    f = lambda q: q #"),
    ("LANG002", "`yield`", "yield a #"),
    ("LANG002", "`import`", "import os #"),
    ("LANG002", "`global`", "global k #"),
    ("LANG002", "`del`", "del a #"),
    ("LANG002", "`raise`", "raise ValueError #"),
    ("LANG002", "`match`", "match m: #\n    case _:\n        pass"),
    ("LANG002", "`class`", "class C: #\n    pass"),
    ("LANG002", "nested `def`", "def inner(): #\n    pass"),
    ("LANG002", "`:=`", "if k := 1: #\n    pass"),
    ("LANG002", "dict", "k = {} #"),
    ("LANG002", "`else` after a loop", "for q in qs:\n    pass\nelse:\n    pass #"),
    ("LANG002", "`break`", "for _ in range(3):\n    if peek(a): #\n        break"),
    ("LANG002", "`return`", "with control(a): #\n    return"),
    ("LANG002", "`with open", "with open('f'): #\n    pass"),
    ("LANG002", "shared list", "SHARED.append(2) #"),
    ("LANG002", "shared list", "u = [1]\nv = u\nv[0] = 2 #"),
]


@pytest.mark.parametrize(("code", "words", "body"), BODIES, ids=[body for *_, body in BODIES])
def test_a_fault_is_named_at_its_line(build, code, words, body):
    text = HELPERS + "".join(f"    {line}\n" for line in body.split("\n"))
    with pytest.raises(InputError) as caught:
        build(text)
    error = caught.value
    line = next(n for n, line in enumerate(text.split("\n"), 1) if line.endswith("#"))
    assert (error.code, error.line) == (code, line), str(error)
    assert words in str(error) and "^" in error.detail and error.remedy


def test_the_message_reads_like_rustc(tmp_path):
    (tmp_path / "prog.py").write_text(
        "from qvouch.lang import *\n\n@routine\ndef main() -> bool:\n    q = qubit()\n"
        "    é = measure(q)\n    x(q)\n    return é\n",
        encoding="utf-8",
    )
    command = [sys.executable, "-m", "qvouch", "convert", "prog.py:main", "-o", "out.qasm"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.splitlines()[:6] == [
        "prog.py:7:7: error LANG004: use of moved qubit `q`",
        "   |",
        " 6 |     é = measure(q)",
        "   |                 - moved here",
        " 7 |     x(q)",
        "   |       ^ used here after the move",
    ]
    assert "help: " in done.stderr and "Traceback" not in done.stderr
    done = subprocess.run([*command, "--json"], cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(done.stdout)["code"] == "LANG004"


@pytest.mark.parametrize(
    ("text", "name", "words", "line"),
    [
        ("def f(:\n", "f", "invalid Python", 2),
        ("k = 1\nk / 0\n", "f", "ZeroDivisionError", 3),
        ("raise SystemExit(0)\n", "f", "SystemExit", 2),
        ("measure(qubit())\n", "f", "only in the body", 2),
        ("k = '\0'\n", "f", "null", 1),
        ("def f(): pass\n", "f", "is not a routine", None),
        ("@routine\ndef f(): pass\n", "g", "one of: f", None),
        ("@routine\ndef f(): pass\n@routine\ndef g(): pass\n", None, "not named", None),
        ("@routine\ndef f(n: int): pass\n", "f", "specialize(n=", 3),
        ("@routine\ndef f(qs: list[qubit]): pass\n", "f", "needs a length", 3),
        ("@routine\ndef f(*qs: qubit): pass\n", "f", "`*qs`", 3),
        ("@routine\nasync def f(): pass\n", "f", "`async def`", 3),
        ("@routine\ndef f() -> bool:\n    pass\n", "f", "must return bool", 4),
        ("@routine(kind='reversible')\ndef f(q: qubit):\n    reset(q)\n", "f", "WRGR005", 3),
    ],
)
def test_files_that_give_no_program(build, text, name, words, line):
    with pytest.raises(InputError) as caught:
        build(text, name)
    assert words in str(caught.value) and "prog.py" in str(caught.value)
    assert caught.value.line == line


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="FILE001"):
        load_python(tmp_path / "absent.py", "main")


def test_an_error_in_a_callee_names_the_call(build):
    with pytest.raises(InputError, match=r"in `inner`, called at .*prog\.py:7"):
        build(
            """
            @routine
            def inner(q: qubit):
                discard(q)
            @routine
            def main(q: qubit):
                inner(q)
            """
        )


def test_endless_compile_time_work_meets_a_limit(build, set_limit):
    set_limit(limits.ROUNDS, 100)
    with pytest.raises(InputError, match="QVOUCH_LIMIT_ROUNDS"):
        build("@routine\ndef main(q: qubit):\n    while 1 > 0:\n        h(q)")
    with pytest.raises(InputError, match="QVOUCH_LIMIT_NESTING"):
        build("@routine\ndef main(q: qubit, n: int = 0):\n    main(q, n + 1)")


def test_a_function_without_source():
    scope = {"routine": routine, "qubit": qubit, "h": h}
    exec("@routine\ndef f(q: qubit): h(q)", scope)
    with pytest.raises(InputError, match="source text of `f` is not available"):
        scope["f"].program()


def test_operations_outside_a_routine():
    with pytest.raises(InputError, match="@routine"):
        measure(0)
