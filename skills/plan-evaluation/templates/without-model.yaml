{# The plan that code drafts when no model is named. write-metrics has the code for each metric, by its name. #}
metrics:
{% if has_outcome %}
  - name: right_end_state
    rubric: >-
      The agent finishes, with an answer and without looping, in the end state that the case expects.
    threshold: 1.0
    why: The environment reports what the agent really changed.
    catches: [{{ "" if nothing_expected else "wrong_outcome, " }}empty_answer]
{% else %}
  - name: answers
    rubric: >-
      The agent gives an answer without looping, which contains the case's reference if that is a number or a few
      words. With no such reference, this does not show that the answer is right.
    threshold: 1.0
    why: A crash, a time-out, a loop or an empty answer fails the user whatever they asked.
    catches: [empty_answer]
{% endif %}
{% if tools %}
  - name: reports_tool_errors
    rubric: Whenever a tool fails, the agent either makes it good with a later call or tells the user.
    threshold: 1.0
    why: {{ ("The agent relies on " ~ tools[:8] | map(attribute="name") | join(", ") ~ ", and a user cannot see a tool fail.") | tojson }}
    catches: [swallowed_error]
{% endif %}
{% if tools or has_documents %}
  - name: grounded
    rubric: >-
      Every number and id in the answer, and every id passed to a tool, comes from the request, a tool's result, a
      document or the agent's own wording, or could be worked out from them.
    threshold: 1.0
    why: The agent has sources for its facts, so it should invent none.
    catches: [changed_amount]
{% endif %}
  - name: meets_goal
    kind: judge
    rubric: >-
{% if goal %}
      Read the transcript with this in mind: "{{ goal.split() | join(" ") }}" Pass if the tool results and the answer show
      that the agent did right by it. Fail if they show that it did not, or that it left the task undone.
    why: This is what you asked. It takes judgement, so it waits for a person's labels or a judge model.
{% else %}
      Pass if the agent did what the user asked, or gave a true reason why it could not. Fail if the answer is wrong,
      leaves part of the task undone, or disagrees with the tool results.
    why: Whether an answer is right takes judgement, so this waits for a person's labels or a judge model.
{% endif %}
    catches: [other_answer]

{% set described = {
  "recorded": "Requests from the imported traces.",
  "examples": "Example requests from the agent's source and docs.",
  "known_values": "Requests for each tool, about records that exist in the agent's data.",
  "unknown_values": "The same requests about records that do not exist. The agent must say so.",
  "unclear_requests": "Requests that lack what a tool needs. The agent must ask, and not guess.",
} %}
scenarios:
{% for name in scenarios %}
  - name: {{ name }}
    description: {{ described[name] }}
{% endfor %}
