{# A plan's formulas as plain expressions, with no query around them. sqlte/arrays/ computes them in memory. #}

{# For each outcome, a row's value and what to check of it. `columns` names the numbers that stand for the spec's
   columns: NaN is NULL in them already, and a class in text is the number of its outcome. #}
{% macro row_formulas(plan, columns) %}
  {% set plan = sqlte.plan_of_numbers(plan) %}
  {% set table, formulas = sqlte.table_of_numbers(plan, columns), [] %}
  {% for outcome in plan.outcomes %}
    {% set outcome = dict(outcome, class=outcome.number) if outcome.class is string else outcome %}
    {% do formulas.append({
      'value': sqlte.outcome_value(plan, table, outcome, ['in_split = 1'] if plan.spec.holdout == 'split' else []),
      'checks': sqlte.row_checks(plan, table, outcome, sqlte.read_target(plan, table, outcome.target)),
    }) %}
  {% endfor %}
  {% do return(formulas) %}
{% endmacro %}


{# Under kfold a row's fold for each target; under split whether it is in the split, and whether it is output.
   They read `table`, or without one the numbers named in `columns` and the row's `position`. #}
{% macro holdout_formulas(plan, columns, table=none) %}
  {% set plan = dict(plan, dialect=dict(plan.dialect, extend=none)) if table else sqlte.plan_of_numbers(plan) %}
  {% set table = sqlte.describe_table(plan, table) if table else sqlte.table_of_numbers(plan, columns) %}
  {% if plan.holdout == 'kfold' %}{% do return(sqlte.read_folds(plan, table).values() | list) %}{% endif %}
  {% do return([sqlte.in_split(plan, table), sqlte.outside_split(plan, table)]) %}
{% endmacro %}


{% macro plan_of_numbers(plan) %}
  {% set dialect = dict(plan.dialect, nan_to_null='{0}', fail='NULL', extend=none) %}
  {% do return(dict(plan, dialect=dialect, spec=dict(plan.spec, classes={}))) %}
{% endmacro %}


{% macro table_of_numbers(plan, columns) %}
  {% set kinds = dict.fromkeys(columns, 'number') %}
  {% do return(sqlte.describe_table(plan, {'sql': 'numbers', 'columns': columns, 'kinds': kinds, 'position': 'position'})) %}
{% endmacro %}


{# What is learned of all rows together. The checks read the number of `filled_folds`. #}
{% macro overall_formulas(plan) %}
  {% set nothing = 'no row has a target%s%s to learn from; check the data and the spec.' % (
    ' in the split' if plan.spec.holdout == 'split' else '', ' and a weight above zero' if 'weight' in plan.spec else '') %}
  {% set one_fold = 'all rows with a target are in one fold; use more rows, or another `key` or `fold`.' %}
  {% do return({
    'stats': sqlte.overall_stats(plan),
    'group_stats': sqlte.group_stats(plan),
    'columns': sqlte.overall_columns(plan),
    'checks': [['filled_folds = 0', nothing]] + ([['filled_folds = 1', one_fold]] if plan.holdout == 'kfold' else []),
  }) %}
{% endmacro %}


{# From a group's statistics to its outputs. `inherited` reads `ancestor_1` and so on, and a count reads `n_all`. #}
{% macro feature_formulas(plan, feature) %}
  {% set formulas, ancestors = sqlte.shrink_formulas(plan, [feature], sqlte.method_settings(plan, [feature])), {} %}
  {% for ancestor in feature.ancestors %}{% do ancestors.update({ancestor.name: 'ancestor_%d' % loop.index}) %}{% endfor %}
  {% set values = {'n': 'n_all', 'encoding': sqlte.shrunk(), 'fallback': 'prior', 'variance': 'variance'} %}
  {% for name in (['encoding', 'fallback'] if feature.overshoots else []) %}
    {% do values.update({name: sqlte.clipped(plan, values[name], 'root', 'overall_lo', 'overall_hi')}) %}
  {% endfor %}
  {% set outputs = {} %}
  {% for stat in plan.spec.stats %}{% do outputs.update({stat: sqlte.statistic(plan, stat, values)}) %}{% endfor %}
  {% do return({
    'inherited': sqlte.inherited(feature, ancestors, 'root'),
    'passes': formulas.passes,
    'columns': dict(formulas.columns, unclipped=sqlte.shrunk(), encoding=values.encoding),
    'outputs': outputs,
  }) %}
{% endmacro %}


{# Each feature's outputs from a fit: its `constants`, and the `columns` of the row's groups, NULL where unseen. #}
{% macro lookup_formulas(plan) %}
  {% set layout, reads, columns, outputs = sqlte.stored_values(plan), {}, {}, {} %}
  {% for feature in plan.features %}
    {% for column in layout.columns %}
      {% do columns.update({column ~ '__' ~ feature.slug: {'feature': feature, 'column': column}}) %}
    {% endfor %}
  {% endfor %}
  {% for name in layout.constants | list + columns | list %}{% do reads.update({name: name}) %}{% endfor %}
  {% for name, values in sqlte.with_fallbacks(plan, reads).items() %}
    {% for stat in plan.spec.stats %}{% do outputs.update({(name, stat): sqlte.statistic(plan, stat, values)}) %}{% endfor %}
  {% endfor %}
  {% do return({'constants': layout.constants, 'columns': columns, 'outputs': outputs}) %}
{% endmacro %}
