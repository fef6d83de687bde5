"""How a CSV's cells become categories, numbers, dates and classes."""

import csv
import datetime
import io
import json

import duckdb
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlte
from sqlte import SqlteError

from .helpers import MEAN_FLAGS, cells, means, run, targets


def test_a_third_class_cannot_make_a_class_of_what_was_missing(save):
    model = sqlte.fit(save("k,y\na,AF\na,EU\na,NA\n"), target="y", features=["k"])
    model = model.update(save("k,y\na,AF\n"))
    with pytest.raises(SqlteError, match="'NA' in the target 'y' as missing"):
        model.update(save("k,y\na,AS\n"))
    model = sqlte.fit(save("k,y\na,AF\na,EU\n"), target="y", features=["k"]).update(save("k,y\na,AS\na,NA\n"))
    assert model.table("k")["class"].tolist() == ["AF", "AS", "EU", "NA"]


@pytest.mark.parametrize(
    "pair",
    [
        ("NA", "null"),
        ("00501", "501"),
        ("1.10", "1.1"),
        ("1", "1.00"),
        ("0.0", "-0.0"),
        ("98765432109876543210", "98765432109876543211"),
        ("yes", "Yes"),
        ("2026-01-02", "2026-1-2"),
        ("a", "a "),
    ],
)
def test_categories_stay_apart(save, pair):
    csv_file = save(f"k,y\n{pair[0]},1\n{pair[1]},3\n")
    json_file = save("".join(json.dumps({"k": k, "y": 1 + 2 * i}) + "\n" for i, k in enumerate(pair)), "d.jsonl")
    for path in (csv_file, json_file):
        assert means(path)[["k", "te_k"]].to_numpy().tolist() == [[pair[0], 1], [pair[1], 3]]


def test_odd_values_far_down_a_file(save):
    rows = b"k,y\n" + b"501,1\n" * 150_000 + b"00501,2.5\n"
    assert means(save(rows)).iloc[-2:].to_numpy().tolist() == [["501", 1, 1], ["00501", 2.5, 2.5]]
    result = means(save(rows + "é,7\n".encode("cp1252")), holdout="kfold")
    assert (len(result), result["k"].iloc[-1]) == (150_002, "é")


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "null", "NULL", ".", "-", "NaN", " ? "])
def test_marks_in_a_numeric_target_are_missing(save, mark):
    assert means(save(f"k,y\na,1\na,{mark}\na,4\n"))["te_k"].tolist() == [2.5] * 3


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["1,234", "5,5"], [1.234, 5.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1\xa0234,5", "−2"], [1234.5, -2]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["86%", "5%", "0"], [86, 5, 0]),
        (["TRUE", "false"], [1, 0]),
    ],
)
def test_notations_of_a_target(save, written, numbers):
    assert means(save(targets(*written)))["te_k"].tolist() == pytest.approx(numbers)


def test_a_weight_must_be_a_number(save):
    with pytest.raises(SqlteError, match=r"'w' should hold numbers.*'heavy' in row 2"):
        means(save("k,y,w\na,1,1\na,2,heavy\n"), weight="w")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%S+01:00",
        "%d.%m.%Y",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y",
        "%d %b %Y",
        "%B %d, %Y",
    ],
)
def test_notations_of_a_time(save, form):
    days = [datetime.datetime(2026, 2, 1), datetime.datetime(2025, 12, 25), datetime.datetime(2026, 1, 3)]
    path = save("k,y,t\n" + "".join(f'a,{y},"{day:{form}}"\n' for y, day in zip([9, 2, 4], days, strict=True)))
    past = means(path, holdout="time", time="t")["te_k"]
    assert past.fillna(-1).tolist() == [3, -1, 2]


def test_ambiguous_dates_need_a_format(save):
    path = save("k,y,t\na,1,03/04/2026\na,3,04/03/2026\n")
    with pytest.raises(SqlteError, match=r"'03/04/2026' .* 2026-04-03 or 2026-03-04. Give --date-format"):
        means(path, holdout="time", time="t")
    for form, past in [("%d/%m/%Y", [3, -1]), ("%m/%d/%Y", [-1, 1])]:
        assert means(path, holdout="time", time="t", date_format=form)["te_k"].fillna(-1).tolist() == past


def test_derive_sees_natural_types(save):
    path = save("t;zip;x\n2026-01-01 07:30;00501;1,5\n2026-01-02 07:00;00599;2,5\n2026-01-02 08:00;00501;5\n")
    result = means(path, derive={"k": "hour(t) || left(zip, 3)", "y": "2 * x"})
    assert result["te_k"].tolist() == [4, 4, 10]


def test_a_csv_takes_the_types_of_the_fit(save):
    numbers = sqlte.fit(pd.DataFrame({"k": [1, 2], "y": [10, 30]}), target="y", features=["k"], m=0)
    assert numbers.transform(save("k\n1.0\n2\n1.5\n"))["te_k"].tolist() == [10, 30, 20]
    with pytest.raises(SqlteError, match=r"'k' should hold BIGINT .*VARCHAR.*'two' in row 2"):
        numbers.transform(save("k\n1\ntwo\n"))
    codes = sqlte.fit(save("k,y\n00501,10\n501,30\n"), target="y", features=["k"], m=0)
    assert codes.transform(save("k\n501\n", "new.csv"))["te_k"].tolist() == [30]


def test_csv_to_csv_keeps_the_text_of_cells(save):
    rows = [["k", "y", "t", "x"], ["007", "1.50", "2026-1-2", "1e3"], ["NA", "n/a", "2026-01-03", ' a,"b"\n']]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    result = cells(run(save(text.getvalue()), "-t", "y", "-f", "k", "--m", "1", "--time", "t"))
    assert [row[:-1] for row in result] == rows


