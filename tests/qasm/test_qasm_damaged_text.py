"""Mutated programs are read or refused cleanly. QVOUCH_FUZZ_ROUNDS sets the length of the run."""

import os
import random
import re
from collections import Counter

import pytest
from qasm_meaning import RandomProgram

from qvouch import InputError, limits
from qvouch.check.verifier import verify
from qvouch.formats.qasm import plain, read_qasm, write_qasm

pytestmark = pytest.mark.filterwarnings("ignore::qvouch.formats.qasm.QasmWarning")

ROUNDS = int(os.environ.get("QVOUCH_FUZZ_ROUNDS", "250"))
V2 = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[3]; creg c[2];\n'
V3 = 'OPENQASM 3.0;\ninclude "stdgates.inc";\nqubit[3] q; bit[2] c;\n'
PLAIN = """cx q[0],q[1];|cx q[2] , q[ 1 ];|rz(pi/4) q[2];|rz(-0.25e1) q[0];|h q;|h q[0];
u3(1.5,pi/4,0.5*pi) q[1];|u3(2, 3., -4) q[2]; h q[1]; // h q[0];|rz (12) q[1];|reset q[1];
measure q[0] -> c[1];|measure q[2]->c[0];|barrier q[0],q[2];|barrier q[1];|if(c==1) x q[1];
rz(-3*pi/4 - 1.5e-3) q[0];|rz(pi/2 + 0.125) q[1];|rz(-pi + 2) q[1];|rz(2.5*pi/3) q[1];
gate g(pi) a, b { rz(1*pi) a; rz(2*pi) a; cx a, b; cx b, a; } g(1) q[0], q[1];"""
TYPED = """c[1] = measure q[0];|c[0]=measure q[1];|if (c[0]) { x q[1]; }|if(c==1) x q[1];
if (c[0]) { x q[1]; } else { y q[1]; }|if(c==1) x q[1]; else y q[0];|barrier;
{ angle[4] a = 7*pi/8; a += a; rz(a/2 - pi) q[0]; c = bit[2](angle[2](a)); }
{ uint[4] u = 9; const bit[4] b = "0110"; rz(u << 1 ^ b) q[u[-1]]; rx(angle[4](b)) q; }
{ let r = q[2:-1:1] ++ q[{0}]; for uint i in [0:1] cx r[i], r[i + 1]; }
{ array[float, 2, 2] m = {{1, 2}, {3, 4.5}}; for float w in m[1] rz(w % 2) q[sizeof(m)]; }
{ duration d = 1us; box[2*d] { delay[d/3 + 5ns] q[0:1]; } }|for bit b in c { if (!b) z q[0]; }
switch (int(c)) { case 0, 1 { x q[0]; } default { bit k = measure q[1]; c[0] ^= k; } }
{ int n = 0; while (n < 2) { pow(n - 0.5) @ inv @ s q[n]; n += 1; } }
while (c != 0) { c = measure q[:1]; }|c[0] = f(t, q[2], 3, c[1]);|rx(t*x + 2**x) q[1];"""
DECLARED = """input angle t; input float x;
def f(angle w, qubit a, uint[2] n, bit b) -> bit { if (b) rz(w/n) a; return measure a; }\n"""
SCRAPS = [*"()[]{};,:@$-+*/%^&|<>!~=\"'\n 0129.eqcé\0", "//", "/*", "*/", "->", "**", "++", "<<"]
WORDS = """99999999999 1e308 0.5 -1 "01" $1 pi true if else for while in gate def let return const
measure reset barrier bit bool int uint float angle qubit duration array 3ns sqrt"""
SCRAPS += WORDS.split()
TOKEN = re.compile(r"\w+(?:\.\d+)?|\s+|//.*|.")


def seeds(rng, folders):
    plain_lines, typed_lines = (re.split(r"[|\n]", lines) for lines in (PLAIN, TYPED))
    for _ in range(12):
        for header in (V2, V3):
            chosen = rng.sample(plain_lines, 5) + rng.choices(plain_lines[:-1], k=8)
            yield header + "\n".join(chosen)
        yield V3 + DECLARED + "\n".join(rng.choices(typed_lines, k=3))
        yield V3 + "\n".join(rng.choices(typed_lines[:6], k=8))
        yield RandomProgram(rng).text
    for path in sorted(path for folder in folders for path in folder.glob("**/*.qasm")):
        if path.stat().st_size < 1500:
            yield path.read_text()


def mutated(rng, text):
    tokens = TOKEN.findall(text)
    for _ in range(rng.choice([1, 1, 2, 3])):
        at = rng.randrange(len(tokens) // 4, len(tokens))
        old = tokens[at]
        alike = [t for t in (*tokens, *SCRAPS) if _class_of(t) == _class_of(old)]
        start = rng.randrange(len(tokens))
        copied = "".join(tokens[start : start + rng.randint(1, 12)])
        scrap = rng.choice(SCRAPS)
        tokens[at] = rng.choice(["", scrap, old + scrap, old + copied, *rng.choices(alike, k=6)])
    return "".join(tokens)


def _class_of(token):
    return token[:1].isdigit(), token[:1].isalpha(), token.isspace(), token[:1] in "+-*/%^&|<>"


def outcome(text):
    try:
        program = read_qasm(text, loop_bound=2)
        verify(program)
    except InputError as error:
        assert error.file and error.remedy
        return None, (error.code, error.line, error.cause)
    spans = [routine.body and routine.body.spans.tolist() for routine in program.routines.values()]
    return program, (program.id, spans)


def is_written_back(program):
    try:
        text = write_qasm(program, int(program.format[-1]))
    except InputError:
        return False
    assert read_qasm(text).id == program.id
    return True


def test_damaged_text_fails_cleanly_and_the_fast_path_changes_nothing(
    monkeypatch, set_limit, traps
):
    set_limit(limits.READER_WORK, 50_000)
    rng, counts = random.Random(5), Counter()
    # The public circuits are used where they are present.
    texts = list(seeds(rng, [traps, traps.parents[2] / "shared" / "circuits"]))
    for number in range(ROUNDS):
        text = texts[number] if number < 60 else mutated(rng, rng.choice(texts))
        try:
            program, fast = outcome(text)
            with monkeypatch.context() as patch:
                patch.setattr(plain.Scanner, "read", lambda *_: (0, 0))
                assert outcome(text)[1] == fast
            counts["refused" if program is None else "read"] += 1
            counts["written back"] += program is not None and is_written_back(program)
        except Exception as error:
            error.add_note(text)
            raise
    print(f"{ROUNDS} texts from {len(texts)} seeds: {dict(counts)}")
    assert min(counts.values()) > ROUNDS // 10
