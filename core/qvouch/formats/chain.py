"""What `optimize`, `certify` and `audit` all return."""

from attrs import frozen

from qvouch.check.guarantee import Guarantee
from qvouch.check.receipt import Bundle, Receipt
from qvouch.ir.program import Program


@frozen(eq=False)
class CheckedChain:
    """A program, the receipts that lead to it, and what they guarantee."""

    program: Program
    bundle: Bundle
    guarantee: Guarantee

    @property
    def receipts(self) -> tuple[Receipt, ...]:
        return self.bundle.receipts

    @property
    def input_graph_id(self) -> str:
        return self.bundle.source.id

    @property
    def output_graph_id(self) -> str:
        return self.program.id

    @property
    def relation(self) -> str:
        return self.guarantee.relation

    @property
    def error_bound(self) -> float:
        return self.guarantee.error_bound

    @property
    def verified(self) -> bool:
        return self.guarantee.verified

    @property
    def assumptions(self) -> tuple[str, ...]:
        stated = (text for receipt in self.receipts for text in receipt.assumptions)
        return tuple(sorted({*self.bundle.source.assumptions, *stated}))
