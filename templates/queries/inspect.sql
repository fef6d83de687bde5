{# Small queries with which Python looks at the data before it asks for the real one. #}

{# No row, but the types of `expressions`, in order. #}
{% macro types_query(table, expressions) -%}
SELECT
  {%- for expression in expressions %}
  {{ expression }} AS sqlte_{{ loop.index }} {{- '' if loop.last else ',' }}
  {%- endfor %}
FROM {{ table }} AS source
WHERE 1 = 0
{%- endmacro %}


{% macro any_row_query(table, condition) -%}
SELECT 1 AS sqlte_found
FROM {{ table }} AS source
WHERE {{ condition }}
LIMIT 1
{%- endmacro %}


{# The commonest values of an expression, NULL aside, and how often each occurs. #}
{% macro values_query(table, value, most) -%}
SELECT {{ value }} AS sqlte_value, COUNT(*) AS sqlte_count
FROM {{ table }} AS source
WHERE {{ value }} IS NOT NULL
GROUP BY 1
ORDER BY 2 DESC
LIMIT {{ most }}
{%- endmacro %}
