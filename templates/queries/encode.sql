{# Learn from `table`, and encode its rows or those of `apply`. #}

{% macro encode_query(table, spec, dialect, apply=none, options={}) %}
  {% set plan = sqlte.start_query(spec, dialect, options) %}
  {% set train = sqlte.describe_table(plan, table) %}
  {% set output = sqlte.describe_table(plan, apply) if apply else train %}
  {% if apply %}{% do plan.update(types_may_differ=true, holdout='time' if plan.holdout == 'time' else 'none') %}{% endif %}
  {% if output.ordered %}{% do sqlte.read_position(plan, output) %}{% endif %}

  {% set rows = sqlte.add_rows(plan, train, output if apply else none) %}
  {% set attached = (sqlte.attach_rows if plan.layout.by_position else sqlte.attach_groups)(plan, rows, output) %}

  {% set values, tallies = [], [] %}
  {% for column in plan.outputs %}{% do values.append(attached.reads[column.outcome.number, column.stat ~ '__' ~ column.feature.slug]) %}{% endfor %}
  {% for feature in (plan.wanted if plan.tally else []) %}
    {% set taught = rows ~ ' WHERE y' if plan.layout.by_position else 'stats__%s WHERE n' % feature.slug %}
    {% do tallies.extend(sqlte.tally_columns(feature.number, attached.reads[1, 'seen__' ~ feature.slug],
      '(SELECT DISTINCT %s FROM %s IS NOT NULL) AS seen' % (feature.group | join(', '), taught))) %}
  {% endfor %}
  {% do return(sqlte.select_outputs(plan, attached.table, 'apply' if apply else 'train', attached.joins, values,
    where=[sqlte.outside_split(plan, train)] if plan.holdout == 'split' else [], also=tallies)) %}
{% endmacro %}


{# Returns the `table` to select from, its `joins`, and in `reads` the SQL of each value for each outcome. #}
{% macro attach_groups(plan, rows, output) %}
  {% do sqlte.add_overall(plan, rows) %}
  {% set lookups = plan.layout.add_lookups(plan, rows, plan.layout.add_groups(plan, rows)) %}
  {% set joins, reads = [], {} %}
  {% for outcomes, held_out in sqlte.holdouts_by_outcome(plan, output) %}
    {% for lookup in lookups %}
      {% set join = sqlte.join_lookup(plan, output, lookup.table, lookup.columns, sqlte.lookup_values(plan, lookup.features), outcomes, held_out) %}
      {% do joins.append(join.sql) %}
      {% for value, sql in join.reads.items() %}{% do reads.setdefault(value, sql) %}{% endfor %}
    {% endfor %}
  {% endfor %}
  {% do return({'table': output, 'joins': joins, 'reads': reads}) %}
{% endmacro %}


{# [outcomes, SQL of the row's fold or time] pairs. Under kfold, a row may have one target and lack another. #}
{% macro holdouts_by_outcome(plan, table) %}
  {% if plan.holdout != 'kfold' %}
    {% do return([[plan.outcomes, sqlte.read_time(plan, table) if plan.holdout == 'time' else none]]) %}
  {% endif %}
  {% set pairs = [] %}
  {% for target, fold in sqlte.read_folds(plan, table).items() %}
    {% do pairs.append([plan.outcomes | selectattr('target', 'eq', target) | list, fold]) %}
  {% endfor %}
  {% do return(pairs) %}
{% endmacro %}


{% macro outside_split(plan, table) %}
  {% set missing = [] %}
  {% for target in plan.spec.target %}{% do missing.append(sqlte.read_target(plan, table, target) ~ ' IS NULL') %}{% endfor %}
  {% do return('%s OR NOT (%s)' % (missing | join(' AND '), sqlte.in_split(plan, table))) %}
{% endmacro %}
