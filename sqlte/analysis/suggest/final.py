"""From the features that the search found to those that the spec lists."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlte.analysis import strengths
from sqlte.analysis.gains import Gain, best_of
from sqlte.analysis.suggest.trials import Scorer, Trial, with_ancestors
from sqlte.compiler import Spec, make_plan


def first_that_fit(found: Sequence[Trial], given: Collection[str], most: int) -> list[Trial]:
    """Features in turn, each with its ancestors, until there are `most` together with those that were `given`."""
    chosen: list[Trial] = []
    for trial in found:
        more = [own for own in with_ancestors([*chosen, trial]) if own.name not in given]
        if len(given) + len(more) <= most:
            chosen = more
    return sorted(chosen, key=lambda trial: len(trial.by))


def as_written(trial: Trial) -> Any:
    """The feature in the shortest form that a spec has for it. A pair or triple gets its parents by default."""
    by = trial.by[0] if len(trial.by) == 1 else list(trial.by)
    keys: dict[str, Any] = {"name": trial.name} if trial.name != "_".join(trial.by) else {}
    if len(trial.by) == 1 and trial.parents:
        keys["prior"] = [parent.name for parent in trial.parents]
    return {"by": by, **keys} if keys else by


def with_strengths(scorer: Scorer, features: Sequence[Any], spans: Collection[str]) -> list[Any]:
    """Each with its best `m`, unless it has one."""
    found = scorer.strengths(scorer.spec.replace(features=features)).values()
    listed = [own if isinstance(own, dict) else {"by": own} for own in features]
    return [
        own | {"m": own.get("m", strengths.as_written(best, spans))} for own, best in zip(listed, found, strict=True)
    ]


def confirmed(scorer: Scorer, spec: Spec, needed: Collection[str]) -> list[Gain | None]:
    """For each feature its gain under the spec's own method and holdout, or None if it is not worth listing."""
    features = make_plan(spec, "duckdb").features
    with scorer.scored(spec) as scored:
        by_target = scored.gains_by_target([feature.name for feature in features])
    gains = {feature: best_of(by_target[feature.name].values()) for feature in features}
    worthy = [own for own in features if own.name in needed or gains[own].is_clear]
    worthy = worthy or [max(features, key=lambda own: gains[own].value)]
    listed = {own for feature in worthy for own in (feature, *feature.ancestors)}
    return [gains[own] if own in listed else None for own in features]
