"""A table as a person laid it out: titles above the header, untidy names in it, and a total below the rows."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from sqlte.data.files.formats.reader import Reader
from sqlte.errors import SqlteError

HEAD_ROWS = 500  # how far down the header is looked for
_TOTAL = r"\s*(grand total|totals?|totale|totaal|sum|summe|gesamt\w*|insgesamt)\W*"


def unique_names(header: Sequence[str]) -> list[str]:
    """Trimmed names that DuckDB, which ignores letter case, can tell apart."""
    names = [name.strip() or f"column_{i + 1}" for i, name in enumerate(header)]
    taken, seen = {name.lower() for name in names}, set()
    for i, name in enumerate(names):
        if name.lower() in seen:
            names[i] = next(f"{name}_{n}" for n in range(1, len(names)) if f"{name}_{n}".lower() not in taken)
            taken.add(names[i].lower())
        seen.add(name.lower())
    return names


def _is_number(text: str) -> bool:
    return re.fullmatch(r"-?[\d.,]+", text) is not None


def find_header(rows: Sequence[Sequence[str]], skip_titles: bool) -> int | None:
    """The index of the first row that is not blank, a title, a comment or a line of column numbers."""
    filled = [[text.strip() for text in row if text.strip()] for row in rows]
    widths = Counter(len(cells) for cells in filled if len(cells) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)

    def is_title(i: int) -> bool:
        cells, below = filled[i], filled[i + 1] if i + 1 < len(rows) else []
        if cells[0].startswith("#") and len(rows[i]) != len(rows[-1]):
            return True
        # A data frame's index columns have no names, but its last column does, and data follows.
        unnamed_index = not rows[i][0] and rows[i][-1] and len(rows[i]) >= usual
        if len(cells) >= usual or (unnamed_index and (len(cells) + 1 == usual or any(map(_is_number, below)))):
            return False
        numbers_the_columns = len(cells) > 2 and cells[-2:] == [str(len(cells) - 2), str(len(cells) - 1)]
        labelled = re.match(r"#|.*:$", cells[0]) is not None
        return len(cells) <= usual / 2 or labelled or numbers_the_columns or not below

    return next((i for i, cells in enumerate(filled) if cells and not (skip_titles and is_title(i))), None)


def refuse_total(reader: Reader, target: str, value: str) -> None:
    """A last row of sums would count as one huge observation."""
    last = sum(reader.counts) - 1
    is_last, texts = f"{reader.row} = {last}", ", ".join(f"{cell}::VARCHAR" for cell in reader.cells.values())
    if last > 1 and any(re.fullmatch(_TOTAL, text or "", re.IGNORECASE) for text in reader.select(texts, is_last)[0]):
        total = f"sum(TRY_CAST({value} AS DOUBLE))"
        own, others = reader.select(f"{total} FILTER ({is_last}), {total} FILTER (NOT {is_last})")[0]
        if own and others and math.isclose(own, others, rel_tol=1e-3):
            raise SqlteError(f"The total of {target!r} is in {reader.place(last)}. Delete that row.")
