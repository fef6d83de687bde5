{# A stored fit's statistics, restated for `plan`, which has more classes than `old`: what an update merges into when
   its rows bring a new class. #}

{% macro reclass_query(fit, old, old_classes, plan, observed) -%}
{%- set d = plan.dialect -%}
(
  {%- for outcome in plan.outcomes %}
    {%- set restated = sqlte.restated(old, old_classes, outcome) %}
  SELECT {{ sqlte.columns(
    ['feature', 'n', 'row_count', 'format_version', 'dialect', 'batches'], plan.groups.values() | list,
    ['as_of'] if sqlte.stores_moment(plan) else [], {'outcome': outcome.number}, restated.columns, {
      'spec': sqlte.text(d, sqlte.json(plan.spec)),
      'signature': sqlte.text(d, sqlte.signature(plan)),
      'observed': sqlte.text(d, sqlte.json(observed)),
    }) }}
  FROM {{ fit }} AS stored
  WHERE stored.outcome = {{ restated.number }} {{- '' if loop.last else '\n  UNION ALL' }}
  {%- endfor %}
) AS reclassed
{%- endmacro %}


{# The `number` of an old outcome, and the `columns` that make `outcome` of it. The old rows were 0 for a new class,
   and of two classes only one was stored. #}
{% macro restated(old, old_classes, outcome) %}
  {% set of_span = old.outcomes | selectattr('span.label', 'eq', outcome.span.label) %}
  {% set siblings = of_span | selectattr('target', 'eq', outcome.target) | list %}
  {% set same = siblings | selectattr('class', 'eq', outcome.class) | list %}
  {% if same %}
    {% set columns = {'total': 'total', 'ss': 'ss', 'lo': 'lo', 'hi': 'hi'} %}
  {% elif outcome.class in old_classes[outcome.target] %}
    {% set columns = {'total': 'n - total', 'ss': 'ss', 'lo': '1 - hi', 'hi': '1 - lo'} %}
  {% else %}
    {% set columns = {'total': '0 * total', 'ss': '0 * ss', 'lo': '0 * lo', 'hi': '0 * hi'} %}
  {% endif %}
  {% do return({'number': (same or siblings)[0].number, 'columns': columns}) %}
{% endmacro %}
