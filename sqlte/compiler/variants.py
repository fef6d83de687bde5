"""Simpler forms of a spec, under which `suggest`, `tune` and `report` measure parts of it."""

from collections.abc import Mapping, Sequence

from sqlte.compiler.analysis import as_list
from sqlte.compiler.checks import method_keys
from sqlte.compiler.plan import Plan
from sqlte.compiler.spec import Spec, SpecDict

WrittenFeature = str | list[str] | SpecDict


def named_method(written: SpecDict) -> str | None:
    """The method that a spec names, itself or by one of its keys, even if the spec is not whole without one."""
    methods = method_keys()
    places = [written, *map(as_mapping, as_list(written.get("features")))]
    by_key = (methods[key] for place in places for key in place if key in methods and place[key] is not None)
    return written.get("method") or next(by_key, None)


def as_mapping(feature: WrittenFeature) -> SpecDict:
    return feature if isinstance(feature, dict) else {"by": feature}


def without_strengths(spec: Spec, holdout: str) -> Spec:
    """The spec under the default method. Under `time`, which `auto` cannot serve, that is the default `m`."""
    unset = dict.fromkeys(method_keys())
    features = [{key: feature[key] for key in feature if key not in unset} for feature in spec.to_dict()["features"]]
    method = "m_estimate" if holdout == "time" else "auto"
    return spec.replace(features=features, method=method, holdout=holdout, **unset)


def narrowed(spec: Spec, key: str, settled: Mapping[str, float], others: Sequence[str]) -> Spec:
    """With only some of its features, by name: the `settled` ones, each with that value for `key`, and the `others`."""
    features = {feature["name"]: feature for feature in spec.to_dict()["features"]}
    kept = [features[name] | {key: value} for name, value in settled.items()]
    return spec.replace(features=kept + [features[name] for name in others])


def span_labels(plan: Plan) -> list[str]:
    """Of its windows or half-lives."""
    return list(dict.fromkeys(outcome.span for outcome in plan.outcomes))


def by_span(plan: Plan) -> list[Spec]:
    """For each window or half-life, the spec with that one alone."""
    labels = span_labels(plan)
    if len(labels) == 1:
        return [plan.spec]
    written, spans_key = plan.spec.to_dict(), "window" if plan.spec.window else "half_life"
    specs = []
    for label, span in zip(labels, written[spans_key], strict=True):
        features = [_for_span(feature, label) for feature in written["features"]]
        specs.append(Spec.resolve(_for_span(written, label) | {spans_key: span, "features": features}))
    return specs


def _for_span(keys: SpecDict, label: str) -> SpecDict:
    """Of a strength that has a value for each span, such as `m: {7d: 3, all: 50}`, only this span's."""
    return keys | {key: keys[key][label] for key in method_keys() if isinstance(keys.get(key), dict)}
