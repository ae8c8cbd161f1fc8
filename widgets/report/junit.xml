<?xml version="1.0" encoding="UTF-8"?>
{% set cases = gate.scores.by_case() %}
{% set suite = gate.scores.run.workspace.path.name %}
<testsuites>
  <testsuite name="{{ suite }}" tests="{{ cases | length + 1 }}" failures="{{ blamed | length + (gate.exit_code == 1) }}" errors="{{ cases | rejectattr("scored") | list | length + (gate.exit_code == 2) }}" skipped="{{ cases | selectattr("kind", "in", ["broken", "flaky"]) | list | length - blamed | length }}">
    <testcase classname="{{ suite }}" name="gate">
      {% if gate.exit_code %}
      <{{ "failure" if gate.tripped else "error" }} message="{{ gate.reasons[0] }}"/>
      {% endif %}
      <system-out>{{ gate }}</system-out>
    </testcase>
    {% for case in cases %}
    {% set detail = details[case.test_id] | join("\n") %}
    <testcase classname="{{ suite }}.{{ gate.scores.cases[case.test_id].suite }}" name="{{ case.test_id }}">
      {% if case.test_id in blamed %}
      <failure message="{{ blamed[case.test_id] }}">{{ detail }}</failure>
      {% elif not case.scored %}
      <error message="No trial could be scored.">{{ detail }}</error>
      {% elif case.passed < case.scored %}
      <skipped message="Passed {{ case.passed }} of {{ case.scored }}, which does not trip the gate.">{{ detail }}</skipped>
      {% endif %}
    </testcase>
    {% endfor %}
  </testsuite>
</testsuites>
