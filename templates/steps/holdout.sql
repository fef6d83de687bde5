{# Step 3, holdout: from each group's statistics by `fold`, those that a row in fold `held_out` may learn from. #}

{% macro add_holdout(plan, slug, own, group, stats) %}
  {% set identity = group + sqlte.scope(plan)[:-1] %}
  {% if plan.holdout == 'kfold' %}
    {% do return(sqlte.add_other_folds(plan, slug, own, identity, stats)) %}
  {% elif plan.holdout == 'time' %}
    {% do return(sqlte.add_history(plan, slug, own, identity, stats)) %}
  {% endif %}
  {% do return(own) %}
{% endmacro %}


{# Where a CTE is computed once it is free to ask which folds occur; elsewhere that would be another scan. #}
{% macro add_folds(plan, overall) %}
  {% do sqlte.add_cte(plan, 'folds__all', sqlte.select(['DISTINCT fold AS held_out'], overall) if plan.layout.reuses_ctes
    else sqlte.select(['held_out'], sqlte.listing('held_out', range(-1, plan.spec.folds)))) %}
{% endmacro %}


{# Every group appears for every fold, since `auto` weighs them all. `asked` is false where a group surely has no
   row to encode. Merging into a column per fold and then unfolding takes half the time of one GROUP BY on groups
   × folds, but longer to plan and to read, so few groups go the short way. #}
{% macro add_other_folds(plan, slug, own, identity, stats) %}
  {% set name, note = 'holdout__' ~ slug, 'What each fold learns from the others' %}
  {% if slug == 'overall' or plan.few_rows %}
    {% do return(sqlte.add_merged(plan, name, [own, 'CROSS JOIN folds__all'], identity + ['held_out'], stats, {'': 'fold <> held_out'},
      also=['held_out BETWEEN MIN(fold) AND MAX(fold) AS asked', 'SUM(n) AS n_all'] if slug != 'overall' else [], note=note)) %}
  {% endif %}

  {% set versions, unfolded = {}, {'asked': 'held_out BETWEEN first_fold AND last_fold', 'n_all': 'n_all'} %}
  {% for fold in range(plan.spec.folds) %}{% do versions.update({'_%d' % fold: 'fold <> %d' % fold}) %}{% endfor %}
  {% for stat in stats %}
    {% set branches = [] %}
    {% for suffix in versions %}{% do branches.append([loop.index0, stat ~ suffix]) %}{% endfor %}
    {% do unfolded.update({stat: sqlte.case(branches, stat ~ '_all', subject='held_out')}) %}
  {% endfor %}
  {% set others = sqlte.add_merged(plan, 'others__' ~ slug, own, identity, stats, dict(versions, _all=none),
    also=['MIN(fold) AS first_fold', 'MAX(fold) AS last_fold'], note=note) %}
  {% do return(sqlte.add_cte(plan, name, sqlte.select(identity + ['held_out'] + sqlte.named(unfolded), [others, 'CROSS JOIN folds__all']))) %}
{% endmacro %}
