"""The entry point of `transpile(..., optimization_method="qvouch")`.

Qiskit loads this module for every transpilation, so it imports nothing until it is chosen.
"""

from typing import Any

from qiskit.transpiler.preset_passmanagers.plugin import PassManagerStagePlugin

# Qiskit's angles are floats that its earlier stages have rounded, so they seldom cancel exactly.
ERROR_BUDGET = 1e-9


class OptimizationStage(PassManagerStagePlugin):  # type: ignore[misc]
    def pass_manager(self, pass_manager_config: Any, optimization_level: int | None = None) -> Any:
        from qiskit.transpiler import PassManager, Target

        from qvouch.interop.qiskit import QvouchPass

        config, target = pass_manager_config, pass_manager_config.target
        if target is None and config.basis_gates:
            target = Target.from_configuration(config.basis_gates, coupling_map=config.coupling_map)
        options = {"error_budget": ERROR_BUDGET, "seed": config.seed_transpiler}
        return PassManager([QvouchPass(target=target, on_failure="skip", **options)])
