import random

import pytest
from building import program, random_gate, routine
from device_oracle import behaves_alike, device, line, load

import qvouch
from qvouch import Circuit, Program, Root, gates, ops
from qvouch.check.derivation import Derivation
from qvouch.check.evidence import Transform
from qvouch.check.fitness import check_fitness
from qvouch.check.guarantee import Level, Placement
from qvouch.gates import ccx, cx, cz, h, swap, t, x

MEASURE, RESET = ops.Measure(), ops.Reset()
SOURCE = program(3, [h(0), cx(0, 2), MEASURE.on(0, 3), MEASURE.on(2, 4)], bits=2)
ROUTED = [h(0), swap(0, 1), cx(1, 2), MEASURE.on(1, 3), MEASURE.on(2, 4)]


def applied(source, rule, *bodies, **arguments):
    derivation = Derivation(source)
    circuits = tuple(b if isinstance(b, Circuit) else Circuit.of(b, span=1) for b in bodies)
    derivation.transform(Transform(rule, circuits, arguments))
    return derivation


def placed(source, routed, qubits=3, initial=(0, 1, 2)):
    return applied(source, "place", routed, target="id", qubits=qubits, initial=list(initial))


def test_a_routing_gives_its_placement_and_target():
    guarantee = placed(SOURCE, ROUTED).guarantee
    assert guarantee.placement == Placement((0, 1, 2), (1, 0, 2), 3)
    assert (guarantee.level, guarantee.target) == (Level.EXACT, "id")
    assert guarantee.relation == "RefinesTargetRequirements"


def test_an_elided_swap_moves_the_ends():
    source = program(3, [swap(0, 1), swap(1, 2), t(2)])
    assert placed(source, [t(0)]).guarantee.placement.final == (1, 2, 0)


