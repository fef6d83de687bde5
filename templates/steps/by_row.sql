{# The steps of queries/encode_by_row.sql. Every column that belongs to an outcome ends in its number. #}

{% macro only_outcome(query, outcome) %}
  {% do return(dict(query, outcomes=[outcome])) %}
{% endmacro %}


{# Rows that only one step reads need not be stored first. #}
{% macro unstored(query) %}
  {% do return(dict(query, dialect=dict(query.dialect, reuses_ctes=false))) %}
{% endmacro %}


{% macro outcomes_of_one_span(plan) %}
  {% do return(plan.outcomes[:plan.outcomes | length // plan.time.spans | length]) %}
{% endmacro %}


{# The spans of one target share its column. #}
{% macro y_of(query, outcome) -%}
  y_{{ (outcome.number - 1) % sqlte.outcomes_of_one_span(query) | length + 1 }}
{%- endmacro %}


{# As steps/rows.sql. A row that is only learned from has a position below 0. #}
{% macro rows_by_position(query, train, apply) %}
  {%- set d, row = query.dialect, train.row %}
  {%- set asking = sqlte.asking_table(query, train, apply) %}
  {%- set values, weight = {}, {'w': row.weight} if 'weight' in row else {} %}
  {%- for outcome in sqlte.outcomes_of_one_span(query) %}
    {%- do values.update({sqlte.y_of(query, outcome): sqlte.checked_value(query, row, outcome)}) %}
  {%- endfor %}
  {%- set lacks_target = sqlte.each('{} IS NULL', row.targets.values()) | join(' OR ') %}
  {{- sqlte.numbered(query, apply) }}
  {{- sqlte.read_rows(query, train, {'sqlte_row': 'CAST(%s AS INTEGER)' % train.position}) }}
rows__placed AS (
  SELECT {{ sqlte.columns(query.groups.values() | list, values, weight,
    {'instant': sqlte.known_at(row), 'sqlte_row': '-1 - sqlte_row' if asking else 'sqlte_row'}) }}
  FROM rows__read
  {%- if asking %}
    {%- set nothing = sqlte.asking_columns(query, asking) %}
  UNION ALL
  SELECT {{ sqlte.columns(sqlte.read_categories(query, asking), [nothing.y] * (values | length + weight | length),
    nothing.instant, 'CAST(%s AS INTEGER)' % asking.position) }}
  FROM {{ asking.sql }} AS source
  {%- elif query.options.get('all_count') %}
  WHERE {{ sqlte.passing(d, [[lacks_target, 'the data changed while it was read; encode a copy of it.']]) }}
  {%- endif %}
),
{%- endmacro %}


{# `rooted__all`: the rows, each with the overall columns at its time. #}
{% macro overall_by_row(query, train, apply) %}
  {%- set stats, overall, columns = sqlte.overall_stats(query), sqlte.overall_columns(query), {} %}
  {%- if sqlte.root_is_fixed(query) %}
rooted__all AS NOT MATERIALIZED (SELECT * FROM rows__placed),
  {%- elif query.options.get('lone_instants') %}
    {%- for outcome in query.outcomes %}
      {%- for name, sql in overall.items() %}
        {%- set number = '__%d' % outcome.number %}
        {%- do columns.update({name ~ number: sqlte.suffixed(sql, stats, '__overall' ~ number)}) %}
      {%- endfor %}
    {%- endfor %}
    {{- sqlte.history_by_row(query, 'overall', 'rows__placed', [], stats) }}
rooted__all AS (SELECT {{ sqlte.columns('*', columns) }} FROM history__overall),
  {%- else %}
    {%- set scope = {'instant': 'own.instant'} %}
    {%- set found = sqlte.look_up(query, train, 'overall__root', [], overall, query.outcomes, scope) %}
    {%- for place, sql in found.reads.items() %}
      {%- do columns.update({'%s__%d' % (place[1], place[0]): sql}) %}
    {%- endfor %}
    {{- sqlte.all_rows(sqlte.unstored(query), train, apply) }}
    {{- sqlte.overall(query) }}
    {{- found.cte }}
rooted__all AS (
  SELECT {{ sqlte.columns('own.*', columns) }}
  FROM rows__placed AS own {{- found.join }}
),
  {%- endif %}
{%- endmacro %}


{# Each statistic of one outcome, as a window function. #}
{% macro sums_by_row(query, outcome, partition, stats, weights) %}
  {% set d = query.dialect %}
  {% set window = ' ' ~ sqlte.over(d, partition, ['instant'], sqlte.frame_of(sqlte.only_outcome(query, outcome))) %}
  {% set sums = sqlte.aggregates(d, stats, sqlte.y_of(query, outcome), weights | join(' * '), window) %}
  {% if query.options.get('all_count') and not weights %}
    {% set rank = 'RANK() %s - 1' % sqlte.over(d, partition, ['instant']) %}
    {% set count = 'COUNT(*)' ~ window if query.time.gap or outcome.span.window else rank %}
    {% do sums.update(n=sqlte.double(d, sqlte.only_if(count ~ ' > 0', count))) %}
  {% endif %}
  {% if query.options.get('repeatable') %}
    {# DuckDB sorts once, by the longest order among windows, so a row number that adds nothing fixes the order. #}
    {% do sums.update(total=sums.total ~ ' + 0 * ROW_NUMBER() ' ~ sqlte.over(d, partition, ['instant', 'sqlte_row'])) %}
  {% endif %}
  {% do return(sums) %}
{% endmacro %}


{# `history__<slug>`: the rows of `source`, each with the statistics of its group's past. #}
{% macro history_by_row(query, slug, source, group, stats) %}
  {%- set d, totals, blocks, carried = query.dialect, {}, {}, {} %}
  {%- for outcome in query.outcomes %}
    {%- set own, y = sqlte.only_outcome(query, outcome), sqlte.y_of(query, outcome) %}
    {%- set suffix = '__%s__%d' % (slug, outcome.number) %}
    {%- set weights = ['w'] if 'weight' in query.spec else [] %}
    {%- set block = ['block' ~ suffix] if outcome.span.half_life else [] %}
    {%- if block %}
      {%- do weights.append('growth' ~ suffix) %}
      {%- do blocks.update({block[0]: sqlte.block_of(own, 'instant'),
        weights[-1]: sqlte.decay(own, '%s * %s - instant' % (block[0], sqlte.span_sql(own, 'block')))}) %}
      {%- do carried.update({suffix: {'query': own, 'sums': sqlte.aggregates(d, stats, y, weights | join(' * '))}}) %}
    {%- endif %}
    {%- set sums = sqlte.sums_by_row(query, outcome, group + block, stats, weights) %}
    {%- do totals.update(sqlte.renamed(sums, [], suffix)) %}
  {%- endfor %}
  {%- if carried %}
blocks__{{ slug }} AS (SELECT {{ sqlte.columns('*', blocks) }} FROM {{ source }}),
running__{{ slug }} AS (SELECT {{ sqlte.columns('*', totals) }} FROM blocks__{{ slug }}),
    {{- sqlte.with_block_before(d, slug, group, carried) }}
  {%- else %}
history__{{ slug }} AS (  -- what each row learns from earlier instants
  SELECT {{ sqlte.columns('*', totals) }}
  FROM {{ source }}
),
  {%- endif %}
{%- endmacro %}


{# With a half-life a running total covers only its own block (steps/history.sql), so the block before is added. #}
{% macro with_block_before(d, slug, group, carried) %}
  {%- set totals = [] %}
  {%- for suffix, own in carried.items() %}
    {%- set factor, whole = sqlte.decay(own.query, sqlte.span_sql(own.query, 'block')), {} %}
before{{ suffix }} AS (
  SELECT {{ sqlte.columns(group, 'block%s + 1 AS block%s' % (suffix, suffix), own.sums) }}
  FROM blocks__{{ slug }} GROUP BY ALL
),
    {%- for stat in own.sums %}
      {%- do whole.update({stat: '(COALESCE(%s%s, 0) + COALESCE(before%s.%s * %s, 0)) / growth%s'
        % (stat, suffix, suffix, stat, factor, suffix)}) %}
      {%- do totals.append('%s AS %s%s' % (sqlte.only_if(sqlte.is_unfaded(d, whole.n), whole[stat]), stat, suffix)) %}
    {%- endfor %}
  {%- endfor %}
history__{{ slug }} AS (
  SELECT own.* REPLACE ({{ sqlte.columns(totals) }})
  FROM running__{{ slug }} AS own
  {%- for suffix in carried %}
    {{- sqlte.join_on(d, 'before' ~ suffix, group, ['block' ~ suffix]) }}
  {%- endfor %}
),
{%- endmacro %}


{# The rows of `source` gain a feature's values. DuckDB lets each column read those before it.
   A fixed root is added only here, so that no sort carries it. #}
{% macro feature_by_row(query, feature, source) %}
  {%- set stats, overall, columns = sqlte.group_stats(query), sqlte.overall_columns(query), {} %}
  {%- for outcome in query.outcomes %}
    {%- set number = '__%d' % outcome.number %}
    {%- set formulas = sqlte.group_formulas(sqlte.only_outcome(query, outcome), feature) %}
    {%- set fixed = overall if sqlte.root_is_fixed(query) else {} %}
    {%- set own = dict(fixed, inherited=sqlte.inherited_from_columns(feature), **formulas.columns) %}
    {%- set names = stats + own | list %}
    {%- set own = sqlte.renamed(own, names, '__' ~ feature.slug ~ number) %}
    {%- set values = {'unclipped__' ~ feature.slug: formulas['values'].unclipped} %}
    {%- for stat in query.stats %}
      {%- do values.update({sqlte.output_column(feature, stat): sqlte.statistic(stat, formulas['values'])}) %}
    {%- endfor %}
    {%- for name, sql in values.items() %}
      {%- do own.update({name ~ number: sqlte.suffixed(sql, names, '__' ~ feature.slug ~ number)}) %}
    {%- endfor %}
    {%- set shared = overall | list + sqlte.each('unclipped__{}', feature.parents | map(attribute='slug')) %}
    {%- do columns.update(sqlte.renamed(own, shared, number, keys_too=false)) %}
  {%- endfor %}
  {{- sqlte.history_by_row(query, feature.slug, source, feature.group, stats) }}
shrink__{{ feature.slug }} AS (
  SELECT {{ sqlte.columns('*', columns) }}
  FROM history__{{ feature.slug }}
),
{%- endmacro %}
