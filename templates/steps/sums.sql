{# Step 2, sums: the statistics of each group. All are NULL for a group in which no row counts.

    n, total    the sum of weights, and of weighted targets
    ss          the weighted sum of squared deviations from the mean
    lo, hi      the least and greatest target
    row_count   the number of rows

  Statistics of parts merge into those of the whole. Nothing is ever subtracted from a total and no raw value
  is squared, so neither a large offset nor an outlier in a part that is left out costs precision.
#}

{# As in a fit: see steps/moment.sql. #}
{% macro decays_to_one_moment(query) %}
  {% do return(query.time.has_half_life and not query.holdout.by_time) %}
{% endmacro %}


{# The aggregates over rows with the value `y` and perhaps the weight `w`; with a `window`, as window functions. #}
{% macro aggregates(d, stats, y, w=none, window='') %}
  {% set sum, count = 'SUM({})' ~ window if window else d.sum, 'COUNT(%s)%s' % (y, window) %}
  {# DuckDB 1.4 takes no window inside NULLIF. #}
  {% set row_count = sqlte.double(d, sqlte.only_if(count ~ ' > 0', count) if window else 'NULLIF(%s, 0)' % count) %}
  {% set squares = 'SUM(%s%s)' % (w ~ ' * ' if w else '', sqlte.square(y ~ ' - group_mean')) %}
  {% set variance = sqlte.fill(d.variance, y) ~ window if d.variance and not w else none %}
  {% do return(sqlte.pick({
    'n': sqlte.fill(sum, sqlte.only_if(y ~ ' IS NOT NULL', w)) if w else row_count,
    'total': sqlte.fill(sum, w ~ ' * ' ~ y if w else y),
    'ss': variance ~ ' * ' ~ count if variance else squares,
    'lo': 'MIN(%s)%s' % (y, window),
    'hi': 'MAX(%s)%s' % (y, window),
    'row_count': row_count,
  }, stats)) %}
{% endmacro %}


{# Sums the rows by `group` and `query.own`. Without a variance that can be trusted, the means come first. #}
{% macro summed(query, name, group, stats, rows='rows__all', y='y') %}
  {%- set d, keys = query.dialect, group + query.own %}
  {%- set w = 'w' if 'weight' in query.spec or sqlte.decays_to_one_moment(query) else none %}
  {%- if 'ss' in stats and (w or not d.variance) %}
    {%- set mean = sqlte.aggregates(d, ['total', 'n'], y, w).values() | join(' / ') %}
means_{{ name }} AS (
  SELECT {{ sqlte.columns(keys, {'group_mean': mean}) }}
  FROM {{ rows }} {{- sqlte.group_by(keys) }}
),
{{ name }} AS (  -- ss is the sum of squared deviations from the mean
  SELECT {{ sqlte.columns(sqlte.columns_of('own', keys), sqlte.aggregates(d, stats, y, w)) }}
  FROM {{ rows }} AS own {{- sqlte.join_on(d, 'means_' ~ name, group, query.own) }}
  {{- sqlte.group_by(sqlte.each('own.{}', keys)) }}
),
  {%- else %}
{{ name }} AS (
  SELECT {{ sqlte.columns(keys, sqlte.aggregates(d, stats, y, w)) }}
  FROM {{ rows }} {{- sqlte.group_by(keys) }}
),
  {%- endif %}
{%- endmacro %}


{# The aggregate that merges one statistic of those parts that meet `condition`. Squares need the merged `mean`. #}
{% macro merging(stat, condition=none, mean='group_mean') %}
  {% set part = 'ss + n * ' ~ sqlte.square('total / n - ' ~ mean) if stat == 'ss' else stat %}
  {% do return('%s(%s)' % (sqlte.merge_function(stat), sqlte.only_if(condition, part))) %}
{% endmacro %}


{% macro merged_mean(window, condition=none) -%}
  {{ sqlte.merging('total', condition) }} {{ window }}
      / {{ sqlte.merging('n', condition) }} {{ window }}
{%- endmacro %}


{% macro merge_function(stat) %}
  {% do return({'lo': 'MIN', 'hi': 'MAX'}.get(stat, 'SUM')) %}
{% endmacro %}


{# Merges the rows of `parts` by `keys`, once for each of `versions`: a suffix for the statistics' names, and the
   condition that a part must meet to count. Every group remains, even if no part of it counts. #}
{% macro merged(query, name, parts, keys, stats, versions={'': none}, also={}, note=none) %}
  {%- set window, means, merges = sqlte.over(query.dialect, keys), {}, {} %}
  {%- for stat in stats %}
    {%- for suffix, condition in versions.items() %}
      {%- do merges.update({stat ~ suffix: sqlte.merging(stat, condition, 'group_mean' ~ suffix)}) %}
      {%- do means.update({'group_mean' ~ suffix: sqlte.merged_mean(window, condition)}) %}
    {%- endfor %}
  {%- endfor %}
  {%- if 'ss' in stats %}
centre_{{ name }} AS (
  SELECT {{ sqlte.columns('*', means) }}
  FROM {{ parts }}
),
  {%- endif %}
{{ name }} AS ({{ '  -- ' ~ note if note else '' }}
  SELECT {{ sqlte.columns(keys, merges, also) }}
  FROM {{ 'centre_' ~ name if 'ss' in stats else parts }} {{- sqlte.group_by(keys) }}
),
{%- endmacro %}


{# `stats__<slug>`: the sums of the rows, and in an update those of the stored fit's `features` too.
   In a stacked chain, those are kept apart by the column `feature`. #}
{% macro learned_sums(query, slug, group, stats, features=[], is_stacked=false) %}
  {%- set keys = group + query.own + (['feature'] if query.previous and is_stacked else []) %}
  {%- set fades = sqlte.decays_to_one_moment(query) %}
  {%- set name = ('unfaded__' if fades else 'stats__') ~ slug %}
  {%- set y = 'plain_y' if features and sqlte.checks_once(query) else 'y' %}
  {%- if query.previous %}
    {{- sqlte.summed(query, 'batch__' ~ slug, group, stats, y=y) }}
    {{- sqlte.with_stored(query, slug, group, stats, features) }}
    {{- sqlte.merged(query, name, 'both__' ~ slug, keys, stats) }}
  {%- else %}
    {{- sqlte.summed(query, name, group, stats, y=y) }}
  {%- endif %}
  {%- if fades %}
stats__{{ slug }} AS (
  SELECT {{ sqlte.columns(keys, sqlte.unless_faded(query.dialect, stats)) }}
  FROM {{ name }}
),
  {%- endif %}
{%- endmacro %}
