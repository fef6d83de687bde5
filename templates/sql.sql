{# Writing SQL: names, literals, and the layout of a query. `d` is a dialect.
   Finished text is never re-indented, since a user's name or value may hold a line break. #}

{% macro is_plain(name) %}
  {% do return(modules.re.fullmatch('[a-z_][a-z0-9_]*', name) is not none) %}
{% endmacro %}


{% macro replace_all(text, replacements) %}
  {% set result = namespace(text=text) %}
  {% for old, new in replacements %}{% set result.text = result.text.replace(old, new) %}{% endfor %}
  {% do return(result.text) %}
{% endmacro %}


{% macro quote_exactly(d, name) %}
  {% if d.name_trap and d.name_trap in name %}
    {% do sqlte.refuse("On %s a name cannot hold %s, as '%s' does. Rename that column, feature or class." % (d.name, d.name_trap, name)) %}
  {% endif %}
  {% do return(d.name_quote ~ sqlte.replace_all(name, d.name_escapes) ~ d.name_quote) %}
{% endmacro %}


{% macro quote(d, name) %}
  {% do return(sqlte.quote_exactly(d, name | upper if d.folds_to_upper and sqlte.is_plain(name) else name)) %}
{% endmacro %}


{# A table is written as in SQL. Plain parts are quoted, since one may be a reserved word. #}
{% macro table_name(d, written) %}
  {% set parts, quoted = written.split('.'), [] %}
  {% for part in parts if sqlte.is_plain(part) %}{% do quoted.append(sqlte.quote(d, part)) %}{% endfor %}
  {% do return(quoted | join('.') if quoted | length == parts | length else written) %}
{% endmacro %}


{# Control characters, and braces that Jinja or Spark would expand, are spelled by their code. #}
{% macro text(d, value) %}
  {% set pieces = [] %}
  {% for piece in modules.re.split('([\\x00-\\x1f]|[{](?=[{%#])|(?<=[$])[{])', value) %}
    {% if loop.index is even %}
      {% do pieces.append(d.character.format(piece.encode()[0])) %}
    {% elif piece or loop.length == 1 %}
      {% do pieces.append("'" ~ sqlte.replace_all(piece, d.text_escapes) ~ "'") %}
    {% endif %}
  {% endfor %}
  {% do return(pieces[0] if pieces | length == 1 else '(' ~ pieces | join(' || ') ~ ')') %}
{% endmacro %}


{% macro number(value) %}
  {% do return('(%s)' % value if value < 0 else value | string) %}
{% endmacro %}


{% macro double(d, expression) %}
  {% do return('CAST(%s AS %s)' % (expression, d.double)) %}
{% endmacro %}


{# `kind` is 'integer', 'float' or one of sqlte/kinds.py. #}
{% macro cast_to_kind(d, expression, kind) %}
  {% set types = {
    'number': d.integer, 'integer': d.integer, 'float': d.double, 'text': d.string,
    'date': d.date, 'timestamp': d.timestamp, 'zoned timestamp': d.zoned_timestamp,
  } %}
  {% do return('CAST(%s AS %s)' % (expression, types.get(kind, kind | upper))) %}
{% endmacro %}


{% macro square(expression) %}
  {% do return('(%s) * (%s)' % (expression, expression)) %}
{% endmacro %}


{% macro only_if(condition, expression) %}
  {% do return('CASE WHEN %s THEN %s END' % (condition, expression) if condition else expression) %}
{% endmacro %}


{% macro each(pattern, items) %}
  {% set filled = [] %}
  {% for item in items %}{% do filled.append(pattern.format(item)) %}{% endfor %}
  {% do return(filled) %}
{% endmacro %}


{# A select list from a mapping of name -> expression. #}
{% macro named(expressions) %}
  {% set columns = [] %}
  {% for name, expression in expressions.items() %}
    {% do columns.append(name if expression == name else '%s AS %s' % (expression, name)) %}
  {% endfor %}
  {% do return(columns) %}
{% endmacro %}


{# `branches` are [condition, value] pairs. #}
{% macro case(branches, otherwise=none, subject=none) %}
  {% set lines = sqlte.each('WHEN {0[0]} THEN {0[1]}', branches) + (['ELSE ' ~ otherwise] if otherwise is not none else []) %}
  {% set opening = 'CASE ' ~ subject if subject else 'CASE' %}
  {% set line = ([opening] + lines + ['END']) | join(' ') %}
  {% do return(line if line | length <= 120 else ([opening] + lines) | join('\n      ') ~ '\n    END') %}
{% endmacro %}


{# The first of `expressions` where `subject` is 1, and so on. #}
{% macro by_number(subject, expressions) %}
  {% if expressions | unique(case_sensitive=true) | list | length == 1 %}{% do return(expressions[0]) %}{% endif %}
  {% set branches = [] %}
  {% for expression in expressions %}{% do branches.append([loop.index, expression]) %}{% endfor %}
  {% do return(sqlte.case(branches, subject=subject)) %}
{% endmacro %}


{# `value`, unless one of the [condition, message] `checks` holds: then the query fails with that message. #}
{% macro guarded(d, checks, value) %}
  {% set branches = [] %}
  {% for condition, message in checks %}
    {% do branches.append([condition, d.fail.format(condition=condition, message=sqlte.text(d, 'sqlte: ' ~ message))]) %}
  {% endfor %}
  {% do return(sqlte.case(branches, value) if checks else value) %}
{% endmacro %}


{# A condition that holds unless one of `checks` fails. PostgreSQL would take `= 1` to leave one row, and plan for that. #}
{% macro passing(d, checks) %}
  {% do return(sqlte.guarded(d, checks, '1') ~ ' <> 0') %}
{% endmacro %}


{% macro over(d, partition, order=[], frame=none) %}
  {% set clauses = [
    'PARTITION BY ' ~ sqlte.each(d.partition_key, partition) | join(', ') if partition,
    'ORDER BY ' ~ order | join(', ') if order,
    frame,
  ] %}
  {% do return('OVER (%s)' % clauses | select | join(' ')) %}
{% endmacro %}


{# A small table written out: one column, `name`, that holds `values`. #}
{% macro listing(name, values) %}
  {% do return('(SELECT %s) AS %s_list' % (sqlte.each('{} AS ' ~ name, values) | join(' UNION ALL SELECT '), name)) %}
{% endmacro %}


{# `source` is a table, or a list of one and its joins. #}
{% macro select(columns, source, where=[], group_by=[], order_by=[], margin='  ') %}
  {% set line = 'SELECT ' ~ columns | join(', ') %}
  {% set clauses = [
    line if line | length <= 96 and '\n' not in line else 'SELECT\n  ' ~ margin ~ columns | join(',\n  ' ~ margin),
    'FROM ' ~ sqlte.as_list(source) | join('\n' ~ margin),
    'WHERE ' ~ where | join('\n' ~ margin ~ '  AND ') if where,
    'GROUP BY ' ~ group_by | join(', ') if group_by,
    'ORDER BY ' ~ order_by | join(', ') if order_by,
  ] %}
  {% do return(margin ~ clauses | select | join('\n' ~ margin)) %}
{% endmacro %}


{# Adds a CTE to the query being planned and returns its name. `body` is a SELECT, or a list to unite. #}
{% macro add_cte(plan, name, body, note=none, hint='') %}
  {% set united = sqlte.as_list(body) | join('\n  UNION ALL\n') %}
  {% do plan.ctes.append('%s%s AS %s(\n%s\n)' % ('-- ' ~ note ~ '\n' if note else '', name, hint, united)) %}
  {% do return(name) %}
{% endmacro %}


{% macro finish(plan, select) %}
  {% do return('WITH\n' ~ plan.ctes | join(',\n') ~ '\n' ~ select ~ plan.dialect.settings) %}
{% endmacro %}
