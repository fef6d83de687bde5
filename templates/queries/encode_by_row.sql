{# Encoding by time on DuckDB where few rows share both a group and an instant, so that summing by instant would spare
  the windows little. The rows themselves pass through each feature's windows, with a column for each outcome.
  DuckDB sums a frame from a tree of partial sums, so nothing is subtracted here either.

  It takes no weighted variance, a gap only with a window, and that only on whole times. `crowding_query` must
  have shown that each outcome has a row that counts, and that positions fit 32 bits, which sort faster. Its options:

    lone_instants   few rows share an instant at all, so the overall statistics go row by row too
    all_count       every row counts, so that `n` is the size of a frame, which costs much less than a sum
    repeatable      the rows of one instant are summed in a fixed order, which takes a tenth longer
    in_runs         return only `sqlte_run`, `sqlte_row` and outputs, with no join. Unrelated features then each make
                    a run of rows, so that no sort carries the values of another
#}

{# For each outcome: the rows; those that count; and about how many instants there are, and how many pairs of group
   and instant in each feature. #}
{% macro crowding_query(table, plan, apply=none) %}
  {% set query = sqlte.unstored(sqlte.plan_query(plan)) %}
  {% set query = dict(query, outcomes=sqlte.outcomes_of_one_span(plan)) %}
  {% set select %}
SELECT COUNT(*), COUNT(y)
    {%- for group in [[]] + plan.features | map(attribute='group') | list %},
  {{ sqlte.fill(plan.dialect.about_distinct, (group + ['instant']) | join(', ')) }}
    {%- endfor %}
FROM rows__all {{- sqlte.group_by(query.outcome) }}
  {% endset %}
  {% set new = sqlte.plan_table(query, apply, 'apply') if apply else none %}
  {% set ctes = sqlte.rows(query, sqlte.plan_training_table(query, table), new) %}
  {% do return(sqlte.statement(query, 'Crowding', ctes, select)) %}
{% endmacro %}


{% macro encode_by_row_query(table, plan, apply=none, options={}) %}
  {% set query = dict(sqlte.plan_query(plan, options=options), types_may_differ=apply is not none, options=options) %}
  {% set train = sqlte.plan_training_table(query, table, is_output=true, needs_position=true) %}
  {% set output = sqlte.plan_table(query, apply, 'apply', needs_position=true) if apply else train %}
  {% set in_runs = options.get('in_runs') %}
  {% set runs = query.features | batch(1) | list if in_runs and not query.features[-1].parents else [query.features] %}

  {% set ctes %}
    {{- sqlte.rows_by_position(query, train, output if apply else none) }}
    {{- sqlte.overall_by_row(query, train, output if apply else none) }}
    {%- for features in runs %}
      {%- for feature in features %}
        {{- sqlte.feature_by_row(query, feature, 'rooted__all' if loop.first else 'shrink__' ~ loop.previtem.slug) }}
      {%- endfor %}
    {%- endfor %}
  {% endset %}
  {% set select = sqlte.select_runs(query, runs) if in_runs else sqlte.select_by_position(query, output) %}
  {% do return(sqlte.statement(query, 'Target encoding', ctes, select)) %}
{% endmacro %}


{% macro value_by_row(feature, outcome, stat) -%}
  {{ sqlte.output_column(feature, stat) }}__{{ outcome.number }}
{%- endmacro %}


{% macro select_runs(query, runs) %}
  {%- for features in runs %}
SELECT {{ loop.index0 }} AS sqlte_run, sqlte_row
    {%- for output in query.outputs if runs | length == 1 or output.feature.name == features[0].name %},
  {{ sqlte.value_by_row(output.feature, output.outcome, output.stat) }}
    {%- endfor %}
FROM shrink__{{ features[-1].slug }} WHERE sqlte_row >= 0 {{- '' if loop.last else '\nUNION ALL' }}
  {%- endfor %}
{%- endmacro %}


{% macro select_by_position(query, table) %}
  {% set values, tallies = [], [] %}
  {% for output in query.outputs %}
    {% do values.append(sqlte.value_by_row(output.feature, output.outcome, output.stat)) %}
  {% endfor %}
  {% for feature in (query.wanted if query.tally else []) %}
    {% set groups = '(SELECT DISTINCT %s FROM rows__placed WHERE y_1 IS NOT NULL)' % feature.group | join(', ') %}
    {% set seen = sqlte.value_by_row(feature, query.outcomes[0], 'seen') %}
    {% do tallies.extend(sqlte.tally_columns(feature, seen, groups)) %}
  {% endfor %}
  {% set join = '\nLEFT JOIN shrink__%s AS encoded ON source.%s = encoded.sqlte_row'
    % (query.features[-1].slug, table.position) %}
  {% do return(sqlte.select_outputs(query, table, [join], values, also=tallies)) %}
{% endmacro %}
