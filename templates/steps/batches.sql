{# Batches: a fit takes in the rows of each name only once. Its column `batches` lists the names between commas.

  A query's `batch` names all of its rows; with a `batch_column`, each row brings its own name. A name is listed only
  if some row of it counted, so a batch that was empty or had no targets yet can come again.
#}

{% macro batch_escapes() %}
  {% do return([['%', '%25'], [',', '%2C'], [' ', '%20'], [':', '%3A'], ['+', '%2B']]) %}
{% endmacro %}


{% macro batch_entry(batch) -%}
  {{ sqlte.replace_all(batch | string, sqlte.batch_escapes()) }},
{%- endmacro %}


{# A day may come as a date or as its midnight, and 7 as 7.0: each is one batch. #}
{% macro plain_batch(batch) %}
  {% set found = sqlte.match_whole('(-?[0-9]+)[.]0+|([0-9]{4}-[0-9]{2}-[0-9]{2})[ T]00:00:00(?:[.]0+)?', batch) %}
  {% do return(found[0] or found[1] if found else batch) %}
{% endmacro %}


{% macro midnights() %}
  {% do return(['%2000%3A00%3A00', 'T00%3A00%3A00']) %}
{% endmacro %}


{# The plain and escaped name of a column's `value`. A text with two points, such as 1.0.0, is no number. #}
{% macro batch_name_of(d, value) %}
  {% set text, endings = sqlte.cast_to_kind(d, value, 'text'), [] %}
  {% set escaped = sqlte.replaced_in_sql(text, sqlte.batch_escapes()) %}
  {# A comma marks the end, since the text's own are escaped. #}
  {% for ending in ['.000000', '.000', '.0'] + sqlte.midnights() %}
    {% do endings.append([ending ~ ',', ',']) %}
  {% endfor %}
  {% set plain = sqlte.replaced_in_sql(escaped ~ " || ','", endings + [[',', '']]) %}
  {% do return(sqlte.case([[text ~ " LIKE '%.%.%'", escaped]], plain)) %}
{% endmacro %}


{% macro replaced_in_sql(text, pairs) %}
  {% set result = namespace(sql=text) %}
  {% for old, new in pairs %}
    {% set result.sql = "REPLACE(%s, '%s', '%s')" % (result.sql, old, new) %}
  {% endfor %}
  {% do return(result.sql) %}
{% endmacro %}


{# Whether the fit lists a plain `name`. A query's `batch` is listed as it was given, and so may have an ending. #}
{% macro is_listed(name) -%}
  {%- for ending in [''] + sqlte.midnights() -%}
  {{ sqlte.contains('sqlte_batches', "',' || %s || '%s,'" % (name, ending)) }}
      OR {% endfor -%}
  ({{ name }} NOT LIKE '%.%' AND {{ sqlte.contains('sqlte_batches', "',' || %s || '.0,'" % name) }})
{%- endmacro %}


{% macro check_batch(batch, batch_column) %}
  {% if batch is not none and batch_column is not none %}
    {% do sqlte.refuse('`batch` names all the rows, and `batch_column` each row. Give one of the two.') %}
  {% endif %}
  {% do return(none if batch_column is none else sqlte.check_name('batch_column', batch_column)) %}
{% endmacro %}


{# What follows the source in `rows__read`. #}
{% macro new_rows_only(query, train) %}
  {%- set d = query.dialect %}
  {%- if query.previous and query.batch_column %}
    {%- set batch = train.batch.batch %}
  WHERE {{ batch }} IS NULL OR {{ batch }} IN (
    SELECT batch
    FROM (
      SELECT batch, {{ sqlte.batch_name_of(d, 'batch') }} AS batch_name
      FROM (SELECT DISTINCT {{ batch }} AS batch FROM {{ train.sql }} AS source) AS found
    ) AS named
    CROSS JOIN fit__header
    WHERE NOT ({{ sqlte.is_listed('batch_name') }})
  )
  {%- elif query.previous and query.batch is not none %}
    {%- set given = query.batch | string %}
    {#- Version 1 of the format escaped every character that a URL would. #}
    {%- set entries = [sqlte.batch_entry(given), given | urlencode | replace('%7E', '~') ~ ','] %}
  CROSS JOIN fit__header
  WHERE NOT ({{ sqlte.is_listed(sqlte.text(d, sqlte.replace_all(sqlte.plain_batch(given), sqlte.batch_escapes()))) }})
    {%- for entry in entries | unique(case_sensitive=true) %}
    AND NOT ({{ sqlte.contains('sqlte_batches', sqlte.text(d, ',' ~ entry)) }})
    {%- endfor %}
  {%- endif %}
{%- endmacro %}


{% macro has_batches(query) %}
  {% do return(query.batch is not none or query.batch_column is not none) %}
{% endmacro %}


{# One row, with the entries of the batches that were taken in. A new row that waits in the fit is taken in too. #}
{% macro batches_taken(query) %}
  {%- set d, most = query.dialect, sqlte.limits()['new batches'] %}
  {%- set rows = 'rows__dated' if query.time.moves else 'rows__all' %}
  {%- set is_taken = 'y IS NOT NULL' ~ (' AND row_time IS NOT NULL' if query.time.moves else '') %}
  {%- if query.batch_column %}
    {%- set checks = [
      ['unnamed > 0', 'the batch_column %s is missing in some row with a target; fill it in.' % query.batch_column],
      ['entry_count > %d' % most,
        'the batch_column %s has more than %d new values; use a coarser one, such as the day.'
        % (query.batch_column, most)],
    ] %}
batches__taken AS (
  SELECT COALESCE(entries, '') AS sqlte_taken
  FROM (
    SELECT {{ sqlte.fill(d.concat_sorted, 'entry') }} AS entries,
      COUNT(entry) AS entry_count, COUNT(*) - COUNT(entry) AS unnamed
    FROM (
      SELECT DISTINCT {{ sqlte.batch_name_of(d, 'batch') }} || ',' AS entry
      FROM (SELECT DISTINCT batch FROM {{ rows }} WHERE {{ is_taken }}) AS found
    ) AS named
  ) AS listed
  WHERE {{ sqlte.passing(d, checks) }}
),
  {%- else %}
batches__taken AS (
  SELECT CASE WHEN COUNT(*) > 0 THEN {{ sqlte.text(d, sqlte.batch_entry(query.batch)) }} ELSE '' END AS sqlte_taken
  FROM {{ rows }} WHERE {{ is_taken }}
),
  {%- endif %}
{%- endmacro %}


{# The new fit's column `batches`. #}
{% macro batches_after(query) -%}
  {{ 'sqlte_batches' if query.previous else "','" }}{{ ' || sqlte_taken' if sqlte.has_batches(query) else '' }}
{%- endmacro %}
