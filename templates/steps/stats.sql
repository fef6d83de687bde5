{# Step 2, stats: what is summed for each group. All are NULL for a group in which no row teaches.

    n, total    the sum of weights, and of weighted targets
    ss          the weighted sum of squared deviations from the mean
    lo, hi      the least and greatest target
    row_count   the number of rows

  Statistics of parts merge into those of the whole. Nothing is ever subtracted from a total and no raw value
  is squared, so neither a large offset nor an outlier in a part that is left out costs precision.
#}

{% macro group_stats(plan) %}
  {% do return(['n', 'total'] + plan.method.stats) %}
{% endmacro %}


{# The columns that tell apart the copies of one group: by `within`, by outcome, and last by fold or time. #}
{% macro scope(plan, fold='held_out') %}
  {% do return(plan.within + sqlte.outcome_scope(plan) + ([fold] if plan.holdout in ['kfold', 'time'] else [])) %}
{% endmacro %}


{% macro outcome_scope(plan) %}
  {% do return(['outcome'] if plan.outcomes | length > 1 else []) %}
{% endmacro %}


{# The statistics of one row. #}
{% macro row_stats(plan) %}
  {% set weighted = 'weight' in plan.spec %}
  {% do return({
    'n': sqlte.only_if('y IS NOT NULL', 'w' if weighted else sqlte.double(plan.dialect, '1')),
    'total': 'w * y' if weighted else 'y',
    'ss': '0 * y', 'lo': 'y', 'hi': 'y',
  }) %}
{% endmacro %}


{% macro add_stats(plan, name, rows, group, stats) %}
  {% set d, weighted, own = plan.dialect, 'weight' in plan.spec, sqlte.row_stats(plan) %}
  {% set row_count = sqlte.double(d, 'NULLIF(COUNT(y), 0)') %}
  {% set two_passes = 'ss' in stats and (weighted or not d.variance) %}
  {% set formulas = {
    'n': d.sum.format(own.n) if weighted else row_count,
    'total': d.sum.format(own.total),
    'ss': 'SUM(%s%s)' % ('w * ' if weighted else '', sqlte.square('y - group_mean')) if two_passes else (d.variance or '').format('y') ~ ' * COUNT(y)',
    'lo': 'MIN(y)', 'hi': 'MAX(y)', 'row_count': row_count,
  } %}
  {% set source = sqlte.add_group_means(plan, name, rows, group, {'group_mean': [own.total, own.n]}) if two_passes else rows %}
  {% do return(sqlte.add_cte(plan, name, sqlte.select(group + sqlte.named(sqlte.pick(formulas, stats)), source, group_by=group))) %}
{% endmacro %}


{# Merges the rows of `parts` by `group`, once for each of `versions`: a suffix for the statistics' names, and
   the condition that a part must meet to count. Every group remains, even if no part of it counts. #}
{% macro add_merged(plan, name, parts, group, stats, versions={'': none}, also=[], note=none) %}
  {% set formulas, means = {}, {} %}
  {% for stat in stats %}
    {% for suffix, condition in versions.items() %}
      {% set part = 'ss + n * ' ~ sqlte.square('total / n - group_mean' ~ suffix) if stat == 'ss' else stat %}
      {% do formulas.update({stat ~ suffix: '%s(%s)' % (sqlte.merge_function(stat), sqlte.only_if(condition, part))}) %}
      {% do means.update({'group_mean' ~ suffix: [sqlte.only_if(condition, 'total'), sqlte.only_if(condition, 'n')]}) %}
    {% endfor %}
  {% endfor %}
  {% set source = sqlte.add_group_means(plan, name, parts, group, means) if 'ss' in stats else parts %}
  {% do return(sqlte.add_cte(plan, name, sqlte.select(group + sqlte.named(formulas) + also, source, group_by=group), note)) %}
{% endmacro %}


{% macro merge_function(stat) %}
  {% do return({'lo': 'MIN', 'hi': 'MAX'}.get(stat, 'SUM')) %}
{% endmacro %}


{# `means` has for each new column what to sum, and the weights to divide that by. #}
{% macro add_group_means(plan, name, source, group, means) %}
  {% set window, columns = sqlte.over(plan.dialect, group), ['*'] %}
  {% for mean, (total, n) in means.items() %}
    {% do columns.append('SUM(%s) %s\n      / SUM(%s) %s AS %s' % (total, window, n, window, mean)) %}
  {% endfor %}
  {% do return(sqlte.add_cte(plan, 'centre_' ~ name, sqlte.select(columns, source))) %}
{% endmacro %}


{% macro pick(mapping, names) %}
  {% set picked = {} %}
  {% for name in names %}{% do picked.update({name: mapping[name]}) %}{% endfor %}
  {% do return(picked) %}
{% endmacro %}
