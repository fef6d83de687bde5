"""Names for new features, such that no two output columns collide and none is too long for the engine."""

from collections.abc import Sequence
from itertools import count

from sqlte.analysis.gains import STATS
from sqlte.analysis.suggest.request import Request
from sqlte.analysis.suggest.sample import Sample
from sqlte.compiler import make_plan


class Names:
    def __init__(self, sample: Sample, request: Request) -> None:
        plan = make_plan(sample.spec.replace(stats=list(dict.fromkeys([*STATS, *sample.spec.stats]))), sample.dialect)
        self._given = [(feature.by, feature.name) for feature in plan.features[: len(request.features)]]
        self.given = [name for _, name in self._given]
        first = plan.spec.prefix + plan.features[0].name
        self._prefix = plan.spec.prefix
        self._suffixes = [own.name.removeprefix(first) for own in plan.outputs if own.feature is plan.features[0]]
        self.outputs_per_feature = len(self._suffixes)
        # The search itself runs without windows.
        if len(sample.spans) > 1:
            self._suffixes += [own.removeprefix(f"_{plan.outcomes[0].span}") for own in self._suffixes]
        self._taken = {name.lower() for name in [*sample.all_columns, *plan.output_names]}
        self._taken |= {(self._prefix + feature.name).lower() for feature in plan.features}
        around = max(len((self._prefix + suffix).encode()) for suffix in self._suffixes)
        self._room = plan.dialect.name_bytes and plan.dialect.name_bytes - around

    def claim(self, by: Sequence[str]) -> str:
        """The name of the user's feature by these columns; else the usual name, or the nearest that is free."""
        if same := [name for own, name in self._given if set(own) == set(by)]:
            return same[0]
        for number in count(1):
            mark = "" if number == 1 else f"_{number}"
            name = "_".join(by).encode()[: self._room and max(1, self._room - len(mark))].decode(errors="ignore") + mark
            outputs = {(self._prefix + name + suffix).lower() for suffix in ["", *self._suffixes]}
            if not outputs & self._taken:
                break
        self._taken |= outputs
        return name
