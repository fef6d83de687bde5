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
    {% do return(sqlte.add_running(plan, name, own, parts, identity, identity, ['fold'], sqlte.frame_until('1 PRECEDING'), note)) %}
  {% endif %}
  {% set events = sqlte.add_events(plan, slug, own, identity, stats) %}
  {% set running = sqlte.add_running(plan, 'running__' ~ slug, events, parts, identity + ['asks'],
    identity + (['side', 'block'] if time.window else []), ['moment', 'turn'], sqlte.frame_until('CURRENT ROW'), note) %}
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


{# `parts` has the SQL of each statistic in a row of `source`, and `quicker` that of any total known without merging.
   Squares are taken around the first mean of the run: it lies in every history that is not empty. #}
{% macro add_running(plan, name, source, parts, carried, partition, order, frame, note, quicker={}) %}
  {% set window, totals = sqlte.over(plan.dialect, partition, order, frame), {} %}
  {% for stat, part in parts.items() %}
    {% do totals.update({stat: quicker.get(stat, '%s(%s) %s' % (sqlte.merge_function(stat), part, window))}) %}
  {% endfor %}
  {% if 'ss' in parts %}
    {% set first = sqlte.over(plan.dialect, partition, ['CASE WHEN %s IS NULL THEN 1 ELSE 0 END' % parts.n] + order, sqlte.frame_until('CURRENT ROW')) %}
    {% set drift = '{0} - FIRST_VALUE({0}) {1} AS drift'.format('{total} / {n}'.format(**parts), first) %}
    {% set source = sqlte.add_cte(plan, 'centre_' ~ name, sqlte.select(['*', drift], source)) %}
    {% do totals.update(ss='SUM({ss} + {n} * drift * drift) {0}\n      - POWER(SUM({n} * drift) {0}, 2)\n      / {1}'.format(window, totals.n, **parts)) %}
  {% endif %}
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
