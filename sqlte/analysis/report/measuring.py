"""Runs a report's queries, and gathers their few rows into findings."""

from collections import defaultdict
from functools import cache
from typing import Any

from sqlte.analysis import blend
from sqlte.analysis.gains import Gain, ScoredRows
from sqlte.analysis.lookalikes import find_lookalikes
from sqlte.analysis.profiles import Profile, profile_outcomes
from sqlte.analysis.report.findings import RARE_ROWS, Encoding, Findings, Group
from sqlte.analysis.report.histograms import histograms
from sqlte.analysis.variants import by_span
from sqlte.binding.bound_table import Bound
from sqlte.binding.columns import bind
from sqlte.binding.completion import complete
from sqlte.binding.new_rows import bind_to_match, observe
from sqlte.compiler import Output, Plan, Spec, SpecDict, make_plan, read_spec
from sqlte.compiler import analysis as queries
from sqlte.compiler.checks import method_keys
from sqlte.data.input import Input, Shown
from sqlte.engines.base import Engine
from sqlte.errors import SqlteError

MAX_ENCODINGS = 300
_ENDS, _SAMPLE = 5, 400
_MOST_BLENDED = 50  # each pair of them takes a column of a query

Row = dict[str, Any]


def measure(engine: Engine, rows: Input, new_rows: Input | None, written: SpecDict) -> Findings:
    given, why_not_held_out = read_spec(written, {}, engine.dialect), None
    try:
        held_out = read_spec(written, {"holdout": "kfold"}, engine.dialect) if given.holdout == "none" else given
    except SqlteError as error:
        held_out, why_not_held_out = given, str(error)
    train = bind(engine, rows, held_out, "encode")
    held_out = complete(train)[0].replace(stats="mean")
    spec = held_out.replace(holdout=given.holdout)
    plan = make_plan(spec, engine.dialect)
    if len(plan.outputs) > MAX_ENCODINGS:
        raise SqlteError(
            f"The spec makes {len(plan.outputs):,} encodings and a report shows at most {MAX_ENCODINGS}. "
            "Report on fewer features, targets or `classes` at a time."
        )
    profiles = profile_outcomes(train, spec)
    groups = _groups(train, plan, profiles)

    try:
        with engine.translating_errors():
            # Against a `prior_mean`, any feature would be credited with finding the true mean.
            scored = ScoredRows.encode(engine, train.table, held_out.replace(prior_mean=None), profiles)
            gains = {} if why_not_held_out else _gains(scored, plan)
    except SqlteError as error:
        if given.holdout != "none":
            raise
        scored, gains, why_not_held_out = ScoredRows.encode(engine, train.table, spec, profiles), {}, str(error)
    additions = _additions(scored, gains)
    spreads = histograms(scored, {output: (own[-1]["encoding"], own[0]["encoding"]) for output, own in groups.items()})
    new = _bind_like(train, rows, new_rows) if new_rows else None
    apply_rows, unseen = _unseen(train, new, plan) if new else (None, {})
    lookalikes = [str(own) for own in find_lookalikes(train, *filter(None, [new]))]

    names = {(output.feature, output.outcome): output.name for output in plan.outputs}
    encodings = []
    for output, own in groups.items():
        feature, profile, totals = output.feature, scored.profiles[output.outcome], own[0]
        shown = [_group(row, [plan.groups[column] for column in feature.columns]) for row in own]
        encodings.append(
            Encoding(
                name=output.name,
                columns=list(feature.columns),
                parents=[names[parent, output.outcome] for parent in feature.parents],
                outcome=profile,
                groups=totals["group_count"],
                rare=totals["rare_n"] / profile.weight,
                unseen=unseen.get(output),
                settings=_settings(output, totals),
                gain=gains.get(output),
                addition=additions.get(output),
                r2_in_sample=totals["explained"] / (profile.weight * profile.variance) if profile.variance else None,
                histogram=spreads[output][0],
                target_histogram=spreads[output][1],
                sample=[group for group, row in zip(shown, own, strict=True) if row["sampled"]],
                ends=shown if len(shown) <= 2 * _ENDS else shown[:_ENDS] + shown[-_ENDS:],
            )
        )
    return Findings(written, spec, profiles, encodings, apply_rows, why_not_held_out, lookalikes)


