{# Reading a stored fit. It is described as any table is, with `columns` keyed by the fit's own names. #}

{% macro read_stored(fit, names) %}
  {% set columns = {} %}
  {% for name in names %}
    {% do columns.update({name: fit.columns.get(name, name)}) %}
  {% endfor %}
  {% do return(columns) %}
{% endmacro %}


{% macro contains(haystack, needle) -%}
  REPLACE({{ haystack }}, {{ needle }}, '') <> {{ haystack }}
{%- endmacro %}


{# One row with the fit's texts, once the fit is known to suit this spec and a `step` on `table`. #}
{% macro fit_header(query, fit, table, step) %}
  {%- set names = sqlte.fit_format().texts + (['as_of'] if step == 'fit' and query.time.moves else []) %}
  {%- set checks_types = sqlte.checks_fit_types(query, table) %}
  {{- sqlte.fit_types(query, fit, table) if checks_types else '' }}
fit__header AS (
  SELECT {{ sqlte.columns(sqlte.each('{} AS sqlte_{}', names)) }}
  FROM (
    SELECT {{ sqlte.columns(sqlte.each('MAX({}) AS {}', ['format_version'] + names)) }}
    FROM {{ fit.sql }} WHERE feature IS NULL
  ) AS header {{- ' CROSS JOIN fit__types' if checks_types else '' }}
  WHERE {{ sqlte.passing(query.dialect, sqlte.fit_checks(query, table, step)) }}
),
{%- endmacro %}


{% macro fit_checks(query, table, step) %}
  {% set d, spec, faults = query.dialect, query.spec, sqlte.fit_faults() %}
  {% set checks = [
    ["COALESCE(signature, '') = ''", faults.not_whole],
    ['format_version > %d' % sqlte.fit_format().version, faults.newer],
    ["signature <> '%s'" % sqlte.signature(query), faults.other_spec],
  ] %}
  {% set read = sqlte.columns_for(spec, step).values() | sum(start=[]) %}
  {% set computed = read | select('in', spec.derive) | reject('in', table.columns) | unique | list %}
  {% if computed %}
    {% do checks.append(["dialect <> '%s'" % d.name, sqlte.other_dialect(computed, d.name)]) %}
    {% do checks.extend(sqlte.time_zone_checks(d)) %}
  {% endif %}
  {% for name, expression in spec.derive | dictsort(case_sensitive=true) %}
    {% set is_stored = sqlte.contains('spec', sqlte.text(d, sqlte.json({name: expression})[1:-1])) %}
    {% do checks.append(["dialect = '%s' AND NOT (%s)" % (d.name, is_stored), faults.other_spec]) %}
  {% endfor %}
  {% do return(checks) %}
{% endmacro %}


{# In an update: the stored statistics of `features`, or without any of all rows, and those of the new rows. #}
{% macro with_stored(query, slug, group, stats, features) %}
  {%- set keys, labels = group + query.own, features | map(attribute='label') | join(', ') %}
both__{{ slug }} AS (
  SELECT {{ sqlte.columns('feature', sqlte.read_stored(query.previous, keys), sqlte.decayed(query, stats, 'elapsed')) }}
  FROM {{ query.previous.sql }} {{- ' CROSS JOIN fit__moment' if query.time.has_half_life else '' }}
  WHERE feature {{ 'IN (%s)' % labels if features else 'IS NULL' }}
  UNION ALL
  SELECT {{ sqlte.columns('NULL', keys, stats) }}
  FROM batch__{{ slug }}
),
{%- endmacro %}
