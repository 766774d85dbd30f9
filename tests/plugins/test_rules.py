import numpy as np
import oracle
import pytest
from building import program, run

from qvouch import Circuit, InputError, Rejected, Rule, rule_pass
from qvouch import gates as g


def applied(source, *rules):
    outcome = run(source, rule_pass("rules", rules), require="exact")
    width = source.main.qubit_count
    before, after = (oracle.matrix(p.main.body, width) for p in (source, outcome.program))
    assert np.allclose(before, after)
    return list(outcome.program.main.body)


def test_rules_from_circuits_cancel_nested_pairs():
    rules = [Rule(n.name, Circuit.of([n, n]), Circuit()) for n in (g.h(0), g.cx(4, 2))]
    nested = [g.h(0), g.cx(0, 1), g.h(1), g.h(1), g.cx(0, 1), g.h(0), g.cx(0, 1), g.cx(1, 0)]
    assert applied(program(2, nested), *rules) == [g.cx(0, 1), g.cx(1, 0)]


def test_symbols_bind_to_each_instance():
    merge = Rule("merge-rz", before="rz(a) q; rz(b) q;", after="rz(a + b) q;")
    source = program(2, [g.rz(0.1, 0), g.rz(0.2, 0), g.rz(g.pi, 0), g.rz(0.5, 1)])
    assert applied(source, merge) == [g.rz(g.pi + 0.3, 0), g.rz(0.5, 1)]


def test_a_repeated_symbol_or_a_constant_must_match():
    rules = [Rule("undo", "rx(2*a) q; rx(-2*a) q;", ""), Rule("t", "rz(pi/4) q;", "t q;")]
    nodes = [g.rx(1, 0), g.rx(-1, 0), g.rx(1, 1), g.rx(1, 1), g.rz(g.pi / 4, 2), g.rz(1, 3)]
    result = applied(program(4, nodes), *rules)
    assert result == [g.rx(1, 1), g.t(2), g.rz(1, 3), g.rx(1, 1)]


def test_a_rule_that_keeps_order_needs_no_convexity():
    flip = Rule("flip", "cz a, b; cz a, c;", "cz b, a; cz c, a;")
    result = applied(program(3, [g.cz(0, 1), g.cx(1, 2), g.cz(0, 2)]), flip)
    assert result == [g.cz(1, 0), g.cx(1, 2), g.cz(2, 0)]


def test_a_match_that_would_make_a_cycle_is_skipped():
    commute = Rule("commute", "cx a, b; cx a, c;", "cx a, c; cx a, b;")
    blocked = [g.cx(0, 1), g.cz(1, 2), g.cx(0, 2)]
    assert applied(program(3, blocked), commute) == blocked
    assert applied(program(2, [g.cx(0, 1)] * 2), commute) == [g.cx(0, 1)] * 2
    assert applied(program(3, blocked[::2]), commute) == blocked[::-2]


def test_a_wrong_rule_is_refused_where_it_was_written():
    wrong = Rule("wrong", "rx(a) q; rz(b) q;", "rz(b) q; rx(a) q;")
    with pytest.raises(Rejected, match=r"(?s)'wrong' is wrong.*counterexample.*a = ") as caught:
        applied(program(1, [g.rx(0, 0), g.rz(0, 0)]), wrong)
    assert (caught.value.file, caught.value.line) == wrong._place


def test_a_stated_phase_must_be_right():
    Rule("right", "p(a) q;", "rz(a) q; gphase(a/2);").prove()
    with pytest.raises(Rejected, match="not proved"):
        Rule("wrong", "p(a) q;", "rz(a) q; gphase(a);").prove()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", ""),
        ("h a; h b;", ""),
        ("h a;", "cx a, b;"),
        ("rz(a + b) q;", ""),
        ("h q;", "rz(a) q;"),
        ("nope q;", ""),
    ],
)
def test_malformed_rules_are_refused_when_declared(before, after):
    with pytest.raises(InputError, match=r"test_rules.py:\d+.*rule 'bad'"):
        Rule("bad", before, after)
