{# The score of `suggest`, `report` and `tune`: how much better a feature predicts held-out rows than its prior does.

  These queries sum up scored rows: encoded rows with the weight `sqlte_w`, and `sqlte_y1`, ... for each outcome.
  A prediction names the columns of one feature for one outcome:

    y            what is predicted
    value        the feature's mean
    prior, root  the prior of that feature, and that of one without parents
    variance     the target's; errors are divided by it, so that their squares stay in range
    rate         the outcome's mean if the values are log odds ratios to it, else none
#}

{# Returns the `sql` of the scored rows, and the name there of each of the plan's `outputs`.
   With `apply`, those rows are encoded instead, and have only the outputs. #}
{% macro scored_rows(table, plan, apply=none) %}
  {% set shown = [] if apply else sqlte.scored_columns(table, plan) %}
  {% set rows = dict(apply or table, shortens_names=true, shown=shown, ordered=false) %}
  {% set sql = sqlte.encode_query(table, plan, rows) if apply else sqlte.encode_query(rows, plan) %}
  {% do return({'sql': sql, 'outputs': sqlte.output_names(plan, rows)}) %}
{% endmacro %}


{# The select list of a row's weight and outcomes. #}
{% macro scored_columns(table, plan) %}
  {% set query = dict(plan, sets_aside=false, holdout=sqlte.holdouts()['none']) %}
  {% set row = sqlte.read_row(query, sqlte.plan_table(plan, dict(table, ordered=false))) %}
  {% set columns = [row.get('weight', sqlte.constant(plan.dialect, 1)) ~ ' AS sqlte_w'] %}
  {% for outcome in plan.outcomes %}
    {% do columns.append('%s AS sqlte_y%d' % (sqlte.outcome_value(query, row, outcome), outcome.number)) %}
  {% endfor %}
  {% do return(columns) %}
{% endmacro %}


{# One row. Each of `scores` lists the predictions of one target, whose classes count together.
   `row_weight` is that of an average row. #}
{% macro gain_query(d, rows, scores, row_weight) -%}
SELECT
  {%- for _ in scores %}
  {%- set gain = '(prior_error_%d - value_error_%d)' % (loop.index, loop.index) %}
  {%- set whole = 'NULLIF(SUM(root_error_%d), 0)' % loop.index %}
  SUM{{ gain }} / {{ whole }} AS gain_{{ loop.index }},
  SQRT(ABS(SUM({{ gain }} * {{ gain }}) - SUM{{ gain }} * SUM{{ gain }} / NULLIF(COUNT(*), 0)))
    / {{ whole }} AS error_{{ loop.index }},
  1 - SUM(value_error_{{ loop.index }}) / {{ whole }} AS r2_{{ loop.index }},
  {%- endfor %}
  COUNT(*) AS row_count
FROM (
  SELECT
    {%- for predictions in scores %}
    {%- set number, scale = loop.index, sqlte.constant(d, row_weight * predictions[0].variance) %}
    {%- for part in ['value', 'prior', 'root'] %}
    sqlte_w * (
      {%- for own in predictions %}
      {%- set miss = sqlte.difference(d, own, 'y', part) %}
      {{ '' if loop.first else '+ ' -}}
      CASE WHEN {{ own.y }} IS NULL OR {{ own.value }} IS NULL THEN 0 ELSE {{ miss }} * {{ miss }} END
      {%- endfor %}
    ) / {{ scale }} AS {{ part }}_error_{{ number }},
    {%- endfor %}
    {%- endfor %}
    sqlte_w
  FROM {{ rows }} AS scored
  WHERE sqlte_w > 0
) AS errors
{%- endmacro %}


{# A row for each outcome, with the sum of each product of two terms. Term 0 is what the root leaves to explain, and
   the others are what each feature adds to its prior. `outcomes` has the features' predictions for each outcome. #}
{% macro products_query(d, rows, outcomes) -%}
{%- set terms = range(outcomes[0] | length + 1) -%}
SELECT
  sqlte_number
  {%- for one in terms %}{% for other in range(one + 1) %},
  SUM(sqlte_w * term_{{ one }} * term_{{ other }}) AS product_{{ one }}_{{ other }}
  {%- endfor %}{% endfor %}
FROM (
  SELECT
    sqlte_number,
    sqlte_w
    {%- for term in terms %},
    CASE
      {%- for predictions in outcomes %}
      {%- set own = predictions[term - 1 if term else 0] %}
      WHEN sqlte_number = {{ loop.index }} AND {{ own.y }} IS NOT NULL
        THEN {{ sqlte.difference(d, own, 'value', 'prior') if term else sqlte.difference(d, own, 'y', 'root') }}
          / {{ sqlte.constant(d, own.variance ** 0.5) }}
      {%- endfor %}
    END AS term_{{ term }}
    {%- endfor %}
  FROM {{ rows }} AS scored
  CROSS JOIN {{ sqlte.numbers_to('sqlte_number', outcomes | length) }}
) AS terms
GROUP BY sqlte_number
{%- endmacro %}


{# Of two of a prediction's columns, on the scale of its target. #}
{% macro difference(d, prediction, one, other) -%}
  (
  {%- for part in [one, other] %}
    {%- if part == 'y' or prediction.rate is none %}{{ prediction[part] }}
    {%- else %}{{ sqlte.odds_as_rate(prediction[part], sqlte.constant(d, prediction.rate)) }}
    {%- endif %}{{ ' - ' if loop.first else '' }}
  {%- endfor -%}
  )
{%- endmacro %}


{# Weight of evidence is a log odds ratio to the overall rate. #}
{% macro odds_as_rate(encoding, rate) -%}
  ({{ rate }} / ({{ rate }} + (1 - {{ rate }}) * EXP(-{{ encoding }})))
{%- endmacro %}
