"""Chooses the next program, mostly near those that made the pass do something new."""

import itertools
from collections.abc import Generator, Iterable, Iterator

from qvouch.synth.fuzzing.coverage import FIRED, Feature
from qvouch.synth.fuzzing.stimuli import Stimuli
from qvouch.synth.queries import operations
from qvouch.synth.shrinking import simplifications
from qvouch.synth.tree import Program

_TRIMMING_ATTEMPTS = 24


class Explorer:
    """An endless stream of programs. After running each, the caller sets its `features`."""

    def __init__(self, stimuli: Stimuli, first: Iterable[Program]) -> None:
        self.features: frozenset[Feature] = frozenset()
        self._stimuli, self._first = stimuli, first
        self._seen: set[Feature] = set()
        # Features that no trimmed program has shown yet, each with the smallest that has it.
        self._leads: dict[Feature, tuple[int, Program]] = {}
        self._trimmed: list[Program] = []
        self._firing: list[Program] = []
        # The neighbours still to try, by how often their lead's branch was taken and its size.
        self._sweeps: list[tuple[tuple[int, int], Iterator[Program]]] = []

    def __iter__(self) -> Iterator[Program]:
        enumerated, random = self._stimuli.enumerated(), self._stimuli.random
        for program in self._first:
            yield from self._tried(program)
        while True:
            yield from self._tried(next(enumerated))
            for _ in range(3):
                yield from self._tried(self._stimuli.fresh())
            if self._leads:
                yield from self._follow_lead()
            for _ in range(3 if self._trimmed else 0):
                program = random.choice(self._trimmed)
                for _ in range(random.choice([1, 1, 2, 3])):
                    program = self._stimuli.disturbed(program)
                yield from self._tried(program)
            for _ in range(3 if self._firing else 0):
                ends = random.choice(self._trimmed), random.choice(self._firing)
                yield from self._tried(self._stimuli.spliced(*ends))
            for _ in range(4):
                yield from self._sweep()

    def _tried(self, program: Program) -> Iterator[Program]:
        yield program
        size = operations(program)
        for feature in self.features & self._leads.keys():
            if size < self._leads[feature][0]:
                self._leads[feature] = size, program
        for feature in sorted(self.features - self._seen, key=repr):
            self._leads[feature] = size, program
        self._seen |= self.features

    def _follow_lead(self) -> Iterator[Program]:
        """The first edit comes first. A new branch comes before one that was merely taken more
        often; then small first."""
        leads = self._leads
        wanted = min(reversed(leads), key=lambda f: (f != FIRED, f.times, leads[f][0]))
        program, features = yield from self._trim(self._leads.pop(wanted)[1], wanted)
        for feature in features:
            self._leads.pop(feature, None)
        if program not in self._trimmed:
            self._trimmed.append(program)
            self._stimuli.learn(program)
            self._firing += [program] * (FIRED in features)
            self._sweeps.append(
                (
                    (wanted.times, operations(program)),
                    self._stimuli.neighbours(program, FIRED in features),
                )
            )
            self._sweeps.sort(key=lambda sweep: sweep[0])

    def _trim(
        self, program: Program, wanted: Feature
    ) -> Generator[Program, None, tuple[Program, frozenset[Feature]]]:
        yield from self._tried(program)
        features, tried = self.features, set[Program]()
        candidates = simplifications(program, values=False)
        while len(tried) < _TRIMMING_ATTEMPTS and (candidate := next(candidates, None)):
            if candidate not in tried:
                tried.add(candidate)
                yield from self._tried(candidate)
                if wanted in self.features:
                    program, features = candidate, self.features
                    candidates = simplifications(program, values=False)
        return program, features

    def _sweep(self) -> Iterator[Program]:
        """The next few neighbours of one trimmed program."""
        if not self._sweeps:
            return
        number = min(int(self._stimuli.random.expovariate(0.5)), len(self._sweeps) - 1)
        programs = list(itertools.islice(self._sweeps[number][1], 4))
        if not programs:
            del self._sweeps[number]
        for program in programs:
            yield from self._tried(program)
