{# What a model calls. The spec's keys arrive in `kwargs`, since a parameter named `target` would hide dbt's own.
   While dbt parses, they write nothing: a spec that is filled from the warehouse is still empty then. #}

{% macro encode(table, spec=none, apply=none, dialect=none) %}
  {% if not execute %}
    {% do return('') %}
  {% endif %}
  {% set plan = sqlte.plan_model(spec, kwargs, dialect) %}
  {% set rows = sqlte.rows_table('table', table) %}
  {% set new_rows = none if apply is none else sqlte.rows_table('apply', apply) %}

  {% set types = sqlte.column_types(table) %}
  {% do sqlte.check_text_targets(types, plan.spec) %}
  {% if new_rows %}
    {% do sqlte.check_applied_rows(types, sqlte.column_types(apply), plan) %}
  {% endif %}
  {% do return(sqlte.obey_empty(sqlte.encode_query(rows, plan, new_rows))) %}
{% endmacro %}


{% macro fit(table, spec=none, previous=none, batch=none, dialect=none, batch_column=none) %}
  {% if not execute %}
    {% do return('') %}
  {% endif %}
  {% set plan = sqlte.plan_model(spec, kwargs, dialect, of_stored_fit=previous is not none) %}
  {% set rows = sqlte.rows_table('table', table) %}
  {% set stored = none if previous is none else sqlte.whole_table('previous', previous) %}

  {% if config.get('materialized') == 'incremental' and is_incremental() %}
    {% do sqlte.check_incremental_model(stored) %}
  {% endif %}
  {% set types = sqlte.column_types(table) %}
  {% do sqlte.check_text_targets(types, plan.spec) %}
  {% do sqlte.check_batch_column(types, batch_column) %}
  {% do sqlte.check_stored_fit(previous, types, plan) %}
  {% do return(sqlte.obey_empty(sqlte.fit_query(rows, plan, stored, batch, {'batch_column': batch_column}))) %}
{% endmacro %}


{% macro transform(table, fit, spec=none, dialect=none) %}
  {% if not execute %}
    {% do return('') %}
  {% endif %}
  {% set plan = sqlte.plan_model(spec, kwargs, dialect, of_stored_fit=true) %}
  {% set rows, stored = sqlte.rows_table('table', table), sqlte.whole_table('fit', fit) %}

  {% do sqlte.check_stored_fit(fit, sqlte.column_types(table), plan) %}
  {% do return(sqlte.obey_empty(sqlte.transform_query(rows, stored, plan))) %}
{% endmacro %}
