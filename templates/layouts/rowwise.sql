{# The layout for `time` where few rows share both a group and an instant, so that summing by instant would spare
   the windows little. The rows themselves pass through each feature's window, and nothing is joined by category.

   It only encodes, and takes no gap or window. A host chooses it once `crowding_query` has shown that each outcome
   has a row that teaches and that positions fit 32 bits, which sort faster. The host may add these options:
     lone_instants   few rows share an instant at all, so the overall statistics go row by row too
     all_teach       every row teaches, so without weights `n` is a rank, which costs much less than a sum
     repeatable      the rows of one instant are summed in a fixed order, which takes a tenth longer
     run_length      the number of rows, if only their positions are shown: see `rowwise_runs`
#}

{% macro layout_rowwise() %}
  {% do return({'rows_hint': '', 'by_position': true, 'add_passes': sqlte.rowwise_passes}) %}
{% endmacro %}


{# For each outcome: the rows, with those of `apply`; the rows that teach; and about how many instants there are,
   and how many pairs of group and instant in each feature. #}
{% macro crowding_query(table, spec, dialect, apply=none) %}
  {% set plan = sqlte.start_query(spec, dialect) %}
  {% do plan.layout.update(rows_hint='') %}
  {% set rows = sqlte.add_rows(plan, sqlte.describe_table(plan, table), apply and sqlte.describe_table(plan, apply)) %}
  {% set counts = ['COUNT(*)', 'COUNT(y)'] %}
  {% for group in [[]] + plan.features | map(attribute='group') | list %}
    {% do counts.append(plan.dialect.about_distinct.format((group + ['fold']) | join(', '))) %}
  {% endfor %}
  {% do return(sqlte.finish(plan, sqlte.select(counts, rows, group_by=sqlte.outcome_scope(plan), margin=''))) %}
{% endmacro %}


{# Returns what `attach_groups` does. #}
{% macro attach_rows(plan, rows, output) %}
  {% set own = ['sqlte_row', 'y'] + (['w'] if 'weight' in plan.spec else []) + plan.groups.values() | list + sqlte.scope(plan, 'fold') %}
  {% set start = {'table': rows, 'columns': own} %}
  {% if not sqlte.root_is_fixed(plan) %}
    {% set start = {'table': sqlte.rowwise_overall(plan, rows, own), 'columns': own + sqlte.overall_columns(plan) | list} %}
  {% endif %}
  {% if plan.run_length and plan.outcomes | length == 1 %}{% do return(sqlte.rowwise_runs(plan, start, output)) %}{% endif %}

  {% set values = sqlte.lookup_values(plan, plan.features) %}
  {% set lookup = sqlte.add_cte(plan, 'encoded__all',
    sqlte.select(['sqlte_row AS held_out'] + sqlte.outcome_scope(plan) + values, sqlte.rowwise_features(plan, plan.by_level, start))) %}
  {% set join = sqlte.join_lookup(plan, output, lookup, [], values, plan.outcomes, 'source.' ~ sqlte.read_position(plan, output)) %}
  {% do return({'table': output, 'joins': [join.sql], 'reads': join.reads}) %}
{% endmacro %}


{# For a host that puts values in place by position: no join. Unrelated features each make a run of rows, so that
   no sort carries the values of another. The result then has only the first feature's columns. #}
{% macro rowwise_runs(plan, start, output) %}
  {% set runs = [plan.by_level] if plan.by_level[-1].parents else plan.features | batch(1) | list %}
  {% set selects, reads = [], {} %}
  {% for features in runs %}
    {% set position = 'sqlte_row + %d AS sqlte_row' % (loop.index0 * plan.run_length) %}
    {% do selects.append(sqlte.select([position] + sqlte.lookup_values(plan, features),
      sqlte.rowwise_features(plan, features, start), where=['sqlte_row >= 0'])) %}
  {% endfor %}
  {% for value in sqlte.lookup_values(plan, runs[0]) %}{% do reads.update({(1, value): 'source.' ~ value}) %}{% endfor %}
  {% do sqlte.restrict(plan, runs[0]) %}
  {% do return({'table': dict(output, sql=sqlte.add_cte(plan, 'encoded__all', selects)), 'joins': [], 'reads': reads}) %}
{% endmacro %}


{# The rows of `start` gain the values of each of `features` in turn. Returns the last table. #}
{% macro rowwise_features(plan, features, start) %}
  {% set unused = plan.groups.values() | reject('in', features | sum(attribute='group', start=[])) | list %}
  {% set carried = start.columns | reject('in', unused) | list %}
  {% set unchanged = sqlte.passing(plan.dialect, [['y IS NULL', 'the data changed while it was read; encode a copy of it.']]) %}
  {% set tables = [sqlte.add_cte(plan, 'rows__' ~ features[-1].slug, sqlte.select(carried, start.table, where=[unchanged] if plan.all_teach else []))] %}
  {% for feature in features %}
    {% set past = sqlte.rowwise_history(plan, feature.slug, tables[-1], carried, feature.group, sqlte.group_stats(plan)) %}
    {% set shrunk = sqlte.add_shrink(plan, feature.slug, [feature], sqlte.rowwise_priors(plan, feature, past), carried + ['n']) %}
    {% set values = sqlte.encoded_values(plan, feature, shrunk) %}
    {% do tables.append(sqlte.add_cte(plan, 'encoded__' ~ feature.slug, sqlte.select(carried + sqlte.named(values), shrunk.table))) %}
    {% do carried.extend(values) %}
  {% endfor %}
  {% do return(tables[-1]) %}
{% endmacro %}


{# The rows, each with the overall statistics before its time. #}
{% macro rowwise_overall(plan, rows, carried) %}
  {% if plan.lone_instants %}
    {% set past = sqlte.rowwise_history(plan, 'overall', rows, carried, [], sqlte.overall_stats(plan)) %}
    {% do return(sqlte.add_cte(plan, 'overall__root', sqlte.select(carried + sqlte.named(sqlte.overall_columns(plan)), past))) %}
  {% endif %}
  {% do sqlte.add_overall(plan, rows) %}
  {% set timed = '(SELECT *, fold AS held_out FROM %s) AS timed' % rows %}
  {% do return(sqlte.add_cte(plan, 'rooted__all', sqlte.select(['*'], [timed, sqlte.join_constants(plan, 'overall__root')]))) %}
{% endmacro %}


{% macro rowwise_history(plan, slug, source, carried, group, stats) %}
  {% set d, partition, instead = plan.dialect, group + sqlte.outcome_scope(plan), {} %}
  {% set window = {'partition': partition, 'order': ['fold'], 'frame': sqlte.frame_until('1 PRECEDING', 'GROUPS')} %}
  {% if plan.repeatable %}
    {# DuckDB sorts once, by the longest order among windows, so a row number that adds nothing fixes the order. #}
    {% do window.update(ties=['sqlte_row']) %}
    {% do instead.update(total='{} + 0 * ROW_NUMBER() ' ~ sqlte.over(d, partition, window.order + window.ties)) %}
  {% endif %}
  {% if plan.all_teach and 'weight' not in plan.spec %}
    {# DuckDB 1.4 takes no window inside NULLIF. #}
    {% set rank = 'RANK() ' ~ sqlte.over(d, partition, window.order) %}
    {% do instead.update(n=sqlte.double(d, sqlte.only_if(rank ~ ' > 1', rank ~ ' - 1'))) %}
  {% endif %}
  {% do return(sqlte.add_running(plan, 'holdout__' ~ slug, source, sqlte.pick(sqlte.row_stats(plan), stats), carried, window,
    'What each row learns from earlier instants', instead)) %}
{% endmacro %}


{# A fixed root is added only here, so that no sort carries it. #}
{% macro rowwise_priors(plan, feature, past) %}
  {% set priors, encodings = sqlte.overall_columns(plan) if sqlte.root_is_fixed(plan) else {}, {} %}
  {% for parent in feature.parents %}{% do encodings.update({parent.name: sqlte.heritage(plan, parent)}) %}{% endfor %}
  {% if encodings %}{% do priors.update(inherited=sqlte.inherited(feature, encodings, 'root')) %}{% endif %}
  {% do return(sqlte.add_cte(plan, 'priors__' ~ feature.slug, sqlte.select(['*'] + sqlte.named(priors), past)) if priors else past) %}
{% endmacro %}


{# Only `auto` has passes, and `time` rules it out. #}
{% macro rowwise_passes(plan, slug, groups, passes) %}
  {% do return(groups) %}
{% endmacro %}
