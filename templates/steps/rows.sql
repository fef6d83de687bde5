{# Step 1, rows: the few columns that learning needs, under the query's own names.

    by_*        the categories
    outcome     with several targets or classes, each row appears once for each
    y           the value to average; NULL if the row teaches nothing
    w           its weight
    fold        under kfold its fold, under time its time
    sqlte_row   its position, where the layout finds rows by that; below 0 if the row only teaches

  Rows to `apply` to are added as rows that teach nothing. So every row finds its group in the end,
  and a group that nobody taught falls back to its prior in the same place as any other.
#}

{% macro add_rows(plan, table, apply=none, teaches=[]) %}
  {% set spec, d = plan.spec, plan.dialect %}
  {% set conditions = teaches + ([sqlte.in_split(plan, table)] if spec.holdout == 'split' else []) %}
  {% set folds = sqlte.read_folds(plan, table) if plan.holdout == 'kfold' else {} %}
  {% set ys, own_folds = [], [] %}
  {% for outcome in plan.outcomes %}
    {% do ys.append(sqlte.outcome_value(plan, table, outcome, conditions)) %}
    {% do own_folds.append(folds.get(outcome.target)) %}
  {% endfor %}

  {% set learned = {'y': sqlte.by_number('sqlte_outcome', ys)} %}
  {% if 'weight' in spec %}{% do learned.update(w=sqlte.read_number(plan, table, spec.weight)) %}{% endif %}
  {% if folds %}{% do learned.update(fold=sqlte.by_number('sqlte_outcome', own_folds)) %}{% endif %}
  {% if plan.layout.by_position %}{% do learned.update(sqlte_row=('-1 - ' if apply else '') ~ sqlte.narrow_position(plan, table)) %}{% endif %}
  {% set selects = [sqlte.select_rows(plan, table, 'train', learned)] %}
  {% if apply %}
    {% set nothing = dict.fromkeys(learned, sqlte.double(d, 'NULL')) %}
    {% do nothing.update(y=sqlte.guarded(d, sqlte.time_checks(plan, apply) if plan.holdout == 'time' else [], nothing.y)) %}
    {% if plan.layout.by_position %}{% do nothing.update(sqlte_row=sqlte.narrow_position(plan, apply)) %}{% endif %}
    {% do selects.append(sqlte.select_rows(plan, apply, 'apply', nothing)) %}
  {% endif %}
  {% do return(sqlte.add_cte(plan, 'rows__all', selects, hint=plan.layout.rows_hint)) %}
{% endmacro %}


{# In 32 bits, which sort faster: see layouts/rowwise.sql. #}
{% macro narrow_position(plan, table) %}
  {% do return('CAST(%s AS INTEGER)' % sqlte.read_position(plan, table)) %}
{% endmacro %}


{% macro select_rows(plan, table, name, learned) %}
  {% set columns = {} %}
  {% for column, alias in plan.groups.items() %}
    {% do columns.update({alias: sqlte.as_category(plan, table, column, sqlte.read(plan, table, column))}) %}
  {% endfor %}
  {% set source = [sqlte.open_table(plan, table, name)] %}
  {% if plan.outcomes | length > 1 %}
    {% do columns.update(outcome='sqlte_outcome') %}
    {% do source.append('CROSS JOIN ' ~ sqlte.listing('sqlte_outcome', plan.outcomes | map(attribute='number'))) %}
  {% endif %}
  {% do columns.update(learned) %}
  {% if plan.holdout == 'time' %}{% do columns.update(fold=sqlte.read_time(plan, table)) %}{% endif %}
  {% do return(sqlte.select(sqlte.named(columns), source)) %}
{% endmacro %}


{# The checks ride on `y` because no optimizer can drop that column. One outcome of a target checks for all. #}
{% macro outcome_value(plan, table, outcome, conditions) %}
  {% set d, target = plan.dialect, sqlte.read_target(plan, table, outcome.target) %}
  {% set value = target %}
  {% if outcome.class is not none %}
    {% set class = sqlte.text(d, outcome.class) if outcome.class is string else sqlte.number(outcome.class + 0) %}
    {% set value = sqlte.double(d, sqlte.case([['%s = %s' % (target, class), '1'], [target ~ ' IS NOT NULL', '0']])) %}
  {% endif %}
  {% set weighs = [sqlte.read_number(plan, table, plan.spec.weight) ~ ' > 0'] if 'weight' in plan.spec else [] %}
  {% set is_first = (plan.outcomes | selectattr('target', 'eq', outcome.target) | first).number == outcome.number %}
  {% do return(sqlte.guarded(d, sqlte.row_checks(plan, table, outcome, target) if is_first else [],
    sqlte.only_if((conditions + weighs) | join(' AND '), value))) %}
{% endmacro %}


{# A row without a target needs no weight or fold, so test rows can share the table. #}
{% macro row_checks(plan, table, outcome, target) %}
  {% set spec, checks = plan.spec, [] %}
  {% if outcome.class is none and plan.method.binary %}
    {% do checks.append([target ~ ' NOT IN (0, 1)', 'woe needs a target of 0 or 1, and %s has other values; name `classes` or use another method.' % outcome.target]) %}
  {% elif outcome.class is none %}
    {# NaN, which only means missing, is on no engine between the two. #}
    {% set huge = 'ABS(%s) BETWEEN 1e140 AND %s' % (sqlte.read_double(plan, table, outcome.target), sqlte.double(plan.dialect, "'Infinity'")) %}
    {% do checks.append([huge, 'the target %s is infinite or huge in some row; mend it or make it NULL.' % outcome.target]) %}
  {% endif %}
  {% if 'weight' in spec %}
    {% do checks.append([
      '%s IS NOT NULL AND COALESCE(%s, -1) NOT BETWEEN 0 AND 1e100' % (target, sqlte.read_number(plan, table, spec.weight)),
      'the weight %s is negative, missing or infinite in some row; give such rows a weight of 0 or more.' % spec.weight]) %}
  {% endif %}
  {% if 'fold' in spec and 'fold' in sqlte.columns_for(spec, 'encode' if plan.holdout == 'kfold' else 'fit') %}
    {% set fold = sqlte.read_number(plan, table, spec.fold) %}
    {% do checks.append([
      '%s IS NOT NULL AND COALESCE(%s - FLOOR(%s), 1) <> 0' % (target, fold, fold),
      'the fold %s is missing or not an integer in some row; give each row with a target a fold.' % spec.fold]) %}
  {% endif %}
  {% do return(checks + (sqlte.time_checks(plan, table) if 'time' in spec else [])) %}
{% endmacro %}


{% macro time_checks(plan, table) %}
  {% do return([[sqlte.read(plan, table, plan.spec.time) ~ ' IS NULL',
    'the time %s is missing in some row; fill it in or leave those rows out.' % plan.spec.time]]) %}
{% endmacro %}