def _groups(train: Bound, plan: Plan, profiles: list[Profile]) -> dict[Output, list[Row]]:
    """For each output a few of its groups, from the highest encoding down."""
    means, rare = [own.mean for own in profiles], [RARE_ROWS * own.row_weight * (1 - 1e-9) for own in profiles]

    @cache
    def groups_of(spec: Spec) -> list[Row]:
        sql = queries.groups_query(train.table, make_plan(spec, plan.dialect.name), means, rare, _ENDS, _SAMPLE)
        return sorted(train.engine.fetch(sql).to_pylist(), key=lambda row: row["rank_by_value"])

    found = defaultdict(list)
    for spans_before, spec in enumerate(by_span(plan.spec).values()):
        # Under `time` there is no one fit, so groups are described by all of their rows.
        for row in groups_of(spec.replace(holdout="none") if spec.time else spec):
            found[row["feature"], spans_before * len(profiles) + row["outcome"]].append(row)
    return {output: found[output.feature.name, output.outcome.number] for output in plan.outputs}


def _gains(scored: ScoredRows, plan: Plan) -> dict[Output, Gain]:
    gains = scored.gains([(output.feature, [output.outcome]) for output in plan.outputs])
    return {own: gain for own, gain in zip(plan.outputs, gains, strict=True) if scored.profiles[own.outcome].variance}


def _additions(scored: ScoredRows, gains: dict[Output, Gain]) -> dict[Output, blend.Addition]:
    """Of the encodings with a clear gain. Those of fewer columns go first, so a pair is credited only with its own."""
    clear = sorted((output for output in gains if gains[output].is_clear), key=lambda output: -gains[output].value)
    features = list(dict.fromkeys(output.feature for output in clear))[:_MOST_BLENDED]
    if not features:
        return {}
    additions = {}
    for outcome, products in zip(scored.plan.outcomes, scored.products(features), strict=True):
        own = {features.index(one.feature): one for one in clear if one.outcome == outcome and one.feature in features}
        tiers = {number: len(features[number].columns) for number in own}
        for addition in blend.select(products[None], gains[clear[0]].rows, tiers):
            additions[own[addition.feature]] = addition
    return additions


def _bind_like(train: Bound, rows: Input, new_rows: Input) -> Bound:
    """This may change how `train` is read, so it comes after all else is measured."""
    names = {column: column for part in train.spec.columns_for("apply").values() for column in part}
    return bind_to_match(train, names, observe(train, rows, {}), new_rows, "apply", Shown.NOTHING)


def _unseen(train: Bound, new: Bound, plan: Plan) -> tuple[int, dict[Output, float]]:
    """The number of new rows, and for each output the share of them whose group was never seen."""
    counts = queries.scored_rows(train.table, make_plan(plan.spec.replace(stats="count"), plan.dialect.name), new.table)
    sql = queries.unseen_rows_query(plan.dialect, f"(\n{counts.sql}\n)", list(counts.columns.values()))
    total, *unseen = (column[0].as_py() for column in train.engine.fetch(sql).columns)
    return total, {output: count / total for output, count in zip(plan.outputs, unseen, strict=True) if total}


def _settings(output: Output, group: Row) -> dict[str, float]:
    """The method's numbers for a feature: those that were given, or else those that it estimated."""
    given = {key: own for key, own in output.feature.parameters.items() if not isinstance(own, str)}
    settings = {key: own[output.outcome.span] if isinstance(own, dict) else own for key, own in given.items()}
    estimates = {key: group.get(f"estimated_{key}") for key in method_keys()}
    return settings or {key: own for key, own in estimates.items() if own is not None}


def _group(row: Row, columns: list[str]) -> Group:
    return Group([row[column] for column in columns], row["n"], row["mean"], row["encoding"], row["predicted"])
