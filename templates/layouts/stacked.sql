{# The layout for engines that compute a CTE again at each use, and so scan the source again.
   The groups of all features are stacked in one table, told apart by `feature`, with NULL in the columns that
   a feature does not use. Each CTE is read once: windows do the work of joins. #}

{% macro layout_stacked() %}
  {% do return({
    'reuses_ctes': false, 'rows_hint': '', 'by_position': false,
    'add_groups': sqlte.stacked_groups, 'add_passes': sqlte.stacked_passes, 'add_lookups': sqlte.stacked_lookups,
  }) %}
{% endmacro %}


{# Shrinking runs once for each level of parents. After round k, the features of level k and below are right. #}
{% macro stacked_groups(plan, rows) %}
  {% set stats, group = sqlte.group_stats(plan), ['feature'] + plan.groups.values() | list %}
  {% set own = sqlte.stacked_stats(plan, rows) %}
  {% set held_out = sqlte.add_holdout(plan, 'all', own, group, stats) %}
  {% set carried = group + sqlte.scope(plan) + stats + (['asked', 'n_all'] if plan.holdout == 'kfold' else []) + sqlte.overall_columns(plan) | list %}
  {% set groups = sqlte.add_cte(plan, 'groups__all', sqlte.select(carried, [held_out, sqlte.join_constants(plan, 'overall__root')])) %}
  {% set rounds = [] %}
  {% for level in range(plan.by_level[-1].level + 1) %}
    {% set features, slug = plan.by_level | selectattr('level', 'le', level) | list, 'level_%d' % level %}
    {% set source = sqlte.stacked_parents(plan, slug, features, rounds[-1], carried) if rounds else groups %}
    {% do rounds.append(sqlte.add_shrink(plan, slug, features, source, carried)) %}
  {% endfor %}
  {% do return([dict(rounds[-1], feature='feature', group=plan.groups.values() | list, own=own)]) %}
{% endmacro %}


{% macro stacked_stats(plan, rows) %}
  {% set stats, scope, columns = sqlte.group_stats(plan), sqlte.scope(plan, 'fold'), plan.groups.values() | list %}
  {% set cells = sqlte.add_stats(plan, 'cells__all', rows, columns + scope, stats) %}
  {% set masked, labels = {}, [] %}
  {% for feature in plan.features %}{% do labels.append(sqlte.cast_to_kind(plan.dialect, feature.label, 'text')) %}{% endfor %}
  {% for column in columns %}
    {% set users = [] %}
    {% for feature in plan.features if column in feature.group %}{% do users.append(feature.label) %}{% endfor %}
    {% do masked.update({column: sqlte.only_if('feature IN (%s)' % users | join(', '), column)}) %}
  {% endfor %}
  {% set parts = sqlte.add_cte(plan, 'parts__all', sqlte.select(['feature'] + sqlte.named(masked) + scope + stats,
    [cells, 'CROSS JOIN ' ~ sqlte.listing('feature', labels)]), 'Each cell, once for each feature') %}
  {% set grain = ['feature'] + columns + scope %}
  {% set merged = sqlte.add_merged(plan, 'batch__all' if plan.previous else 'stats__all', parts, grain, stats) %}
  {% do return(sqlte.with_previous(plan, 'all', merged, grain, stats, 'feature IS NOT NULL')) %}
{% endmacro %}


{# For any row of the stack, `value` of the group of `feature` that the row lies in. #}
{% macro stacked_lookup(plan, feature, value) %}
  {% do return('MAX(%s) %s' % (sqlte.only_if('feature = ' ~ feature.label, value), sqlte.over(plan.dialect, feature.group + sqlte.scope(plan)))) %}
{% endmacro %}


{% macro stacked_parents(plan, slug, features, shrunk, carried) %}
  {% set children, lookups, encodings, priors = features | selectattr('parents') | list, {}, {}, [] %}
  {% for feature in features if not feature.is_leaf and feature.level < features[-1].level %}
    {% do encodings.update({feature.name: 'unclipped__' ~ feature.slug}) %}
    {% do lookups.update({encodings[feature.name]: sqlte.stacked_lookup(plan, feature, shrunk.reads.unclipped)}) %}
  {% endfor %}
  {% for child in children %}{% do priors.append(sqlte.inherited(child, encodings, 'root')) %}{% endfor %}
  {% set ancestors = sqlte.add_cte(plan, 'ancestors__' ~ slug, sqlte.select(carried + sqlte.named(lookups), shrunk.table)) %}
  {% do return(sqlte.add_cte(plan, 'parents__' ~ slug,
    sqlte.select(carried + [sqlte.by_feature(children, priors, otherwise='root') ~ ' AS inherited'], ancestors))) %}
{% endmacro %}


{% macro stacked_passes(plan, slug, groups, passes) %}
  {% set window, tables = sqlte.over(plan.dialect, ['feature'] + sqlte.scope(plan)), [groups] %}
  {% for pass in passes %}
    {% set name = pass.name ~ '__' ~ slug %}
    {% if 'sums' in pass %}
      {% do tables.append(sqlte.add_cte(plan, 'sums_' ~ name,
        sqlte.select(['*'] + sqlte.each('SUM({0[1]}) ' ~ window ~ ' AS {0[0]}', pass.sums.items()), tables[-1]))) %}
    {% endif %}
    {% do tables.append(sqlte.add_cte(plan, name, sqlte.select(['*'] + sqlte.named(pass.constants), tables[-1]), pass.note)) %}
  {% endfor %}
  {% do return(tables[-1]) %}
{% endmacro %}


{# The distinct combinations of all categories join the stack, and pick up the values of every feature. #}
{% macro stacked_lookups(plan, rows, shrunk) %}
  {% set d, columns = plan.dialect, plan.groups.values() | list %}
  {% set values, blanks, picked = {}, [], {} %}
  {% for stat in plan.carried_stats %}
    {% do values.update({'own_' ~ stat: sqlte.statistic(plan, stat, shrunk[0].reads)}) %}
    {% do blanks.append(sqlte.double(d, 'NULL')) %}
    {% for feature in plan.features %}
      {% do picked.update({stat ~ '__' ~ feature.slug: sqlte.stacked_lookup(plan, feature, 'own_' ~ stat)}) %}
    {% endfor %}
  {% endfor %}
  {% set identity, cell = columns + sqlte.scope(plan), columns + sqlte.scope(plan, 'fold') %}
  {% set stack = sqlte.add_cte(plan, 'stack__all', [
    sqlte.select(['feature'] + identity + sqlte.named(values), shrunk[0].table, where=['asked'] if plan.holdout == 'kfold' else []),
    sqlte.select(["''"] + cell + blanks, rows, group_by=cell),
  ], 'The groups, and each combination of categories that occurs') %}
  {% set spread = sqlte.add_cte(plan, 'spread__all', sqlte.select(['feature'] + identity + sqlte.named(picked), stack)) %}
  {% set encoded = sqlte.add_cte(plan, 'encoded__all', sqlte.select(identity + picked | list, spread, where=["feature = ''"])) %}
  {% do return([{'table': encoded, 'columns': plan.groups | list, 'features': plan.features}]) %}
{% endmacro %}
