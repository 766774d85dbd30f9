"""Proving equations with z3, each distinct one once in a process."""

from functools import lru_cache

from qvouch import limits
from qvouch.check.evidence import Equation
from qvouch.check.obligations import equality_obligation, order_obligation

CONTEXT_WORK = 8000


def _is_unsatisfiable(text: str) -> bool:
    import z3

    limits.spend(CONTEXT_WORK)
    # A fresh context and a count of work, not a clock, so that verdicts repeat.
    context = z3.Context()
    expand = z3.With(z3.Tactic("simplify", context), som=True, som_blowup=(1 << 32) - 1)
    # Expanded, equal polynomials cancel. Non-linear search adds nothing, and can ignore `rlimit`.
    decide = z3.With(z3.Tactic("smt", context), **{"arith.nl": False})
    solver = z3.Then(expand, decide, ctx=context).solver()
    most = min(max(limits.SOLVER_WORK.value, 1), (1 << 32) - 1)
    # Left to itself, z3 swallows Ctrl-C and answers that it does not know.
    solver.set(rlimit=most, ctrl_c=False)
    try:
        solver.from_string(text)
        verdict = solver.check()
    except z3.Z3Exception:  # how it reports running out of work while it reads
        raise limits.SOLVER_WORK.exceeded() from None
    work = solver.statistics().get_key_value("rlimit count")
    limits.spend(work // 2)
    if verdict == z3.unknown and work >= most:
        raise limits.SOLVER_WORK.exceeded()
    return bool(verdict == z3.unsat)


@lru_cache(maxsize=1 << 12)
def proves_equal(equation: Equation) -> bool:
    """False if the sides differ, and also if the solver does not know."""
    return _is_unsatisfiable(equality_obligation(equation))


@lru_cache(maxsize=1 << 12)
def proves_order_kept(equation: Equation) -> bool:
    return _is_unsatisfiable(order_obligation(equation))
