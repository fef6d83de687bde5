{# Encode the rows of `table` with a stored fit. A group that the fit lacks falls back, by COALESCE, on its ancestors. #}

{% macro transform_query(table, fit, spec, dialect, options={}) %}
  {% set plan = sqlte.start_query(spec, dialect, options) %}
  {% set stored, output = sqlte.describe_table(plan, fit), sqlte.describe_table(plan, table) %}
  {% set header = sqlte.add_fit_header(plan, stored, output, 'transform') %}
  {% set layout, scope = sqlte.stored_values(plan), sqlte.outcome_scope(plan) %}

  {% set constants = {} %}
  {% for name, place in layout.constants.items() %}
    {% do constants.update({name: 'MAX(%s)' % sqlte.only_if('feature = ' ~ place.feature.label if place.feature else 'feature IS NULL', place.column)}) %}
  {% endfor %}
  {% do sqlte.add_cte(plan, 'fit__overall', sqlte.select(scope + sqlte.named(constants), [stored.sql, 'CROSS JOIN ' ~ header],
    where=[] if layout.constants.values() | selectattr('feature') | list else ['feature IS NULL'], group_by=scope)) %}

  {% for feature in plan.features %}
    {% set columns = {} %}
    {% for column in feature.group %}{% do columns.update({column: sqlte.read_stored(plan, stored, column)}) %}{% endfor %}
    {% for column in layout.columns %}{% do columns.update({column ~ '__' ~ feature.slug: column}) %}{% endfor %}
    {% do sqlte.add_cte(plan, sqlte.stored_groups(feature), sqlte.select(scope + sqlte.named(columns), stored.sql, where=['feature = ' ~ feature.label])) %}
  {% endfor %}
  {% do return(sqlte.select_transformed(plan, output)) %}
{% endmacro %}


{% macro stored_groups(feature) %}
  {% do return('groups__' ~ feature.slug) %}
{% endmacro %}


{# What a transform reads from a fit: `columns` of every group, and `constants`, each a column of any one row
   of a feature or, with no feature, of the overall row. #}
{% macro stored_values(plan) %}
  {% set stats = plan.carried_stats %}
  {% set variance = stats | select('in', ['variance', 'precision']) | list %}
  {% set constants = {'root__overall': {'feature': none, 'column': 'encoding'}} %}
  {% for column in (['lo', 'hi'] if plan.features | selectattr('overshoots') | list else []) %}
    {% do constants.update({column ~ '__overall': {'feature': none, 'column': column}}) %}
  {% endfor %}
  {% for feature in plan.features %}
    {% for column in (['beta'] if feature.blends else []) + (['prior_variance'] if variance else []) %}
      {% do constants.update({column ~ '__' ~ feature.slug: {'feature': feature, 'column': column}}) %}
    {% endfor %}
  {% endfor %}
  {% do return({'constants': constants, 'columns': ['unclipped'] + (['n'] if 'count' in stats or 'seen' in stats else []) + (['variance'] if variance else [])}) %}
{% endmacro %}


{# The final SELECT, from the CTEs `fit__overall` and `groups__<slug>`. #}
{% macro select_transformed(plan, output, checks=[]) %}
  {% do plan.update(types_may_differ=true) %}
  {% set layout = sqlte.stored_values(plan) %}
  {% set joins = [sqlte.join_lookup(plan, output, 'fit__overall', [], layout.constants | list, plan.outcomes)] %}
  {% for feature in plan.features %}
    {% do joins.append(sqlte.join_lookup(plan, output, sqlte.stored_groups(feature), feature.columns,
      sqlte.each('{}__' ~ feature.slug, layout.columns), plan.outcomes)) %}
  {% endfor %}
  {% set reads = {} %}
  {% for join in joins %}
    {% for (outcome, value), sql in join.reads.items() %}{% do reads.setdefault(outcome, {}).update({value: sql}) %}{% endfor %}
  {% endfor %}

  {% set fallbacks, values, tallies = {}, [], [] %}
  {% for outcome in plan.outcomes %}{% do fallbacks.update({outcome.number: sqlte.with_fallbacks(plan, reads[outcome.number])}) %}{% endfor %}
  {% for column in plan.outputs %}
    {% do values.append(sqlte.statistic(plan, column.stat, fallbacks[column.outcome.number][column.feature.name])) %}
  {% endfor %}
  {% for feature in (plan.wanted if plan.tally else []) %}
    {% do tallies.extend(sqlte.tally_columns(feature.number, sqlte.statistic(plan, 'count', fallbacks[1][feature.name]),
      sqlte.stored_groups(feature) ~ (' WHERE outcome = 1' if plan.outcomes | length > 1 else ''))) %}
  {% endfor %}
  {% do return(sqlte.select_outputs(plan, output, 'apply', joins | map(attribute='sql') | list, values,
    where=[sqlte.passing(plan.dialect, checks)] if checks else [], also=tallies)) %}
{% endmacro %}


{# For each feature, the SQL of a row's `n`, `encoding` and `variance`, whether or not the fit has its group. #}
{% macro with_fallbacks(plan, reads) %}
  {% set root, encodings, values = reads['root__overall'], {}, {} %}
  {% for feature in plan.by_level %}
    {% set own = '__' ~ feature.slug %}
    {% set inherited = sqlte.inherited(feature, encodings, root) %}
    {% set prior = sqlte.blended(inherited, root, reads['beta' ~ own]) if feature.blends else inherited %}
    {% set encoding = 'COALESCE(%s, %s)' % (reads['unclipped' ~ own], prior) %}
    {% do encodings.update({feature.name: encoding}) %}
    {% do values.update({feature.name: {
      'n': reads.get('n' ~ own),
      'encoding': sqlte.clipped(plan, encoding, root, reads['lo__overall'], reads['hi__overall']) if feature.overshoots else encoding,
      'fallback': sqlte.clipped(plan, prior, root, reads['lo__overall'], reads['hi__overall']) if feature.overshoots else prior,
      'variance': 'COALESCE(%s, %s)' % (reads.get('variance' ~ own), reads.get('prior_variance' ~ own)),
    }}) %}
  {% endfor %}
  {% do return(values) %}
{% endmacro %}
