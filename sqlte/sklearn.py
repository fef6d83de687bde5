"""sqlte as a scikit-learn transformer."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from sqlte import api
from sqlte.compiler.macros import macros
from sqlte.data.frame import wrap
from sqlte.errors import SqlteError

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import _check_feature_names_in, check_array, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "sqlte.sklearn needs scikit-learn 1.6 or later. Install sqlte with its extra `sklearn`."
    ) from error


class TargetEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Replaces categories with smoothed means of the target, and outputs those encodings alone.

    `fit_transform` gives each row a value learned from other rows. `transform` uses `model_`, which learned from all
    of them, so use it only on new rows. The parameters are the keys of a spec (docs/spec.md), and None leaves a key at
    its default. Without `features`, each column of X that has no other role is one. The columns of an array are x0,
    x1 and so on, or their numbers.

    Both ways to fit take `sample_weight`, and `groups`: rows of one group share a fold.
    """

    # Routed by name, not listed in the signatures: to scikit-learn a listed `sample_weight` promises that weight 3
    # equals three copies of a row, and under `auto` only the weights' ratios matter.
    __metadata_request__fit: ClassVar = {"sample_weight": None, "groups": None}

    def __init__(
        self,
        features: Sequence[Any] | None = None,
        m: float | None = None,
        *,
        method: str | None = None,
        prior_precision: float | None = None,
        no_variance: str | None = None,
        midpoint: float | None = None,
        smoothing: float | None = None,
        regularization: float | None = None,
        prior_mean: float | None = None,
        stats: Sequence[str] | None = None,
        weight: str | None = None,
        classes: Sequence[Any] | None = None,
        derive: Mapping[str, str] | None = None,
        holdout: str | None = None,
        folds: int | None = None,
        key: str | Sequence[str] | None = None,
        fold: str | None = None,
        seed: int | None = None,
        time: str | None = None,
        gap: Any = None,
        window: Any = None,
        as_of: Any = None,
        prefix: str | None = None,
    ) -> None:
        self.features = features
        self.m = m
        self.method = method
        self.prior_precision = prior_precision
        self.no_variance = no_variance
        self.midpoint = midpoint
        self.smoothing = smoothing
        self.regularization = regularization
        self.prior_mean = prior_mean
        self.stats = stats
        self.weight = weight
        self.classes = classes
        self.derive = derive
        self.holdout = holdout
        self.folds = folds
        self.key = key
        self.fold = fold
        self.seed = seed
        self.time = time
        self.gap = gap
        self.window = window
        self.as_of = as_of
        self.prefix = prefix

    def fit(self, X: Any, y: Any, **params: Any) -> "TargetEncoder":
        self.model_ = api.fit(*self._training(X, y, **params))
        return self

    def fit_transform(self, X: Any, y: Any, **params: Any) -> Any:
        rows, spec = self._training(X, y, **params)
        self.model_ = api.fit(rows, spec)
        return _as_array(api.encode(rows, spec, keep=[]))

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return _as_array(self.model_.transform(self._frame(X, reset=False).to_native(), keep=[]))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        given, names = _check_feature_names_in(self, input_features), np.array(self.model_.columns, dtype=object)
        if hasattr(self, "feature_names_in_") or self.features is not None:
            return names
        # Fitted on an array, whose columns a pipeline now names.
        renamed = {f"x{number}": name for number, name in enumerate(given)}
        spec = self.model_.spec
        spec["features"] = [feature | {"name": renamed[feature["name"]]} for feature in spec["features"]]
        return np.array([output["name"] for output in macros.make_plan(spec, "duckdb")["outputs"]], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _frame(self, X: Any, reset: bool) -> nw.DataFrame[Any]:
        if not nw.dependencies.is_into_dataframe(X):
            cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
            X = pd.DataFrame(check_array(cells, dtype=None, ensure_all_finite=False, estimator=self)).infer_objects()
        validate_data(self, X, reset=reset, skip_check_array=True)
        frame = wrap(X)
        names = getattr(self, "feature_names_in_", [f"x{number}" for number in range(self.n_features_in_)])
        return frame.rename({old: new for old, new in zip(frame.columns, names, strict=True) if old != new})

    def _training(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> tuple[Any, dict[str, Any]]:
        """X with the target, weights and groups as further columns, and the spec that names them."""
        if y is None:
            raise SqlteError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if self.holdout == "split":
            raise SqlteError("A transformer must return every row, which `holdout='split'` does not. Use kfold.")
        frame = self._frame(X, reset=True)
        spec = {key: value for key, value in self.get_params().items() if value is not None}
        for key in {"features", "weight", "key", "fold", "time"} & set(spec):
            spec[key] = _by_name(spec[key], frame.columns)
        taken = [name for key in ("weight", "key", "fold", "time") for name in macros.as_list(spec.get(key))]
        spec.setdefault("features", [name for name in frame.columns if name not in taken])

        added: dict[str, Any] = {}
        for key, argument, values in (
            ("target", "y", y),
            ("weight", "sample_weight", sample_weight),
            ("key", "groups", groups),
        ):
            if values is None:
                continue
            if key in spec or (key == "key" and "fold" in spec):
                raise SqlteError(f"`{argument}` is passed, but a column of X has that role already. Keep one of them.")
            columns = _columns(argument, values, len(frame), [*frame.columns, *added])
            labels = list(columns)
            spec[key] = labels if len(labels) > 1 else labels[0]
            added |= columns
        extra = nw.from_arrow(pa.table(added), backend=frame.implementation)
        return frame.with_columns(*extra.iter_columns()).to_native(), spec


def _by_name(value: Any, names: list[str]) -> Any:
    """A part of a spec, with columns that are given by number replaced by their names."""
    if isinstance(value, int | np.integer):
        return names[value] if 0 <= value < len(names) else value
    if isinstance(value, Mapping):
        return {key: _by_name(item, names) if key in ("by", "prior") else item for key, item in value.items()}
    return value if isinstance(value, str) else [_by_name(item, names) for item in value]


def _columns(argument: str, values: Any, rows: int, taken: list[str]) -> dict[str, pa.Array]:
    """The columns of a vector or matrix, under their own names where X has none like them."""
    matrix = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if matrix.ndim not in (1, 2) or len(matrix) != rows:
        raise SqlteError(
            f"X has {rows} rows, but `{argument}` has the shape {matrix.shape}. Give a value for each row."
        )
    vectors = list(matrix.reshape(rows, -1).T)
    labels = getattr(values, "columns", [f"{argument}{number}" for number in range(len(vectors))])
    columns = {}
    for label, vector in zip(labels if len(vectors) > 1 else [argument], vectors, strict=True):
        name = str(label)
        while name.lower() in map(str.lower, taken):
            name += "_"
        try:
            columns[name] = pa.array(vector, from_pandas=True)
        except pa.ArrowException as error:
            raise SqlteError(f"`{argument}` mixes types ({error}). Convert it to numbers or to text.") from None
    return columns


def _as_array(frame: Any) -> Any:
    return wrap(frame).to_numpy()