WRONG = {
    "no swap": [h(0), cx(1, 2), MEASURE.on(1, 3), MEASURE.on(2, 4)],
    "the old wire is measured": [*ROUTED[:3], MEASURE.on(0, 3), MEASURE.on(2, 4)],
    "bits exchanged": [*ROUTED[:3], MEASURE.on(1, 4), MEASURE.on(2, 3)],
    "bits swapped": [*ROUTED[:3], swap(3, 4), MEASURE.on(1, 4), MEASURE.on(2, 3)],
    "gate turned round": [h(0), swap(0, 1), cx(2, 1), *ROUTED[3:]],
    "gates reordered": [swap(0, 1), cx(1, 2), h(1), *ROUTED[3:]],
    "node dropped": ROUTED[:-1],
    "node added": [*ROUTED, x(0)],
    "a wire too many": [*ROUTED, swap(0, 5)],
    "a phase": Circuit.of(ROUTED, gates.pi, span=1),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_routing_is_refused(name):
    with pytest.raises(qvouch.QvouchError) as caught:
        placed(SOURCE, WRONG[name])
    assert caught.value.code == ("WRGR003" if name == "bits swapped" else "WTRN003")


@pytest.mark.parametrize("initial", [(0, 0, 2), (0, 1), (0, 1, 3), (0, 1, -1), (0, 1, 2, 2)])
def test_each_qubit_needs_a_wire_of_its_own(initial):
    with pytest.raises(qvouch.Rejected):
        placed(SOURCE, ROUTED, initial=initial)


@pytest.mark.parametrize("spare", [[RESET.on(1)], [cx(1, 0)], [cx(0, 1), cx(1, 0)], [t(1)]])
def test_a_spare_qubit_is_neither_used_nor_taken_to_be_zero(spare):
    with pytest.raises(qvouch.Rejected):
        placed(program(1, [h(0)]), [h(0), *spare], 2, [0])


def test_a_gate_does_not_cross_a_barrier():
    barrier = ops.Barrier(2).on(0, 1)
    with pytest.raises(qvouch.Rejected):
        placed(program(2, [h(0), barrier]), [barrier, h(0)], 2, [0, 1])


def test_a_second_root_cannot_see_the_move():
    main = routine("main", 2, [swap(0, 1)])
    other = routine("other", 2, [main.call().on(0, 1)], callees=[main])
    with pytest.raises(qvouch.Rejected):
        placed(Program([main, other], [Root("main"), Root("other")], SOURCE.sources), [], 2, [0, 1])


def randomly_routed(rng, source, width):
    places = rng.sample(range(width), source.main.qubit_count)
    initial, nodes = list(places), []
    for op, wires in source.main.body:
        if rng.random() < 0.5:
            a, b = rng.sample(range(width), 2)
            nodes.append(swap(a, b))
            places = [{a: b, b: a}.get(place, place) for place in places]
        if op.name == "swap" and rng.random() < 0.5:
            places[wires[0]], places[wires[1]] = places[wires[1]], places[wires[0]]
        else:
            nodes.append(op.on(*(places[w] if w < len(places) else width for w in wires)))
    return nodes, initial


def test_whatever_is_accepted_agrees_with_simulation_also_along_a_chain():
    rng, accepted, refused = random.Random(0), 0, 0
    for _ in range(40):
        nodes = [random_gate(rng, 3, ["h", "t", "cx", "swap", "ry"]) for _ in range(7)]
        nodes.insert(rng.randrange(7), MEASURE.on(rng.randrange(3), 3))
        source = program(3, nodes, bits=1)
        routed, initial = randomly_routed(rng, source, 4)
        first = placed(source, routed, 4, initial)
        routed, initial = randomly_routed(rng, first.program, 5)
        if rng.random() < 0.5:
            routed.insert(rng.randrange(len(routed)), routed.pop(rng.randrange(len(routed))))
        try:
            second = placed(first.program, routed, 5, initial)
        except qvouch.Rejected:
            refused += 1
            continue
        accepted += 1
        both = first.guarantee.then(second.guarantee).placement
        before, after = (load(qvouch.dumps(p, format="qasm2")) for p in (source, second.program))
        assert behaves_alike(before, after, both.initial, both.final)
        assert not behaves_alike(before, after, both.initial, both.final[::-1])
    assert accepted > 15
    assert refused > 5


def test_a_rerouted_block_must_end_as_it_began():
    block = routine("#body", 3, [cx(0, 2)])
    source = program(3, [block.call().on(0, 1, 2)], callees=[block])
    right = [swap(0, 1), cx(1, 2), swap(0, 1)]
    assert applied(source, "reroute", right, routines=["#body"]).guarantee.placement is None
    for body, name in [(right[:2], "#body"), ([cx(1, 2)], "#body"), (right, "missing")]:
        with pytest.raises(qvouch.Rejected):
            applied(source, "reroute", body, routines=[name])


def test_reuse_resets_the_wire_and_is_only_a_distribution():
    nodes = [h(0), MEASURE.on(0, 2), x(1), MEASURE.on(1, 3)]
    reused = applied(program(2, nodes, bits=2), "reuse-qubits", nodes, wires=[0, 0])
    names = [node.name for node in reused.program.main.body]
    assert names == ["h", "measure", "reset", "x", "measure"]
    assert reused.guarantee.level == Level.DISTRIBUTION


@pytest.mark.parametrize(
    ("nodes", "ordered", "wires"),
    [
        ([h(0), x(1), MEASURE.on(0, 2)], None, [0, 0]),
        ([h(0), cx(0, 1), MEASURE.on(1, 2)], None, [0, 0]),
        ([h(0), x(1)], None, [0, 0]),
        ([h(0), MEASURE.on(0, 2)], [MEASURE.on(0, 2), h(0)], [0, 0]),
        ([h(0), MEASURE.on(0, 2)], None, [0, -1]),
        ([h(0), MEASURE.on(0, 2)], None, [0]),
    ],
    ids=["used again", "live at once", "no result", "reordered", "negative", "short"],
)
def test_wrong_reuse_is_refused(nodes, ordered, wires):
    with pytest.raises(qvouch.QvouchError):
        applied(program(2, nodes, bits=1), "reuse-qubits", ordered or nodes, wires=wires)


def test_delays_may_be_added_and_nothing_else():
    old, new = ops.Delay(1, 5, "ns").on(0), ops.Delay(1, 7, "ns").on(0)
    source = program(1, [h(0), old, t(0)])
    assert (
        len(applied(source, "add-delays", [new, h(0), new, old, t(0), new]).program.main.body) == 6
    )
    for padded in ([h(0), new, t(0)], [h(0), old], [h(0), old, t(0), x(0)], [old, h(0), t(0)]):
        with pytest.raises(qvouch.Rejected):
            applied(source, "add-delays", padded)


LINK, READ = routine("#link", 2, [cx(0, 1)]), routine("#read", 1, [MEASURE.on(0, 1)], bits=1)
IS_SET = ops.Condition([2], 1)
TWICE = ops.Repeat(2, 0, (LINK.invocation(),), 2)
ROUNDS = ops.Repeat(3, 0, (LINK.invocation(),), 2, rounds=((0, 1), (0, 2)))
GATES = ("h", "cx", "ccx")


@pytest.mark.parametrize(
    ("nodes", "target", "cause"),
    [
        ([cz(0, 1)], line(3, GATES), "no gate cz"),
        ([cx(0, 2)], line(3, GATES), "from qubit 0 to 2"),
        ([cx(1, 0)], line(3, GATES, directed=True), "from qubit 1 to 0"),
        ([ccx(0, 1, 2)], device([(0, 1), (1, 2), (0, 2)], GATES), "more qubits"),
        ([h(0)], line(2, GATES), "2 qubits"),
        ([RESET.on(0)], line(3, GATES, reset=False), "reset"),
        ([TWICE.on(0, 1)], line(3, GATES, loops=False), "loops"),
        ([TWICE.on(0, 2)], line(3, GATES), "from qubit 0 to 2"),
        ([ROUNDS.on(0, 1, 2)], line(3, GATES), "from qubit 0 to 2"),
        ([ops.Adjoint(2, 0, TWICE.parts).on(0, 1)], line(3, GATES), "adjoint"),
        ([ops.Conditional(2, 1, TWICE.parts, IS_SET).on(0, 2, 3)], line(3, GATES), "qubit 0 to 2"),
        (
            [ops.Conditional(2, 1, TWICE.parts, IS_SET).on(0, 1, 3)],
            line(3, GATES, conditionals=False),
            "conditionals",
        ),
        *(
            (nodes, line(3, GATES, mid_circuit_measurement=False), "after this measurement")
            for nodes in (
                [MEASURE.on(0, 3), h(0)],
                [READ.call().on(1, 3), LINK.call().on(0, 1)],
                [ops.Repeat(1, 1, (READ.invocation(),), 2).on(0, 3)],
            )
        ),
    ],
)
def test_what_a_target_cannot_run_is_unfit(nodes, target, cause):
    with pytest.raises(qvouch.Rejected, match=cause) as caught:
        check_fitness(program(3, nodes, bits=1, callees=[LINK, READ]), target)
    assert caught.value.code == "WTRN007"


def test_final_measurements_may_have_a_barrier_after_them():
    nodes = [TWICE.on(1, 2), MEASURE.on(0, 3), ops.Barrier(2).on(0, 1), h(1)]
    target = line(3, GATES, directed=True, mid_circuit_measurement=False)
    assert check_fitness(program(3, nodes, bits=1, callees=[LINK]), target) is None
