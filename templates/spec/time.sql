{# Spans and moments. Written as text they belong to a date or timestamp column and become microseconds. #}

{% macro resolve_time(given) %}
  {% if 'time' not in given %}
    {% do sqlte.refuse('`holdout: time` needs `time`. '
      ~ 'Name the date, timestamp or number column that orders the rows.') %}
  {% endif %}
  {% set resolved = {'time': sqlte.check_name('time', given.time)} %}
  {% for key in ['gap', 'window'] if key in given %}
    {% if sqlte.span_length(key, given[key]) > 0 %}
      {% do resolved.update({key: given[key]}) %}
    {% elif key == 'window' %}
      {% do sqlte.refuse('`window` must be above 0. Leave it out to learn from all of the past.') %}
    {% endif %}
  {% endfor %}
  {% if 'as_of' in given %}
    {% set is_number = given.as_of is integer or given.as_of is float %}
    {% do resolved.update(as_of=given.as_of if is_number else given.as_of | string) %}
    {% do sqlte.moment(resolved.as_of) %}
  {% endif %}
  {% do return(resolved) %}
{% endmacro %}


{% macro span_length(key, span) %}
  {% if span is not string %}
    {% do return(sqlte.check_number(key, span, least=0)) %}
  {% endif %}
  {% set parts = sqlte.match_whole('([0-9]{1,12}(?:[.][0-9]+)?) ?([smhdw])', span) %}
  {% if not parts %}
    {% do sqlte.refuse("`%s` must be a number in the time column's unit, " % key
      ~ 'or a span such as 30s, 90m, 12h, 7d or 2w, not %s.' % sqlte.shown(span)) %}
  {% endif %}
  {% set amount, unit = parts %}
  {% set seconds = {'s': 1, 'm': 60, 'h': 3600, 'd': 86400, 'w': 604800}[unit] %}
  {% do return((amount | float * seconds * 1000000) | round | int) %}
{% endmacro %}


{# A moment without a zone is taken as UTC, as are the values of a column without one. #}
{% macro moment(as_of) %}
  {% if as_of is not string %}
    {% do return(sqlte.check_number('as_of', as_of)) %}
  {% endif %}
  {% set date = '([0-9]{4})-([0-9]{2})-([0-9]{2})' %}
  {% set clock = '[ T]([01][0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9])(?:[.]([0-9]{6}|[0-9]{3}))?)?' %}
  {% set zone = 'Z|([+-])([01][0-9]):([0-5][0-9])' %}
  {% set parts = sqlte.match_whole('%s(?:%s(?:%s)?)?' % (date, clock, zone), as_of) %}
  {% set days = sqlte.days_since_1970(parts[0] | int, parts[1] | int, parts[2] | int) if parts else none %}
  {% if days is none %}
    {% do sqlte.refuse('`as_of` must be a number, or a date or timestamp such as 2027-01-04 or '
      ~ '2027-01-04 09:30:00+01:00, not %s.' % sqlte.shown(as_of)) %}
  {% endif %}
  {% set hour, minute, second, fraction, zone_sign, zone_hour, zone_minute = parts[3:] %}
  {% set offset = (zone_hour | int * 60 + zone_minute | int) * (-1 if zone_sign == '-' else 1) %}
  {% set minutes = (days * 24 + hour | int) * 60 + minute | int - offset %}
  {% do return((minutes * 60 + second | int) * 1000000 + (fraction ~ '000000')[:6] | int) %}
{% endmacro %}


{# None if the calendar has no such day. #}
{% macro days_since_1970(year, month, day) %}
  {% set is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0) %}
  {% set month_lengths = [31, 29 if is_leap else 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31] %}
  {% if year < 1 or month not in range(1, 13) or day not in range(1, month_lengths[month - 1] + 1) %}
    {% do return(none) %}
  {% endif %}
  {% do return((modules.datetime.date(year, month, day) - modules.datetime.date(1970, 1, 1)).days) %}
{% endmacro %}


{# The spec's spans and moment in one unit: microseconds if `calendar`, else the column's own. #}
{% macro plan_time(spec) %}
  {% set written = [spec.get('gap'), spec.get('window'), spec.get('as_of')] | reject('none') | list %}
  {% set texts = written | select('string') | list %}
  {% do return({
    'calendar': texts | length > 0,
    'mixed': texts | length > 0 and texts != written,
    'gap': sqlte.span_length('gap', spec.get('gap', 0)),
    'window': sqlte.span_length('window', spec.get('window', 0)),
    'as_of': sqlte.moment(spec.as_of) if 'as_of' in spec else none,
  }) %}
{% endmacro %}
