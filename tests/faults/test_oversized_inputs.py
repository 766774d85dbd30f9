"""Configs, designs and Python programs that are past a limit."""

import json

import pytest
from commands import enter, qvouch, write

HUGE = "0x" + "f" * 9000
STEP = '[[step]]\npass = "cancel"\n'
TARGET = 'gates = ["u3", "cx"]\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


def cases(**by_name):
    return [pytest.param(*values, id=name) for name, values in by_name.items()]


@pytest.mark.parametrize(
    ("flag", "text", "words"),
    cases(
        arrays=("--pipeline", "x = " + "[" * 100_000, "NESTING"),
        dotted=("--pipeline", "a." * 100_000 + "b = 1", "NESTING"),
        quoted=("--pipeline", '"a\\"" . ' * 100_000 + "b = 1", "NESTING"),
        headers=(
            "--pipeline",
            "".join(f"[[step{'.repeat' * n}]]\n" for n in range(999)),
            "NESTING",
        ),
        seed=("--pipeline", f"seed = {HUGE}", "NUMBER_BITS"),
        budget=("--pipeline", "error_budget = 1e999999999", "CONF005"),
        steps=("--pipeline", STEP * 10_001, "RECEIPTS"),
        null=("--pipeline", '[[step]]\npreset = "a\\u0000.toml"', "FILE001"),
        qubits=("--target", f"{TARGET}qubits = {HUGE}", "NUMBER_BITS"),
        coupling=("--target", f"{TARGET}qubits = 2\ncouplings = [[0, {HUGE}]]", "NUMBER_BITS"),
        angle=("--passes", '[[rule]]\nbefore = "rz(9**9**9**9) q;"\nafter = ""', "NUMBER_BITS"),
    ),
)
def test_toml(flag, text, words):
    write("big.toml", text)
    assert words in qvouch(f"optimize in.qasm -o o.qasm {flag} big.toml", exits=2).err


def test_pipelines_that_double_at_each_inclusion():
    for level in range(30):
        write(f"{level}.toml", f'[[step]]\npreset = "{level + 1}.toml"\n' * 2)
    write("30.toml", STEP)
    assert "RECEIPTS" in qvouch("optimize in.qasm -o o.qasm --pipeline 0.toml", exits=2).err


def costing(value):
    return {"resources": [{"name": "T", "type": "additive", "value": value}]}


def repeating(count, **sequence):
    return {"repetition": {"count": count, "sequence": sequence}}


WIDE = [{"name": f"q{n}", "direction": "through", "size": 999_999} for n in range(300)]


@pytest.mark.parametrize(
    ("fields", "words"),
    cases(
        tower=(costing("9^9^9^9"), "NUMBER_BITS"),
        exponent=(costing("1e999999999"), "NUMBER_BITS"),
        infinite=(costing(1e999), "no finite real value"),
        digits=(costing("round(1/3, 999999999)"), "NUMBER_BITS"),
        deep=(costing("1+" * 4900 + "1"), "too deeply"),
        series=(repeating("2^8000", type="arithmetic", difference="2^8000"), "NUMBER_BITS"),
        floats=(repeating("2^4000", type="arithmetic", difference="pi"), "no finite real value"),
        terms=(repeating(50_000, type="custom", term_expression="i+" * 99 + "i"), "DESIGN_ITEMS"),
        harmonic=(repeating(50_000, type="custom", term_expression="1/(i+1)"), "NUMBER_BITS"),
        ports=({"ports": WIDE}, "EXPANSION"),
    ),
)
def test_qref(fields, words):
    write("big.json", json.dumps({"version": "v1", "program": {"name": "a", **fields}}))
    assert words in qvouch("bind big.json -o o.qvg", exits=2).err


@pytest.mark.parametrize(
    ("text", "words"), cases(number=(f"a: {HUGE}", "NUMBER_BITS"), tag=("a: !!bool x", "QREF001"))
)
def test_yaml(text, words):
    write("big.yaml", text)
    assert words in qvouch("stats big.yaml", exits=2).err


@pytest.mark.parametrize(
    ("body", "words"),
    cases(
        tower=("rz(9**9**9**9, q)", "NUMBER_BITS"),
        function=("rz(pow(9, 9**9), q)", "NUMBER_BITS"),
        doubling=("a = [0] * 600_000; a = a + a", "WIRES"),
        endless=("while True: h(q)", "never ends"),
    ),
)
def test_python(body, words):
    write("big.py", f"from qvouch.lang import *\n@routine\ndef main(q: qubit):\n    {body}")
    assert words in qvouch("stats big.py", exits=2).err
