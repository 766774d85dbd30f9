import sys
from pathlib import Path

import pytest
from commands import PLUGIN, enter, qvouch, write


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


@pytest.fixture
def install(monkeypatch):
    """Makes a module look like an installed distribution's plugin."""
    names = []

    def add(name, text):
        write(f"site/{name}.py", text)
        write(f"site/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
        write(f"site/{name}-1.dist-info/entry_points.txt", f"[qvouch]\n{name} = {name}\n")
        monkeypatch.syspath_prepend(Path("site").absolute())
        names.append(name)

    yield add
    for name in names:
        sys.modules.pop(name, None)


def test_an_installed_plugin_is_found(install):
    install("mine", PLUGIN)
    listed = {entry["name"]: entry for entry in qvouch("passes --json").json["passes"]}
    assert listed["pad"]["description"] == "Adds gates that cancel."
    assert listed["pad"]["options"]["gate"]["type"] == "x | h"
    assert listed["pad"]["options"]["pairs"]["default"] == 1
    assert qvouch("optimize in.qasm -o o.qasm --passes pad --json").json["passes"] == ["pad"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("raise RuntimeError('no licence')", "no licence"),
        ("import sys\nsys.exit(3)", "SystemExit"),
        ("def (", "SyntaxError"),
        ("x = 1", "no hook"),
        ("import qvouch\n@qvouch.hookimpl\ndef qvouch_pases(): ...", "qvouch_pases"),
        ("import qvouch\n@qvouch.hookimpl\ndef qvouch_passes(what): ...", "what"),
        ("import qvouch\n@qvouch.hookimpl\ndef qvouch_passes(): 1 / 0", "ZeroDivisionError"),
        ("import qvouch\n@qvouch.hookimpl\ndef qvouch_passes(): return [len]", "qvouch.rewrite"),
    ],
)
def test_a_broken_plugin_is_named_and_stops_nothing_else(install, text, words):
    install("broken", text)
    install("sound", PLUGIN)
    listing = qvouch("passes")
    assert "broken" in listing.err and words in listing.err and "one-pair" in listing.out
    qvouch("optimize in.qasm -o o.qasm --passes pad")
    asked_for = qvouch("optimize in.qasm -o o.qasm --passes pad --plugin site/broken.py", exits=2)
    assert "broken.py" in asked_for.err and words in asked_for.err


def test_a_fault_in_a_plugin_file_has_its_line():
    write("bad.py", "import json\n\njson.loads('{')")
    failure = qvouch("passes --plugin bad.py --json", exits=2).json
    assert (Path(failure["file"]).name, failure["line"]) == ("bad.py", 3)


def test_installed_plugins_are_not_imported_unless_needed(install):
    install("mine", PLUGIN)
    qvouch("optimize in.qasm -o o.qasm --passes cancel")
    assert "mine" not in sys.modules


def test_a_name_defined_twice_is_refused_only_where_it_is_used():
    write("again.py", PLUGIN.replace('"one-pair"', '"other"'))
    both = "--plugin plugin.py --plugin again.py"
    failure = qvouch(f"optimize in.qasm -o o.qasm {both} --passes pad", exits=2)
    assert "plugin.py and again.py" in failure.err
    qvouch(f"optimize in.qasm -o o.qasm {both} --passes other")
    assert "more than once" in qvouch(f"passes {both}").err
    qvouch("optimize in.qasm -o o.qasm --plugin plugin.py --plugin ./plugin.py --passes pad")


def test_a_plugin_cannot_quietly_replace_a_built_in_pass():
    write("plugin.py", PLUGIN.replace('"pad"', '"cancel"'))
    qvouch("optimize in.qasm -o o.qasm --plugin plugin.py --passes cancel", exits=2)


def test_presets_formats_and_observers_come_from_plugins():
    write("mine.toml", 'observers = ["diary"]\n[[step]]\npass = "cancel"')
    write(
        "extras.py",
        """
        import qvouch

        def note(event, fields):
            with open("diary.txt", "a") as diary:
                print(event, fields.get("name"), file=diary)

        @qvouch.hookimpl
        def qvouch_presets():
            return {"mine": "mine.toml"}

        @qvouch.hookimpl
        def qvouch_observers():
            return {"diary": note}

        @qvouch.hookimpl
        def qvouch_formats():
            def names(program):
                return " ".join(node.name for node in program.main.body)

            return [qvouch.Format("names", (".names",), write=names)]
        """,
    )
    qvouch("optimize in.qasm -o out.names --plugin extras.py --pipeline mine")
    assert Path("out.names").read_text() == "h cx"
    assert "pass finished cancel" in Path("diary.txt").read_text()
    assert "cannot be read" in qvouch("convert out.names -o a.qvg --plugin extras.py", 2).err


def test_an_installed_pass_does_not_hide_a_built_in_preset(install):
    install("mine", PLUGIN.replace('"pad"', '"default"'))
    passes = qvouch("optimize in.qasm -o o.qasm --passes default --json").json["passes"]
    assert "default" not in passes and "mine" not in sys.modules


def format_plugin(name):
    made = f"qvouch.Format({name!r}, '.TXT', write=lambda _: {name!r})"
    return f"import qvouch\n@qvouch.hookimpl\ndef qvouch_formats(): return [{made}]"


def test_a_suffix_goes_to_a_given_plugin_first_and_never_to_one_of_two(install):
    install("mine", format_plugin("installed"))
    write("a.py", format_plugin("a"))
    write("b.py", format_plugin("b"))
    qvouch("convert in.qasm -o o.txt --plugin a.py")
    assert Path("o.txt").read_text() == "a" and "mine" not in sys.modules
    assert "a.py and b.py" in qvouch("convert in.qasm -o o.txt --plugin a.py --plugin b.py", 2).err
    qvouch("convert in.qasm -o o.txt --plugin a.py --plugin b.py --format b")
    assert Path("o.txt").read_text() == "b"


@pytest.mark.parametrize(
    ("flags", "exits", "words"),
    [
        ("--plugin plugin.py", 0, "--passes default,pad"),
        ("--passes plugin.py", 2, "--plugin plugin.py"),
        ("--pipeline cancel", 2, "--passes cancel"),
        ("--pipeline p.toml", 2, 'preset = "default"'),
        ("--passes p.toml", 2, "give it to --pipeline"),
        ("--gate-set h,cnot", 2, "'cx'?"),
    ],
)
def test_a_name_in_the_wrong_place_is_pointed_to_the_right_one(flags, exits, words):
    write("p.toml", '[[step]]\npass = "default"')
    assert words in qvouch(f"optimize in.qasm -o o.qasm {flags}", exits).err
