{# A row for each feature for which more than `at_most` of the model's rows have no group of their own in `fit`. #}

{% test unseen_rate(model, fit, spec=none, at_most=0.05, column_name=none, dialect=none) %}
  {% if not execute %}{% do return('') %}{% endif %}
  {% set counting = dict(sqlte.gather_spec(spec, kwargs, dialect, of_stored_fit=true), stats=['count'], keep=[]) %}
  {% set plan = sqlte.make_plan(counting, dialect or adapter.type()) %}
  {% set d, names = plan.dialect, plan.features | map(attribute='name') | list %}
  {% set tested = names if column_name is none else [sqlte.check_choice('feature', column_name, names)] %}

  {# All rates come from one pass over the model, side by side, and are then turned into rows. #}
  {% set rates, labels = {}, [] %}
  {% for name in tested %}
    {% set unseen = [] %}
    {% for output in plan.outputs if output.feature.name == name %}{% do unseen.append(sqlte.quote(d, output.name) ~ ' = 0') %}{% endfor %}
    {% do rates.update({'rate_%d' % loop.index: 'AVG(%s)' % sqlte.double(d, sqlte.case([[unseen | join(' OR '), '1']], '0'))}) %}
    {% do labels.append(sqlte.text(d, name)) %}
  {% endfor %}

SELECT feature, unseen_rate
FROM (
  SELECT
    {{ sqlte.by_number('feature_number', labels) }} AS feature,
    {{ sqlte.by_number('feature_number', rates | list) }} AS unseen_rate
  FROM (
    SELECT {{ sqlte.columns(rates) }}
    FROM ({{ sqlte.transform(model, fit, counting, dialect) }}) AS counts
  ) AS rates
  CROSS JOIN {{ sqlte.listing('feature_number', range(1, tested | length + 1)) }}
) AS by_feature
WHERE unseen_rate > {{ sqlte.check_number('at_most', at_most, least=0, below=1) }}
{% endtest %}
