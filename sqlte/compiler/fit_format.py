"""What the templates lay down about a stored fit."""

from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from sqlte.compiler.macros import call_cached, macros
from sqlte.compiler.plan import Plan


def format_version() -> int:
    return int(call_cached("fit_format")["version"])


def number_columns() -> list[str]:
    return list(call_cached("fit_format")["numbers"])


def waiting_label() -> str:
    """The `feature` of rows that a fit keeps until its moment has passed their time."""
    return str(call_cached("fit_format")["waiting"])


def fit_columns(plan: Plan) -> list[str]:
    return list(macros.fit_columns(plan.data))


def header_values(plan: Plan, observed: Mapping[str, object], batches: Sequence[str]) -> dict[str, object]:
    """What the fit query writes in a header row besides its numbers."""
    return {
        "format_version": format_version(),
        "spec": macros.json(plan.spec),
        "signature": plan.spec.signature,
        "dialect": plan.dialect.name,
        "batches": "," + "".join(map(macros.batch_entry, batches)),
        "observed": macros.json(observed) if observed else None,
    }


def read_batches(stored: str) -> list[str]:
    return [unquote(batch) for batch in stored.split(",")[1:-1]]


def has_batch(batches: Sequence[str], name: str) -> bool:
    plain = macros.plain_batch(name)  # which starts each of its spellings, so few of them need the macro
    return any(macros.plain_batch(batch) == plain for batch in batches if batch.startswith(plain))


def check_batch(batch: str | None, column: object) -> tuple[str | None, str | None]:
    return batch, None if column is None else macros.check_batch(batch, column)


def check_updatable(plan: Plan) -> None:
    macros.check_updatable(plan.data)


def other_spec() -> str:
    return str(call_cached("fit_faults")["other_spec"])


def other_dialect(derived: Sequence[str], dialect: str) -> str:
    """Why columns that a fit derived cannot be computed in `dialect`, and what to do."""
    return str(macros.other_dialect(derived, dialect))
