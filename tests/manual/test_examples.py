"""Each example runs as a user would run it, and shows what it sets out to show."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sqlte

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path):
    """Runs an example in an empty folder. Returns the decimals on each line of its output, by the line's label."""

    def run(script, *arguments):
        command = [sys.executable, "-X", "utf8", EXAMPLES / script, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        lines = done.stdout.splitlines()
        return {line.split("  ")[0]: [float(number) for number in re.findall(r"-?\d+\.\d+", line)] for line in lines}

    return run


def test_demo(run, tmp_path):
    gain, held_out, in_sample = run("demo.py", "report.html")["te_month_day_dest"]
    assert 0.01 < gain < 0.1 < held_out < in_sample
    assert (tmp_path / "report.html").is_file()


def test_smoothing(run, tmp_path):
    scores = run("smoothing.py")
    assert scores["flight, plain means"][1] < scores["flight, m = 20"][1]
    assert scores["noise, m = 5, no holdout"][0] > 0.1
    assert scores["noise, defaults"] == pytest.approx([0, 0], abs=0.005)
    assert (tmp_path / "smoothing.png").is_file()


def test_flights_by_day_are_what_a_nightly_fit_serves(run, tmp_path):
    shown = run("flights.py")
    for night in ("2013-07-01", "2013-10-08", "2013-12-05"):
        by_departure, by_day = shown[night]
        assert by_departure > 0.1
        assert by_day == 0
    (promised, delivered, *_), (_, by_day, *_) = shown["time: departure"], shown["time: day"]
    assert 0.6 < delivered < by_day < promised
    assert sqlte.load(tmp_path / "delays.parquet").spec["as_of"] == "2013-12-05"


def test_energy_on_a_csv_in_the_shape_of_ashraes(run, tmp_path):
    random, hours = np.random.default_rng(0), pd.date_range("2016-01-01", "2016-12-31", freq="7h")
    readings = pd.MultiIndex.from_product([range(4), [0, 3], hours], names=["building_id", "meter", "timestamp"])
    readings = readings.to_frame(index=False)
    by_day = readings["timestamp"].dt.hour.between(8, 18)
    signal = 1 + readings["building_id"] + readings["meter"] * by_day
    readings["meter_reading"] = np.expm1(signal + 0.1 * random.normal(size=len(readings)))
    readings.to_csv(tmp_path / "train.csv", index=False)

    scores = run("energy/ridge.py", "train.csv")
    assert 0.09 < scores["classic"][0] < 0.3
    assert 0.09 < scores["defaults"][0] < 0.3


def test_energy_on_real_meters(run, real_data, tmp_path):
    years = [pd.read_parquet(real_data / "energy" / f"meters_{year}.parquet") for year in (2018, 2019)]
    earlier, later = (rows.sample(50_000, random_state=0) for rows in years)
    pd.concat([earlier, later]).to_parquet(tmp_path / "meters.parquet")
    scores = run("energy/ridge.py", "meters.parquet", "--since", "2019-01-01")
    assert max(scores["classic"] + scores["defaults"]) < 0.9 * np.log1p(later["meter_reading"]).std()


@pytest.mark.parametrize(
    "recipe", [{}, {"method": "gaussian", "prior_precision": 10, "no_variance": "prior", "holdout": "none"}]
)
def test_new_buildings_get_their_ancestors_values(real_data, recipe):
    earlier, later = (real_data / "energy" / f"meters_{year}.parquet" for year in (2018, 2019))
    encoded = sqlte.encode(earlier, EXAMPLES / "energy" / "spec.yml", apply=later, **recipe)
    known = pd.read_parquet(earlier)
    new = encoded[~encoded["building_id"].isin(known["building_id"])]
    assert new["building_id"].nunique() == 28
    np.testing.assert_allclose(new["te_building_id"], np.log1p(known["meter_reading"]).mean())
    assert (new.groupby("meter")["te_meter_building_id"].nunique() == 1).all()
    assert (new.groupby("meter")["te_meter_building_id_hour"].nunique() == 24).all()
