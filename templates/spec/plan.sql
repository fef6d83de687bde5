{# The plan: all that follows from a spec and a dialect, before any table is named.

  spec, dialect   resolved
  groups          each column that some feature groups by -> its name inside the query
  features        as listed; `by_level` has them parents first (hierarchy.sql)
  outcomes        what is averaged: a target, or one class of a target
  outputs         the new columns, in order
  holdout         how rows are kept from their own target; a query may override it
  carried_stats   what is worked out for each group

  queries/start.sql adds what one query needs: its CTEs so far, its layout, and the `wanted` features.
#}

{% macro make_plan(written, dialect) %}
  {% set spec = sqlte.resolve_spec(written) %}
  {% set d = sqlte.dialect(dialect) %}
  {% set features = sqlte.plan_features(spec) %}
  {% set columns = sqlte.columns_for(spec, 'transform').category %}
  {% set column_slugs, feature_slugs = sqlte.slugs(columns), sqlte.slugs(features | map(attribute='name'), taken=['overall', 'all']) %}
  {% set groups = {} %}
  {% for column in columns %}{% do groups.update({column: 'by_' ~ column_slugs[column]}) %}{% endfor %}
  {% for feature in features %}
    {% do feature.update(slug=feature_slugs[feature.name], label=sqlte.text(d, feature.name), group=[], number=loop.index0) %}
    {% for column in feature.columns %}{% do feature.group.append(groups[column]) %}{% endfor %}
  {% endfor %}
  {% set outcomes = sqlte.plan_outcomes(spec) %}
  {% do return({
    'spec': spec, 'dialect': d, 'groups': groups, 'features': features,
    'by_level': features | sort(attribute='level'),
    'outcomes': outcomes, 'outputs': sqlte.plan_outputs(spec, features, outcomes),
    'method': sqlte.methods()[spec.method], 'holdout': spec.holdout, 'time': sqlte.plan_time(spec),
    'carried_stats': spec.stats,
  }) %}
{% endmacro %}


{# Short, distinct names that need no quoting. They depend on the set of names, not on their order. #}
{% macro slugs(names, taken=[]) %}
  {% set slugs, used = {}, dict.fromkeys(taken) %}
  {% for name in names | sort(case_sensitive=true) %}
    {% set stem = modules.re.sub('[^a-z0-9]+', '_', name | lower)[:36].strip('_') or 'x' %}
    {% set slug = stem ~ '__' ~ loop.index if stem in used else stem %}
    {% do used.update({slug: none}) %}
    {% do slugs.update({name: slug}) %}
  {% endfor %}
  {% do return(slugs) %}
{% endmacro %}


{% macro has_text_classes(spec, target) %}
  {% do return(spec.get('classes', {}).get(target, [0])[0] is string) %}
{% endmacro %}


{# Of the classes found in a text target, those to encode. Two say the same, so the later one serves. #}
{% macro classes_to_output(found) %}
  {% do return(found[1:] if found | length == 2 else found) %}
{% endmacro %}


{% macro plan_outcomes(spec) %}
  {% set outcomes = [] %}
  {% for target in spec.target %}
    {% for class in spec.get('classes', {}).get(target, [none]) %}
      {% set label = class | lower if class is boolean else class %}
      {% do outcomes.append({
        'number': outcomes | length + 1, 'target': target, 'class': class,
        'suffix': ('_' ~ target if spec.target | length > 1 else '') ~ ('_' ~ label if class is not none else ''),
      }) %}
    {% endfor %}
  {% endfor %}
  {% do return(outcomes) %}
{% endmacro %}


{% macro plan_outputs(spec, features, outcomes) %}
  {% do sqlte.check_limit('output columns', features | length * outcomes | length * spec.stats | length) %}
  {% set outputs = [] %}
  {% for feature in features %}
    {% for outcome in outcomes %}
      {% for stat in spec.stats %}
        {% do outputs.append({
          'name': spec.prefix ~ feature.name ~ outcome.suffix ~ ('' if stat == 'mean' else '_' ~ stat),
          'feature': feature, 'outcome': outcome, 'stat': stat,
        }) %}
      {% endfor %}
    {% endfor %}
  {% endfor %}
  {% do sqlte.check_distinct(spec.get('keep', []) | unique | list + outputs | map(attribute='name') | list,
    "Two output columns would collide under the name '{}'. Change a `name`, the `prefix` or the `classes`.", ignore_case=true) %}
  {% do return(outputs) %}
{% endmacro %}


{# The columns, read or derived, that a step needs: 'encode' and 'fit' learn, 'apply' and 'transform' only look up. #}
{% macro columns_for(spec, step) %}
  {% set used = {'category': spec.features | sum(attribute='by', start=[]) | unique(case_sensitive=true) | list} %}
  {% if step != 'transform' and 'time' in spec %}{% do used.update(time=[spec.time]) %}{% endif %}
  {% if step in ['encode', 'fit'] %}
    {% do used.update(target=spec.target) %}
    {% for key in ['weight'] + (['fold', 'key'] if step == 'encode' or spec.holdout == 'split' else []) if key in spec %}
      {% do used.update({key: sqlte.as_list(spec[key])}) %}
    {% endfor %}
  {% endif %}
  {% do return(used) %}
{% endmacro %}
