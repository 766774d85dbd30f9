"""Following source nodes forward, to what they became in the output."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from itertools import compress

from qvouch.ir.span import PLACE_MASK
from qvouch.report.history import Edited, Step, Version
from qvouch.report.lineage import Change, Lineage

# A label of the caller's for each node that is followed, by position or by number.
Labels = dict[int, int]


class Descent:
    """Starts from labelled positions in source bodies. A node's heirs inherit its label.

    `labels` then has the positions in every later version. `changes` has, for each label, one
    example for each claim or rule that touched it, oldest first.
    """

    def __init__(self, lineage: Lineage, start: Mapping[Version, Labels]) -> None:
        self._lineage = lineage
        self.labels: dict[Version, Labels] = defaultdict(dict, start)
        self.changes: dict[int, dict[tuple[Version, int | None], Change]] = defaultdict(dict)
        for version in lineage.history.versions:
            if isinstance(version, Edited):
                self._through_steps(version)
            elif not version.given:
                self._through_copy(version)

    def _through_copy(self, version: Version) -> None:
        model = self._lineage.model(version)
        if model is None or not (old := self.labels[model]):
            return
        originals = set()
        for place in {model.body.spans[position] & PLACE_MASK for position in old}:
            for position in version.by_place.get(place, ()):
                found = self._lineage.original(version, position)
                if found is not None and found[1] in old:
                    self.labels[version][position] = old[found[1]]
                    originals.add(found[1])
        for position in sorted(old.keys() - originals) if version.previous is not None else ():
            change = Change(version, None, model.op(model.number(position)), None)
            self.changes[old[position]].setdefault((version, None), change)

    def _through_steps(self, version: Edited) -> None:
        labels = dict(self.labels[version.previous])
        inlined = any(self.labels[callee] for callee in version.callees.values())
        if not labels and not inlined:
            return
        followed = labels.keys()
        for step in version.steps():
            if not followed.isdisjoint(step.nodes):
                self._inherit(version, step, labels)
            if inlined:
                for index, copy in self._lineage.copies(version, step.claim).items():
                    if copy.position in self.labels[copy.version]:
                        labels[step.first + index] = self.labels[copy.version][copy.position]
        numbers = version.numbers
        positions = compress(range(len(numbers)), map(labels.__contains__, numbers))
        self.labels[version] = {position: labels[numbers[position]] for position in positions}

    def _inherit(self, version: Edited, step: Step, labels: Labels) -> None:
        followed = compress(range(len(step.nodes)), map(labels.__contains__, step.nodes))
        heirs: dict[int, list[int]] = {index: [] for index in followed}
        sources = version.claims[step.claim].sources.tolist()
        for index, copy in self._lineage.copies(version, step.claim).items():
            sources[index] = copy.caller
        for index in compress(range(len(sources)), map(heirs.__contains__, sources)):
            heirs[sources[index]].append(step.first + index)
        for index, found in heirs.items():
            label = labels[step.nodes[index]]
            labels.update(dict.fromkeys(found, label))
            if (version, step.claim) not in self.changes[label]:
                after = version.op(found[0]) if found else None
                change = Change(version, step.claim, version.op(step.nodes[index]), after)
                self.changes[label][version, step.claim] = change
