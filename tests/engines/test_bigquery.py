"""BigQuery's SQL under ZetaSQL, which checks its types and runs it, but is not BigQuery's planner."""

import datetime

import pandas as pd
import pytest
import reference
from random_cases import random_case

import sqlte

from . import test_numbers, test_text
from .databases import by_id
from .expressions import check_values
from .test_failures import FAULTS, faulty
from .test_numbers import HIERARCHY, RANDOM, WORKED, sample

pytestmark = pytest.mark.zetasql


def render(table, spec, **keys):
    return sqlte.render(table, spec, dialect="bigquery", **keys)


def encode(bigquery, rows, spec, apply=None):
    apply = None if apply is None else bigquery.load(apply)
    return by_id(bigquery.query(render(bigquery.load(rows), spec, apply=apply)))


@pytest.mark.parametrize("case", WORKED, ids=lambda case: case["name"])
def test_worked_example(bigquery, case):
    result = encode(bigquery, case["rows"], case["spec"], case.get("apply"))
    reference.assert_close(result, pd.DataFrame(case["expected"]))


@pytest.mark.parametrize("seed", range(len(RANDOM)))
def test_random_case(bigquery, seed):
    rows, spec, new = random_case(seed, **RANDOM[seed])
    if rows["y"].dtype == "string":  # rendered SQL cannot look them up
        found = sorted(rows["y"].dropna().unique())
        spec.setdefault("classes", found[len(found) == 2 :])
    apply = new if seed % 2 else None
    reference.assert_close(encode(bigquery, rows, spec, apply), reference.encode(rows, spec, apply))


@pytest.mark.parametrize("case", test_numbers.TIMED)
def test_late_labels_windows_and_decay(bigquery, case):
    rows, spec, _ = test_numbers.timed(case)
    rows = rows[:25]
    reference.assert_close(encode(bigquery, rows, spec), reference.encode(rows, spec))


def test_an_ancestor_with_two_paths_to_it(bigquery):
    (rows, _), spec = sample(), test_numbers.DENSE | {"key": "id"}
    reference.assert_close(encode(bigquery, rows, spec), reference.encode(rows, spec))


def test_fit_update_and_transform(bigquery):
    (rows, new), spec = sample(), HIERARCHY | {"method": "gaussian"}
    fit = bigquery.keep(render(bigquery.load(rows[:12]), spec, step="fit", batch="first"))
    fit = bigquery.keep(render(bigquery.load(rows[12:]), spec, step="fit", model=fit, batch="second"))
    result = bigquery.query(render(bigquery.load(new), spec, step="transform", model=fit))
    reference.assert_close(by_id(result), reference.encode(rows, spec, new))


@pytest.mark.parametrize("fault", FAULTS)
def test_the_query_itself_refuses_bad_data(bigquery, fault):
    with pytest.raises(Exception, match=f"^.{{0,80}}{fault}"):
        encode(bigquery, *faulty(fault))


def test_awkward_values_written_into_a_query(bigquery):
    rows = pd.DataFrame({"c": pd.array(test_text.VALUES, dtype="string"), "y": range(len(test_text.VALUES))})
    sql = sqlte.fit(rows, target="y", features=["c"], m=0).sql(bigquery.load(rows), dialect="bigquery")
    assert list(by_id(bigquery.query(sql))["te_c"]) == list(rows["y"])


def test_every_kind_of_category_written_into_a_query(bigquery):
    test_text.test_a_query_with_the_fit_written_in_takes_every_kind_of_category(bigquery)


def test_floats_as_categories(bigquery):
    result = encode(bigquery, test_numbers.FLOATS, {"target": "y", "features": ["c"], "m": 0, "holdout": "none"})
    assert list(result["te_c"]) == pytest.approx([2, 2, 6, 6, 9, 11, 11])


def encodings_of_new_values(bigquery, learned, new, how):
    rows, spec = pd.DataFrame({"c": learned, "y": [0, 3, 9]}), {"target": "y", "features": ["c"], "m": 0}
    table, new = bigquery.load(rows), bigquery.load(pd.DataFrame({"c": new}))
    if how == "apply":
        sql = render(table, spec, apply=new)
    elif how == "transform":
        sql = render(new, spec, step="transform", model=bigquery.keep(render(table, spec, step="fit")))
    else:
        sql = sqlte.fit(rows, spec).sql(new, dialect="bigquery")
    return list(by_id(bigquery.query(sql))["te_c"])


DAYS = [datetime.date(2021, 1, 3), datetime.date(2021, 1, 4), None]
MOMENTS = pd.to_datetime(["2021-01-03 00:00:00.0", "2021-01-04 00:00:00.5", None])


@pytest.mark.parametrize("how", ["apply", "transform", "written in"])
@pytest.mark.parametrize(("learned", "new"), [(DAYS, MOMENTS), (MOMENTS, DAYS)], ids=["dates", "datetimes"])
def test_a_date_matches_its_midnight(bigquery, learned, new, how):
    assert encodings_of_new_values(bigquery, learned, new, how) == pytest.approx([0, 4, 9])


INTEGERS = [7, 10**15, -(10**15) - 1]
FLOATS = [7.0, 1e15, -1e15 - 2]


@pytest.mark.parametrize("how", ["apply", "transform", "written in"])
@pytest.mark.parametrize(("learned", "new"), [(INTEGERS, FLOATS), (FLOATS, INTEGERS)], ids=["integers", "floats"])
def test_a_long_integer_matches_the_equal_float(bigquery, learned, new, how):
    assert encodings_of_new_values(bigquery, learned, new, how) == pytest.approx([0, 3, 4])


def test_text_that_reads_as_one_number_stays_apart(bigquery):
    texts = ["1", "01", "1.0"]
    assert encodings_of_new_values(bigquery, texts, [*texts, "1e0"], "transform") == pytest.approx([0, 3, 9, 4])


def test_text_that_reads_as_a_date_and_its_midnight_stays_apart(bigquery):
    texts = ["2021-01-03", "2021-01-03 00:00:00", ""]
    assert encodings_of_new_values(bigquery, texts, [*texts, None], "transform") == pytest.approx([0, 3, 9, 4])


@pytest.mark.parametrize(
    ("learned", "new"), [([1, 2, 3], ["1", "02"]), (MOMENTS, MOMENTS.tz_localize("UTC"))], ids=["text", "zone"]
)
def test_types_that_cannot_match_are_an_error(bigquery, learned, new):
    with pytest.raises(Exception, match="No matching signature for operator IS"):
        encodings_of_new_values(bigquery, learned, new, "transform")


def test_missing_categories_written_into_a_query(bigquery):
    rows = pd.DataFrame({"a": [None, None, 0.5], "b": list("xyx"), "none": pd.array([None] * 3, dtype="string")})
    model = sqlte.fit(rows.assign(y=[0, 3, 9]), target="y", features=[["a", "b"], "none"], m=0)
    result = by_id(bigquery.query(model.sql(bigquery.load(rows), dialect="bigquery")))
    reference.assert_close(result, pd.DataFrame({"te_a_b": [0, 3, 9], "te_none": [4, 4, 4]}))


def test_expressions_have_duckdbs_values(bigquery):
    check_values(bigquery)
