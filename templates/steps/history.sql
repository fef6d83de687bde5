{# The holdout by time: running totals over each group's statistics per instant (the column `fold`).

  With a gap, each instant makes two events: it teaches at its own time, and asks at its time less the gap.
  With a window, time is also cut into blocks a little shorter than it. Any window is then the start of one block,
  a running total forward (side 1), plus what it covers of the two before, which are running totals backward (side -1).
  So every engine needs only ROWS frames that grow, the cost is that of a sort, and nothing is subtracted.
#}

{% macro add_history(plan, slug, own, identity, stats) %}
  {% set time, name = plan.time, 'holdout__' ~ slug %}
  {% set note, parts = 'What each instant learns from the past', {} %}
  {% for stat in stats %}{% do parts.update({stat: stat}) %}{% endfor %}
  {% if not time.gap and not time.window %}
    {% do return(sqlte.add_running(plan, name, own, parts, identity,
      {'partition': identity, 'order': ['fold'], 'frame': sqlte.frame_until('1 PRECEDING')}, note)) %}
  {% endif %}
  {% set events = sqlte.add_events(plan, slug, own, identity, stats) %}
  {% set running = sqlte.add_running(plan, 'running__' ~ slug, events, parts, identity + ['asks'], {
    'partition': identity + (['side', 'block'] if time.window else []), 'order': ['moment', 'turn'], 'frame': sqlte.frame_until('CURRENT ROW'),
  }, note) %}
  {% set answers = sqlte.add_cte(plan, 'sides__' ~ slug if time.window else name,
    sqlte.select(identity + ['held_out'] + stats, running, where=['asks <> 0'])) %}
  {% do return(sqlte.add_merged(plan, name, answers, identity + ['held_out'], stats) if time.window else answers) %}
{% endmacro %}


{# `turn` orders the events of one moment: an instant asks after others teach there, but never after itself. #}
{% macro add_events(plan, slug, own, identity, stats) %}
  {% set time = plan.time %}
  {% set newest = 'fold - %s' % time.gap if time.gap else 'fold' %}
  {% set asked = 'CASE side WHEN 1 THEN %s ELSE %s - %s END' % (newest, newest, time.window) if time.window else newest %}
  {% set moment = 'CASE asks WHEN 0 THEN fold ELSE %s END' % asked %}
  {% set columns = {'moment': moment, 'turn': 'CASE WHEN %s < fold THEN asks ELSE -asks END' % asked} %}
  {% set source = [own, 'CROSS JOIN ' ~ sqlte.listing('asks', [0, 1, 2] if time.window else [0, 1])] %}
  {% if time.window %}
    {% set block = 'FLOOR(%s / %s)' % (sqlte.double(plan.dialect, 'CASE asks WHEN 0 THEN fold ELSE %s END' % newest), time.window * 0.75) %}
    {% do columns.update(side='side', moment='side * ' ~ moment, block=block ~ ' - CASE side WHEN -1 THEN asks ELSE 0 END') %}
    {% do source.append('CROSS JOIN ' ~ sqlte.listing('side', [1, -1])) %}
  {% endif %}
  {% for stat in stats %}{% do columns.update({stat: sqlte.only_if('asks = 0', stat)}) %}{% endfor %}
  {% do return(sqlte.add_cte(plan, 'events__' ~ slug, sqlte.select(identity + ['fold', 'asks'] + sqlte.named(columns), source,
    where=['(side = -1 OR asks < 2)'] if time.window else []))) %}
{% endmacro %}


{% macro frame_until(end, unit='ROWS') %}
  {% do return('%s BETWEEN UNBOUNDED PRECEDING AND %s' % (unit, end)) %}
{% endmacro %}


{# `parts` has the SQL of each statistic in a row of `source`. `window` has a `partition`, an `order`, the `frame` to merge,
   and perhaps `ties`, which completes the order. `instead` has other SQL for any total, with {} for the usual one.
   To the squares, each row adds its own and those of its distance from the mean before it, as in Welford's method. #}
{% macro add_running(plan, name, source, parts, carried, window, note, instead={}) %}
  {% set terms, totals = dict(parts), {} %}
  {% if 'ss' in parts %}
    {% set before = sqlte.over(plan.dialect, window.partition, window.order + window.get('ties', []), sqlte.frame_until('1 PRECEDING')) %}
    {% set source = sqlte.add_cte(plan, 'before_' ~ name,
      sqlte.select(['*', 'SUM(%s) %s AS n_before' % (parts.n, before), 'SUM(%s) %s AS total_before' % (parts.total, before)], source)) %}
    {% set distance = sqlte.square('{total} / {n} - total_before / n_before') %}
    {% do terms.update(ss=('{ss} + COALESCE({n} * (n_before / (n_before + {n}))\n      * %s, 0)' % distance).format(**parts)) %}
  {% endif %}
  {% for stat, term in terms.items() %}
    {% set total = '%s(%s) %s' % (sqlte.merge_function(stat), term, sqlte.over(plan.dialect, window.partition, window.order, window.frame)) %}
    {% do totals.update({stat: instead.get(stat, '{}').format(total)}) %}
  {% endfor %}
  {% do return(sqlte.add_cte(plan, name, sqlte.select(carried + ['fold AS held_out'] + sqlte.named(totals), source), note)) %}
{% endmacro %}


{# The conditions under which a row teaches a fit: those of a row at `as_of`. #}
{% macro known_as_of(plan, table) %}
  {% set time = plan.time %}
  {% if time.as_of is none %}
    {% if time.gap or time.window %}
      {% do sqlte.refuse('A fit with a `gap` or a `window` needs `as_of`, the moment at which it is used, so that serving matches training.') %}
    {% endif %}
    {% do return([]) %}
  {% endif %}
  {% set t, newest = sqlte.read_time(plan, table), time.as_of - time.gap %}
  {% do return(['%s %s %s' % (t, '<=' if newest < time.as_of else '<', newest)] + (['%s >= %s' % (t, newest - time.window)] if time.window else [])) %}
{% endmacro %}
