"""Where an output goes: links, devices, folders, pipes, and the input itself."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from commands import enter, files, qvouch, write

OPTIMIZE = "optimize in.qasm --passes cancel"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


def mode(name):
    return Path(name).stat().st_mode & 0o777


def test_writing_over_the_input_through_a_link_keeps_the_source_in_the_bundle():
    Path("link.qasm").symlink_to("in.qasm")
    Path("copy.qasm").write_bytes(Path("in.qasm").read_bytes())
    qvouch(f"{OPTIMIZE} -o link.qasm")
    assert Path("link.qasm").is_symlink() and "\nx " not in Path("in.qasm").read_text()
    qvouch("audit link.qvr --source copy.qasm --output in.qasm")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{OPTIMIZE} -o o.qasm --receipts ./o.qasm", "the same file"),
        (f"{OPTIMIZE} -o o.qasm --receipts to-output", "the same file"),
        (f"{OPTIMIZE} -o o.qasm --receipts to-input", "over the input"),
        (f"{OPTIMIZE} -o trap.qasm", "over the input"),
        ("optimize trap.qasm --out-dir .", "its own input"),
        ("convert in.qasm -o o.qasm --receipts to-input", "over the input"),
        ("certify adder.qasm in.qasm --receipts to-input", "over the input"),
        ("convert in.qasm -o to-input --format qref", "does not keep all"),
        (f"{OPTIMIZE} -o folder", "is a folder"),
        (f"{OPTIMIZE} -o o.qasm --receipts folder", "is a folder"),
        (f"{OPTIMIZE} -o absent/o.qasm", "no folder absent"),
        (f"{OPTIMIZE} -o in.qasm/o.qasm", "no folder in.qasm"),
        (f"{OPTIMIZE} -o loop", "symbolic links"),
        (f"{OPTIMIZE} --out-dir adder.qasm", "is a file"),
        (f"{OPTIMIZE} -o /dev/stdout", "--receipts"),
    ],
)
def test_a_bad_destination_is_refused_and_nothing_changes(line, words):
    Path("folder").mkdir()
    links = {"to-input": "in.qasm", "trap.qvr": "in.qasm", "to-output": "o.qasm", "loop": "loop"}
    for name, target in links.items():
        Path(name).symlink_to(target)
    before = files()
    assert words in qvouch(line, exits=2).err
    assert files() == before


@pytest.mark.parametrize("protected", ["adder.qasm", "."])
def test_a_read_only_file_or_folder_is_refused(protected, monkeypatch):
    # Permissions do not bind the superuser, who often runs tests.
    monkeypatch.setattr(os, "access", lambda path, _: not Path(path).samefile(protected))
    before = files()
    assert "read-only" in qvouch(f"{OPTIMIZE} -o adder.qasm", exits=2).err
    assert files() == before


def test_permissions_are_kept_or_follow_the_umask():
    Path("adder.qasm").chmod(0o664)
    umask = os.umask(0o027)
    try:
        qvouch(f"{OPTIMIZE} -o adder.qasm")
    finally:
        os.umask(umask)
    assert (mode("adder.qasm"), mode("adder.qvr")) == (0o664, 0o640)


def test_an_output_that_is_thrown_away_needs_no_bundle():
    before = files()
    qvouch(f"{OPTIMIZE} -o {os.devnull}")
    assert files() == before and Path(os.devnull).is_char_device()
    qvouch(f"{OPTIMIZE} -o {os.devnull} --receipts kept.qvr")
    qvouch("audit kept.qvr --source in.qasm")


def process(line, stdout):
    command = [sys.executable, "-m", "qvouch", *line.split()]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False)


def test_stdout_is_appended_to_and_holds_only_the_program():
    qvouch(f"{OPTIMIZE} -o o.qasm")
    with Path("log").open("a") as log:
        print("// earlier", file=log, flush=True)
        assert process(f"{OPTIMIZE} -o /dev/stdout --receipts r.qvr", log).returncode == 0
    assert Path("log").read_text() == "// earlier\n" + Path("o.qasm").read_text()


@pytest.mark.parametrize("line", ["stats in.qasm --json", "convert in.qasm -o /dev/stdout"])
def test_a_closed_pipe_is_quiet(line):
    reader, writer = os.pipe()
    os.close(reader)
    done = process(line, writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize("stem", ["Ünï量子", "caf\udce9"], ids=["utf-8", "latin-1"])
def test_any_name_and_an_upper_case_suffix_give_a_bundle_that_audits(stem):
    try:
        Path("in.qasm").rename(f"{stem}.QASM")
    except OSError:
        pytest.skip("the file system refuses this name")
    write(f"{stem}.PY", "from qvouch.lang import *\n@routine\ndef main(q: qubit): h(q)")
    write(f"{stem}.TOML", '[[rule]]\nbefore = "x q; x q;"\nafter = ""')
    write(f"{stem}-device.TOML", 'gates = ["u3", "cx"]')
    target = f"--target {stem}-device.TOML"
    for source in (f"{stem}.QASM", f"{stem}.PY"):
        qvouch(f"optimize {source} -o {stem}.QVG --passes {stem}.TOML {target}")
        qvouch(f"audit {stem}.qvr --output {stem}.QVG {target}")
