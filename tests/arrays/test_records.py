"""A record gets what a frame of that one row gets."""

import datetime
import json
import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import reference
from random_cases import METHODS, random_case
from reference import assert_close

import sqlte
from sqlte import SqlteError

PLAIN = {"target": "y", "features": ["c"], "m": 0}
NOON = datetime.datetime(2027, 1, 2, 12)


def fit_on(first, second, **keys):
    """It gives 1 for the first value, 3 for the second, 8 for NULL and 4 for any other."""
    return sqlte.fit(pa.table({"c": [first, second, None], "y": [1, 3, 8]}), PLAIN | keys)


@pytest.mark.parametrize("repeat", range(3))
@pytest.mark.parametrize("method", METHODS)
def test_records_from_json_agree_with_the_reference(method, repeat):
    rows, spec, apply = random_case(f"records {method} {repeat}", holdout="none", method=method)
    model, records = sqlte.fit(rows, spec), json.loads(apply.to_json(orient="records"))
    encoded = model.transform(records)
    assert_close(pd.DataFrame(encoded), reference.encode(rows, spec, apply))
    assert encoded == [model.transform(record) for record in records]
    assert list(encoded[0]) == [*apply.columns, *model.columns]
    assert json.loads(json.dumps(encoded, allow_nan=False)) == encoded
    assert list(records[0]) == list(apply.columns)


@pytest.mark.parametrize(
    ("learned", "values"),
    [
        ((1, 2), {1: 1, 2.0: 3, 2.5: 4, np.int8(0): 4, None: 8, np.nan: 8}),
        ((2**62, 2**62 + 1), {2**62 + 1: 3}),
        ((0.0, 2.0), {-0.0: 1, 2: 3, np.nan: 8}),
        ((Decimal("1.10"), Decimal(2)), {1.1: 1, 2: 3}),
        ((True, False), {False: 3, None: 8}),
        (("2027-01-01", ""), {"2027-01-01": 1, "": 3, "x": 4}),
        ((datetime.date(2027, 1, 1), NOON.date()), {"2027-01-01": 1, "2027-01-02T00:00": 3, NOON.date(): 3, NOON: 4}),
        ((datetime.datetime(2027, 1, 1), NOON), {"2027-01-01": 1, "2027-01-02T12:00:00.000": 3, NOON: 3}),
        ((NOON.replace(tzinfo=datetime.timezone.utc), None), {"2027-01-02T13:00+01:00": 1, "2027-01-02T12:00Z": 1}),
        ((datetime.time(9), datetime.time(9, 30)), {"09:30:00": 3, "10:00": 4}),
    ],
    ids=lambda case: type(next(iter(case))).__name__,
)
def test_values_match_as_in_a_frame(learned, values):
    model = fit_on(*learned)
    assert {value: model.transform({"c": value})["te_c"] for value in values} == values


def test_a_list_is_one_category():
    assert [own["te_c"] for own in fit_on([1], [1, 2]).transform([{"c": [1, 2]}, {"c": [2]}, {"c": None}])] == [3, 4, 8]


@pytest.mark.parametrize(
    ("learned", "data", "message"),
    [
        ((1, 2), {"c": "1"}, "'c' was number"),
        ((1, 2), {"c": True}, "'c' was number"),
        (("1", "2"), {"c": 1}, "'c' was text"),
        (("1", "2"), {"c": ["1", "2"]}, "'c' was text"),
        ((2**62, 2**62 + 1), {"c": float(2**62)}, "cannot tell apart"),
        ((NOON, None), {"c": "2027-01-02T12:00Z"}, "Write it as 2027-01-31T09:30:00."),
        ((NOON.date(), None), {"c": "2 January"}, "Write it as 2027-01-31."),
        ((1, 2), [{"c": 1}, {"d": 1}], "no column 'c'"),
        ((1, 2), {"c": 1, "te_c": 0}, "collides"),
        ((1, 2), [1, 2], "holds dicts"),
    ],
)
def test_what_cannot_match_is_an_error(learned, data, message):
    with pytest.raises(SqlteError, match=message):
        fit_on(*learned).transform(data)


def test_keys_are_found_as_columns_are_and_options_apply():
    model = fit_on("a", "b")
    encoded = model.transform({" C": "b", "id": 7}, keep=["ID"], prefix="", stats=["mean", "count"])
    assert encoded == {"id": 7, "c": 3, "c_count": 1}
    assert model.transform([]) == []


def test_derive_reads_iso_text_as_the_times_that_it_learned_from(caplog):
    rows = pd.DataFrame({"at": [NOON, NOON.replace(hour=3), None], "n": [15, 25, 15], "y": [1, 3, 8]})
    model = sqlte.fit(rows, PLAIN, features=["c", "tens"], derive={"c": 'hour("at")', "tens": "n // 10"})
    records = [{"at": "2030-05-05T03:59:00", "n": 29.0}, {"c": 12, "tens": 7}, {"at": None, "n": 11}]
    encoded = model.transform(records, keep=[])
    assert encoded == [{"te_c": 3, "te_tens": 3}, {"te_c": 1, "te_tens": 4}, {"te_c": 8, "te_tens": 4.5}]
    assert encoded == [model.transform(record, keep=[]) for record in records]
    assert not caplog.messages


def test_threads_share_a_model_that_has_not_been_used():
    rows = pd.DataFrame({"a": np.arange(30_000) % 9, "b": np.arange(30_000).astype(str), "y": np.arange(30_000) % 7})
    model = sqlte.fit(rows, target="y", features=["a", ["a", "b"]], m=1)
    expected = pickle.loads(pickle.dumps(model)).transform(rows)["te_a_b"]

    def encode(row):
        return model.transform(rows)["te_a_b"][row] if row % 2 else model.transform(rows.loc[row].to_dict())["te_a_b"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(encode, range(16))) == expected[:16].tolist()


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_no_thread_is_left_for_a_fork_to_lose():
    rows, before = pd.DataFrame({"c": np.arange(50_000) % 9, "d": 1, "y": np.arange(50_000)}), threading.active_count()
    expected = sqlte.encode(rows, PLAIN, features=["c", "d"])
    assert threading.active_count() == before
    with multiprocessing.get_context("fork").Pool(1) as pool:
        in_child = pool.apply_async(sqlte.encode, (rows, PLAIN), {"features": ["c", "d"]}).get(timeout=60)
    pd.testing.assert_frame_equal(in_child, expected)


def test_the_example_service(tmp_path):
    fit_on("a", "b").save(tmp_path / "model.parquet")
    command = [sys.executable, Path(__file__).parents[2] / "examples" / "service.py", tmp_path / "model.parquet", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            port = int(service.stdout.readline().rsplit(":", 1)[1])

            def post(body):
                connection = HTTPConnection("127.0.0.1", port, timeout=60)
                connection.request("POST", "/", body)
                with connection.getresponse() as response:
                    return response.status, json.load(response)

            assert post('{"c": "b", "id": 1}') == (200, {"c": "b", "id": 1, "te_c": 3})
            assert post('[{"c": null}, {"c": "z"}]') == (200, [{"c": None, "te_c": 8}, {"c": "z", "te_c": 4}])
            for body, message in (('{"c": 1}', "'c' was text"), ("{", "Expecting"), ('"rows.csv"', "JSON object")):
                status, answer = post(body)
                assert status == 400
                assert message in answer["error"]
        finally:
            service.terminate()
