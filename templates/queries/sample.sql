{# About a `share` of the rows of `table` that have one of `targets`. `columns` is the select list.
   Where the rows have a `position`, it decides which are drawn, so that every run draws the same. #}

{% macro sample_query(d, table, columns, targets, position, share) -%}
SELECT *
FROM (
  SELECT
    {{ columns | join(',\n    ') }},
    CASE WHEN {{ targets | join(' IS NOT NULL OR ') }} IS NOT NULL THEN 1 ELSE 0 END AS sqlte_has_target,
    {{ position or 0 }} AS sqlte_place
  FROM {{ table }} AS source
) AS numbered
WHERE sqlte_has_target = 1
{%- if share < 1 %} AND {{ sqlte.fill(d.uniform, 'sqlte_place') }} < {{ sqlte.constant(d, share) }}{% endif %}
{%- if position %}
ORDER BY sqlte_place ASC
{%- endif %}
{%- endmacro %}
