"""Where a method is another library's too, the numbers are the same."""

import category_encoders
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import TargetEncoder

import sqlte

FEATURES = ["city", "shop"]
TARGETS = {"continuous": "price", "binary": "sold", "multiclass": "grade"}


def table(seed, size, cities):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "city": rng.choice([f"city {number}" for number in range(cities)], size),
            "shop": rng.choice(list("abcde"), size, p=[0.5, 0.3, 0.1, 0.05, 0.05]),
            "fold": rng.integers(5, size=size),
            "t": range(size),
        }
    )
    price = rng.normal(10, 2, size) + 3 * (rows["shop"] == "a")
    grade = np.select([price < 10, price < 13], ["low", "mid"], "high")
    return rows.assign(price=price, sold=np.where(price > 11, "yes", "no"), grade=grade, won=(price > 12) * 1)


@pytest.fixture
def rows():
    """Its first row is the only one of its city."""
    rows = table(0, 300, cities=12)
    rows.loc[0, "city"] = "hamlet"
    return rows


@pytest.fixture
def new_rows():
    """Some are from cities that training never saw."""
    rows = table(1, 60, cities=15)[FEATURES]
    rows.loc[0, "city"] = "hamlet"
    return rows


def encodings(rows, target, **keys):
    return sqlte.encode(rows, target=target, features=FEATURES, **keys).filter(regex="^te_").astype(float)


def assert_equal(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)


@pytest.mark.skipif(
    tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9), reason="its cv takes a splitter from 1.9"
)
@pytest.mark.parametrize("m", [0, 2.5, 30])
@pytest.mark.parametrize(("target_type", "target"), TARGETS.items())
def test_scikit_learn_out_of_fold(rows, target_type, target, m):
    theirs = TargetEncoder(smooth=m, target_type=target_type, cv=PredefinedSplit(rows["fold"]))
    assert_equal(encodings(rows, target, m=m, fold="fold"), theirs.fit_transform(rows[FEATURES], rows[target]))


@pytest.mark.parametrize(("target_type", "target"), TARGETS.items())
def test_scikit_learn_on_new_rows(rows, new_rows, target_type, target):
    theirs = TargetEncoder(smooth=4, target_type=target_type).fit(rows[FEATURES], rows[target])
    assert_equal(encodings(rows, target, m=4, apply=new_rows), theirs.transform(new_rows))


@pytest.mark.parametrize("m", [0.5, 10])
@pytest.mark.parametrize("target", ["price", "won"])
def test_m_estimate_encoder(rows, new_rows, target, m):
    theirs = category_encoders.MEstimateEncoder(m=m).fit(rows[FEATURES], rows[target])
    assert_equal(encodings(rows, target, m=m, apply=new_rows), theirs.transform(new_rows))


@pytest.mark.parametrize(
    ("our_keys", "their_keys"),
    [({}, {}), ({"midpoint": 3, "smoothing": 1.5}, {"min_samples_leaf": 3, "smoothing": 1.5})],
    ids=["defaults", "custom"],
)
@pytest.mark.parametrize("target", ["price", "won"])
def test_sigmoid_is_their_target_encoder(rows, new_rows, target, our_keys, their_keys):
    theirs = category_encoders.TargetEncoder(**their_keys).fit(rows[FEATURES], rows[target])
    ours = encodings(rows, target, method="sigmoid", apply=new_rows, **our_keys)
    assert_equal(ours, theirs.transform(new_rows))


@pytest.mark.parametrize("keys", [{}, {"regularization": 0.25}], ids=["defaults", "custom"])
def test_woe_encoder_but_for_groups_of_one(rows, new_rows, keys):
    theirs = category_encoders.WOEEncoder(**keys).fit(rows[FEATURES], rows["won"]).transform(new_rows)
    ours = encodings(rows, "won", method="woe", apply=new_rows, **keys)
    alone = new_rows["city"] == "hamlet"
    assert_equal(ours[~alone], theirs[~alone])
    assert theirs.loc[alone, "city"].item() == 0
    assert ours.loc[alone, "te_city"].item() != 0


@pytest.mark.parametrize("m", [1, 7.5])
@pytest.mark.parametrize("target", ["price", "won"])
def test_time_with_a_fixed_prior_is_the_catboost_encoder(rows, target, m):
    theirs = category_encoders.CatBoostEncoder(a=m).fit_transform(rows[FEATURES], rows[target])
    shuffled = rows.sample(frac=1, random_state=0)
    ours = encodings(shuffled, target, m=m, time="t", prior_mean=float(rows[target].mean()))
    assert_equal(ours.sort_index(), theirs)
