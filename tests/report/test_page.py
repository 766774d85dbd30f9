import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from attrs import evolve
from commands import ADDER, HEADER, PLUGIN, circuit, enter, qvouch, write

from qvouch import load, optimize
from qvouch.check.guarantee import Guarantee
from qvouch.formats.bundle import read_bundle, write_bundle
from qvouch.report.costs import Costs, by_routine
from qvouch.report.history import History
from qvouch.report.lineage import Lineage

MARKUP = "</script><img src=x onerror=window.injected=1>"
CLICKS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const click = (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
const lines = (kind) => all(`#text .${kind}`).map((line) => Number(line.dataset.line));
const seen = { drawn: all("#circuit .node").length };
click(all("#circuit .node").find((node) => node.item.op.text.startsWith("rz")));
Object.assign(seen, { lit: lines("lit"), callers: lines("caller") });
seen.receipts = all("tr.lit").map((row) => row.cells[1].textContent);
seen.cards = all("#selection figure").length;
click(document.querySelector("[data-end=source]"));
seen.folded = all("#circuit .node").length;
click(all("#circuit .foldable")[0]);
seen.unfolded = all("#circuit .node").length;
click(document.querySelector("#circuit .title"));
seen.refolded = all("#circuit .node").length;
click(document.querySelector('#text [data-line="26"]'));
seen.fromLine = all("#circuit .node.lit").map((node) => node.item.op.text);
seen.injected = all("img").length;
seen.text = document.getElementById("text").textContent;
document.title = JSON.stringify(seen);
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


def in_chromium(page, script):
    """What a script, run after the page's own, leaves in the title."""
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        pytest.skip("Chromium is not installed")
    probe = write("probe.html", page.replace("</body>", f"<script>{script}</script></body>"))
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=profile", *offline]
    command = [browser, *flags, "--dump-dom", probe.absolute().as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


def page_of(line):
    qvouch(f"optimize {line} -o out.qasm")
    qvouch("report out.qvr -o page.html")
    return Path("page.html").read_text("utf-8")


def test_clicking_lights_lines_and_steps_and_unfolds_calls():
    write("adder.qasm", Path("adder.qasm").read_text() + f"// {MARKUP}\n")
    page = page_of("adder.qasm --passes inline --gate-set h,rz,cx")
    seen = in_chromium(page, CLICKS)
    assert seen["drawn"] == len(load("out.qasm").main.body)
    assert (seen["lit"], seen["callers"]) == ([8], [22])
    assert seen["receipts"] == ["inline", "lower"] and seen["cards"] == 2
    assert (seen["folded"], seen["unfolded"], seen["refolded"]) == (9, 11, 9)
    assert seen["fromLine"] == ["cx"]
    assert seen["injected"] == 0 and MARKUP in seen["text"]


def test_the_page_stands_alone_and_escapes_every_name():
    write("plugin.py", PLUGIN.replace('"pad"', json.dumps(MARKUP)))
    write("rules.toml", f'[[rule]]\nname = "{MARKUP}"\nbefore = "x q; x q;"\nafter = ""')
    write("p.toml", f'[[step]]\npass = "{MARKUP}"\n[[step]]\nrules = "rules.toml"')
    Path("in.qasm").rename("<img>.qasm")
    page = page_of("<img>.qasm --plugin plugin.py --pipeline p.toml")
    assert "<img" not in page and page.count(html.escape(MARKUP)) >= 3
    assert not re.search(r"""<link|@import|url\(|(src|href)=["']""", page)
    assert page.index("<h1>Verified") < page.index("<h2>") and "Rules, each proved" in page
    assert page == page_of("<img>.qasm --plugin plugin.py --pipeline p.toml")


def test_an_overstated_bundle_gets_a_page_that_says_rejected():
    page_of("adder.qasm --gate-set h,rz,cx")
    bundle = read_bundle(Path("out.qvr").read_bytes())
    exact = {"guarantee": Guarantee(), "semantic_relation": "ExactEquivalent"}
    forged = evolve(bundle, receipts=tuple(evolve(r, **exact) for r in bundle.receipts))
    Path("out.qvr").write_bytes(write_bundle(forged))
    qvouch("report out.qvr -o page.html", exits=1)
    page = Path("page.html").read_text("utf-8")
    assert "<h1>Rejected" in page and "Verified" not in page


def test_an_unproved_chain_is_not_called_verified():
    write("p.toml", '[[step]]\npass = "guess"\nunverified = "provenance"')
    assert "<h1>Unverified" in page_of("in.qasm --plugin plugin.py --pipeline p.toml")


def test_a_long_circuit_is_summarized():
    circuit("in.qasm", " ".join(f"rz({n}) q[0]; cx q[0],q[1]; h q[0];" for n in range(1, 1200)))
    assert len(page_of("in.qasm --passes cancel")) < 600_000


@pytest.mark.parametrize("passes", ["", "inline"])
def test_cost_goes_to_source_routines_with_or_without_inlining(passes):
    gates = "gate leaf a { t a; h a; t a; } gate mid a { leaf a; t a; leaf a; }"
    write("in.qasm", f"{HEADER}{gates} qreg q[1]; mid q; leaf q; t q;")
    history = History.matching(optimize("in.qasm", passes=passes).bundle)
    shares = Costs(Lineage(history), history.programs[-1], history.current).shares("t_count")
    assert {path: round(8 * share, 9) for path, share in shares.items()} == {
        ("main", "mid", "leaf", "[t]"): 4,
        ("main", "mid", "[t]"): 1,
        ("main", "leaf", "[t]"): 2,
        ("main", "[t]"): 1,
    }
    assert by_routine(shares)[0] == ("leaf", pytest.approx(0.75), pytest.approx(0.75))


def test_a_routed_program_traces_to_its_source_and_shows_what_dominates():
    example = ADDER.parents[1] / "docs" / "examples" / "phase_estimation.py"
    # Rotations about two axes do not merge, so their 15 repeats must outweigh the rest.
    costly = "p(2 * pi * 5 / 16, q)\n    h(q)\n    p(0.3, q)"
    source = write("estimate.py", example.read_text().replace("p(2 * pi * 5 / 16, q)", costly))
    page = page_of(f"{source} --target line")
    lines = qvouch("trace out.qvr --json").json["lines"]
    assert [entry["text"] for entry in lines] == Path("out.qasm").read_text().splitlines()
    text = source.read_text().splitlines()
    for entry in lines:
        if place := entry["source"]:
            assert place["text"] == text[place["line"] - 1].strip()
        else:
            assert entry["reason"]
    assert any(entry["reason"] == "routing insertion" for entry in lines)
    measured = next(entry for entry in lines if "measure" in entry["text"])
    traced = qvouch(f"trace out.qvr --line {measured['line']} --json").json
    assert "measure(" in traced["source"]["text"] and traced["routine"] == "estimate"
    assert "route" in [step["pass"] for step in traced["steps"]]
    assert re.search(r"comes from <code>(\w+)</code>", page)[1] == "evolve"
    assert "fitness for the target was not checked" in page and "<h1>Verified" not in page
    qvouch("report out.qvr -o page.html --target grid", exits=1)
    qvouch("report out.qvr -o page.html --target line")
    assert "<h1>Verified" in Path("page.html").read_text("utf-8")


def test_programs_and_results_draw_themselves():
    from xml.etree import ElementTree

    result = optimize("adder.qasm", passes="inline")
    for shown, drawings in ((result.bundle.source, 3), (result, 4)):
        tree = ElementTree.fromstring(shown._repr_html_())
        assert len(tree.findall(".//{http://www.w3.org/2000/svg}svg")) == drawings
    assert "ExactEquivalent" in result._repr_html_()
