{# An outer join needs a plain equality, and a float cannot be a partition key. Text serves for both: 1 and 1.0
   give the same, and so do 0.0 and -0.0. In a join, a date also gives the same as its midnight. The values themselves
   then decide, so types that cannot be compared are an error. From 1e15 up a float is written with an exponent,
   so where an integer may meet one, both are written as floats. #}

{% macro dialect_bigquery() %}
  {% set as_text = "COALESCE(REPLACE(CAST({} AS STRING), ' 00:00:00', ''), '')" %}
  {% set as_float_text = 'COALESCE(CAST(SAFE_CAST(CAST({0} AS STRING) AS FLOAT64) AS STRING), %s)' % as_text.format('{0}') %}
  {% set decide = ' AND ({0} IS NOT DISTINCT FROM {1})' %}
  {% do return({
    'name_quote': '`',
    'name_escapes': [['\\', '\\\\'], ['`', '\\`']],
    'name_bytes': 300,
    'text_escapes': [['\\', '\\\\'], ["'", "\\'"]],
    'double': 'FLOAT64',
    'integer': 'INT64',
    'small_integer': 'INT64',
    'string': 'STRING',
    'timestamp': 'DATETIME',
    'zoned_timestamp': 'TIMESTAMP',
    'number': "CASE CAST({0} AS STRING) WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE CAST(CAST({0} AS STRING) AS FLOAT64) END",
    'nan_to_null': 'IF(IS_NAN({0}), NULL, {0})',
    'microseconds': 'UNIX_MICROS(CAST({} AS TIMESTAMP))',
    'modulo': 'MOD({}, {})',
    'hash': "CAST('0x' || SUBSTR(TO_HEX(MD5({})), 1, 8) AS INT64)",
    'rows': {'table': 'UNNEST([\n    {rows}\n  ])', 'row': 'STRUCT({})', 'separator': ',', 'names_cells': true},
    'variance': none,
    'same': as_text.format('{0}') ~ ' = ' ~ as_text.format('{1}') ~ decide,
    'same_across_types': as_float_text ~ ' = ' ~ as_float_text.format('{1}') ~ decide,
    'partition_key': 'CAST({} AS STRING)',
    'fail': 'ERROR({message})',
  }) %}
{% endmacro %}
