"""Encodes new rows with a fit: finds each row's groups, and falls back on their parents where the fit has none."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sqlte.arrays.codes import coded, coded_together
from sqlte.arrays.family import Columns, columns_of, families
from sqlte.arrays.index import Categories, Index
from sqlte.arrays.learning import Tables, output_numbers
from sqlte.arrays.programs import compiled
from sqlte.arrays.stats import Codes, Floats
from sqlte.arrays.workers import Workers
from sqlte.binding.observed import Observed
from sqlte.compiler import Feature, Plan
from sqlte.compiler.formulas import Stored, lookup_formulas
from sqlte.data.frames.columns import has_nan


class _ByGroup(NamedTuple):
    """An input of a formula that has a value for each group of a feature."""

    name: str
    feature: str
    values: Floats


class Lookup:
    """A fit, indexed. Threads can share it. A `plan` may differ from the fit's own in its `stats` and names."""

    def __init__(self, plan: Plan, tables: Tables, observed: Observed) -> None:
        tables = {name: _nan_first(rows, plan) for name, rows in tables.items()}
        self._tables, self._outcomes = tables, len(plan.outcomes)
        self._values: dict[Stored, Floats] = {}
        self.categories: dict[str, Categories] = {}
        codes: dict[str, dict[str, Codes]] = {feature.name: {} for feature in plan.features}
        for column, own in plan.groups.items():
            names = [feature.name for feature in plan.features if column in feature.columns]
            parts, values = coded_together([tables[name][own] for name in names])
            self.categories[column] = Categories(column, values, observed)
            for name, part in zip(names, parts, strict=True):
                codes[name][column] = part
        self._groups = {own.name: _Groups(own.columns, self.categories, codes[own.name]) for own in plan.features}

    def encode(self, plan: Plan, columns: Columns, workers: Workers) -> tuple[Floats, list[str]]:
        """A row for each of the plan's outputs, and the features of which no row has a known group."""
        formulas, numbers, unmatched = lookup_formulas(plan), output_numbers(plan), set[str]()
        outputs = np.empty((len(numbers), len(next(iter(columns.values())))))

        def encode_family(features: Sequence[Feature]) -> None:
            names = columns_of(features)
            found = workers.map(lambda name: self.categories[name].find(columns[name]), names)
            codes = dict(zip(names, found, strict=True))
            groups = {feature.name: self._groups[feature.name].find(codes) for feature in features}
            unmatched.update(name for name, own in groups.items() if not self._groups[name].is_known.take(own).any())
            wanted = [(feature, stat) for feature in features for stat in plan.spec.stats]
            program = compiled(*(formulas.outputs[feature.name, stat] for feature, stat in wanted))
            for outcome in plan.outcomes:
                read = partial(_read, groups, *self._inputs(plan, program.inputs, outcome.number))
                workers.fill([outputs[numbers[feature, outcome, stat]] for feature, stat in wanted], program, read)

        workers.map(encode_family, families(plan))
        return outputs, [feature.name for feature in plan.features if feature.name in unmatched]

    def of_one_row(self, plan: Plan) -> Callable[[Mapping[str, int]], dict[str, float | None]]:
        """The function from a row's position in each of the `categories` to its outputs."""
        formulas, by_outcome = lookup_formulas(plan), []
        for outcome in plan.outcomes:
            outputs = [output for output in plan.outputs if output.outcome == outcome]
            program = compiled(*(formulas.outputs[output.feature.name, output.stat] for output in outputs))
            names = [output.name for output in outputs]
            by_outcome.append((names, program, *self._inputs(plan, program.inputs, outcome.number)))
        in_order: dict[str, float | None] = dict.fromkeys(plan.output_names)

        def encode(codes: Mapping[str, int]) -> dict[str, float | None]:
            groups, encoded = {name: own.find_one(codes) for name, own in self._groups.items()}, in_order.copy()
            for names, program, constants, stored in by_outcome:
                inputs = {name: values.item(groups[own]) for name, own, values in stored}
                for name, value in zip(names, program(inputs | constants), strict=True):
                    encoded[name] = None if math.isnan(value) else float(value)
            return encoded

        return encode

    def _inputs(self, plan: Plan, names: Sequence[str], outcome: int) -> tuple[dict[str, float], list[_ByGroup]]:
        """A program's inputs for one outcome: the constants, and the others."""
        formulas, constants, stored = lookup_formulas(plan), {}, []
        for name in names:
            if name in formulas.constants:
                constants[name] = self._constants(formulas.constants[name]).item(outcome - 1)
            else:
                place = formulas.columns[name]
                stored.append(_ByGroup(name, str(place.feature), self._by_group(place)[outcome - 1]))
        return constants, stored

    def _constants(self, place: Stored) -> Floats:
        """For each outcome, the value that all its rows have."""
        if place not in self._values:
            values = np.full(self._outcomes, np.nan)
            outcomes, numbers = self._numbers(place)
            values[outcomes] = numbers
            self._values[place] = values
        return self._values[place]

    def _by_group(self, place: Stored) -> Floats:
        if place not in self._values:
            groups = self._groups[str(place.feature)]
            values = np.full((self._outcomes, len(groups.is_known)), np.nan)
            outcomes, numbers = self._numbers(place)
            values[outcomes, groups.of_stored_rows] = numbers
            self._values[place] = values
        return self._values[place]

    def _numbers(self, place: Stored) -> tuple[Codes, Floats]:
        table = self._tables[place.feature]
        return table["outcome"].cast(pa.int64()).to_numpy() - 1, table[place.column].cast(pa.float64()).to_numpy()


def _nan_first(rows: pa.Table, plan: Plan) -> pa.Table:
    """A fit of a database's table may have groups of both NaN and NULL. Here they are one, and the last one counts."""
    for own in plan.groups.values():
        if own in rows.column_names and has_nan(rows[own]):
            rows = rows.take(np.argsort(rows[own].is_null().to_numpy(), kind="stable"))
    return rows


class _Groups:
    """Numbers a feature's groups: by its first column, then that number together with the next column, and so on."""

    def __init__(
        self, columns: Sequence[str], categories: Mapping[str, Categories], codes: Mapping[str, Codes]
    ) -> None:
        self._first, self._steps = columns[0], list[tuple[str, int, Index]]()
        groups, absent = codes[self._first], categories[self._first].absent
        for column in columns[1:]:
            radix = categories[column].absent + 1
            groups, pairs = coded(_paired(groups, radix, codes[column]))
            absent = len(pairs)
            self._steps.append((column, radix, Index(pairs)))
        self.of_stored_rows = groups
        self.is_known = np.zeros(absent + 1, bool)
        self.is_known[groups] = True

    def find(self, codes: Mapping[str, Codes]) -> Codes:
        groups = codes[self._first]
        for column, radix, index in self._steps:
            groups = index.find(_paired(groups, radix, codes[column]))
        return groups

    def find_one(self, codes: Mapping[str, int]) -> int:
        group = codes[self._first]
        for column, radix, index in self._steps:
            group = index.positions.get(group * radix + codes[column], index.absent)
        return group


def _read(
    groups: Mapping[str, Codes], constants: Mapping[str, float], stored: Sequence[_ByGroup], block: slice
) -> dict[str, Any]:
    return {**constants, **{name: values.take(groups[feature][block]) for name, feature, values in stored}}


def _paired(groups: Codes, radix: int, codes: Codes) -> pa.ChunkedArray:
    return pa.chunked_array([np.multiply(groups, radix, dtype=np.int64) + codes])
