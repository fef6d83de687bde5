"""How well LightGBM and ridge predict held-out rows from a table's numbers and each library's encodings.

    python -m benchmarks.accuracy DATA_FOLDER

It prints the tables of docs/accuracy.md, which lists the data and explains the method.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import catboost
import category_encoders
import lightgbm
import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from threadpoolctl import threadpool_limits

import sqlte


@dataclass
class Task:
    file: str
    target: str
    codes: list[str] = field(default_factory=list)  # integers that stand for categories
    unusable: list[str] = field(default_factory=list)  # row ids, and what is not known before the target
    prepare: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows

    def read(self, folder: Path) -> pd.DataFrame:
        path = folder / self.file
        rows = self.prepare(pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path))
        return rows[rows[self.target].notna()].drop(columns=self.unusable)


TASKS = {
    "autos": Task("autos/autos.csv", "price"),
    "ames": Task("ames/ames.parquet", "price", ["MS.SubClass"], ["Order", "PID"]),
    "salaries": Task(
        "salaries/employee_salaries.parquet",
        "current_annual_salary",
        prepare=lambda rows: rows.assign(date_first_hired=pd.to_datetime(rows["date_first_hired"])),
    ),
    "insteval": Task("insteval/insteval.parquet", "y", ["s", "d", "dept"]),
    "flights": Task(
        "flights/flights.parquet",
        "arr_delay",
        ["flight"],
        ["dep_time", "dep_delay", "arr_time", "air_time"],
        prepare=lambda rows: rows.assign(
            time_hour=rows["time_hour"].dt.tz_convert("America/New_York").dt.tz_localize(None)
        ),
    ),
    "energy": Task(
        "energy/meters_2018.parquet",
        "meter_reading",
        ["building_id", "meter"],
        prepare=lambda rows: rows.assign(meter_reading=np.log1p(rows["meter_reading"])),
    ),
    "adult": Task("adult/adult.parquet", "income", unusable=["split"]),
    "survey": Task(
        "survey/midwest_survey.parquet",
        "Census_Region",
        unusable=["RespondentID", "In_what_ZIP_code_is_your_home_located"],
    ),
}


class Split:
    """The same training and test rows for every library. `y` is numbers, or the text of classes."""

    def __init__(self, task: Task, rows: pd.DataFrame, seed: int) -> None:
        columns = rows.drop(columns=task.target)
        self.train, self.test, self.y, self.y_test = train_test_split(
            columns, rows[task.target], test_size=0.25, random_state=seed
        )
        self.seed = seed
        self.has_classes = not pd.api.types.is_numeric_dtype(self.y)
        self.dates = list(columns.select_dtypes(["datetime", "datetimetz"]))
        self.numeric = [name for name in columns.select_dtypes("number") if name not in task.codes]
        self.categorical = [name for name in columns if name not in self.dates + self.numeric]

    @cached_property
    def numbers(self) -> list[Any]:
        """What every model sees beside the encodings: the numeric columns, and the parts of each date."""
        parts = ("year", "month", "day_of_year", "day_of_week", "hour")
        return [
            np.column_stack(
                [rows[self.numeric], *(getattr(rows[date].dt, part) for date in self.dates for part in parts)]
            ).astype(float)
            for rows in (self.train, self.test)
        ]

    @cached_property
    def texts(self) -> list[pd.DataFrame]:
        """The categories as text, with a missing value as one more, since not every library takes those."""
        return [rows[self.categorical].astype(object).map(repr) for rows in (self.train, self.test)]

    def as_numbers(self, y: pd.Series) -> pd.DataFrame:
        """The target itself, or a 0/1 column for each class. Of two classes, one is enough."""
        if not self.has_classes:
            return y.to_frame()
        classes = sorted(self.y.unique())
        return pd.DataFrame({name: y == name for name in (classes[1:] if len(classes) == 2 else classes)}, dtype=float)

    def points(self, predicted: Any) -> float:
        score = roc_auc_score if self.has_classes else r2_score
        return 100 * float(score(self.as_numbers(self.y_test), predicted))


def with_spec(split: Split, spec: dict[str, Any]) -> list[Any]:
    train = split.train.assign(target=split.y)
    return [sqlte.encode(train, spec, keep=[]), sqlte.encode(train, spec, apply=split.test, keep=[])]


def with_suggest(split: Split) -> list[Any]:
    return with_spec(split, sqlte.suggest(split.train.assign(target=split.y), target="target", seed=split.seed))


def with_sqlte(split: Split) -> list[Any]:
    return with_spec(split, {"target": "target", "features": split.categorical, "seed": split.seed})


def with_sklearn(split: Split) -> list[Any]:
    train, test = split.texts
    # Left to guess, it takes whole-numbered prices and ratings for classes.
    encoder = TargetEncoder(target_type="auto" if split.has_classes else "continuous")
    np.random.seed(split.seed)  # its folds
    return [encoder.fit_transform(train, split.y), encoder.transform(test)]


def with_category_encoders(kind: Any, split: Split) -> list[Any]:
    train, test = split.texts
    encoders = [(kind(), y) for _, y in split.as_numbers(split.y).items()]
    return [
        np.hstack([encoder.fit_transform(train, y) for encoder, y in encoders]),
        np.hstack([encoder.transform(test) for encoder, _ in encoders]),
    ]


def ridge(split: Split, train: Any, test: Any) -> Any:
    model = make_pipeline(SimpleImputer(), StandardScaler(), RidgeCV(np.logspace(-1, 4, 11)))
    return model.fit(train, split.as_numbers(split.y)).predict(test)


def boosting(split: Split, train: Any, test: Any) -> Any:
    kind = lightgbm.LGBMClassifier if split.has_classes else lightgbm.LGBMRegressor
    return _predict(split, kind(random_state=split.seed, n_jobs=1, verbose=-1).fit(train, split.y), test)


def lightgbm_alone(split: Split) -> Any:
    known = {name: values.unique() for name, values in split.texts[0].items()}
    train, test = (
        rows.assign(**{name: pd.Categorical(rows[name]).set_categories(known[name]) for name in known})
        for rows in _with_texts(split)
    )
    return boosting(split, train, test)


def catboost_alone(split: Split) -> Any:
    train, test = _with_texts(split)
    kind = catboost.CatBoostClassifier if split.has_classes else catboost.CatBoostRegressor
    model = kind(iterations=300, random_seed=split.seed, thread_count=1, verbose=0, allow_writing_files=False)
    return _predict(split, model.fit(train, split.y, cat_features=split.categorical), test)


def _with_texts(split: Split) -> list[pd.DataFrame]:
    return [
        texts.join(pd.DataFrame(numbers, texts.index).add_prefix("number_"))
        for texts, numbers in zip(split.texts, split.numbers, strict=True)
    ]


def _predict(split: Split, model: Any, test: Any) -> Any:
    if not split.has_classes:
        return model.predict(test)
    chances = model.predict_proba(test)
    return chances[:, 1] if chances.shape[1] == 2 else chances


ENCODERS = {
    "suggest": with_suggest,
    "sqlte": with_sqlte,
    "scikit-learn": with_sklearn,
    "CE target": partial(with_category_encoders, category_encoders.TargetEncoder),
    "CE CatBoost": partial(with_category_encoders, category_encoders.CatBoostEncoder),
}
MODELS = {"LightGBM": boosting, "Ridge": ridge}
OWN_CATEGORICALS = {"LightGBM alone": lightgbm_alone, "CatBoost alone": catboost_alone}


def model_points(split: Split, encodings: list[Any]) -> dict[str, float]:
    train, test = map(np.hstack, zip(split.numbers, encodings, strict=True))
    return {model: split.points(predict(split, train, test)) for model, predict in MODELS.items()}


def scores(split: Split) -> Iterator[dict[str, Any]]:
    for library, encode in ENCODERS.items():
        for model, points in model_points(split, encode(split)).items():
            yield {"model": model, "library": library, "points": points}
    for library, predict in OWN_CATEGORICALS.items():
        yield {"model": "LightGBM", "library": library, "points": split.points(predict(split))}


def markdown(results: pd.DataFrame) -> Iterator[str]:
    """The mean scores, and the lead of `suggest` with its standard error over the seeds."""
    libraries = list(results["library"].unique())
    rivals = [library for library in ("scikit-learn", "CatBoost alone") if library in libraries]
    yield f"| table | {' | '.join(libraries + [f'suggest − {rival}' for rival in rivals])} |"
    yield "|---|" + "--:|" * len(libraries + rivals)
    for table, own in [*results.groupby("table", sort=False), ("**mean**", results)]:
        by_seed = own.pivot_table(index="seed", columns="library", values="points")[libraries]
        leads = [by_seed["suggest"] - by_seed[rival] for rival in rivals]
        cells = [*by_seed.mean().map("{:.2f}".format), *(f"{lead.mean():+.2f} ± {lead.sem():.2f}" for lead in leads)]
        yield f"| {table} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--seeds", type=int, default=3, help="how many splits of each table")
    parser.add_argument("--rows", type=int, default=20_000, help="a larger table is sampled down to this")
    arguments = parser.parse_args()
    if missing := [task.file for task in TASKS.values() if not (arguments.folder / task.file).is_file()]:
        parser.error(f"{arguments.folder} lacks {', '.join(missing)}")

    results = []
    with threadpool_limits(1):
        for name, task in TASKS.items():
            print(name, file=sys.stderr)
            rows = task.read(arguments.folder)
            for seed in range(arguments.seeds):
                split = Split(task, rows.sample(min(len(rows), arguments.rows), random_state=seed), seed)
                case = {"table": f"{name} ({'AUC' if split.has_classes else 'R²'})", "seed": seed}
                results += [case | score for score in scores(split)]
    for model, own in pd.DataFrame(results).groupby("model", sort=False):
        print(f"## {model}\n", *markdown(own), "", sep="\n")


if __name__ == "__main__":
    main()
