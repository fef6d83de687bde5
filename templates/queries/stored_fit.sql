{# The format of a fit (docs/fits.md), and the checks on one that a query is about to read. #}

{% macro fit_format() %}
  {% do return({
    'version': 1,
    'numbers': ['n', 'total', 'ss', 'lo', 'hi', 'row_count', 'prior', 'encoding', 'unclipped', 'variance', 'prior_variance', 'beta'],
    'texts': ['spec', 'signature', 'dialect', 'batches', 'observed'],
  }) %}
{% endmacro %}


{% macro contains(haystack, needle) %}
  {% do return("REPLACE(%s, %s, '') <> %s" % (haystack, needle, haystack)) %}
{% endmacro %}


{# `fit` is described as in steps/source.sql, with `columns` keyed by the fit's own column names. #}
{% macro read_stored(plan, fit, column) %}
  {% do return(fit.columns.get(column, column)) %}
{% endmacro %}


{# Adds `fit__header`: one row, with the fit's texts, once the fit is known to suit this spec and a `step` on `table`. #}
{% macro add_fit_header(plan, fit, table, step) %}
  {% set d, version, texts = plan.dialect, sqlte.fit_format().version, sqlte.fit_format().texts %}
  {% set header = sqlte.add_cte(plan, 'fit__stored', sqlte.select(
    sqlte.each('MAX({0}) AS {0}', ['format_version'] + texts), fit.sql, where=['feature IS NULL'])) %}
  {% set other_spec = 'the fit was made with another spec; use that spec, or fit again.' %}
  {% set checks = [
    ["COALESCE(signature, '') = ''", 'the table is not a whole fit; make it with fit.'],
    ['format_version > %d' % version, 'the fit is in a newer format; upgrade sqlte.'],
    ["signature <> '%s'" % sqlte.signature(plan), other_spec],
  ] %}
  {% set computed = sqlte.columns_for(plan.spec, step).values() | sum(start=[]) | select('in', plan.spec.derive) | reject('in', table.columns) | unique | list %}
  {% if computed %}
    {% do checks.append(["dialect <> '%s'" % d.name, sqlte.other_dialect(computed, d.name)]) %}
  {% endif %}
  {% for name, expression in plan.spec.derive.items() %}
    {% set stored = sqlte.contains('spec', sqlte.text(d, sqlte.json({name: expression})[1:-1])) %}
    {% do checks.append(["dialect = '%s' AND NOT (%s)" % (d.name, stored), other_spec]) %}
  {% endfor %}
  {% do return(sqlte.add_cte(plan, 'fit__header',
    sqlte.select(sqlte.each('{0} AS sqlte_{0}', texts), header, where=[sqlte.passing(d, checks)]))) %}
{% endmacro %}


{% macro other_dialect(columns, dialect) %}
  {% do return(('the fit derived %s in another dialect than %s, where the same SQL may give other values; '
    ~ 'fit on %s, or bring that as a column of the data, without `derive`.') % (columns | join(', '), dialect, dialect)) %}
{% endmacro %}


{# A batch as it stands in the column `batches`, which is a list between commas. #}
{% macro batch_entry(batch) %}
  {% do return(batch | string | urlencode ~ ',') %}
{% endmacro %}


{% macro has_batch(plan, batch) %}
  {% do return(sqlte.contains('sqlte_batches', sqlte.text(plan.dialect, ',' ~ sqlte.batch_entry(batch)))) %}
{% endmacro %}
