import itertools

import pytest

import qvouch
from qvouch import synth
from qvouch.synth import Enumerator, Specification

EIGHT_PARTS = [
    "h(_)",
    "cx(_, _)",
    "rz(pi / 4, 0, shift=_)",
    "c[_] = measure(_)",
    "if c[_]: _",
    "for i in range(2): _",
    "while bounded(c[_], 2): _",
    "_ + 1",
]


def blocks(size, statements, loops=0):
    """Every block of that size as lines of text, with no regard for scopes or types."""
    if size == 0:
        yield []
    for first in range(1, size + 1):
        for head in statements(first, loops):
            for tail in blocks(size - first, statements, loops):
                yield head + tail


def valid_programs(header, bodies):
    found = []
    for body in bodies:
        try:
            found.append(synth.parse("\n ".join([header, *body])))
        except qvouch.InputError:
            continue
    return found


def assert_agrees(parts, header, statements, most):
    enumerator = Enumerator(Specification.parse(parts, template=f"{header} _"), max_size=most)
    programs = iter(enumerator)
    for size in range(1, most + 1):
        expected = valid_programs(header, blocks(size, statements))
        listed = list(itertools.islice(programs, enumerator.count(size=size)))
        assert len(listed) == len(set(listed)) == len(expected) > 0
        assert set(listed) == set(expected)
    assert next(programs, None) is None


def test_gates_and_branches_agree_with_brute_force():
    def statements(size, loops):
        if size == 1:
            yield from ([f"cx({a}, {b})"] for a in range(3) for b in range(3))
            yield from ([f"c[{bit}] = measure(0)"] for bit in range(2))
        else:
            for body in blocks(size - 1, statements):
                yield ["if c[0]:", *(f" {line}" for line in body)]

    parts = ["cx(_, _)", "c[_] = measure(0)", "if c[_]: _"]
    assert_agrees(parts, "def main(qubits=2, bits=1):", statements, 3)


def test_scopes_and_types_agree_with_brute_force():
    def values(size):
        if size == 0:
            yield from ("i", "i1", "k", "pi")
        for left in range(size):
            yield from (f"({a} + {b})" for a in values(left) for b in values(size - 1 - left))

    def statements(size, loops):
        for value in values(size - 1):
            yield from ([f"rz({value}, 0)"], [f"k = {value}"])
        for body in blocks(size - 1, statements, loops + 1) if size > 1 else ():
            yield [f"for i{loops or ''} in range(2):", *(f" {line}" for line in body)]

    parts = ["rz(_, 0)", "k = _", "for i in range(2): _", "_ + _", "pi"]
    header = "def main(qubits=1):\n k: int = 0\n"
    assert_agrees(parts, header, statements, 3)


def test_declared_variables_reach_later_statements_under_fresh_names():
    specification = Specification.parse(["n: int = _", "h(0, shift=_)", "1"], qubits=2)
    texts = [
        " ".join(synth.to_notation(p.body).split()) for p in Enumerator(specification, max_size=2)
    ]
    assert sorted(texts[2:]) == [
        "h(0, shift=1) h(0, shift=1)",
        "h(0, shift=1) n: int = 1",
        "n: int = 1 h(0, shift=1)",
        "n: int = 1 h(0, shift=n)",
        "n: int = 1 n1: int = 1",
        "n: int = 1 n1: int = n",
    ]


def test_a_function_gets_only_what_is_unitary():
    template = "def f(qubits=1): _\ndef main(qubits=2, bits=1): ctrl(f)(_, _)"
    parts = ["x(_)", "reset(_)", "c[_] = measure(_)", "cx(_, _)", "f(_)"]
    programs = list(Enumerator(Specification.parse(parts, template=template), max_size=2))
    assert len(programs) == 4
    assert {s.name for p in programs for s in p.functions[0].body.statements} == {"x"}


def test_indexing_splitting_and_resuming_follow_iteration():
    enumerator = Enumerator(Specification.parse(EIGHT_PARTS, qubits=2, bits=1), max_size=3)
    listed = list(enumerator)
    assert len(listed) == len(set(listed)) == enumerator.count()
    assert [enumerator[n] for n in range(0, len(listed), 7)] == listed[::7]
    assert [*enumerator.programs(stop=100), *enumerator.programs(start=100)] == listed
    for number in (-1, len(listed)):
        with pytest.raises(IndexError):
            enumerator[number]


def test_programs_far_out_are_valid_and_terminate():
    enumerator = Enumerator(Specification.parse(EIGHT_PARTS, qubits=3, bits=1), max_size=18)
    assert enumerator.count() > 2**64
    numbers = enumerator.sample(60, seed=1)
    assert len(set(numbers)) == 60
    assert numbers == enumerator.sample(60, seed=1) != enumerator.sample(60, seed=2)
    for number in numbers:
        assert synth.to_graph(enumerator[number]).main.qubit_count == 3


def test_a_sample_larger_than_the_set_is_the_set():
    enumerator = Enumerator(Specification.parse(["h(_)"]), max_size=3)
    assert enumerator.sample(100) == list(range(2 + 4 + 8))


@pytest.mark.parametrize(
    "parts",
    [
        ["h(_)", "h(0)"],
        ["cx(0, _)", "cx(_, 1)"],
        ["for i in range(2): _", "for j in range(2): h(0)"],
        ["if c[_]: _", "if not c[0]: _"],
        ["for i in range(2): _; h(0); _"],
        ["_"],
    ],
)
def test_parts_that_could_give_duplicates_are_refused(parts):
    with pytest.raises(qvouch.InputError) as caught:
        Specification.parse(parts, bits=1)
    assert caught.value.code == "SYNT002"


def test_a_repeated_part_counts_once():
    assert Enumerator(Specification.parse(["h(_)", "h(_)"]), max_size=1).count() == 2
