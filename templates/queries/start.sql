{# A plan on its way to becoming one query. A host may set in `options`:

    layout     one of layouts/, in place of the dialect's; 'rowwise' only encodes, and has options of its own
    few_rows   planning will take longer than running
    within     a column of every feature, each of whose values is encoded as a table of its own
    only       [start, stop]: compute just that slice of the features
    tally      add the columns from which a run's summary is counted
#}

{% macro start_query(spec, dialect, options={}) %}
  {% set plan = sqlte.make_plan(spec, dialect) %}
  {# Not a check of the spec alone: a host that sees a date column turns plain numbers into days. #}
  {% if plan.time.mixed %}
    {% do sqlte.refuse('`gap`, `window` and `as_of` mix plain numbers with dates or spans such as 7d. Write them all one way.') %}
  {% endif %}
  {% set layout = sqlte['layout_' ~ options.get('layout', plan.dialect.layout)]() %}
  {% do plan.update(ctes=[], layout=layout, wanted=plan.features, stores_fit=false, previous=none, types_may_differ=false) %}
  {% for name in ['few_rows', 'tally', 'lone_instants', 'all_teach', 'repeatable', 'run_length'] %}{% do plan.update({name: options.get(name)}) %}{% endfor %}
  {% if 'only' in options %}{% do sqlte.restrict(plan, plan.features[options.only[0]:options.only[1]]) %}{% endif %}
  {% do plan.update(within=[plan.groups[options.within]] if 'within' in options else []) %}
  {% for feature in plan.features %}{% do feature.update(group=feature.group | reject('in', plan.within) | list) %}{% endfor %}
  {% if plan.tally %}{% do plan.update(carried_stats=(plan.carried_stats + ['seen']) | unique | list) %}{% endif %}
  {% do return(plan) %}
{% endmacro %}


{# Leaves in the plan the `wanted` features, and their ancestors, which are computed but not output. #}
{% macro restrict(plan, wanted) %}
  {% set features = (wanted | sum(attribute='ancestors', start=[]) + wanted) | unique(attribute='name') | list %}
  {% set parents = features | sum(attribute='parents', start=[]) | map(attribute='name') | list %}
  {% for feature in features %}{% do feature.update(is_leaf=feature.name not in parents) %}{% endfor %}
  {% do plan.update(wanted=wanted, features=features, by_level=features | sort(attribute='level'),
    groups=sqlte.pick(plan.groups, features | sum(attribute='columns', start=[])),
    outputs=plan.outputs | selectattr('feature.name', 'in', wanted | map(attribute='name') | list) | list) %}
{% endmacro %}
