{# The format of a stored fit: see docs/fits.md. A table of version 1 is read as it is, since version 2 only adds
   the column `as_of` and the waiting rows, both for specs that version 1 did not have. #}

{% macro fit_format() %}
  {% do return({
    'version': 2,
    'numbers': [
      'n', 'total', 'ss', 'lo', 'hi', 'row_count',
      'prior', 'encoding', 'unclipped', 'variance', 'prior_variance', 'beta',
    ],
    'texts': ['spec', 'signature', 'dialect', 'batches', 'observed'],
    'waiting': 'sqlte_waiting',
  }) %}
{% endmacro %}


{# Whether the fit's moment is in its table, because the spec alone does not give it. #}
{% macro stores_moment(plan) %}
  {% do return(plan.time.is_latest or plan.time.moves) %}
{% endmacro %}


{% macro fit_columns(plan) %}
  {% set format = sqlte.fit_format() %}
  {% do return(['row_id', 'feature', 'outcome'] + plan.groups.values() | list + format.numbers
    + ['format_version'] + format.texts + (['as_of'] if sqlte.stores_moment(plan) else [])) %}
{% endmacro %}


{% macro fit_faults() %}
  {% do return({
    'not_whole': 'the table is not a whole fit; make it with fit.',
    'newer': 'the fit is in a newer format; upgrade sqlte.',
    'other_spec': 'the fit was made with another spec; use that spec, or fit again.',
  }) %}
{% endmacro %}


{% macro other_dialect(columns, dialect) %}
  {% do return(('the fit derived %s in another dialect than %s, where the same SQL may give other values; '
    ~ 'fit on %s, or bring that as a column of the data, without `derive`.')
    % (columns | join(', '), dialect, dialect)) %}
{% endmacro %}


{% macro check_fittable(plan) %}
  {% if (plan.time.gap or plan.time.has_window) and 'as_of' not in plan.spec %}
    {% do sqlte.refuse('A fit with a `gap` or a `window` needs `as_of`, the moment at which it is used, '
      ~ 'so that serving matches training. Give a moment, or `latest`.') %}
  {% endif %}
{% endmacro %}


{% macro check_updatable(plan) %}
  {% if (plan.time.gap or plan.time.has_window) and not plan.time.moves %}
    {% do sqlte.refuse('A fit with a `gap` or a `window` cannot be updated, since rows enter and leave it as time '
      ~ 'passes. Fit again with a later `as_of`, or use `half_life`.') %}
  {% elif plan.holdout.sets_aside and 'key' not in plan.spec and 'fold' not in plan.spec %}
    {% do sqlte.refuse('A fit on a split by position cannot be updated, since each batch counts from 0. '
      ~ 'Fit again with a `key`.') %}
  {% endif %}
{% endmacro %}
