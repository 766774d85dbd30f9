"""Hadamard minimization and TODD."""

import random
from itertools import combinations_with_replacement

import oracle
import pytest
from building import program, random_gate, routine
from meanings import distance, gate_names, matrix, optimized

import qvouch
from qvouch import Circuit, gates, ops
from qvouch_passes._todd import ffi, lib
from qvouch_passes.t_count import gf2
from qvouch_passes.t_count.hadamards import with_fewest_hadamards
from qvouch_passes.t_count.search import SECOND, Search
from qvouch_passes.t_count.sweep import rendered

TODD = ("todd", {"effort": 0.3})


def signature(parities, width):
    triples = combinations_with_replacement(range(width), 3)
    return [sum(all(p >> v & 1 for v in triple) for p in parities) % 2 for triple in triples]


def field_multiplier(size, modulus):
    """Adds the product of two registers to a third, in GF(2^size)."""
    nodes = []
    for i in range(size):
        for j in range(size):
            power = 1 << i + j
            while power.bit_length() > size:
                power ^= modulus << power.bit_length() - size - 1
            nodes += [gates.ccx(i, size + j, 2 * size + k) for k in gf2.ones(power)]
    return program(3 * size, nodes)


def test_the_search_keeps_the_cubic_form():
    rng = random.Random(0)
    for width in (4, 6, 9):
        parities = gf2.odd_ones_out(rng.getrandbits(width) for _ in range(12 * width))
        shorter = Search(1, SECOND // 10, bool).shorten(parities, width, 1)
        assert signature(shorter, width) == signature(parities, width)
        assert len(shorter) <= min(len(parities), width * (width + 1) // 2)


def test_the_native_searches_refuse_sizes_past_their_limits():
    words, work = ffi.new("uint64_t[]", [1 << 9, 0, 0]), ffi.new("int64_t *", 1)
    statuses = {
        lib.todd_shorten_parities(words, 1, 4, 0, 1, work),
        lib.todd_shorten_parities(words, lib.TODD_MAX_PARITIES + 1, 4, 0, 1, work),
        lib.todd_shorten_products(words, -1, 0, 1),
        lib.todd_shorten_squares(words, words, 1, 4, 0, 1),
        lib.todd_place_cubes(words, words, lib.TODD_MAX_CUBES + 1, 0, 1),
    }
    assert statuses == {lib.TODD_MALFORMED}


def test_rebuilding_keeps_any_circuit_up_to_phase():
    rng = random.Random(2)
    for _ in range(15):
        nodes = [random_gate(rng, 4) for _ in range(10)]
        rebuilt = rendered(with_fewest_hadamards(nodes, 4))
        before, after = (matrix(program(4, each)) for each in (nodes, rebuilt))
        assert oracle.distance(before, after, up_to_phase=True) < 1e-10


def test_commuting_rotations_end_with_no_hadamard_between_them():
    turn = [gates.h(0), gates.h(1), gates.cx(0, 1), gates.h(0), gates.h(1)]
    source = program(2, [gates.t(0), gates.t(1), *turn, gates.t(0), *turn, gates.t(1)])
    output = optimized(source, "minimize-hadamards", require="exact").program
    assert "h" not in gate_names(output)
    assert distance(source, output) < 1e-12


@pytest.mark.parametrize("gate_set", [None, "h,x,rz,cx", "rz,sx,x,cz"])
def test_random_circuits_keep_their_matrix_and_lose_t_gates(gate_set):
    rng = random.Random(4)
    names = ["cx"] * 9 + ["t", "tdg"] * 3 + ["x", "s", "ccx", "cz", "h", "rz"]
    source = program(5, [random_gate(rng, 5, names) for _ in range(150)])
    plain = ("lower", {"gate_set": ["h", "x", "rz", "cx"]})
    before = optimized(source, plain, "merge-rotations").program
    after = optimized(source, plain, "merge-rotations", TODD, gate_set=gate_set).program
    assert oracle.distance(matrix(source), matrix(after), up_to_phase=True) < 1e-9
    assert qvouch.resources(after).t_count < qvouch.resources(before).t_count


@pytest.mark.parametrize("minimize_hadamards", [True, False])
def test_all_fifteen_parities_of_four_qubits_cancel_under_a_control(minimize_hadamards):
    nodes = [gates.x(0)]
    for parity in range(1, 16):
        *others, last = gf2.ones(parity)
        fan = [gates.cx(other, last) for other in others]
        nodes += [*fan, gates.rz(gates.pi / 4, last), *fan]
    body = routine("body", 4, nodes)
    node = ops.Controlled(5, 0, (body.invocation(first=1),), (True,)).on(*range(5))
    source = program(5, [node], callees=[body])
    output = optimized(source, ("todd", {"minimize_hadamards": minimize_hadamards})).program
    assert not gate_names(output) & {"t", "tdg", "rz"}
    assert distance(source, output) < 1e-12


def test_a_field_multiplier_comes_near_its_best_known_count_and_repeats():
    source = field_multiplier(5, 0b101001)
    first, second = (optimized(source, ("todd", {"effort": 1})).program for _ in range(2))
    assert first.id == second.id
    assert "ccx" not in gate_names(first)
    assert qvouch.resources(first).t_count <= 65


def test_a_circuit_that_cannot_improve_is_left_as_it_is():
    source = program(3, Circuit.of([gates.ccx(0, 1, 2), gates.h(0), gates.t(0)]))
    assert optimized(source, TODD).program.id == source.id
