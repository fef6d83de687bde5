{# The spec as the user wrote it, checked and with its defaults filled in. The result is itself a valid spec. #}

{% macro spec_keys() %}
  {% do return([
    'target', 'features', 'derive', 'method', 'prior_mean', 'stats', 'weight', 'classes', 'holdout',
    'folds', 'key', 'fold', 'seed', 'fraction', 'time', 'gap', 'window', 'as_of', 'prefix', 'keep',
  ] + sqlte.method_keys() | list) %}
{% endmacro %}


{% macro resolve_spec(written) %}
  {% set given = sqlte.given_keys(written) %}
  {% set prefix = given.get('prefix', 'te_') %}
  {% set spec = {
    'target': sqlte.check_names('target', given.target),
    'features': sqlte.resolve_features(given.features),
    'derive': sqlte.resolve_derive(given.get('derive', {})),
    'prefix': '' if prefix == '' else sqlte.check_name('prefix', prefix),
  } %}
  {% do sqlte.check_limit('targets', spec.target | length) %}
  {% do spec.update(sqlte.resolve_holdout(given)) %}
  {% do spec.update(sqlte.resolve_method(given, spec)) %}
  {% do spec.update(stats=sqlte.resolve_stats(given.get('stats', 'mean'), spec.method)) %}
  {% if 'prior_mean' in given %}
    {% do spec.update(prior_mean=sqlte.check_number('prior_mean', given.prior_mean)) %}
  {% endif %}
  {% if 'weight' in given %}
    {% do spec.update(weight=sqlte.check_name('weight', given.weight)) %}
  {% endif %}
  {% if 'classes' in given %}
    {% do spec.update(classes=sqlte.resolve_classes(given.classes, spec.target)) %}
  {% endif %}
  {% if 'keep' in given %}
    {% do spec.update(keep=sqlte.check_names('keep', given.keep, may_be_empty=true)) %}
  {% endif %}
  {% do return(spec) %}
{% endmacro %}


{# The keys that have a value: a null is as good as leaving the key out. #}
{% macro given_keys(written) %}
  {% if written is not mapping %}
    {% do sqlte.refuse('A spec is a mapping of keys such as `target` and `features`, not %s.' % sqlte.shown(written)) %}
  {% endif %}
  {% set known, given = sqlte.spec_keys(), {} %}
  {% for key, value in written.items() %}
    {% do sqlte.check_choice('key', key, known) %}
    {% if value is not none %}
      {% do given.update({key: value}) %}
    {% elif key == 'holdout' %}
      {% do sqlte.refuse('`holdout` is null. '
        ~ "For no holdout write 'none' in quotes; for the default leave the key out.") %}
    {% endif %}
  {% endfor %}
  {% for key in ['target', 'features'] if key not in given %}
    {% do sqlte.refuse('The spec has no `%s`. ' % key
      ~ 'Name the column to average as `target` and the columns to encode as `features`.') %}
  {% endfor %}
  {% do return(given) %}
{% endmacro %}


{% macro resolve_features(written) %}
  {% set listed = sqlte.as_list(written) %}
  {% if not listed %}
    {% do sqlte.refuse('`features` is empty. Name at least one column to encode.') %}
  {% endif %}
  {% do sqlte.check_limit('features', listed | length) %}
  {% set known = ['by', 'name', 'prior'] + sqlte.method_keys() | reject('eq', 'no_variance') | list %}
  {% set features = [] %}
  {% for item in listed %}
    {% do features.append(sqlte.resolve_feature(item if item is mapping else {'by': item}, known)) %}
  {% endfor %}
  {% do sqlte.check_distinct(features | map(attribute='name'),
    "Two features are named '{}', so their output columns collide. Give one its own `name`.", ignore_case=true) %}
  {% do return(features) %}
{% endmacro %}


{% macro resolve_feature(given, known_keys) %}
  {% for key in given %}
    {% do sqlte.check_choice('feature key', key, known_keys) %}
  {% endfor %}
  {% if 'by' not in given %}
    {% do sqlte.refuse('The feature %s has no `by`. Name its columns there.' % sqlte.shown(given)) %}
  {% endif %}
  {% set by = sqlte.check_names('features', given.by) %}
  {% do sqlte.check_limit('columns in a feature', by | length) %}

  {% set feature = {'by': by, 'name': by | join('_')} %}
  {% for key, value in given.items() if key != 'by' and value is not none %}
    {% if key == 'name' %}
      {% do feature.update(name=sqlte.check_name('name', value)) %}
    {% elif key == 'prior' %}
      {% do feature.update(prior=sqlte.resolve_prior(value)) %}
    {% else %}
      {% do feature.update({key: sqlte.check_method_key(key, value)}) %}
    {% endif %}
  {% endfor %}
  {% do return(feature) %}
{% endmacro %}


{# A parent is given by its name, or as the list of its columns. #}
{% macro resolve_prior(written) %}
  {% set names = [] %}
  {% for parent in sqlte.as_list(written) %}
    {% do names.append(sqlte.check_names('prior', parent) | join('_')) %}
  {% endfor %}
  {% do return(sqlte.check_names('prior', names, may_be_empty=true)) %}
{% endmacro %}


{% macro resolve_derive(written) %}
  {% set is_valid = written is mapping
    and not written.values() | reject('string') | list
    and '' not in written.values() | map('trim') | list %}
  {% if not is_valid %}
    {% do sqlte.refuse('`derive` maps each name to a SQL expression in text, as in {log_price: ln(price)}, not %s.'
      % sqlte.shown(written)) %}
  {% endif %}
  {% set derive = {} %}
  {% for name, expression in written.items() %}
    {% do derive.update({sqlte.check_name('derive', name): expression | trim}) %}
  {% endfor %}
  {% do return(derive) %}
{% endmacro %}


{% macro check_method_key(key, value) %}
  {% set rule = sqlte.method_keys()[key] %}
  {% if 'choices' in rule %}
    {% do return(sqlte.check_choice(key, value, rule.choices)) %}
  {% endif %}
  {% do return(sqlte.check_number(key, value, **rule.bounds)) %}
{% endmacro %}


{# A method's own key, such as `m`, selects that method, wherever in the spec it stands. #}
{% macro resolve_method(given, spec) %}
  {% set rules, used = sqlte.method_keys(), [] %}
  {% for place in [given] + spec.features %}
    {% do used.extend(place | select('in', rules)) %}
  {% endfor %}
  {% set implied = rules[used[0]].method if used else 'auto' %}
  {% set method = sqlte.check_choice('method', given.get('method', implied), sqlte.methods()) %}
  {% for key in used if rules[key].method != method %}
    {% do sqlte.refuse('`%s` is a key of the method %s, but this spec uses %s. Remove `%s`, or use that method alone.'
      % (key, rules[key].method, method, key)) %}
  {% endfor %}
  {% if method == 'auto' and spec.holdout == 'time' %}
    {% do sqlte.refuse('With `time`, name a method or its strength, such as `m: 20`: auto would read the future, '
      ~ 'and no fixed m suits every target. `sqlte tune` finds a good one.') %}
  {% endif %}

  {% set resolved = {'method': method} %}
  {% for key, rule in rules.items() if rule.method == method and (key in given or 'default' in rule) %}
    {% do resolved.update({key: sqlte.check_method_key(key, given[key] if key in given else rule.default)}) %}
  {% endfor %}
  {% do return(resolved) %}
{% endmacro %}


{% macro resolve_stats(written, method) %}
  {% set stats = sqlte.as_list(written) %}
  {% if not stats %}
    {% do sqlte.refuse('`stats` is empty. Name at least one, such as mean.') %}
  {% endif %}
  {% for stat in stats %}
    {% do sqlte.check_choice('stat', stat, ['mean', 'count', 'prior', 'variance', 'precision']) %}
    {% if stat in ['variance', 'precision'] and not sqlte.methods()[method].has_variance %}
      {% do sqlte.refuse('The method %s has no %s. Use auto or gaussian, or remove it from `stats`.'
        % (method, stat)) %}
    {% endif %}
  {% endfor %}
  {% do return(sqlte.check_names('stats', stats)) %}
{% endmacro %}


{# A list serves every target; a mapping gives each its own. #}
{% macro resolve_classes(written, targets) %}
  {% set classes = {} %}
  {% for target, listed in (written if written is mapping else dict.fromkeys(targets, written)).items() %}
    {% set values = sqlte.check_classes(listed) %}
    {% do classes.update({sqlte.check_choice('target in `classes`', target | string, targets): values}) %}
  {% endfor %}
  {% do return(classes) %}
{% endmacro %}


{% macro check_classes(written) %}
  {% set values = sqlte.as_list(written) %}
  {% do sqlte.check_limit('classes', values | length) %}
  {% set are_texts = not values | reject('string') | list %}
  {% set are_numbers = not values | reject('number') | reject('boolean') | list %}
  {% if not values or not (are_texts or are_numbers) %}
    {% do sqlte.refuse('`classes` must be a list of texts or a list of numbers, not %s.' % sqlte.shown(written)) %}
  {% endif %}
  {% set checked = [] %}
  {% for value in values %}
    {% do checked.append(value if value is string or value is boolean else sqlte.check_number('classes', value)) %}
  {% endfor %}
  {% do return(checked) %}
{% endmacro %}


{# Only the chosen holdout's keys are kept, so `holdout` can override a spec that has another's. #}
{% macro resolve_holdout(given) %}
  {% set implied = 'time' if 'time' in given else 'kfold' %}
  {% set holdout = sqlte.check_choice('holdout', given.get('holdout', implied), ['kfold', 'time', 'split', 'none']) %}
  {% for key in ['gap', 'window', 'as_of'] if key in given and 'time' not in given %}
    {% do sqlte.refuse('`%s` needs `time`. Name the date, timestamp or number column that orders the rows.' % key) %}
  {% endfor %}
  {% if 'fraction' in given and 'holdout' not in given %}
    {% do sqlte.refuse('`fraction` is a key of the holdout split. Add `holdout: split`, or remove it.') %}
  {% endif %}

  {% set resolved = {'holdout': holdout} %}
  {% if holdout == 'time' %}
    {% do resolved.update(sqlte.resolve_time(given)) %}
  {% elif holdout != 'none' %}
    {% do resolved.update(sqlte.resolve_folds(given)) %}
  {% endif %}
  {% if holdout == 'split' %}
    {% do resolved.update(fraction=sqlte.check_number('fraction', given.get('fraction', 0.25), above=0, below=1)) %}
  {% endif %}
  {% do return(resolved) %}
{% endmacro %}


{% macro resolve_folds(given) %}
  {% set resolved = {
    'folds': sqlte.check_number('folds', given.get('folds', 5), least=2, whole=true),
    'seed': sqlte.check_number('seed', given.get('seed', 0), whole=true),
  } %}
  {% do sqlte.check_limit('folds', resolved.folds) %}
  {% if 'fold' in given %}
    {% do resolved.update(fold=sqlte.check_name('fold', given.fold)) %}
  {% elif 'key' in given %}
    {% do resolved.update(key=sqlte.check_names('key', given.key)) %}
  {% endif %}
  {% do return(resolved) %}
{% endmacro %}
