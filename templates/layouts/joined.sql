{# The layout for engines that compute a CTE once: a chain of CTEs for each feature, joined to its parents'.
   Only leaves read the rows. Every other feature is rolled up from a child, and rides to the rows in its lookup. #}

{% macro layout_joined() %}
  {% do return({
    'reuses_ctes': true, 'rows_hint': 'MATERIALIZED ', 'by_position': false,
    'add_groups': sqlte.joined_groups, 'add_passes': sqlte.joined_passes, 'add_lookups': sqlte.joined_lookups,
  }) %}
{% endmacro %}


{# Returns the tables that hold the shrunk groups. #}
{% macro joined_groups(plan, rows) %}
  {% set stats, tables = sqlte.group_stats(plan), [] %}
  {% for feature in plan.by_level | reverse %}
    {% if feature.is_leaf %}
      {% do sqlte.add_learned(plan, feature.slug, rows, feature.group, stats, 'feature = ' ~ feature.label) %}
    {% else %}
      {% set children = [] %}
      {% for other in plan.by_level if feature.name in other.parents | map(attribute='name') %}{% do children.append(other) %}{% endfor %}
      {% do sqlte.add_merged(plan, 'stats__' ~ feature.slug, 'stats__' ~ children[0].slug, feature.group + sqlte.scope(plan, 'fold'), stats) %}
    {% endif %}
  {% endfor %}
  {% for feature in plan.by_level %}{% do tables.append(sqlte.joined_feature(plan, feature)) %}{% endfor %}
  {% do return(tables) %}
{% endmacro %}


{% macro joined_feature(plan, feature) %}
  {% set stats, identity = sqlte.group_stats(plan), feature.group + sqlte.scope(plan) %}
  {% set groups = sqlte.add_holdout(plan, feature.slug, 'stats__' ~ feature.slug, feature.group, stats) %}
  {% set carried = sqlte.joined_carried(plan, feature.ancestors) %}
  {% if feature.parents %}{% set groups = sqlte.joined_parents(plan, feature, groups) %}{% endif %}
  {% set kept = stats if plan.stores_fit else (['n'] + (['n_all'] if plan.holdout == 'kfold' else [])) if plan.carried_stats | select('in', ['count', 'seen']) | list else [] %}
  {% set shrunk = sqlte.add_shrink(plan, feature.slug, [feature], groups, identity + carried + kept,
    where=['asked'] if plan.holdout == 'kfold' and feature.is_leaf else []) %}

  {% set values = sqlte.encoded_values(plan, feature, shrunk) %}
  {% if not (plan.stores_fit and feature.is_leaf) %}
    {% do sqlte.add_cte(plan, 'encoded__' ~ feature.slug, sqlte.select(identity + carried + sqlte.named(values), shrunk.table)) %}
  {% endif %}
  {% do return(dict(shrunk, feature=feature.label, group=feature.group, own='stats__' ~ feature.slug)) %}
{% endmacro %}


{% macro joined_carried(plan, ancestors) %}
  {% set columns = [] %}
  {% for ancestor in ancestors %}
    {% do columns.extend(sqlte.lookup_values(plan, [ancestor]) + [sqlte.heritage(plan, ancestor)]) %}
  {% endfor %}
  {% do return(columns | unique | list) %}
{% endmacro %}


{% macro joined_parents(plan, feature, groups) %}
  {% set source = [groups ~ ' AS own'] + ([sqlte.join_constants(plan, 'overall__root')] if feature.blends else []) %}
  {% set carried, encodings = {}, {} %}
  {% for parent in feature.parents %}
    {% set table = 'encoded__' ~ parent.slug %}
    {% set conditions = sqlte.matching(plan.dialect, sqlte.paired(parent.group, 'own', table), sqlte.paired(sqlte.scope(plan), 'own', table)) %}
    {% do source.append('LEFT JOIN %s\n    ON %s' % (table, conditions | join('\n    AND '))) %}
    {% for column in sqlte.joined_carried(plan, parent.ancestors + [parent]) %}{% do carried.setdefault(column, table ~ '.' ~ column) %}{% endfor %}
  {% endfor %}
  {% for ancestor in feature.ancestors %}{% do encodings.update({ancestor.name: carried[sqlte.heritage(plan, ancestor)]}) %}{% endfor %}
  {% do return(sqlte.add_cte(plan, 'parents__' ~ feature.slug,
    sqlte.select(['own.*'] + carried.values() | list + [sqlte.inherited(feature, encodings, 'root') ~ ' AS inherited'], source))) %}
{% endmacro %}


{# Constants stay in a table of their own, a row for each fold, which each pass widens. #}
{% macro joined_passes(plan, slug, groups, passes) %}
  {% set scope, constants = sqlte.scope(plan), ['overall__root'] %}
  {% for pass in passes %}
    {% set name, source = pass.name ~ '__' ~ slug, [constants[-1]] %}
    {% if 'sums' in pass %}
      {% set sums = sqlte.add_cte(plan, 'sums_' ~ name, sqlte.select(scope + sqlte.each('SUM({0[1]}) AS {0[0]}', pass.sums.items()),
        [groups, sqlte.join_constants(plan, constants[-1])], group_by=scope)) %}
      {% do source.append(sqlte.join_constants(plan, sums)) %}
    {% endif %}
    {% do constants.append(sqlte.add_cte(plan, name, sqlte.select(['*'] + sqlte.named(pass.constants), source), pass.note)) %}
  {% endfor %}
  {% do return([groups, sqlte.join_constants(plan, constants[-1])]) %}
{% endmacro %}


{# Returns the tables to join to the rows: each with the columns it is keyed by, and the features it brings. #}
{% macro joined_lookups(plan, rows, shrunk) %}
  {% set lookups = [] %}
  {% for leaf in plan.features if leaf.is_leaf %}
    {% do lookups.append({'table': 'encoded__' ~ leaf.slug, 'columns': leaf.columns, 'features': leaf.ancestors + [leaf]}) %}
  {% endfor %}
  {% do return(lookups) %}
{% endmacro %}