def test_other_outputs_get_natural_types_where_nothing_is_lost(save):
    columns = {
        "k": ("a", "b", "VARCHAR"),
        "y": ("1", "2.5", "DOUBLE"),
        "count": ("1", "NA", "BIGINT"),
        "price": ("1.50", "2.25", "DOUBLE"),
        "day": ("2026-01-02", "", "DATE"),
        "zip": ("00501", "10001", "VARCHAR"),
        "id": ("98765432109876543210", "1", "VARCHAR"),
        "version": ("1.1", "1.10", "VARCHAR"),
        "release": ("1.10", "1.100", "VARCHAR"),
        "long": ("123456789012.123456", "123456789012.123457", "VARCHAR"),
        "cents": ("99999999999999.999", "1.5", "VARCHAR"),
        "printed": ("0.10000000000000001", "0.30000000000000004", "DOUBLE"),
        "float": ("0.00030000000000000003", "1.234500000000000000e+02", "DOUBLE"),
        "country": ("NA", "NA", "VARCHAR"),
        "vague": ("03/04/2026", "04/03/2026", "VARCHAR"),
    }
    first, second, types = zip(*columns.values(), strict=True)
    path = save("\n".join(map(",".join, [columns, first, second])))
    assert run(path, *MEAN_FLAGS, "-o", path + ".parquet").exit_code == 0
    assert tuple(map(str, duckdb.read_parquet(path + ".parquet").types[:-1])) == types


TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=6) | st.sampled_from(
    ["'); DROP TABLE t; --", "{{ 1 }}", '"', "a;b", "\r\n", "#", "NA", "007", "1e3", "\\"]
)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(TEXTS, min_size=1, max_size=5, unique=True), st.sampled_from(",;\t"))
def test_any_text_survives_as_a_category(texts, delimiter):
    rows = [[text, str(i)] for i, text in enumerate(texts)]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([["k", "y"], *rows])
    result = cells(run("-", *MEAN_FLAGS, stdin=file.getvalue().encode()))
    assert result[1:] == [[text, y, f"{y}.0"] for text, y in rows]


SPELLINGS = [("1", "1.0"), ("True", "true"), ("FALSE", "False"), ("2026-01-02", "2026-01-02 00:00:00")]


@pytest.mark.parametrize("neighbour", ["", "NA,9\n"])
@pytest.mark.parametrize(("one", "other"), SPELLINGS)
def test_two_spellings_are_one_category(save, one, other, neighbour):
    result = means(save(f"k,y\n{one},1\n{other},3\n{neighbour}"))
    assert result[["k", "te_k"]][:2].to_numpy().tolist() == [[one, 2], [other, 2]]

    first = sqlte.fit(save(f"k,y\n{one},1\n", "1.tsv"), target="y", features=["k"], m=0)
    later = save(f"k,y\n{other},3\n{neighbour}", "2.tsv")
    for model in (first.update(later), sqlte.fit(later.replace("2.tsv", "*.tsv"), first.spec)):
        assert sorted(model.table("k")["mean"]) == [2, 9][: 1 + bool(neighbour)]
        assert model.transform(later)["te_k"][0] == 2


@pytest.mark.parametrize(
    ("values", "shares"),
    [
        (["yes", "no", "NA", "None", "?"], [1 / 2]),
        (["stayed", "left", " n/a"], [1 / 2]),
        (["High", "Low", "None"], [1 / 3] * 3),
        (["AF", "AS", "EU", "NA"], [1 / 4] * 4),
    ],
)
def test_marks_beside_two_classes_are_missing(save, values, shares):
    result = means(save("k,y\n" + "".join(f"NA,{value}\n" for value in values)))
    assert result.iloc[0, 2:].tolist() == pytest.approx(shares)
    assert result["k"].tolist() == ["NA"] * len(values)


@pytest.mark.parametrize(("named", "share"), [("yes", 1 / 2), ("NA", 1 / 3)])
def test_a_mark_is_a_class_only_if_it_is_named(save, named, share):
    assert means(save("k,y\na,yes\na,no\na,NA\n"), classes=[named]).iloc[0, -1] == pytest.approx(share)


def test_an_update_remembers_that_a_point_may_part_thousands(save):
    model = sqlte.fit(save("k\ty\na\t1.000,5\na\t2.000\n"), target="y", features=["k"], m=0)
    model = model.update(save("k,y\na,499.5\n"))
    later = save("k\ty\na\t3.000\n")
    with pytest.raises(SqlteError, match=r"'3.000' .* could be 3.0 or 3000.0"):
        model.update(later)
    assert model.update(later, decimal=",").table("k")["mean"].tolist() == [1625]


def test_a_feature_may_also_be_the_weight_or_the_time(save):
    path = save("k,y\n$1.50,1\n$1.50,3\n$2.00,8\n")
    model = sqlte.fit(path, target="y", features=["k"], weight="k", m=0)
    assert means(path, weight="k")["te_k"].tolist() == model.transform(path)["te_k"].tolist() == [2, 2, 8]
    assert model.update(path).transform(save("k\n2.00\nNA\n"))["te_k"].tolist() == pytest.approx([8, 4.4])
    path = save("k,y\n14.04.2026,8\n13.04.2026,2\n")
    assert means(path, holdout="time", time="k")["te_k"].fillna(-1).tolist() == [2, -1]
    assert sqlte.fit(path, target="y", features=["k"], time="k", m=0).transform(path)["te_k"].tolist() == [8, 2]
