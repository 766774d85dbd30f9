import os
import shlex
import subprocess
from pathlib import Path

SOURCES = Path(__file__).parents[2] / "csrc" / "text"


def test_the_fast_paths_stay_inside_their_buffers(tmp_path):
    command = [*shlex.split(os.environ.get("CC", "cc")), "-fsanitize=address,undefined"]
    command += ["-fno-sanitize-recover=all", "-I", SOURCES, "-o", tmp_path / "fuzz"]
    files = [Path(__file__).with_name("fuzz_text.c"), *SOURCES.glob("*.c")]
    subprocess.run([*command, *files], check=True)
    rounds = 20 * int(os.environ.get("QVOUCH_FUZZ_ROUNDS", "250"))
    nodes, written = map(int, subprocess.check_output([tmp_path / "fuzz", str(rounds)]).split())
    print(f"{rounds} texts: {nodes} nodes read, {written} bytes written")
    assert nodes > 1000 and written > 1000
