{# Step 4, shrink: each group's mean is pulled toward its prior. It serves one feature, or a stack of them. #}

{# What a group's parents say of it. `encodings` has the SQL of each ancestor's unclipped value, by name. #}
{% macro inherited(feature, encodings, root) %}
  {% set terms = [] %}
  {% if feature.blends %}
    {% for ancestor, factor in feature.effects %}
      {% do terms.append('%s %s(%s - %s)' % ('+' if factor > 0 else '-', '%d * ' % factor | abs if factor | abs != 1 else '', encodings[ancestor.name], root)) %}
    {% endfor %}
    {% do return(([root] + terms) | join(' ')) %}
  {% endif %}
  {% for parent in feature.parents %}{% do terms.append(encodings[parent.name]) %}{% endfor %}
  {% do return('(%s) / %d' % (terms | join(' + '), terms | length) if terms | length > 1 else (terms + [root])[0]) %}
{% endmacro %}


{% macro blended(inherited, root, beta) %}
  {% do return('(%s + %s * (%s - %s))' % (root, beta, inherited, root)) %}
{% endmacro %}


{% macro clipped(plan, value, root, lo, hi) %}
  {% if 'prior_mean' in plan.spec %}{% set lo, hi = 'LEAST(%s, %s)' % (lo, root), 'GREATEST(%s, %s)' % (hi, root) %}{% endif %}
  {% do return('LEAST(GREATEST(%s, %s), %s)' % (value, lo, hi)) %}
{% endmacro %}


{# An output from a group's `n`, `encoding` and `variance`. #}
{% macro statistic(plan, stat, values) %}
  {% if stat == 'count' %}{% do return('COALESCE(%s, 0)' % values.n) %}{% endif %}
  {% if stat == 'seen' %}{% do return('COALESCE(%s, 0)' % values.own_n) %}{% endif %}
  {% if stat == 'prior' %}{% do return(values.fallback) %}{% endif %}
  {% do return(values.encoding if stat == 'mean' else ('1 / ' if stat == 'precision' else '') ~ values.variance) %}
{% endmacro %}


{# The column in which a feature hands its value down. #}
{% macro heritage(plan, feature) %}
  {% do return(('unclipped__' if feature.overshoots else 'mean__') ~ feature.slug) %}
{% endmacro %}


{# The columns that hold a feature's outputs, and what its children inherit. #}
{% macro encoded_values(plan, feature, shrunk) %}
  {% set values = {} %}
  {% for stat in plan.carried_stats %}{% do values.update({stat ~ '__' ~ feature.slug: sqlte.statistic(plan, stat, shrunk.reads)}) %}{% endfor %}
  {% if not feature.is_leaf %}{% do values.update({sqlte.heritage(plan, feature): shrunk.reads.unclipped}) %}{% endif %}
  {% do return(values) %}
{% endmacro %}


{# One expression for `features`, from one for each of them. #}
{% macro by_feature(features, expressions, otherwise=none) %}
  {% if otherwise is none and expressions | unique | list | length == 1 %}{% do return(expressions[0]) %}{% endif %}
  {% set branches = [] %}
  {% for feature in features %}{% do branches.append([feature.label, expressions[loop.index0]]) %}{% endfor %}
  {% do return(sqlte.case(branches, otherwise, subject='feature')) %}
{% endmacro %}


{% macro method_settings(plan, features) %}
  {% set settings = {} %}
  {% for key, rule in sqlte.method_keys().items() if rule.method == plan.spec.method %}
    {% set each = [] %}
    {% for feature in features %}
      {% set value = feature.get(key, plan.spec.get(key, rule.get('estimate'))) %}
      {% do each.append(sqlte.number(value) if value is number else value) %}
    {% endfor %}
    {% do settings.update({key: sqlte.by_feature(features, each)}) %}
  {% endfor %}
  {% do return(settings) %}
{% endmacro %}


{# How far the sum of the ancestors' effects holds in the data. #}
{% macro blend_pass(features) %}
  {% set betas = [] %}
  {% for feature in features %}
    {% do betas.append('CASE WHEN ss_effects > 0 THEN LEAST(GREATEST(agreement / ss_effects, 0), 1) ELSE 1 END' if feature.blends else '1') %}
  {% endfor %}
  {% do return({
    'name': 'blend', 'note': "How far the parents' effects add up",
    'sums': {'agreement': 'n * (inherited - root) * (total / n - root)', 'ss_effects': 'n * ' ~ sqlte.square('inherited - root')},
    'constants': {'beta': sqlte.by_feature(features, betas)},
  }) %}
{% endmacro %}


{# The method's formulas for `features`, whose groups have the column `inherited` if any has a parent. #}
{% macro shrink_formulas(plan, features, settings) %}
  {% set blends = features | selectattr('blends') | list %}
  {% set prior = sqlte.blended('inherited', 'root', 'beta') if blends else 'inherited' if features | selectattr('parents') | list else 'root' %}
  {% set method = sqlte['method_' ~ plan.spec.method](plan.dialect, settings, prior) %}
  {% set columns = dict({'mean': 'total / n', 'prior': prior}, **method.columns) %}
  {% if blends %}{% do columns.update(beta='beta') %}{% endif %}
  {% do return({'passes': ([sqlte.blend_pass(features)] if blends else []) + method.get('passes', []), 'columns': columns}) %}
{% endmacro %}


{% macro shrunk() %}
  {% do return('COALESCE(trust * mean + (1 - trust) * prior, prior)') %}
{% endmacro %}


{# Adds `shrink__<slug>`, and returns its name and the SQL of each value that can be read from it. #}
{% macro add_shrink(plan, slug, features, groups, carried, where=[]) %}
  {% set formulas = sqlte.shrink_formulas(plan, features, sqlte.method_settings(plan, features)) %}
  {% set source = plan.layout.add_passes(plan, slug, groups, formulas.passes) %}
  {% set wanted = ['mean', 'prior', 'trust'] + (['variance'] if plan.carried_stats | select('in', ['variance', 'precision']) | list else []) %}
  {% set columns = formulas.columns if plan.stores_fit else sqlte.pick(formulas.columns, wanted) %}
  {% set values = dict(n='n', own_n='n', fallback='prior', unclipped=sqlte.shrunk(), encoding=sqlte.shrunk()) %}
  {% for name in columns %}{% do values.update({name: name}) %}{% endfor %}
  {% if plan.holdout == 'kfold' %}{% do values.update(n='n_all') %}{% endif %}
  {% set range = [] %}
  {% if features | selectattr('overshoots') | list %}
    {% set range = ['root', 'overall_lo', 'overall_hi'] %}
    {% do values.update(encoding=sqlte.clipped(plan, values.unclipped, *range), fallback=sqlte.clipped(plan, 'prior', *range)) %}
  {% endif %}
  {% set name = sqlte.add_cte(plan, 'shrink__' ~ slug, sqlte.select((carried + range) | unique | list + sqlte.named(columns), source, where)) %}
  {% do return({'table': name, 'reads': values}) %}
{% endmacro %}
