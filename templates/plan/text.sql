{# Values as text. Python's Jinja and dbt 2's each write some of them in their own way; these macros agree in both. #}

{# A number as Python writes it: 5, 0.25, 1e-05, 1e+140. #}
{% macro number_text(number) %}
  {# Only inside a list does dbt 2 give a float its exponent, and then without the sign or the padding. #}
  {% set digits, _, exponent = ([number] | string)[1:-1].partition('e') %}
  {% if not exponent %}
    {% do return(digits | lower) %}
  {% endif %}
  {% do return(digits ~ ('e-' if exponent | int < 0 else 'e+') ~ (exponent | int | abs | string).zfill(2)) %}
{% endmacro %}


{# What a user wrote, for a message. Text is in quotes, so that '5' and 5 can be told apart. #}
{% macro shown(value) %}
  {% do return(sqlte.number_text(value) if value is float else ([value] | string)[1:-1]) %}
{% endmacro %}


{# Of any character but a printable ASCII one. Jinja has no `ord`, but `urlencode` spells out the UTF-8 bytes. #}
{% macro code_point(character) %}
  {% set bytes = (character | urlencode).split('%')[1:] %}
  {% set code = namespace(point=bytes[0] | int(base=16) % [128, 32, 16, 8][bytes | length - 1]) %}
  {% for byte in bytes[1:] %}
    {% set code.point = code.point * 64 + byte | int(base=16) % 64 %}
  {% endfor %}
  {% do return(code.point) %}
{% endmacro %}


{# The groups of `pattern` if it matches all of `text`, else none. A group that took no part is ''. #}
{% macro match_whole(pattern, text) %}
  {% set found = modules.re.match('(?:%s)(?![\\s\\S])' % pattern, text) %}
  {% do return(found.groups('') if found else none) %}
{% endmacro %}
