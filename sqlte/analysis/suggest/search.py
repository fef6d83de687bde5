"""Looks for features: single columns first, then pairs of the best, then triples grown from the pairs."""

from collections.abc import Sequence
from itertools import combinations

from sqlte.analysis import blend
from sqlte.analysis.gains import Gain
from sqlte.analysis.suggest.candidates import Candidate, Candidates
from sqlte.analysis.suggest.names import Names
from sqlte.analysis.suggest.trials import Scorer, Trial

_MOST_PARENTS, _POSSIBLE_PARENTS = 3, 30  # of a nested column, and the best columns among which they are sought
_MOST_PAIRS, _MOST_TRIPLES = 20, 10  # to keep
_MOST_TRIED = 500  # pairs, for one outcome; each further class or target makes a try dearer
_TRIPLES_TRIED = 0.3  # as a share of those
_ROWS_PER_TRY = 4  # on few rows, more tries would only give chance more to pick from
_SCREENING_ROWS, _PROMISING = 40_000, 60  # the rows of a first try, and the features that get a second
_BLENDED_BEFORE, _SHORTLIST = 25, 40  # the simpler features in a blend, and the ones on trial
# On many rows the least effect is clear, yet each feature costs a model noise and time. So it must add this share to
# what is explained, which a rare event's drivers can, or remove this share of what is not.
_OF_EXPLAINED, _OF_UNEXPLAINED = 0.01, 0.003


