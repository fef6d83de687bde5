"""What a `derive` expression may hold outside DuckDB. Each dialect's file in templates/dialects/ has its own spellings.

sqlglot's translations often parse and yet differ: Sunday is 0, 1 or 7, `log` has the base 10 or e.
tests/engines/test_derive.py runs all of these on real engines.
"""

# Nodes, by sqlglot's key for them, that it translates well.
TRUSTED = frozenset(
    """
    column identifier literal null boolean paren var datatype datatypeparam interval cast
    add sub mul mod neg and or not eq neq gt gte lt lte is in between nullsafeeq nullsafeneq case if coalesce nullif
    abs sign floor ceil exp ln sqrt pow sin cos tan greatest least
    dpipe concat replace trim like ilike startswith md5
    date lastday timestamptrunc datetrunc datediff timetostr currentdate
    """.split()  # noqa: SIM905
)

# What standard SQL has, unless a dialect spells it otherwise. Any other function needs the dialect's own spelling.
STANDARD = {
    **{
        part: f"CAST(EXTRACT({part.upper()} FROM {{0}}) AS {{integer}})"
        for part in ("year", "quarter", "month", "day", "hour", "minute")
    },
    "second": "CAST(FLOOR(EXTRACT(SECOND FROM {0})) AS {integer})",
    "div": "(CAST({0} AS {double}) / {1})",
    "pi": "ACOS(-1)",
    "lower": "LOWER({0})",
    "upper": "UPPER({0})",
    "length": "LENGTH({0})",
    "substring": "SUBSTRING({0}, {1}, {2})",
    "right": "RIGHT({0}, {1})",
    "lpad": "LPAD({0}, {1}, {2})",
    "rpad": "RPAD({0}, {1}, {2})",
    "strposition": "POSITION({1} IN {0})",
}

# Functions in terms of others, as DuckDB SQL in which a, b and c are the arguments.
DEFINITIONS = {
    "dayofmonth": "day(a)",
    "weekofyear": "week(a)",
    "dayofweekiso": "(dayofweek(a) + 6) % 7 + 1",
    "logarithm": "log10(b) / log10(a)",
    "trunc": "sign(a) * floor(abs(a))",
    # Halves go away from zero, where PostgreSQL and ClickHouse would take them to the even neighbour.
    "round": "sign(a) * floor(abs(a) * pow(10, b) + 0.5) / pow(10, b)",
    "left": "substring(a, 1, b)",
    "contains": "strpos(a, b) > 0",
}

# Other names of the parts of a date, in `extract` and `date_part`.
DATE_PARTS = {"dow": "dayofweek", "weekday": "dayofweek", "isodow": "dayofweekiso", "doy": "dayofyear"}
