"""What each encoding has learned: sums over all of its groups, and a few of them to show."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import cycle
from typing import Any

from sqlte.analysis.profiles import Profile
from sqlte.analysis.report.findings import RARE_ROWS, Group, Groups
from sqlte.binding.bound_table import Bound
from sqlte.compiler import Output, Plan, Spec, make_plan
from sqlte.compiler.analysis import groups_query
from sqlte.compiler.checks import method_keys
from sqlte.compiler.variants import by_span

_ENDS, _SAMPLE = 5, 400

Row = dict[str, Any]  # of groups_query


def describe_groups(train: Bound, plan: Plan, profiles: Sequence[Profile]) -> dict[Output, Groups]:
    means = [profile.mean for profile in profiles]
    rare = [RARE_ROWS * profile.row_weight * (1 - 1e-9) for profile in profiles]

    @cache
    def fetched(spec: Spec) -> list[Row]:
        sql = groups_query(train.table, make_plan(spec, plan.dialect.name), means, rare, _ENDS, _SAMPLE)
        return sorted(train.engine.fetch(sql).to_pylist(), key=lambda row: row["rank_by_value"])

    rows = defaultdict(list)
    for spans_before, spec in enumerate(by_span(plan)):
        # Under `time` there is no one fit, so groups are described by all of their rows.
        for row in fetched(spec.replace(holdout="none") if spec.time else spec):
            rows[row["feature"], spans_before * len(profiles) + row["outcome"]].append(row)
    profile_of = dict(zip(plan.outcomes, cycle(profiles)))
    return {
        output: _described(plan, output, profile_of[output.outcome], rows[output.feature.name, output.outcome.number])
        for output in plan.outputs
    }


def _described(plan: Plan, output: Output, profile: Profile, rows: Sequence[Row]) -> Groups:
    """`rows` go from the highest encoding down, and each has the sums over all groups."""
    columns, sums = [plan.groups[column] for column in output.feature.columns], rows[0]

    def group(row: Row) -> Group:
        return Group([row[column] for column in columns], row["n"], row["mean"], row["encoding"], row["predicted"])

    return Groups(
        count=sums["group_count"],
        rare=sums["rare_n"] / profile.weight,
        r2_in_sample=sums["explained"] / (profile.weight * profile.variance) if profile.variance else None,
        settings=_settings(output, sums),
        sample=[group(row) for row in rows if row["sampled"]],
        ends=[group(row) for row in (*rows[:_ENDS], *rows[_ENDS:][-_ENDS:])],
    )


def _settings(output: Output, row: Row) -> dict[str, float]:
    """The method's numbers for a feature: those that were given, or else those that it estimated."""
    given = {key: value for key, value in output.feature.parameters.items() if not isinstance(value, str)}
    if given:
        return {key: value[output.outcome.span] if isinstance(value, dict) else value for key, value in given.items()}
    return {key: value for key in method_keys() if (value := row.get(f"estimated_{key}")) is not None}
