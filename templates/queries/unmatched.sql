{# For each feature, whether there are new rows, and whether any of them is in a group that was learned.

  Each of `features` has a `number` and two `sides`, the learned rows and the new ones. A side is a `table`, the SQL
  of its `columns`, and a `condition`. With `most`, only that many rows of a side are read.
#}

{% macro unmatched_query(features, most) %}
{%- for feature in features %}
SELECT
  {{ feature.number }} AS sqlte_feature,
  MAX(sqlte_greatest) AS sqlte_has_new,
  MAX(sqlte_greatest - sqlte_least) AS sqlte_has_match
FROM (
  SELECT MIN(sqlte_is_new) AS sqlte_least, MAX(sqlte_is_new) AS sqlte_greatest
  FROM (
    {%- for side in feature.sides %}
    SELECT * FROM (
      SELECT {% for column in side.columns %}{{ column }} AS sqlte_{{ loop.index }}, {% endfor -%}
        {{ loop.index0 }} AS sqlte_is_new
      FROM {{ side.table }} AS source
      WHERE {{ side.condition }}
      {{ 'LIMIT ' ~ most if most else '' }}
    ) AS side_{{ loop.index }}
    {{ '' if loop.last else 'UNION ALL' }}
    {%- endfor %}
  ) AS both_sides
  GROUP BY {% for column in feature.sides[0].columns %}sqlte_{{ loop.index }}{{ '' if loop.last else ', ' }}{% endfor %}
) AS all_groups
{{ '' if loop.last else 'UNION ALL' }}
{%- endfor %}
{% endmacro %}
