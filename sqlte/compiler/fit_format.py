"""What the templates lay down about a stored fit."""

from collections.abc import Sequence

from sqlte.compiler.macros import call_cached, macros
from sqlte.compiler.plan import Plan


def format_version() -> int:
    return int(call_cached("fit_format")["version"])


def number_columns() -> list[str]:
    return list(call_cached("fit_format")["numbers"])


def fit_columns(plan: Plan) -> list[str]:
    return list(macros.empty_fit_row(plan.data))


def check_updatable(plan: Plan) -> None:
    macros.check_updatable(plan.data)


def other_dialect(derived: Sequence[str], dialect: str) -> str:
    """Why columns that a fit derived cannot be computed in `dialect`, and what to do."""
    return str(macros.other_dialect(derived, dialect))
