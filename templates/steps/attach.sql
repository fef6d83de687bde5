{# Step 5, attach: the rows are joined to their groups. A lookup has a column `<stat>__<slug>` for each value;
   such names, like `by_*` and `held_out`, cannot be mistaken for a column that `derive` reads. #}

{% macro lookup_values(plan, features) %}
  {% set values = [] %}
  {% for feature in features %}{% do values.extend(sqlte.each('{}__' ~ feature.slug, plan.carried_stats)) %}{% endfor %}
  {% do return(values) %}
{% endmacro %}


{# The conditions of a join on pairs of `categories`, which may be NULL, and on pairs that are never NULL. #}
{% macro matching(d, categories, others=[], types_may_differ=false) %}
  {% set conditions, sides, same = [], [[], []], (types_may_differ and d.same_across_types) or d.same %}
  {% for pair in categories + others %}
    {# A CASE has the common type of its branches, and the planner drops the one that is never taken. #}
    {% set typed = sqlte.each('CASE WHEN {0[0]} THEN {0[1]} ELSE {0[2]} END', [['TRUE'] + pair, ['FALSE'] + pair])
      if types_may_differ and d.joins_on_one_type else pair %}
    {% for side in sides %}{% do side.append(typed[loop.index0]) %}{% endfor %}
    {% do conditions.append('{0} IS NOT DISTINCT FROM {1}'.format(*pair) if d.join_key
      else same.format(*typed) if loop.index <= categories | length else '{0} = {1}'.format(*pair)) %}
  {% endfor %}
  {% if not (d.join_key and conditions) %}{% do return(conditions) %}{% endif %}
  {% do return([sqlte.each(d.join_key, sides | map('join', ', ')) | join(' = ')] + conditions) %}
{% endmacro %}


{% macro paired(columns, left, right) %}
  {% set pairs = [] %}
  {% for column in columns %}{% do pairs.append([left ~ '.' ~ column, right ~ '.' ~ column]) %}{% endfor %}
  {% do return(pairs) %}
{% endmacro %}


{# Joins `lookup`, which has `values` for each group of `columns` and each outcome, to the rows of `table`.
   Returns the join, and for each outcome and value the SQL that reads it. #}
{% macro join_lookup(plan, table, lookup, columns, values, outcomes, held_out=none) %}
  {% set d, several = plan.dialect, plan.outcomes | length > 1 %}
  {% set name = 'wide%d_%s' % (outcomes[0].number, lookup) if several else lookup %}
  {% set group, pairs, pivoted, reads = [], [], {}, {} %}
  {% for column in columns %}
    {% do group.append(plan.groups[column]) %}
    {% do pairs.append([
      sqlte.as_category(plan, table, column, sqlte.read(plan, table, column)),
      sqlte.as_category(plan, table, column, name ~ '.' ~ group[-1]),
    ]) %}
  {% endfor %}
  {% if held_out %}{% do group.append('held_out') %}{% endif %}
  {% set conditions = sqlte.matching(d, pairs, [[held_out, name ~ '.held_out']] if held_out else [], plan.types_may_differ) %}
  {% for column in (columns if plan.types_may_differ and d.is_text and not table.kinds else []) %}
    {% set own, learned = pairs[loop.index0] %}
    {% do conditions.append(sqlte.passing(d, [['%s IS NOT NULL AND %s <> %s' % (learned, d.is_text.format(learned), d.is_text.format(own)),
      'the column %s is text in only one of the training data and the new rows; convert one.' % column]])) %}
  {% endfor %}
  {% for outcome in outcomes %}
    {% for value in values %}
      {% set column = '%s__%d' % (value, outcome.number) if several else value %}
      {% do pivoted.update({column: 'MAX(%s)' % sqlte.only_if('outcome = %d' % outcome.number, value)}) %}
      {% do reads.update({(outcome.number, value): name ~ '.' ~ column}) %}
    {% endfor %}
  {% endfor %}
  {% if several %}{% do sqlte.add_cte(plan, name, sqlte.select(group + sqlte.named(pivoted), lookup, group_by=group)) %}{% endif %}
  {% do return({
    'sql': 'LEFT JOIN %s\n  ON %s' % (name, conditions | join('\n  AND ')) if conditions else 'CROSS JOIN ' ~ name,
    'reads': reads,
  }) %}
{% endmacro %}


{# The final SELECT: the input's columns, then `values`, which has the SQL of each output in turn. #}
{% macro select_outputs(plan, table, name, joins, values, where=[], also=[]) %}
  {% set order = ['source.' ~ sqlte.read_position(plan, table)] if table.ordered or 'sqlte_row' in table.extras else [] %}
  {% set source = sqlte.open_table(plan, table, name) %}
  {% set outputs = [] %}
  {% for output in plan.outputs %}
    {% do outputs.append('%s AS %s' % (values[loop.index0], sqlte.output_name(plan.dialect, table, output.name, loop.index))) %}
  {% endfor %}
  {% do return(sqlte.finish(plan,
    sqlte.select(sqlte.input_columns(plan, table) + outputs + also, [source] + joins, where, order_by=order, margin=''))) %}
{% endmacro %}


{# Some engines would cut a long name without a word. #}
{% macro output_name(d, table, name, number) %}
  {% if not d.name_bytes or name.encode() | length <= d.name_bytes %}{% do return(sqlte.quote(d, name)) %}{% endif %}
  {% if not table.to_frame %}
    {% do sqlte.refuse(("The output column '%s' is past the limit of %d bytes for a name on %s. "
      ~ 'Give its feature a shorter `name`, or shorten `prefix`.') % (name, d.name_bytes, d.name)) %}
  {% endif %}
  {% do return('sqlte_output_%d' % number) %}
{% endmacro %}


{# Two more columns for each feature, from which a host sums up a run: see sqlte/summary.py. #}
{% macro tally_columns(number, count, groups) %}
  {% do return(['%s > 0 AS sqlte_seen_%d' % (count, number), '(SELECT COUNT(*) FROM %s) AS sqlte_groups_%d' % (groups, number)]) %}
{% endmacro %}
