"""What a `derive` expression may hold outside DuckDB, and how to write it so that it gives DuckDB's value.

sqlglot's own translations often parse and yet differ: Sunday is 0, 1 or 7, `log` has the base 10 or e.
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

# The spelling in each dialect, with "*" for the others. Without "*", they are left to sqlglot.
SPELLINGS = {
    **{
        part: {"*": f"CAST(EXTRACT({part.upper()} FROM {{0}}) AS {{integer}})"}
        for part in ("year", "quarter", "month", "day", "hour", "minute")
    },
    "second": {"*": "CAST(FLOOR(EXTRACT(SECOND FROM {0})) AS {integer})"},
    "week": {
        "*": "CAST(EXTRACT(WEEK FROM {0}) AS {integer})",
        "bigquery": "EXTRACT(ISOWEEK FROM {0})",
        "clickhouse": "toISOWeek({0})",
        "snowflake": "WEEKISO({0})",
    },
    "dayofweek": {
        "*": "CAST(EXTRACT(DOW FROM {0}) AS {integer})",
        "bigquery": "(EXTRACT(DAYOFWEEK FROM {0}) - 1)",
        "clickhouse": "(toDayOfWeek({0}) % 7)",
        "snowflake": "(DAYOFWEEKISO({0}) % 7)",
        "spark": "(dayofweek({0}) - 1)",
        "trino": "(day_of_week({0}) % 7)",
    },
    "dayofyear": {
        "*": "CAST(EXTRACT(DOY FROM {0}) AS {integer})",
        "bigquery": "EXTRACT(DAYOFYEAR FROM {0})",
        "clickhouse": "toDayOfYear({0})",
    },
    "div": {"*": "(CAST({0} AS {double}) / {1})"},
    "intdiv": {
        "*": "({0} / {1})",
        "bigquery": "DIV({0}, {1})",
        "clickhouse": "intDiv({0}, {1})",
        "snowflake": "TRUNC(({0} - MOD({0}, {1})) / {1})",  # a quotient is rounded to six places
        "spark": "({0} DIV {1})",
    },
    "log10": {"*": "LOG10({0})", "redshift": "LOG(CAST({0} AS {double}))", "snowflake": "LOG(10, {0})"},
    "ln": {"redshift": "LN(CAST({0} AS {double}))"},  # of a decimal, it cannot read a table
    "nullsafeeq": {"redshift": "COALESCE(({0}) = ({1}), ({0}) IS NULL AND ({1}) IS NULL)"},
    "nullsafeneq": {"redshift": "COALESCE(({0}) <> ({1}), ({0}) IS NOT NULL OR ({1}) IS NOT NULL)"},
    "startswith": {"redshift": "(POSITION({1} IN {0}) = 1)"},  # sqlglot's LIKE would take _ and % for wildcards
    "pi": {"*": "ACOS(-1)"},
    "lower": {"*": "LOWER({0})", "clickhouse": "lowerUTF8({0})"},
    "upper": {"*": "UPPER({0})", "clickhouse": "upperUTF8({0})"},
    "length": {"*": "LENGTH({0})", "clickhouse": "lengthUTF8({0})"},
    "substring": {"*": "SUBSTRING({0}, {1}, {2})", "clickhouse": "substringUTF8({0}, {1}, {2})"},
    "right": {
        "*": "RIGHT({0}, {1})",
        "clickhouse": "rightUTF8({0}, {1})",
        "trino": "SUBSTRING({0}, GREATEST(LENGTH({0}) - {1} + 1, 1))",
    },
    "lpad": {"*": "LPAD({0}, {1}, {2})", "clickhouse": "leftPadUTF8({0}, {1}, {2})"},
    "rpad": {"*": "RPAD({0}, {1}, {2})", "clickhouse": "rightPadUTF8({0}, {1}, {2})"},
    "strposition": {
        "*": "POSITION({1} IN {0})",
        "bigquery": "STRPOS({0}, {1})",
        "clickhouse": "positionUTF8({0}, {1})",
    },
    "splitpart": {
        "*": "SPLIT_PART({0}, {1}, {2})",
        "bigquery": "IF({0} IS NULL, NULL, COALESCE(SPLIT({0}, {1})[SAFE_ORDINAL({2})], ''))",
        "clickhouse": "if({0} IS NULL, NULL, arrayElement(splitByString({1}, assumeNotNull({0})), {2}))",
        "trino": "IF({0} IS NOT NULL, COALESCE(SPLIT_PART({0}, {1}, {2}), ''))",
    },
    "regexplike": {
        "*": "(REGEXP_INSTR({0}, {1}) > 0)",
        "bigquery": "REGEXP_CONTAINS({0}, {1})",
        "clickhouse": "match({0}, {1})",
        "postgres": "({0} ~ {1})",
        "trino": "regexp_like({0}, {1})",
    },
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
