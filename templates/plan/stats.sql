{# The stats: what can be output for a group.

  sql        in terms of its `encoding`, `fallback` and `variance`, the weight `n` of the rows that it learned from,
             and its `size`, which under kfold counts all folds
  reads      those of them that it needs
  suffix     what ends its column's name; none if a spec may not ask for it
#}
{% macro stats() %}
  {% do return({
    'mean': {'sql': '{encoding}', 'reads': 'encoding', 'suffix': ''},
    'count': {'sql': 'COALESCE({size}, 0)', 'reads': 'size', 'suffix': '_count'},
    'prior': {'sql': '{fallback}', 'reads': 'fallback', 'suffix': '_prior'},
    'variance': {'sql': '{variance}', 'reads': 'variance', 'suffix': '_variance'},
    'precision': {'sql': '1 / {variance}', 'reads': 'variance', 'suffix': '_precision'},
    'seen': {'sql': 'COALESCE({n}, 0)', 'reads': 'n', 'suffix': none},
  }) %}
{% endmacro %}


{% macro resolve_stats(written, method) %}
  {% set stats, known, listed = sqlte.as_list(written), sqlte.stats(), [] %}
  {% for name, stat in known.items() if stat.suffix is not none %}
    {% do listed.append(name) %}
  {% endfor %}
  {% if not stats %}
    {% do sqlte.refuse('`stats` is empty. Name at least one, such as mean.') %}
  {% endif %}
  {% for stat in stats %}
    {% do sqlte.check_choice('stat', stat, listed) %}
    {% if known[stat].reads == 'variance' and not sqlte.methods()[method].has_variance %}
      {% do sqlte.refuse('The method %s has no %s. Use auto or gaussian, or remove it from `stats`.'
        % (method, stat)) %}
    {% endif %}
  {% endfor %}
  {% do return(sqlte.check_names('stats', stats)) %}
{% endmacro %}


{% macro read_by_stats(names) %}
  {% do return(sqlte.values_at(sqlte.stats(), names) | map(attribute='reads') | list) %}
{% endmacro %}


{# `values` has the SQL of what the stat reads. #}
{% macro statistic(name, values) %}
  {% do return(sqlte.fill(sqlte.stats()[name].sql, **values)) %}
{% endmacro %}
