{# Step 4, parents: each group meets the groups of its ancestors that it lies in. #}

{% macro handed_down(query, ancestors) %}
  {% set columns = [] %}
  {% for ancestor in ancestors %}
    {% do columns.append('unclipped__' ~ ancestor.slug) %}
    {% for stat in query.stats %}
      {% do columns.append(sqlte.output_column(ancestor, stat)) %}
    {% endfor %}
  {% endfor %}
  {% do return(columns) %}
{% endmacro %}


{# `pending` has the SQL of those columns that the same SELECT is making. #}
{% macro inherited_from_columns(feature, pending={}) %}
  {% set encodings = {} %}
  {% for ancestor in feature.ancestors %}
    {% set column = 'unclipped__' ~ ancestor.slug %}
    {% do encodings.update({ancestor.name: pending.get(column, column)}) %}
  {% endfor %}
  {% do return(sqlte.inherited(feature, encodings, 'root')) %}
{% endmacro %}


{# Where the parents have chains of their own, their values are joined, and those of older ancestors come with them. #}
{% macro parents_joined(query, chain) %}
  {%- set feature, joined = chain.levels[0][0], {} %}
  {%- set of_folds = ['n_all', 'is_asked'] if query.holdout.by_fold else [] %}
  {%- set own = chain.group + query.scope + sqlte.group_stats(query) + of_folds %}
  {%- for parent in chain.parents | reverse %}
    {%- set names = sqlte.handed_down(query, parent.ancestors + [parent]) %}
    {%- do joined.update(sqlte.columns_of('encoded__' ~ parent.slug, names)) %}
  {%- endfor %}
joined__{{ chain.slug }} AS (
  SELECT {{ sqlte.columns(sqlte.columns_of('own', own), joined) }}
  FROM {{ query.holdout.table }}__{{ chain.slug }} AS own
  {%- for parent in chain.parents %}
    {{- sqlte.join_on(query.dialect, 'encoded__' ~ parent.slug, parent.group, query.scope) }}
  {%- endfor %}
),
parents__{{ chain.slug }} AS (  -- what the parents say of each group
  SELECT {{ sqlte.columns(own, joined | list, {'inherited': sqlte.inherited_from_columns(feature)}) }}
  FROM joined__{{ chain.slug }} {{- ' ' ~ sqlte.join_overall(query) if feature.blends else '' }}
),
{%- endmacro %}
