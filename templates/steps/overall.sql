{# The statistics of all rows together, under the same holdout as the groups': `root`, and the `overall_*`
   columns that the method asks for. `overall_variance` is NULL where the targets are all equal, or so close
   that its inverse would overflow. #}

{% macro overall_stats(plan) %}
  {% set needs = {'variance': ['ss', 'lo', 'hi'], 'rows': ['row_count']} %}
  {% set stats = ['n', 'total'] %}
  {% for name in plan.method.overall %}{% do stats.extend(needs.get(name, [])) %}{% endfor %}
  {% do return(stats) %}
{% endmacro %}


{% macro root(plan) %}
  {% set fixed = plan.spec.get('prior_mean') if plan.method.has_prior else 0 %}
  {% do return('total / n' if fixed is none else sqlte.double(plan.dialect, fixed)) %}
{% endmacro %}


{% macro overall_columns(plan) %}
  {% set formulas = {'mean': 'total / n', 'rows': 'row_count', 'variance': 'CASE WHEN lo < hi AND ss > 1e-280 THEN ss / n END'} %}
  {% set columns = {'root': sqlte.root(plan)} %}
  {% for name in plan.method.overall %}{% do columns.update({'overall_' ~ name: formulas.get(name, name)}) %}{% endfor %}
  {% do return(columns) %}
{% endmacro %}


{% macro root_is_fixed(plan) %}
  {% do return('prior_mean' in plan.spec and not plan.method.overall) %}
{% endmacro %}


{# A fixed root needs no history: all rows are summed at once, only to check that some teach.
   The copy of the plan shares its list of CTEs. #}
{% macro overall_plan(plan) %}
  {% do return(dict(plan, holdout='none') if plan.holdout == 'time' and sqlte.root_is_fixed(plan) else plan) %}
{% endmacro %}


{% macro join_constants(plan, table) %}
  {% set scope = sqlte.scope(sqlte.overall_plan(plan)) %}
  {% do return('JOIN %s USING (%s)' % (table, scope | join(', ')) if scope else 'CROSS JOIN ' ~ table) %}
{% endmacro %}


{# Adds the CTE `overall__root`, and returns the name of the statistics behind it. #}
{% macro add_overall(plan, rows) %}
  {% set d, stats = plan.dialect, sqlte.overall_stats(plan) %}
  {% set nothing = 'no row has a target%s to learn from; check the data and the spec.' % {
    'split': ' in the split', 'time': ' before `as_of`' if plan.time.as_of is not none and plan.holdout != 'time' else '',
  }.get(plan.spec.holdout, '') %}
  {% set nothing = nothing.replace(' to learn', ' and a weight above zero to learn') if 'weight' in plan.spec else nothing %}
  {% set plan = sqlte.overall_plan(plan) %}
  {% set summed = sqlte.add_learned(plan, 'overall', rows, [], stats, 'feature IS NULL') %}
  {% set source, checks = summed, [['n IS NULL', nothing]] %}

  {% if plan.holdout in ['kfold', 'time'] %}
    {% set counted = sqlte.add_cte(plan, 'count__overall',
      sqlte.select(['*', 'COUNT(n) %s AS filled_folds' % sqlte.over(d, sqlte.scope(plan)[:-1])], summed)) %}
    {% set fold_checks = [['filled_folds = 0', nothing]] + ([['filled_folds = 1',
      'all rows with a target are in one fold; use more rows, or another `key` or `fold`.']] if plan.holdout == 'kfold' else []) %}
    {% set checked = sqlte.add_cte(plan, 'check__overall',
      sqlte.select(sqlte.scope(plan, 'fold') + stats, counted, where=[sqlte.passing(d, fold_checks)])) %}
    {% if plan.holdout == 'kfold' %}{% do sqlte.add_folds(plan, checked) %}{% endif %}
    {% set source, checks = sqlte.add_holdout(plan, 'overall', checked, [], stats), [] %}
  {% endif %}

  {% do sqlte.add_cte(plan, 'overall__root', sqlte.select(sqlte.scope(plan) + sqlte.named(sqlte.overall_columns(plan)), source,
    where=[sqlte.passing(d, checks)] if checks else [])) %}
  {% do return(summed) %}
{% endmacro %}


{# Adds `stats__<slug>`: the statistics of the rows, merged with those that `stored` picks from an earlier fit. #}
{% macro add_learned(plan, slug, rows, group, stats, stored) %}
  {% set name, grain = ('batch__' if plan.previous else 'stats__') ~ slug, group + sqlte.scope(plan, 'fold') %}
  {% do return(sqlte.with_previous(plan, slug, sqlte.add_stats(plan, name, rows, grain, stats), grain, stats, stored)) %}
{% endmacro %}
