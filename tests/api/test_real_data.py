"""The main jobs on public tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sqlte

ENERGY_SPEC = Path(__file__).parents[2] / "examples" / "energy" / "spec.yml"
CLASSIC = {"method": "gaussian", "prior_precision": 10, "no_variance": "prior", "holdout": "none"}


@pytest.mark.parametrize(
    ("m", "expected"), [(0, {"alfa-romero": 15498.33, "audi": 17859.17, "bmw": 26118.75}), (2, {"chevrolet": 8918.21})]
)
def test_autos(real_data, m, expected):
    encoded = sqlte.encode(real_data / "autos" / "autos.csv", target="price", features=["make"], m=m, holdout="none")
    assert encoded.groupby("make")["te_make"].first()[list(expected)].round(2).to_dict() == expected


@pytest.mark.parametrize("keys", [{}, CLASSIC], ids=["defaults", "classic"])
def test_energy(real_data, keys):
    old, new = (real_data / "energy" / f"meters_{year}.parquet" for year in (2018, 2019))
    train = sqlte.encode(old, ENERGY_SPEC, **keys)
    target = np.log1p(train["meter_reading"])
    assert train.filter(like="te_").dropna().shape == (1_138_800, 12)
    assert train["te_meter_building_id_hour"].corr(target) > 0.8

    later = sqlte.encode(old, ENERGY_SPEC, apply=new, **keys)
    unseen = later[~later["building_id"].isin(train["building_id"])]
    assert unseen["building_id"].nunique() == 28
    np.testing.assert_allclose(unseen["te_building_id"], target.mean())
    if keys:
        np.testing.assert_allclose(unseen["te_meter_building_id"], (unseen["te_meter"] + unseen["te_building_id"]) / 2)
    assert (unseen.groupby(["meter", unseen["timestamp"].dt.hour])["te_meter_building_id_hour"].nunique() == 1).all()
    assert unseen["te_meter_building_id_hour"].corr(unseen["te_meter_hour"]) > 0.9


def test_flights_as_of_each_departure(real_data):
    keys = {"target": "arr_delay", "features": ["carrier"], "m": 0, "time": "time_hour", "gap": "12h", "window": "30d"}
    flights = sqlte.encode(real_data / "flights" / "flights.parquet", **keys)
    for _, flight in flights[flights["carrier"] == "UA"].sample(5, random_state=1).iterrows():
        newest = flight["time_hour"] - pd.Timedelta("12h")
        known = flights[flights["time_hour"].between(newest - pd.Timedelta(days=30), newest)]
        assert flight["te_carrier"] == pytest.approx(known.loc[known["carrier"] == "UA", "arr_delay"].mean())


def test_adult_has_two_classes(real_data):
    encoded = sqlte.encode(real_data / "adult" / "adult.parquet", target="income", features=["occupation"], keep=[])
    assert list(encoded.columns) == ["te_occupation_>50K"]
    assert encoded.iloc[:, 0].mean() == pytest.approx(0.23928, abs=0.001)


def test_survey_has_nine_classes(real_data):
    survey = real_data / "survey" / "midwest_survey.parquet"
    encoded = sqlte.encode(survey, target="Census_Region", features=["Education"], m=5, keep=[])
    assert encoded.shape == (2_494, 9)
    np.testing.assert_allclose(encoded.sum(axis=1), 1)
