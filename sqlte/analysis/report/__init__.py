"""Is this encoding any good? The database measures it (measuring), and one page shows it (page, charts)."""

import html
import os
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from sqlte.analysis.report.findings import Encoding, Findings
from sqlte.analysis.report.measuring import measure
from sqlte.compiler import SpecSource, written_spec
from sqlte.data.files.writing import check_path, replacing
from sqlte.data.opening import open_input
from sqlte.engines import connect
from sqlte.errors import SqlteError
from sqlte.jobs.options import split_options


class Report:
    """What `sqlte.report` found. A notebook shows it as a page."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    @property
    def table(self) -> pd.DataFrame:
        """The page's first table, with a row for each column of encodings."""
        encodings = self._findings.encodings
        table = pd.DataFrame(map(_row, encodings), index=[encoding.name for encoding in encodings])
        return table.astype(dict.fromkeys(table.columns.drop(["groups", "verdict"]), float))

    @cached_property
    def html(self) -> str:
        """The whole page. It loads nothing and has no script."""
        from sqlte.analysis.report.page import render_page  # matplotlib is slow to import

        return render_page(self._findings)

    def save(self, path: str | os.PathLike[str], *, replace: bool = True) -> None:
        """Write the page. An existing file is replaced only once the new one is complete."""
        with replacing(Path(path)) as draft:
            draft.write_text(self.html, encoding="utf-8")
            check_path(Path(path), replace)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook, and the base keeps its links inside the frame.
        page = html.escape(self.html.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe title="sqlte report" srcdoc="{page}" style="width: 100%; height: 48rem; border: 0"></iframe>'

    def __repr__(self) -> str:
        table = self.table.dropna(axis="columns", how="all").to_string(float_format="{:.4f}".format, na_rep="–")
        return "\n".join([table, *self._findings.lookalikes])


def report(data: Any, spec: SpecSource = None, *, apply: Any = None, db: Any = None, **keys: Any) -> Report:
    """How well each feature predicts rows that it has not seen, and what it has learned.

    `data`, `spec`, `db` and `keys` are as for `encode`. With `apply`, it also counts those rows' unseen groups.

    >>> report(train, target="price", features=["make"], apply=test).save("report.html")
    """
    if find_spec("matplotlib") is None:
        raise SqlteError("A report needs matplotlib for its charts. Install it, or sqlte's extra `report`.")
    options, keys = split_options(keys)
    with connect(db, data, options) as engine:
        rows = open_input(engine, data, options.files)
        new_rows = None if apply is None else open_input(engine, apply, options.files)
        return Report(measure(engine, rows, new_rows, written_spec(spec, keys)))


def _row(encoding: Encoding) -> dict[str, object]:
    groups, gain = encoding.groups, encoding.gain
    return {
        "groups": groups.count,
        "rare": groups.rare,
        "unseen": encoding.unseen,
        "strength": next(iter(groups.settings.values()), None),
        "gain": gain and gain.value,
        "gain_error": gain and gain.error,
        "adds": encoding.addition and encoding.addition.share,
        "r2_held_out": encoding.r2_held_out,
        "r2_in_sample": groups.r2_in_sample,
        "verdict": encoding.verdict,
    }
