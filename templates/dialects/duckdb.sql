{# NULLIF(x, 'NaN') and isnan(x) would be optimized away on Parquet, whose statistics leave NaN out. #}

{% macro dialect_duckdb() %}
  {% do return({
    'nan_to_null': 'CASE WHEN isfinite({0}) OR isinf({0}) THEN {0} END',
    'is_text': "(typeof({}) ~ 'VARCHAR|ENUM.*')",
    'sum': 'FSUM({})',
    'about_distinct': 'approx_count_distinct(hash({}))',
    'layout': 'joined',
    'position': 'row_number() OVER () - 1',
    'extend': {'columns': ['*'], 'source': '{} AS source', 'fence': '', 'original': 'source.* EXCLUDE ({})'},
  }) %}
{% endmacro %}
