{# Mistakes that the templates cannot see: Python finds them in the data and with a SQL parser, dbt here. #}

{# Only a run looks at the table, which at other times may be out of date. A CTE or a subquery cannot be described. #}
{% macro check_text_targets(table, spec) %}
  {% set is_stored = sqlte.is_relation(table) and not table.is_cte and table | string == table.render() %}
  {% if flags.WHICH not in ['run', 'build'] or not is_stored %}{% do return(none) %}{% endif %}
  {% set numbers = spec.target | reject('in', spec.get('classes', {})) | reject('in', spec.derive) | list %}
  {% for column in (adapter.get_columns_in_relation(table) if numbers else []) %}
    {% set named = column.name in numbers or (column.name.isupper() and column.name | lower in numbers) %}
    {% if named and modules.re.search('char|text|string|enum', column.dtype | lower) %}
      {% do sqlte.refuse(("The target '%s' is text. Name the values to encode in `classes`, as in classes=['yes'], "
        ~ 'or cast it to a number in `derive`.') % column.name) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{# An update returns the whole fit. Any old row that outlived it would make a group appear twice. #}
{% macro check_update(previous) %}
  {% set strategy = config.get('incremental_strategy') or ('append' if adapter.type() in ['spark', 'trino', 'athena'] else 'merge') %}
  {% if strategy not in ['merge', 'delete+insert', 'delete_insert'] or sqlte.as_list(config.get('unique_key')) != ['row_id'] %}
    {% do sqlte.refuse("An incremental fit must replace its rows, and this model would not. Set unique_key='row_id', "
      ~ "with incremental_strategy 'merge' or 'delete+insert'.") %}
  {% elif previous is none %}
    {% do sqlte.refuse('An incremental fit needs `previous=this if is_incremental() else none`. Pass that, or make the model a table.') %}
  {% endif %}
{% endmacro %}
