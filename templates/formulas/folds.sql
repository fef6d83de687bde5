{# Which fold a row is in, and whether it is in the split. For `row`, see rows.sql. #}

{# A whole number from 0, drawn from the row's `fold`, else its `key`, else its position. #}
{% macro draw(query, table) %}
  {% set spec, d = query.spec, query.dialect %}
  {% if 'fold' in spec %}
    {% set is_known = sqlte.read_fold(query, table) ~ ' IS NOT NULL' %}
    {% set whole = sqlte.only_if(is_known, sqlte.cast_to_kind(d, sqlte.read(query, table, spec.fold), 'integer')) %}
    {% do return('(%s + %d)' % (sqlte.fill(d.modulo, whole, spec.folds), spec.folds)) %}
  {% elif 'key' in spec %}
    {% set parts = [] %}
    {% for column in spec.key %}
      {% do parts.append("COALESCE(%s, '')" % sqlte.key_text(query, table, column)) %}
    {% endfor %}
    {% do return(sqlte.fill(d.hash, "'%s:' || %s" % (spec.seed, parts | join(" || '|' || ")))) %}
  {% endif %}
  {% do return(sqlte.scrambled(table.position, spec.seed)) %}
{% endmacro %}


{# One missing value makes pandas turn integers into floats, and 1.0 must hash as 1 does. #}
{% macro key_text(query, table, column) %}
  {% set d, value = query.dialect, sqlte.read(query, table, column) %}
  {% set text = sqlte.cast_to_kind(d, value, 'text') %}
  {% if table.kinds.get(column) == 'zoned timestamp' and d.in_utc %}
    {% do return(sqlte.cast_to_kind(d, sqlte.fill(d.in_utc, value), 'text') ~ " || '+00'") %}
  {% elif column not in table.floats %}
    {% do return(text) %}
  {% endif %}
  {% do return(sqlte.case([
    [sqlte.is_whole(value), sqlte.cast_to_kind(d, sqlte.cast_to_kind(d, value, 'integer'), 'text')],
    [sqlte.read_number(query, table, column) ~ ' IS NOT NULL', text],
  ])) %}
{% endmacro %}


{# Plain arithmetic: MD5 is 15 times slower, and position % folds fails on periodic data. #}
{% macro scrambled(position, seed) -%}
  (({{ position }} % 1610612741 + {{ (seed * 920419823 + 413158511) % 1610612741 }}) * 1583458089 % 2147483647)
      * (({{ position }} % 1207959559 + {{ (seed * 715225739 + 275604541) % 1207959559 }}) * 1327217885 % 2038074743)
      % 1190494771
{%- endmacro %}


{# A row without the target is in fold -1, and learns from all others. ClickHouse groups faster by what it knows
   is never NULL. #}
{% macro fold_of(query, row, target) %}
  {% set d = query.dialect %}
  {% set fold = 'CAST(%s AS %s)' % (sqlte.fill(d.modulo, row.draw, query.spec.folds), d.small_integer) %}
  {% do return('COALESCE(%s, -1)' % sqlte.only_if(row.targets[target] ~ ' IS NOT NULL', fold)) %}
{% endmacro %}


{% macro in_split(query, row) %}
  {% set spec = query.spec %}
  {% set draws = spec.folds if 'fold' in spec else 2 ** 32 if 'key' in spec else 1190494771 %}
  {% set drawn = sqlte.fill(query.dialect.modulo, row.draw, draws) if 'fold' in spec else row.draw %}
  {% set share = (spec.fraction * draws) | round(6) %}
  {% do return('%s < %s' % (drawn, share | int + (1 if share % 1 else 0))) %}
{% endmacro %}


{% macro outside_split(query, row) -%}
  {{ sqlte.each('{} IS NULL', row.targets.values()) | join(' AND ') }} OR NOT ({{ sqlte.in_split(query, row) }})
{%- endmacro %}
