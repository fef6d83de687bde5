"""Finds the features of which no new row is in any learned group: most likely, its values are written otherwise."""

from collections.abc import Sequence

from sqlte.compiler import Feature, Plan, queries
from sqlte.compiler.queries import Side
from sqlte.data.bound import Bound

_SAMPLE_ROWS = 10_000


def unmatched_features(plan: Plan, learned: Bound, new: Bound, *, is_fit: bool) -> list[str]:
    """`learned` is the training rows or a fit. The first rows of both nearly always show a match, at little cost."""

    def side(bound: Bound, feature: Feature, condition: str = "TRUE") -> Side:
        return Side(bound.table.sql, [bound.read_category(column) for column in feature.columns], condition)

    def sides(feature: Feature) -> tuple[Side, Side]:
        own_rows = f"feature = {plan.dialect.text(feature.name)}" if is_fit else "TRUE"
        return side(learned, feature, own_rows), side(new, feature)

    features: Sequence[Feature] = () if new.engine.is_lazy else plan.features
    for most in (_SAMPLE_ROWS, None):
        if features:
            found = new.engine.fetch(queries.unmatched_query(list(map(sides, features)), most))
            rows = sorted(zip(*found.to_pydict().values(), strict=True))
            features = [features[number] for number, has_new, has_match in rows if has_new and not has_match]
    return [feature.name for feature in features]
