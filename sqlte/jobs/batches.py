"""How the rows of a fit or an update are named. templates/steps/batches.sql takes in each name once."""

from dataclasses import dataclass

from sqlte.binding.bound_table import Bound
from sqlte.binding.columns import Parts
from sqlte.compiler import Spec
from sqlte.compiler.fit_format import check_batch, has_batch
from sqlte.errors import SqlteError
from sqlte.fits.fit import Fit
from sqlte.log import log


@dataclass(frozen=True)
class Batch:
    name: str | None  # of all the rows
    column: str | None  # that holds each row's

    @classmethod
    def of(cls, name: object, column: object) -> "Batch":
        return cls(*check_batch(None if name is None else str(name), column))

    def columns_to_read(self, spec: Spec) -> Parts:
        return {**spec.columns_for("fit"), "batch_column": [] if self.column is None else [self.column]}

    def check_column(self, rows: Bound) -> None:
        """A value is known by its text, and that of a zoned time depends on the session."""
        if self.column is not None and rows.kind(self.column) == "zoned timestamp":
            raise SqlteError(f"The batch_column '{self.column}' has a time zone. Use a date, a number or text.")

    def is_skipped_by(self, fit: Fit) -> bool:
        is_known = self.name is not None and has_batch(fit.batches, self.name)
        if is_known:
            log.warning("Skipped the batch '%s': the fit has already taken it in.", self.name)
        return is_known

    def report(self, old: Fit, new: Fit) -> None:
        if self.name is not None and not has_batch(new.batches, self.name):
            log.warning(
                "The batch '%s' is not recorded, since the fit learned from none of its rows. "
                "Check that they are there and have a target, and then add them under the same name.",
                self.name,
            )
        elif self.column is not None and new.batches == old.batches:
            log.warning("Took in no batch: no row with a target has a new value of '%s'.", self.column)
        elif self.column is not None and not old.batches:
            log.warning(
                "The fit had no named batch, so every value of '%s' counted as new. "
                "If some of these rows were in it already, fit again with `batch_column`.",
                self.column,
            )
