"""Simpler forms of a spec, under which parts of it are measured."""

from collections.abc import Mapping
from typing import Any

from sqlte.compiler import Spec, SpecDict, make_plan
from sqlte.compiler.analysis import as_list
from sqlte.compiler.checks import method_keys


def named_method(written: SpecDict) -> str | None:
    """The method that a spec names, itself or by one of its keys, even if the spec is not whole without one."""
    methods = method_keys()
    places = [written, *(own for own in as_list(written.get("features")) if isinstance(own, dict))]
    by_key = (methods[key] for place in places for key in place if key in methods and place[key] is not None)
    return written.get("method") or next(by_key, None)


def without_strengths(spec: Spec, holdout: str) -> Spec:
    """The spec under the default method. Under `time`, which `auto` cannot serve, that is the default `m`."""
    tunable = method_keys()
    features = [{key: value for key, value in own.items() if key not in tunable} for own in spec.to_dict()["features"]]
    method = "m_estimate" if holdout == "time" else "auto"
    return spec.replace(features=features, method=method, holdout=holdout, **dict.fromkeys(tunable))


def by_span(spec: Spec) -> dict[str, Spec]:
    """For the label of each window or half-life, the spec with that one alone."""
    labels = dict.fromkeys(outcome.span for outcome in make_plan(spec, "duckdb").outcomes)
    if len(labels) == 1:
        return dict.fromkeys(labels, spec)
    key, written, tunable = "window" if spec.window else "half_life", spec.to_dict(), method_keys()

    def for_span(keys: Mapping[str, Any], label: str) -> dict[str, Any]:
        return {key: own[label] if key in tunable and isinstance(own, dict) else own for key, own in keys.items()}

    return {
        label: Spec.resolve(
            for_span(written, label) | {key: span, "features": [for_span(own, label) for own in written["features"]]}
        )
        for label, span in zip(labels, as_list(written[key]), strict=True)
    }
