"""Two spellings of one category: 1 and 1.0, True and true, 2026-01-02 and 2026-01-02 00:00:00.

Which of them pandas or a spreadsheet writes depends on the program and on the other rows, so they must match.
"""

_PADDED = r"^(?:(-?(?:0|[1-9]\d*))\.0|(\d{4}-\d\d-\d\d) 00:00:00)$"


def plain_spelling(text: str) -> str:
    """DuckDB's SQL for the spelling that stands for all those of a value."""
    return f"""CASE
        WHEN {_may_be_padded(text)} THEN regexp_replace({text}, '{_PADDED}', '\\1\\2')
        WHEN {_is_capitalized_boolean(text)} THEN lower({text})
        ELSE {text} END"""


def two_spellings_query(select: str) -> str:
    """Two spellings of one value in a query's only column, or no row."""
    cells, plain = f"({select}) AS cells(cell)", plain_spelling("cell")
    is_not_plain = f"{_may_be_padded('cell')} OR {_is_capitalized_boolean('cell')}"
    return f"""
        SELECT min(cell), max(cell)
        FROM {cells}
        WHERE {plain} IN (SELECT {plain} FROM {cells} WHERE {is_not_plain})
        GROUP BY {plain}
        HAVING min(cell) <> max(cell)
        ORDER BY 1
        LIMIT 1"""


def _may_be_padded(text: str) -> str:
    """Digits sort before a colon, so DuckDB can tell from its statistics that a column of words has none."""
    return f"({text} < ':' AND (ends_with({text}, '.0') OR ends_with({text}, ' 00:00:00')))"


def _is_capitalized_boolean(text: str) -> str:
    return f"{text} IN ('True', 'TRUE', 'False', 'FALSE')"
