{% macro dialect_spark() %}
  {% do return({
    'name_quote': '`',
    'name_escapes': [['`', '``']],
    'name_trap': '${',
    'text_escapes': [['\\', '\\\\'], ["'", "\\'"]],
    'string': 'STRING',
    'timestamp': 'TIMESTAMP_NTZ',
    'zoned_timestamp': 'TIMESTAMP',
    'plain_text': 'CAST({} AS STRING)',
    'nan_to_null': 'nanvl({0}, NULL)',
    'microseconds': "unix_micros(IF(typeof({0}) = 'timestamp', CAST({0} AS TIMESTAMP), "
      ~ "CAST(CAST({0} AS TIMESTAMP_NTZ) || 'Z' AS TIMESTAMP)))",
    'hash': 'CAST(conv(substr(md5({}), 1, 8), 16, 10) AS BIGINT)',
    'uniform': 'RAND()',
    'same': '{0} <=> {1}',
    'concat_sorted': "array_join(array_sort(collect_list({0})), '')",
    'fail': 'raise_error({message})',

    'in_utc': "(TIMESTAMP_NTZ '1970-01-01 00:00:00' + INTERVAL '0.000001' SECOND * unix_micros({}))",
    'time_zone': 'current_timezone()',
    'type_of': "split_part(typeof({}), '(', 1)",
    'type_names': {
      'integer': ['tinyint', 'smallint', 'int', 'bigint'], 'decimal': ['decimal'], 'float32': ['float'],
      'float64': ['double'], 'boolean': ['boolean'], 'text': ['string'], 'binary': ['binary'], 'date': ['date'],
      'timestamp': ['timestamp_ntz'], 'zoned timestamp': ['timestamp'],
    },

    'greatest_skips_null': true,
    'date_trunc': 'CAST(date_trunc({}, {}) AS TIMESTAMP_NTZ)',
    'functions': {
      'week': 'CAST(EXTRACT(WEEK FROM {0}) AS BIGINT)',
      'dayofweek': '(dayofweek({0}) - 1)',
      'dayofyear': 'CAST(EXTRACT(DOY FROM {0}) AS BIGINT)',
      'intdiv': '({0} DIV {1})',
      'whole_part': 'CAST({0} AS BIGINT)',
      'log10': 'LOG10({0})',
      'splitpart': 'SPLIT_PART({0}, {1}, {2})',
      'regexplike': '(REGEXP_INSTR({0}, {1}) > 0)',
    },
  }) %}
{% endmacro %}
