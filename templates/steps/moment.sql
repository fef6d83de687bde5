{# Step 1 for a fit with `as_of`: the rows as a row at that moment would see them.

  If an update can move the moment, the rows that are not known yet must not be lost. They wait in the fit, as rows of
  a feature of their own, with the value in `lo`, the weight in `n` and the time it becomes known in `as_of`.
#}

{% macro rows_as_of(query, train) %}
  {%- set d, keys = query.dialect, query.groups.values() | list + query.outcome %}
  {%- set row, batch = train.row, train.batch %}
  {%- set dated = {'w': sqlte.double(d, '1'), 'instant': sqlte.known_at(row), 'row_time': row.time} %}
  {%- set dated = dict(dated, **sqlte.learned_columns(query, row)) %}
  {%- set is_known = sqlte.is_known(query, 'instant', 'moment') %}
  {%- set decay = sqlte.only_if(is_known, sqlte.decay(query, 'moment - instant')) %}
  {{- sqlte.read_rows(query, train) }}
rows__dated AS {{ sqlte.kept(query) }}(
  SELECT {{ sqlte.columns(keys, sqlte.pick(dated, ['y', 'w', 'instant', 'row_time']), batch | list) }}
  FROM rows__read {{- sqlte.for_each_outcome(query) }}
  {%- if query.previous and query.time.moves %}
  UNION ALL
  SELECT {{ sqlte.columns(sqlte.read_stored(query.previous, keys), 'lo', 'n', 'as_of', 'NULL') }}
    {{- ', NULL' if batch else '' }}
  FROM {{ query.previous.sql }}
  WHERE feature = {{ sqlte.waiting_label(d) }} AND n IS NOT NULL
  {%- endif %}
),
  {{- sqlte.fit_moment(query) }}
rows__all AS {{ sqlte.kept(query) }}(
  SELECT {{ sqlte.columns(keys, batch | list, {
    'y': sqlte.only_if(is_known, 'y'), 'w': 'w * ' ~ decay if query.time.has_half_life else 'w'}) }}
  FROM rows__dated CROSS JOIN fit__moment
),
{%- endmacro %}


{# One row: the `moment`, and in an update the time `elapsed` since that of the stored fit. #}
{% macro fit_moment(query) %}
  {%- set d, time = query.dialect, query.time %}
  {%- set moves_on = query.previous and time.moves %}
  {%- set latest = 'GREATEST(COALESCE(newest, sqlte_as_of), sqlte_as_of)' if moves_on else 'newest' %}
  {%- set kind = 'integer' if time.as_of is integer else 'float' %}
  {%- set moment = latest if time.is_latest else sqlte.cast_to_kind(d, sqlte.number(d, time.as_of), kind) %}
  {%- set elapsed = {'elapsed': moment ~ ' - sqlte_as_of'} if moves_on and time.has_half_life else {} %}
  {%- set goes_back = [moment ~ ' < sqlte_as_of', '`as_of` is before that of the fit; give a later one.'] %}
  {%- set checks = [goes_back] if moves_on else sqlte.overall_checks(query) if sqlte.may_be_empty(query) else [] %}
fit__moment AS (
  SELECT {{ sqlte.columns({'moment': moment}, elapsed) }}
  FROM (SELECT MAX(row_time) AS newest, COUNT(y) AS filled FROM rows__dated) AS dated
  {{- ' CROSS JOIN fit__header' if moves_on else '' }}
  {{- sqlte.where([sqlte.passing(d, checks)] if checks else []) }}
),
{%- endmacro %}


{% macro waiting_label(d) -%}
  {{ sqlte.text(d, sqlte.fit_format().waiting) }}
{%- endmacro %}


{% macro waiting_rows(query) %}
  {%- set keys = query.groups.values() | list + query.outcome %}
waiting__all AS (
  SELECT {{ sqlte.columns(keys, 'instant', 'y', 'SUM(w) AS w') }}
  FROM rows__dated CROSS JOIN fit__moment
  WHERE y IS NOT NULL AND NOT ({{ sqlte.is_known(query, 'instant', 'moment') }})
  {{- sqlte.group_by(keys + ['instant', 'y']) }}
),
{%- endmacro %}
