{# Encode the rows of `table` with a stored fit. A group that the fit lacks falls back on its ancestors. #}

{% macro transform_query(table, fit, plan, options={}) %}
  {% set query = sqlte.plan_query(plan, 'none', options) %}
  {% set stored, rows = sqlte.plan_table(query, fit), sqlte.plan_table(query, table, 'apply') %}
  {% set query = dict(query, fit=stored) %}
  {% set layout, constants = sqlte.stored_values(query), {} %}
  {% for name, place in layout.constants.items() %}
    {% set is_there = 'feature = ' ~ place.feature.label if place.feature else 'feature IS NULL' %}
    {% do constants.update({name: 'MAX(%s)' % sqlte.only_if(is_there, place.column)}) %}
  {% endfor %}
  {% set header_only = [] if layout.constants.values() | selectattr('feature') | list else ['feature IS NULL'] %}

  {% set ctes %}
    {{- sqlte.fit_header(query, stored, rows, 'transform') }}
fit__overall AS (
  SELECT {{ sqlte.columns(query.outcome, constants) }}
  FROM {{ stored.sql }} CROSS JOIN fit__header {{- sqlte.where(header_only) }} {{- sqlte.group_by(query.outcome) }}
),
    {%- for feature in query.features %}
groups__{{ feature.slug }} AS (
  SELECT {{ sqlte.columns(query.outcome, sqlte.read_stored(stored, feature.group),
    sqlte.each('{} AS {}__' ~ feature.slug, layout.columns)) }}
  FROM {{ stored.sql }} WHERE feature = {{ feature.label }}
),
    {%- endfor %}
  {% endset %}
  {% do return(sqlte.transformed(query, rows, ctes)) %}
{% endmacro %}


{# The whole statement, given `ctes` with `fit__overall`, and `groups__<slug>` for each feature but the `empty`. #}
{% macro transformed(query, table, ctes, empty=[]) %}
  {% set query, layout = dict(query, types_may_differ=true), sqlte.stored_values(query) %}
  {% set found = [sqlte.look_up(query, table, 'fit__overall', [], layout.constants | list, query.outcomes)] %}
  {% set reads = {} %}
  {% for feature in query.features %}
    {% set values = sqlte.each('{}__' ~ feature.slug, layout.columns) %}
    {% for outcome in query.outcomes %}
      {% do reads.setdefault(outcome.number, {}).update(dict.fromkeys(values, sqlte.double(query.dialect, 'NULL'))) %}
    {% endfor %}
    {% if feature.name not in empty %}
      {% set groups = 'groups__' ~ feature.slug %}
      {% do found.append(sqlte.look_up(query, table, groups, feature.columns, values, query.outcomes)) %}
    {% endif %}
  {% endfor %}
  {% for lookup in found %}
    {% for place, sql in lookup.reads.items() %}
      {% do reads[place[0]].update({place[1]: sql}) %}
    {% endfor %}
  {% endfor %}

  {% set groups, values, tallies = {}, [], [] %}
  {% for outcome in query.outcomes %}
    {% do groups.update({outcome.number: sqlte.with_fallbacks(query, reads[outcome.number])}) %}
  {% endfor %}
  {% for output in query.outputs %}
    {% do values.append(sqlte.statistic(output.stat, groups[output.outcome.number][output.feature.name])) %}
  {% endfor %}
  {% for feature in (query.wanted if query.tally else []) %}
    {% do tallies.extend(sqlte.tally_columns(feature, sqlte.statistic('seen', groups[1][feature.name]),
      'groups__' ~ feature.slug ~ (' WHERE outcome = 1' if query.outcome else ''))) %}
  {% endfor %}
  {% do return(sqlte.statement(query, 'Target encoding',
    sqlte.numbered(query, table) ~ ctes.rstrip() ~ found | map(attribute='cte') | join,
    sqlte.select_outputs(query, table, found | map(attribute='join') | list, values, also=tallies))) %}
{% endmacro %}