class Search:
    def __init__(self, scorer: Scorer, candidates: Candidates, names: Names) -> None:
        self._scorer, self._candidates, self._names, self._key = scorer, candidates, names, set(scorer.spec.key)
        self._screen = scorer.on_at_most(_SCREENING_ROWS)
        rows = len(self._screen.rows)
        self._most_tried = min(2 * _MOST_TRIED // (1 + len(scorer.profiles)), rows // _ROWS_PER_TRY)
        self._gains: dict[Trial, Gain] = {}

    def run(self) -> list[Trial]:
        """The features that may be worth listing, best first."""
        singles = self._singles()
        pairs = self._pairs(list(singles))
        triples = self._triples(list(singles), pairs)
        kept = [
            trial for trial, own in singles.items() if own.is_label or (own.is_integer and self._gains[trial].is_clear)
        ]
        # A model can use a measurement as it is, so its encoding must earn a place.
        kept += self._select([trial for trial in singles if trial not in kept], kept)
        if self._scorer.spec.time:  # an effect that drifts shows only under the spec's own holdout
            kept += [trial for trial, own in singles.items() if own.is_integer and trial not in kept]
        found = [*kept, *pairs, *triples] or list(singles)
        return sorted(found, key=lambda trial: -self._gains[trial].value)

    def _singles(self) -> dict[Trial, Candidate]:
        """A feature for each column, with those that it is nested in as its parents."""
        usable = [own for own in self._candidates.columns if self._is_allowed([own.name])]
        alone = {own: Trial(self._names.claim([own.name]), (own.name,)) for own in usable}
        self._gains |= self._scorer.gains(list(alone.values()), "columns")

        clear = [own for own in usable if self._gains[alone[own]].is_clear]
        possible = sorted(clear, key=lambda own: -self._gains[alone[own]].r2)[:_POSSIBLE_PARENTS]
        nested: dict[Candidate, Trial] = {}
        for own in sorted(usable, key=lambda own: own.groups):
            around = [nested[other] for other in possible if other.groups < own.groups and own.is_nested_in(other)]
            closest = [trial for trial in around if not any(trial in other.ancestors for other in around)]
            trial = Trial(alone[own].name, alone[own].by, tuple(closest[:_MOST_PARENTS]))
            nested[own] = trial if closest and self._is_allowed(trial.columns) else alone[own]
        self._gains |= self._scorer.gains([trial for trial in nested.values() if trial.parents], "nested columns")
        return {nested[own]: own for own in usable}

    def _pairs(self, singles: Sequence[Trial]) -> list[Trial]:
        """All pairs are tried if there are few. Of a wide table, those of the columns that predict best."""
        # A number that is no better by its exact value than by its bin is seldom better so in a pair.
        ranked = sorted(
            singles, key=lambda own: (bool(own.parents) and not self._gains[own].is_clear, -self._gains[own].r2)
        )
        trials: list[Trial] = []
        for place, one in enumerate(ranked):
            if len(trials) + place > self._most_tried:
                break
            trials += self._crossed([(other, one) for other in ranked[:place]])
        return self._select(self._screened(trials, "pairs"), singles)[:_MOST_PAIRS]

    def _triples(self, singles: Sequence[Trial], pairs: Sequence[Trial]) -> list[Trial]:
        """Each pair with a further column. The best pairs go first, and the columns that other pairs have."""
        paired = list(dict.fromkeys(parent for pair in pairs for parent in pair.parents))
        others = sorted((own for own in singles if own not in paired), key=lambda own: -self._gains[own].r2)
        columns = paired + others
        grown: dict[frozenset[Trial], Sequence[Trial]] = {}
        ranks = sorted(((i, j) for i in range(len(pairs)) for j in range(len(columns))), key=sum)
        for three in ((*pairs[i].parents, columns[j]) for i, j in ranks):
            if len(set(three)) == len(three) and len(grown) < _TRIPLES_TRIED * self._most_tried:
                grown.setdefault(frozenset(three), three)
        trials = self._screened(self._crossed(list(grown.values()), pairs), "triples")
        return self._select(trials, [*singles, *pairs])[:_MOST_TRIPLES]

    def _crossed(self, groups: Sequence[Sequence[Trial]], pairs: Sequence[Trial] = ()) -> list[Trial]:
        """A feature by the columns of each group, with the parents that a spec would give it."""
        trials = []
        for singles in groups:
            inside = [pair for pair in pairs if set(pair.parents) <= set(singles)]
            parents = (*inside, *(own for own in singles if not any(own in pair.parents for pair in inside)))
            is_nested = any(one in other.ancestors or other in one.ancestors for one, other in combinations(singles, 2))
            if not is_nested and self._is_allowed([column for own in singles for column in own.columns]):
                by = tuple(own.by[0] for own in singles)
                trials.append(Trial(self._names.claim(by), by, parents))
        return trials

    def _select(self, trials: Sequence[Trial], before: Sequence[Trial]) -> list[Trial]:
        """Those that clearly beat their prior, and are worth adding to the features `before` and to each other."""
        room = self._scorer.room // 2 + 1
        shortlist = self._clear(trials)[: min(_SHORTLIST, room)]
        if not shortlist:
            return []
        parents = [parent for trial in shortlist for parent in trial.ancestors if parent not in trials]
        known = list(dict.fromkeys([*self._clear(parents), *self._clear(before)[:_BLENDED_BEFORE]]))[:room]
        blended = known + shortlist
        tiers = {number: number >= len(known) for number in range(len(blended))}
        additions = blend.select(self._scorer.products(blended), len(self._scorer.rows), tiers)
        selected, explained = [], 0.0
        for own in (own for own in additions if own.is_clear):
            is_worthwhile = own.share > min(_OF_EXPLAINED * explained, _OF_UNEXPLAINED * (1 - explained))
            selected += [blended[own.feature]] if is_worthwhile and own.feature >= len(known) else []
            explained += own.share
        return selected

    def _clear(self, trials: Sequence[Trial]) -> list[Trial]:
        return sorted((own for own in trials if self._gains[own].is_clear), key=lambda own: -self._gains[own].value)

    def _screened(self, trials: list[Trial], what: str) -> list[Trial]:
        """Scores the features and returns them. On many rows, only those that show promise on some of the rows."""
        if self._screen is not self._scorer and len(trials) > _PROMISING:
            rough = self._screen.gains(trials, f"on {len(self._screen.rows):,} rows the {what}")
            trials = sorted(trials, key=lambda own: -rough[own].value)[:_PROMISING]
        self._gains |= self._scorer.gains(trials, what)
        return trials

    def _is_allowed(self, columns: Sequence[str]) -> bool:
        """A feature that groups by all of the key would have each group in one fold."""
        return not self._key or not self._key <= set(columns)
