"""What a job that succeeded has to tell its user."""

from collections.abc import Iterable

from sqlte.log import log


def warn_unmatched(features: Iterable[str]) -> None:
    for feature in features:
        log.warning(
            "No new row matches any group of the feature '%s', so all fall back to its prior. "
            "Check that its values are written as they were in training.",
            feature,
        )


def warn_empty(as_of: object) -> None:
    log.warning(
        "No row counts at the fit's `as_of` of %s, so it gives every row `prior_mean`, or else no value. "
        "Check that moment against the rows' times.",
        as_of,
    )


def warn_early(time: object, as_of: object) -> None:
    log.warning(
        "A row has the time %s, before the fit's `as_of` of %s, so its encodings know of its future. "
        "For rows of the past use `encode`, or a fit with an earlier `as_of`.",
        time,
        as_of,
    )
