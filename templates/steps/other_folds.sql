{# Step 3 under kfold: from each group's statistics by `fold`, those that a row in fold `held_out` may learn from.

  Every group appears for every fold, since a method may weigh them all. `is_asked` is false where a group surely
  has no row to encode, and `n_all` is its weight over all folds.
#}

{% macro other_folds(query, slug, parts, group, stats) %}
  {%- set keys, note = group + query.outcome, 'what each fold learns from the others' %}
  {%- if not group %}
    {{- sqlte.folds(query, parts) }}
    {{- sqlte.merged(query, 'held_out__' ~ slug, parts ~ ' CROSS JOIN folds__all', keys + ['held_out'], stats,
      {'': sqlte.is_other_fold('held_out')}, {'is_asked': 'held_out BETWEEN MIN(fold) AND MAX(fold)'}, note) }}
  {%- else %}
    {#- A column for each fold, turned into rows afterwards, takes half the time of grouping by group and fold. #}
    {%- set versions, unfolded = {}, {} %}
    {%- for fold in range(query.spec.folds) %}
      {%- do versions.update({'_%d' % fold: sqlte.is_other_fold(fold)}) %}
    {%- endfor %}
    {%- for stat in stats %}
      {%- set branches = [] %}
      {%- for suffix in versions %}
        {%- do branches.append([loop.index0, stat ~ suffix]) %}
      {%- endfor %}
      {%- do unfolded.update({stat: sqlte.case(branches, stat ~ '_all', subject='held_out')}) %}
    {%- endfor %}
    {{- sqlte.merged(query, 'others__' ~ slug, parts, keys, stats, dict(versions, _all=none),
      {'first_fold': 'MIN(fold)', 'last_fold': 'MAX(fold)'}, note) }}
held_out__{{ slug }} AS (  -- the same, as a row for each fold
  SELECT {{ sqlte.columns(keys, 'held_out', 'n_all',
    'held_out BETWEEN first_fold AND last_fold AS is_asked', unfolded) }}
  FROM others__{{ slug }} CROSS JOIN folds__all
),
  {%- endif %}
{%- endmacro %}


{% macro is_other_fold(held_out) -%}
  fold <> {{ held_out }}
{%- endmacro %}


{# Where the overall sums are computed once, it is free to ask which folds occur. Elsewhere that is another scan. #}
{% macro folds(query, overall) %}
  {%- if query.dialect.reuses_ctes or sqlte.keeps_overall(query) %}
folds__all AS (SELECT DISTINCT fold AS held_out FROM {{ overall }}),
  {%- else %}
folds__all AS ({{ sqlte.listed('held_out', range(-1, query.spec.folds) | list) }}),
  {%- endif %}
{%- endmacro %}
