{# A row for each feature for which more than `at_most` of the model's rows have no group of their own in `fit`. #}

{% test unseen_rate(model, fit, spec=none, at_most=0.05, column_name=none, dialect=none) %}
  {%- if not execute %}
    {%- do return('') %}
  {%- endif %}
  {%- set plan = sqlte.plan_model(spec, dict(kwargs, stats=['count'], keep=[]), dialect, of_stored_fit=true) %}
  {%- set d, names = plan.dialect, plan.features | map(attribute='name') | list %}
  {%- set labels, counts, columns = [], [], [] %}
  {%- for name in (names if column_name is none else [sqlte.check_choice('feature', column_name, names)]) %}
    {%- do labels.append(sqlte.text(d, name)) %}
    {%- do counts.append(sqlte.least_count(plan, name)) %}
    {%- do columns.append('unseen_%d' % loop.index) %}
  {%- endfor %}
SELECT feature, unseen_rate
FROM (
  SELECT
    {{ sqlte.by_number('feature_number', labels) }} AS feature,
    {{ sqlte.double(d, sqlte.by_number('feature_number', columns)) }} / NULLIF(row_count, 0) AS unseen_rate
  FROM (
{{ sqlte.unseen_rows_query(d, '(\n%s\n)' % sqlte.transform(model, fit, plan.spec, dialect), counts) }}
  ) AS unseen
  CROSS JOIN {{ sqlte.numbers_to('feature_number', labels | length) }}
) AS by_feature
WHERE unseen_rate > {{ sqlte.number(d, sqlte.check_number('at_most', at_most, least=0, below=1)) }}
{% endtest %}


{# 0 where the feature's group is unseen for some target. To be seen in one of several windows is enough. #}
{% macro least_count(plan, feature_name) %}
  {% set own, counts = plan.outputs | selectattr('feature.name', 'eq', feature_name) | list, [] %}
  {% for target in plan.spec.target %}
    {% set columns = [] %}
    {% for output in own if output.outcome.target == target %}
      {% do columns.append(sqlte.quote(plan.dialect, output.name)) %}
    {% endfor %}
    {% do counts.append(columns | join(' + ')) %}
  {% endfor %}
  {% do return('LEAST(%s)' % counts | join(', ') if counts[1:] else counts[0]) %}
{% endmacro %}
