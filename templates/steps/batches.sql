{# Batches: a fit takes in the rows of each name only once. Its column `batches` lists the names between commas. #}

{% macro batch_entry(batch) -%}
  {{ batch | string | urlencode | replace('%7E', '~') }},
{%- endmacro %}


{% macro has_batch(query) -%}
  {{ sqlte.contains('sqlte_batches', sqlte.text(query.dialect, ',' ~ sqlte.batch_entry(query.batch))) }}
{%- endmacro %}


{# What follows the source in `rows__read`. #}
{% macro new_rows_only(query, train) %}
  {%- if query.previous and query.batch is not none %}
  CROSS JOIN fit__header
  WHERE NOT ({{ sqlte.has_batch(query) }})
  {%- endif %}
{%- endmacro %}


{# The new fit's column `batches`. #}
{% macro batches_after(query) %}
  {% set d, entry = query.dialect, '' if query.batch is none else sqlte.batch_entry(query.batch) %}
  {% if not query.previous %}
    {% do return(sqlte.text(d, ',' ~ entry)) %}
  {% elif not entry %}
    {% do return('sqlte_batches') %}
  {% endif %}
  {% do return(sqlte.case([[sqlte.has_batch(query), 'sqlte_batches']], 'sqlte_batches || ' ~ sqlte.text(d, entry))) %}
{% endmacro %}
