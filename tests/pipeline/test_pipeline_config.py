import pytest
from commands import enter, qvouch, write


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    enter(tmp_path, monkeypatch)


def run(config, more="", exits=0):
    write("p.toml", config)
    line = f"optimize in.qasm -o out.qasm --plugin plugin.py --pipeline p.toml --json {more}"
    return qvouch(line, exits).json


@pytest.mark.parametrize(
    ("config", "line", "words"),
    [
        ("# seed = 1\nsed = 1", 2, "did you mean 'seed'?"),
        ('[[step]]\npass = "pad"\n\n[[step]]\npass = "padd"', 5, "did you mean 'pad'?"),
        ('[[step]]\npass = "pad"\n[[step]]\npas = "pad"', 4, "did you mean 'pass'?"),
        ('\n\nseed = 1\n[[steps]]\npass = "pad"', 2, "did you mean 'step'?"),
        ('seed = 1\n[step]\npass = "pad"', 2, "[[step]]"),
        ('[[step]]\nrepeat = [\n{ pass = "pad" },\n{ "pass" = "one_pair" },\n]', 4, "'one-pair'"),
        ('[[step]]\nrepeat = [{ repeat = [\n{ pass = "nope" }] }]', 3, "no pass 'nope'"),
        ('[[step]]\n[[step.repeat]]\npass = "pad"\n[[step.repeat]]\npass = 3', 5, "must be text"),
        ('[[step]]\nrepeat = ["pad"]', 2, "list of tables"),
        ("[[step]]\nrepeat = []\nmax_rounds = 0", 3, "from 1 to"),
        ('[[step]]\npass = "pad"\n[step.options]\ngate = "x"\npair = 2', 5, "'pairs'?"),
        ('[[step]]\npass = "pad"\noptions.pairs = true', 3, "a whole number, not True"),
        ('[[step]]\npass = "pad"\noptions = { pairs = 2.5 }', 3, "a whole number"),
        ('[[step]]\npass = "pad"\noptions = { pairs = -1 }', 3, "must be >= 0"),
        ('[[step]]\npass = "pad"\noptions = { gate = "y" }', 3, "x | h"),
        ('[[step]]\npass = "pad"\npairs = 2', 3, "options = { pairs"),
        ('[[step]]\npass = "wrong"\noptions = { a = 1 }', 3, "it has none"),
        ('[[step]]\npass = "pad"\npreset = "default"', 3, "exactly one"),
        ('[[step]]\npass = "pad"\n[[step]]', 3, "exactly one"),
        ('[[step]]\npreset = "defualt"', 2, "'default'?"),
        ('[[step]]\npreset = "p.toml"', 2, "includes itself"),
        ('seed = 0\nrequire = "exactly"', 2, "no relation"),
        ('seed = 0\ncost = "two_qubit"', 2, "'two-qubit'?"),
        ('seed = 0\ngate_set = ["h", "cnot"]', 2, "no standard gate 'cnot'"),
        ("seed = 0\nerror_budget = nan", 2, "a number"),
        ("seed = 0\nerror_budget = -1e-3", 2, "at least 0"),
        ("seed = -1", 1, "seed must be"),
        ('on_failure = "ignore"', 1, "stop | skip"),
        ('observers = ["nobody"]', 1, "no observer"),
        ("seed = 0\nseed = 1", 2, "not valid TOML"),
        ('[[step]]\npass = "pad', 2, "not valid TOML"),
    ],
)
def test_a_mistake_is_located(config, line, words):
    failure = run(config, exits=2)
    assert (failure["file"], failure["line"]) == ("p.toml", line)
    assert words in failure["message"]


def test_a_file_saved_on_windows_reads_the_same():
    config = '[[step]]\npass = "pad"\noptions = { pairs = 3, gate = "h" }'
    clean = run(config)
    assert clean["after"]["gates"] == clean["before"]["gates"] + 6
    assert run("\ufeff" + config.replace("\n", "\r\n")) == clean


def test_a_repeat_goes_on_until_nothing_improves():
    result = run('[[step]]\nrepeat = [{ pass = "one-pair" }]')
    assert (result["passes"], result["after"]["gates"]) == (["one-pair"] * 2, 2)


def test_a_repeat_stops_at_its_bound():
    assert run('[[step]]\nrepeat = [{ pass = "one-pair" }]\nmax_rounds = 1')["after"]["gates"] == 4


@pytest.mark.parametrize("pairs", [0, 1])
def test_a_round_that_does_not_improve_leaves_no_trace(pairs):
    result = run(f'[[step]]\nrepeat = [{{ pass = "pad", options = {{ pairs = {pairs} }} }}]')
    assert (result["passes"], result["relation"]) == ([], "ExactEquivalent")
    assert result["output_graph_id"] == result["input_graph_id"]


def test_the_cost_decides_which_rounds_are_kept():
    write("in.qasm", 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[3];\nccx q[0],q[1],q[2];')
    lowered = '{ pass = "lower", options = { gate_set = ["h", "t", "tdg", "cx"] } }'
    assert run(f"[[step]]\nrepeat = [{lowered}]")["after"]["gates"] == 1
    write("in.qasm", 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[1];\nt q[0];\nt q[0];')
    config = '[[step]]\nrepeat = [{ pass = "spend" }]'
    write(
        "plugin.py",
        """
        import qvouch
        from qvouch import gates

        @qvouch.rewrite("spend")
        def spend(editor):
            if nodes := list(editor.nodes("t")):
                editor.replace(nodes, [gates.s(0), gates.x(0), gates.x(0)], evidence="frame")

        qvouch_passes = qvouch.hookimpl(lambda: [spend])
        """,
    )
    assert run(config)["after"]["t_count"] == 2
    assert run(f'cost = "t"\n{config}')["after"]["t_count"] == 0
    assert run(f'{config}\ncost = "t"')["after"]["t_count"] == 0
    assert run(f'{config}\ncost = "t"', "--cost gates")["after"]["t_count"] == 2


def test_a_pipeline_can_be_a_step_and_paths_are_relative_to_their_file():
    write("sub/rules.toml", '[[rule]]\nname = "xx"\nbefore = "x q; x q;"\nafter = ""')
    write("sub/inner.toml", 'require = "distribution"\n[[step]]\nrules = "rules.toml"')
    result = run('[[step]]\npreset = "sub/inner.toml"')
    assert (result["passes"], result["after"]["gates"]) == (["rules"], 2)


@pytest.mark.parametrize(("after", "exits"), [("z q;", 1), ("nope q;", 2)])
def test_a_bad_rule_is_located_in_its_file(after, exits):
    good = '[[rule]]\nbefore = "s q; s q;"\nafter = "z q;"\n'
    write("r.toml", f'{good}[[rule]]\nbefore = "x q; x q;"\nafter = "{after}"')
    failure = run('[[step]]\nrules = "r.toml"', exits=exits)
    assert (failure["file"], failure["line"]) == ("r.toml", 4)


def test_flags_override_the_file():
    config = 'gate_set = ["h", "cz"]\nseed = 1'
    run(config, "--gate-set rz,sx,cx --seed 7")
    policy = qvouch("show out.qvr --json").json["receipts"][0]["policy"]
    assert (policy["gate_set"], policy["seed"]) == (["cx", "rz", "sx"], 7)


def test_a_failing_pass_is_skipped_only_where_the_config_says_so():
    steps = '[[step]]\npass = "wrong"\n{}\n[[step]]\npass = "one-pair"'
    assert run(steps.format(""), exits=1)["code"] == "WTRN003"
    for config in (steps.format('on_failure = "skip"'), 'on_failure = "skip"\n' + steps.format("")):
        result = run(config)
        assert (result["passes"], list(result["skipped"])) == (["one-pair"], ["wrong"])
    run('on_failure = "skip"\n' + steps.format('on_failure = "stop"'), exits=1)


def test_unproved_steps_need_permission_for_their_own_pass():
    run('[[step]]\npass = "guess"', exits=1)
    run('[[step]]\npass = "pad"\nunverified = "provenance"\n[[step]]\npass = "guess"', exits=1)
    assert run('[[step]]\npass = "guess"\nunverified = "provenance"')["verified"] is False
    qvouch("audit out.qvr", exits=1)
    assert "UNVERIFIED" in qvouch("audit out.qvr --allow-unverified").out
    assert "UNVERIFIED" in qvouch("show out.qvr").out


def test_a_pipeline_names_its_target_beside_itself_and_the_flag_overrides_it():
    write("sub/device.toml", 'gates = ["u3", "cz"]')
    write("sub/p.toml", 'target = "device.toml"\n[[step]]\npass = "cancel"')
    qvouch("optimize in.qasm -o out.qasm --pipeline sub/p.toml")
    qvouch("audit out.qvr --target sub/device.toml")
    qvouch("optimize in.qasm -o out.qasm --pipeline sub/p.toml --target line")
    qvouch("audit out.qvr --target line")
